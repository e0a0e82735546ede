"""Tree Ring Memory, through its command line, with a store for each agent."""

import json
import shutil
from collections.abc import Sequence
from typing import Any

from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.programs import run_program
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.storage import agent_path
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_REFUSALS = ("summary is required", "blocked by policy")
_PARTS: Parts = {"database": ("payload", "*.sqlite"), "write-ahead log": ("log", "*.sqlite-*")}


class TreeRing(Memory):
    max_batch = 100  # Each event is a process.
    durable = True
    concurrency = "agents"
    max_calls = 8
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._program = setup.settings["path"] or "tree-ring"
        self.version = run_program([self._program, "--version"], setup.data).split()[-1]

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if not self._has(agent):
            self._run(agent, "init")
        for event in events:
            origin = [f"--source-ref={event.id}", f"--session-id={event.session}"]
            self._run(agent, "remember", "--event-type=lesson", *origin, "--", event.text)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not self._has(agent):
            return []
        sensitive = ["--include-sensitive"] if self.setup.settings["include_sensitive"] else []
        found = json.loads(self._run(agent, "recall", f"--limit={query.k}", *sensitive, "--", query.text))
        return [Hit(text=f["memory"]["summary"], event_ids=_events(f["memory"]), score=f["score"]) for f in found]

    def consolidate(self, agent: str) -> None:
        if self._has(agent):
            self._run(agent, "consolidate")

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        memories = [
            ListedMemory(
                id=memory["id"],
                text=memory["summary"],
                event_ids=_events(memory),
                session=memory["session_id"],
                status="superseded" if memory["superseded_by"] else None,
            )
            for memory in self._export(agent)
        ]
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        made = [memory for memory in self._export(agent) if set(_events(memory)) & set(event_ids)]
        for memory in made:
            self._run(agent, "forget", memory["id"], "--reason=asked to forget")
        return len({memory["source"]["ref"] for memory in made})

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folder = agent_path(self.setup.data, agent) if agent else self.setup.data
        return SizeReply(components=folder_size(folder, _PARTS).components, agent=agent)

    def clear(self, agent: str) -> None:
        if self._has(agent):
            shutil.rmtree(agent_path(self.setup.data, agent))

    def _export(self, agent: str) -> list[dict[str, Any]]:
        if not self._has(agent):
            return []
        lines = self._run(agent, "export", "--include-sensitive", "--include-superseded").split("\n")
        return [row["memory"] for row in map(json.loads, filter(None, lines)) if row["type"] == "memory_event"]

    def _run(self, agent: str, *words: str) -> str:
        start = [self._program, "--root", str(agent_path(self.setup.data, agent)), "--json"]
        return run_program([*start, *words], self.setup.data, _REFUSALS)

    def _has(self, agent: str) -> bool:
        return agent_path(self.setup.data, agent).exists()


def _events(memory: dict[str, Any]) -> list[str]:
    """A consolidation's summary only counts memories, and states none of them."""
    return [] if memory["source"]["type"] == "consolidation" else [memory["source"]["ref"]]
