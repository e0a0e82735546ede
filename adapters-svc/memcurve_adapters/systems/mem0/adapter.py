"""Mem0's open-source SDK."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_contract.auditing import Candidate, Version
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

from .client import open_client, sizes
from .fields import filters_of, message_of, metadata_of

_ALL = 10**9
# mem0 ranks the best max(4k, 60) by similarity. A search for more than this could rank them otherwise.
_SAME_POOL = 15


class Mem0(Memory):
    durable = True
    filter = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._client = open_client(setup)
        self._extract = setup.settings["extract"]
        self.version = f"mem0ai {version('mem0ai')}"
        self.max_batch = 10 if self._extract else 100
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}
        self.audit_origins |= {"retrieval_transparency": "native", "mutation_lineage": "native"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            with raising_logged("mem0"):
                self._client.add(message_of(event), user_id=agent, metadata=metadata_of(event), infer=self._extract)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = self._search(agent, query, query.k)
        return [Hit(text=one["memory"], event_ids=[one["metadata"]["event_id"]], score=one["score"]) for one in found]

    def explain_retrieval(self, agent: str, query: Query) -> list[Candidate]:
        return [
            Candidate(
                text=one["memory"],
                event_ids=[one["metadata"]["event_id"]],
                score=one["score"],
                returned=rank < query.k,
                reason=", ".join(f"{name} {value:.3g}" for name, value in one["score_details"].items()),
            )
            for rank, one in enumerate(self._search(agent, query, max(query.k, _SAME_POOL), explain=True))
        ]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        """One page, as get_all has no offset."""
        memories = []
        for one in self._all(user_id=agent):
            kept = one["metadata"]
            origin = {"source": kept["source"], "session": kept["session"], "time": one["created_at"]}
            memories.append(ListedMemory(id=one["id"], text=one["memory"], event_ids=[kept["event_id"]], **origin))
        return ListReply(memories=memories)

    def fact_history(self, agent: str, event_id: str) -> list[Version]:
        return [
            Version(text=change["new_memory"], event_ids=[event_id], current=change["new_memory"] == one["memory"])
            for one in self._all(user_id=agent, event_id=event_id)
            for change in self._client.history(one["id"])
        ]

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        held = self._all(user_id=agent, event_id=list(event_ids)) if event_ids else []
        for one in held:
            self._client.delete(one["id"])
        return len({one["metadata"]["event_id"] for one in held})

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return sizes(self.setup)

    def clear(self, agent: str) -> None:
        self._client.delete_all(user_id=agent)

    def close(self) -> None:
        self._client.close()

    def _search(self, agent: str, query: Query, most: int, explain: bool = False) -> list[dict[str, Any]]:
        if not query.text.strip():  # mem0 raises.
            return []
        # The default threshold silently drops weak hits, which would read as abstention.
        filters = filters_of(agent, query.filter)
        return list(
            self._client.search(query.text, filters=filters, top_k=most, threshold=0, explain=explain)["results"]
        )

    def _all(self, **filters: object) -> list[dict[str, Any]]:
        return list(self._client.get_all(filters=filters, top_k=_ALL)["results"])
