"""Hippo, through its command line as agents call it, with a store for each agent."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.programs import run_program
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.storage import agent_path
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

# Some bare tags, such as `error`, change how long a memory lasts.
_TAG = "id_"
_REFUSALS = ("Please provide text", "Please provide a search query")
_LIST = "import(process.argv[1]).then(hippo => console.log(JSON.stringify(hippo.loadAllEntries('.hippo'))))"
_PARTS: Parts = {
    "database": ("payload", "*/hippo.db"),
    "write-ahead log": ("log", "*/hippo.db-*"),
    "Markdown copies": ("snapshot", "*.md"),
    "index.json": ("index", "*/index.json"),
}


class Hippo(Memory):
    version = "0.8.1"
    max_batch = 20  # Each event is a process, and takes longer the more there are.
    durable = True
    concurrency = "agents"
    max_calls = 8
    audit_origins = MappingProxyType({"inspectability": "native"})

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not (program := shutil.which("hippo")):
            raise FileNotFoundError("hippo is not on PATH. Start this system through a launcher, which installs it.")
        self._library = (Path(program).resolve().parents[1] / "dist/index.js").as_uri()

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if not self._has(agent):
            self._folder(agent).mkdir(exist_ok=True)
            self._hippo(agent, "init", "--no-hooks", "--no-schedule")
        for event in events:
            # Hippo trims the space, which keeps a text that starts with -- from being read as a flag.
            self._hippo(agent, "remember", f" {event.text}", "--tag", _TAG + event.id)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not self._has(agent):
            return []
        said = self._hippo(agent, "recall", f" {query.text}", "--json", "--budget", str(self.setup.settings["budget"]))
        found = json.loads(said)["results"][: query.k]
        return [Hit(text=one["content"], event_ids=_events(one), score=one["score"]) for one in found]

    def consolidate(self, agent: str) -> None:
        if self._has(agent):
            self._hippo(agent, "sleep")

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        entries = self._entries(agent)
        return ListReply(memories=[ListedMemory(id=e["id"], text=e["content"], event_ids=_events(e)) for e in entries])

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        made = [one for one in self._entries(agent) if one["layer"] == "episodic" and _events(one)[0] in event_ids]
        for entry in made:
            self._hippo(agent, "forget", entry["id"])
        return len({_events(entry)[0] for entry in made})

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folder = self._folder(agent) if agent else self.setup.data
        return SizeReply(components=folder_size(folder, _PARTS).components, agent=agent)

    def clear(self, agent: str) -> None:
        if self._folder(agent).exists():
            shutil.rmtree(self._folder(agent))

    def _entries(self, agent: str) -> list[dict[str, Any]]:
        """The command line cannot list, but the library can."""
        if not self._has(agent):
            return []
        return list(json.loads(run_program(["node", "-e", _LIST, self._library], self._folder(agent))))

    def _hippo(self, agent: str, *words: str) -> str:
        return run_program(["hippo", *words], self._folder(agent), _REFUSALS)

    def _has(self, agent: str) -> bool:
        return (self._folder(agent) / ".hippo").exists()

    def _folder(self, agent: str) -> Path:
        return agent_path(self.setup.data, agent)


def _events(entry: dict[str, Any]) -> list[str]:
    return [tag.removeprefix(_TAG) for tag in entry["tags"]]
