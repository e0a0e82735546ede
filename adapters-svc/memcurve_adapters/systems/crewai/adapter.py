"""CrewAI's unified memory, on its default LanceDB storage."""

import logging
from collections.abc import Sequence
from importlib.metadata import version

import crewai
from crewai.events.event_listener import event_listener

from memcurve_adapters.designs.paging import PAGE, resume_at
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped, with_speaker
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_adapters.products.tracing import closest, marks
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply


class _NoModel:
    """CrewAI asks its model about near-duplicates under any setting. The empty plan means: keep both."""

    def call(self, messages: object) -> str:
        return "{}"


class CrewAI(Memory):
    durable = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        event_listener.formatter.verbose = False
        self._extract, self._ids = setup.settings["extract"], IdMap(setup.data)
        model = (
            crewai.LLM(model="default", provider="openai", base_url=setup.models_url) if self._extract else _NoModel()
        )
        embedder = {"provider": "openai", "config": {"api_base": setup.models_url}}
        self._memory = crewai.Memory(llm=model, embedder=embedder, storage=str(setup.data / "lancedb"))
        self.version = f"crewai {version('crewai')}"
        self.max_batch = 10 if self._extract else 50
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        # With these three given, CrewAI does not ask its model for them.
        given = {} if self._extract else {"scope": "/", "categories": [], "importance": self._memory.default_importance}
        for group in grouped(events, self.setup.settings["unit"] if self._extract else "event"):
            words, sources = {one.id: marks(one.text) for one in group}, {one.id: one.source for one in group}
            with raising_logged("crewai.memory", level=logging.WARNING):
                for text in self._texts(group):
                    origin = closest(text, words)
                    source = sources[origin[0]] if origin else None
                    record = self._memory.remember(text, source=source, root_scope=self._scope(agent), **given)
                    self._ids.add(agent, [(record.id, event) for event in origin if record])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        depth = "deep" if self._extract else "shallow"
        with raising_logged("crewai.memory", level=logging.WARNING):
            found = self._memory.recall(query.text, scope=self._scope(agent), limit=query.k, depth=depth)
        return [
            Hit(text=match.record.content, event_ids=self._ids.events(agent, match.record.id), score=match.score)
            for match in found
        ]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        start = resume_at(cursor)
        memories = [
            ListedMemory(id=one.id, text=one.content, event_ids=self._ids.events(agent, one.id), source=one.source)
            for one in self._memory.list_records(self._scope(agent), limit=PAGE, offset=start)
        ]
        return ListReply(memories=memories, cursor=str(start + PAGE) if len(memories) == PAGE else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        return self._ids.forget_in_batches(agent, event_ids, lambda ids: self._memory.forget(record_ids=ids))

    def snapshot_size(self, agent: str | None) -> SizeReply:
        parts: Parts = {"records and vectors": ("payload", "*.lance/data/*"), "indexes": ("index", "*/_indices/*")}
        return folder_size(self.setup.data, {**parts, "versions": ("log", "*.lance/*")}, self._ids)

    def clear(self, agent: str) -> None:
        self._memory.reset(scope=self._scope(agent))
        self._ids.clear(agent)

    def close(self) -> None:
        self._memory.close()

    def _texts(self, group: list[Event]) -> list[str]:
        if not self._extract:
            return [group[0].text]
        return list(self._memory.extract_memories("\n".join(map(with_speaker, group))))

    def _scope(self, agent: str) -> str:
        return f"/{agent}/memory" if self.setup.settings["fenced"] else f"/{agent}"
