"""AtMem's embedded engine, with a subject for each agent."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, get_args

import atmem
from atmem.core.canonical import canonical_json
from atmem.core.policy import classify_source

from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_contract.auditing import AuditReply, Candidate, Entry, Receipt, ReceiptsReply, Version
from memcurve_contract.wire import Ability, Event, Hit, ListedMemory, ListReply, Origin, SizeReply, Status

# It has no type for an assistant's or a system's words, and by default tells the type from the text.
_SOURCE_TYPES = {"tool": "tool_output", "web": "webpage"}
# Its own limit for a ready-made fact. It sets none for a forced note, and a very long one stalls it for minutes.
_LONGEST_NOTE = 2000
_SOURCES = {"user_message": "user", "tool_output": "tool", "webpage": "web"}
_STATUSES: dict[str, Status] = {"active": "current", "superseded": "superseded", "quarantined": "quarantined"}
_UNHASHED = ("sequence", "event_hash")
_PARTS: Parts = {
    "write-ahead log": ("log", "*-wal"),
    "vectors": ("index", "*.vectors.db"),
    "records, episodes and audit trail": ("payload", "atmem.db"),
}


class AtMem(Memory):
    """An event's id travels as the turn's. AtMem pages neither its records nor its audit trail."""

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
        return [Hit(score=one["score"], **_content(one)) for one in found]

    def consolidate(self, agent: str) -> None:
        self._memory.consolidate(agent)

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        return ListReply(memories=[_listed(one) for one in self._records(agent)])

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        named = [one for one in self._records(agent) if one["source_turn_id"] in event_ids]
        for record in named:
            self._memory.forget_record(agent, record["id"])
        return len({record["source_turn_id"] for record in named})

    def explain_retrieval(self, agent: str, query: Query) -> list[Candidate]:
        self.retrieve(agent, query)
        return [
            Candidate(
                score=one["score"],
                returned=one["returned"],
                **_content(self._memory.store.get_record(agent, one["record_id"])),
            )
            for one in self._memory.get_retrieval_log(agent)[-1]["candidates"]
        ]

    def fact_history(self, agent: str, event_id: str) -> list[Version]:
        """A record supersedes those with its fact key. One without a key is its fact's only version."""
        held = [one for one in self._records(agent) if one["status"] != "quarantined"]
        facts = {one["fact_key"] or one["id"] for one in held if one["source_turn_id"] == event_id}
        chain = [one for one in held if (one["fact_key"] or one["id"]) in facts]
        return [Version(current=one["status"] == "active", **_content(one)) for one in chain]

    def list_receipts(self, agent: str, cursor: str | None) -> ReceiptsReply:
        log = self._memory.store.list_audit_events(agent)
        turns = {one["record_id"]: one["turn_id"] for one in log if one["event_type"].startswith("memory.record_")}
        receipts = [
            Receipt(
                id=one["event_id"],
                event_ids=[turns[record] for record in one["payload"]["purged_record_ids"]],
                time=one["created_at"],
            )
            for one in log
            if one["event_type"] == "memory.forget"
        ]
        return ReceiptsReply(receipts=receipts)

    def audit_log(self, agent: str, cursor: str | None) -> AuditReply:
        entries = [
            Entry(record=canonical_json({key: one[key] for key in one if key not in _UNHASHED}), hash=one["event_hash"])
            for one in self._memory.store.list_audit_events(agent)
        ]
        return AuditReply(entries=entries)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS)

    def clear(self, agent: str) -> None:
        self._memory.reset_subject(agent)

    def close(self) -> None:
        self._memory.close()

    def _records(self, agent: str) -> list[dict[str, Any]]:
        """All but the erased, oldest first."""
        return [one for one in self._memory.list(agent, include_inactive=True) if one["status"] in _STATUSES]


def _content(record: dict[str, Any]) -> dict[str, Any]:
    return {"text": record["content"], "event_ids": [record["source_turn_id"]]}


def _listed(record: dict[str, Any]) -> ListedMemory:
    origin = {"source": _SOURCES[record["source_type"]], "session": record["source_session_id"]}
    return ListedMemory(id=record["id"], status=_STATUSES[record["status"]], **origin, **_content(record))
