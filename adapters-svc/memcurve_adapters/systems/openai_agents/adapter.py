"""The OpenAI Agents SDK's SQLiteSession: a transcript for each agent."""

from collections.abc import Sequence
from importlib.metadata import version

from agents import SQLiteSession

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import folder_size
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply


class OpenAIAgents(Memory):
    durable = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._open: SQLiteSession | None = None
        self.version = f"openai-agents {version('openai-agents')}"
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        items = [
            {
                "role": one.source if one.source in ("assistant", "system") else "user",
                "content": one.text,
                "event_id": one.id,
            }
            for one in events
        ]
        wait(self._session(agent).add_items(items))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        # The newest k, which the session gives oldest first.
        items = wait(self._session(agent).get_items(limit=query.k))
        return [Hit(text=item["content"], event_ids=[item["event_id"]]) for item in reversed(items)]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        items = enumerate(wait(self._session(agent).get_items()))
        memories = [ListedMemory(id=str(n), text=item["content"], event_ids=[item["event_id"]]) for n, item in items]
        return ListReply(memories=memories)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, {"items": ("payload", "sessions.db"), "log": ("log", "sessions.db-*")})

    def clear(self, agent: str) -> None:
        wait(self._session(agent).clear_session())

    def close(self) -> None:
        if self._open is not None:
            self._open.close()

    def _session(self, agent: str) -> SQLiteSession:
        """One at a time: each holds connections, and thousands of agents would run out of file descriptors."""
        if self._open is None or self._open.session_id != agent:
            self.close()
            self._open = SQLiteSession(agent, self.setup.data / "sessions.db")
        return self._open
