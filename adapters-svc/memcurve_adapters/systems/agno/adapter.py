"""Agno's MemoryManager, on SQLite."""

import logging
from collections.abc import Sequence
from importlib.metadata import version

from agno.db.sqlite import SqliteDb
from agno.memory import MemoryManager, UserMemory
from agno.models.message import Message
from agno.models.openai.like import OpenAILike

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import grouped, message
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_adapters.products.tracing import traced
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply


class Agno(Memory):
    durable = True
    # It has a database session for each thread. A store is traced by comparing the user's memories before and after.
    concurrency = "agents"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._extract, self._ids = setup.settings["extract"], IdMap(setup.data)
        model = OpenAILike(id="default", base_url=setup.models_url) if self._extract else None
        self._manager = MemoryManager(db=SqliteDb(db_file=str(setup.data / "agno.db")), model=model)
        self.version = f"agno {version('agno')}"
        self.max_batch = 10 if self._extract else 100
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for group in grouped(events, self.setup.settings["unit"] if self._extract else "event"):
            with raising_logged("agno", level=logging.WARNING):
                self._ids.add(agent, traced(self._write(agent, group), group))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        with raising_logged("agno", level=logging.WARNING):
            if not self._extract:
                # The newest k, which Agno gives oldest first.
                found = self._manager.search_user_memories(query.text, query.k, user_id=agent)[::-1]
            else:
                found = self._manager.search_user_memories(query.text, query.k, "agentic", agent) if query.text else []
        return [Hit(text=one.memory, event_ids=self._ids.events(agent, one.memory_id)) for one in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        held = self._held(agent).items()
        memories = [ListedMemory(id=key, text=text, event_ids=self._ids.events(agent, key)) for key, text in held]
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        def delete(memory: str) -> None:
            with raising_logged("agno", level=logging.WARNING):
                self._manager.delete_user_memory(memory, user_id=agent)

        return self._ids.forget(agent, event_ids, delete)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(
            self.setup.data, {"memories": ("payload", "agno.db"), "log": ("log", "agno.db-*")}, self._ids
        )

    def clear(self, agent: str) -> None:
        self._manager.clear_user_memories(agent)
        self._ids.clear(agent)

    def _write(self, agent: str, group: list[Event]) -> list[tuple[str, str]]:
        """The id and the text of each memory that it made or changed."""
        if not self._extract:
            text, time = group[0].text, int(group[0].time.timestamp())
            return [(self._manager.add_user_memory(UserMemory(text, created_at=time, updated_at=time), agent), text)]
        before = self._held(agent)
        self._manager.create_user_memories(messages=[Message(**message(event)) for event in group], user_id=agent)
        return [(memory, text) for memory, text in self._held(agent).items() if before.get(memory) != text]

    def _held(self, agent: str) -> dict[str, str]:
        return {one.memory_id: one.memory for one in self._manager.get_user_memories(agent)}
