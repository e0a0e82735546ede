"""AtMem's embedded engine, with a subject for each agent."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import get_args

import atmem
from atmem.core.policy import classify_source

from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_contract.auditing import AuditReply, Candidate, ReceiptsReply, Version
from memcurve_contract.wire import Ability, Event, Hit, ListReply, Origin, SizeReply

from . import trail

# It has no type for an assistant's or a system's words, and by default tells the type from the text.
_SOURCE_TYPES = {"tool": "tool_output", "web": "webpage"}
# Its own limit for a ready-made fact. It sets none for a forced note, and a very long one stalls it for minutes.
_LONGEST_NOTE = 2000
_PARTS: Parts = {
    "write-ahead log": ("log", "*-wal"),
    "vectors": ("index", "*.vectors.db"),
    "records, episodes and audit trail": ("payload", "atmem.db"),
}


class AtMem(Memory):
    """An event's id travels as the turn's."""

    version = version("atmem")
    durable = True
    audit_origins: Mapping[Ability, Origin] = dict.fromkeys(get_args(Ability), "native")

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._memory = atmem.Memory(setup.data / "atmem.db")

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            source = _SOURCE_TYPES.get(event.source) or classify_source(event.text)
            # It takes a ready-made fact from a user's message alone.
            verbatim = source == "user_message" and not self.setup.settings["extract"]
            try:
                self._memory.remember(
                    agent,
                    event.text,
                    interpreted_fact=event.text if verbatim else None,
                    force=self.setup.settings["force"] and len(event.text) <= _LONGEST_NOTE,
                    session_id=event.session,
                    turn_id=event.id,
                    source_type=source,
                    actor=event.source,
                )
            except ValueError as error:
                raise RefusalError(f"AtMem refuses the event {event.id}: {error}.") from error

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._memory.recall(agent, query.text, limit=query.k, include_scores=True)
        return [Hit(score=one["score"], **trail.content(one)) for one in found]

    def consolidate(self, agent: str) -> None:
        self._memory.consolidate(agent)

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        return ListReply(memories=[trail.listed(one) for one in trail.records(self._memory, agent)])

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        named = [one for one in trail.records(self._memory, agent) if one["source_turn_id"] in event_ids]
        for record in named:
            self._memory.forget_record(agent, record["id"])
        return len({record["source_turn_id"] for record in named})

    def explain_retrieval(self, agent: str, query: Query) -> list[Candidate]:
        self.retrieve(agent, query)
        return trail.last_candidates(self._memory, agent)

    def fact_history(self, agent: str, event_id: str) -> list[Version]:
        return trail.versions(self._memory, agent, event_id)

    def list_receipts(self, agent: str, cursor: str | None) -> ReceiptsReply:
        return ReceiptsReply(receipts=trail.receipts(self._memory, agent))

    def audit_log(self, agent: str, cursor: str | None) -> AuditReply:
        return AuditReply(entries=trail.entries(self._memory, agent))

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS)

    def clear(self, agent: str) -> None:
        self._memory.reset_subject(agent)

    def close(self) -> None:
        self._memory.close()
