"""Google's Agent Development Kit, with its SqliteMemoryService."""

import shutil
from collections.abc import Sequence
from importlib.metadata import version
from itertools import groupby

from google.adk import events as adk
from google.adk.memory import SqliteMemoryService
from google.genai.types import Content, Part

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.storage import agent_path
from memcurve_contract.wire import Event, Hit, SizeReply

_APP = "memcurve"


class GoogleAdk(Memory):
    """A file for each agent, since the service has no call that removes anything."""

    durable = True
    concurrency = "agents"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._services: dict[str, SqliteMemoryService] = {}
        self.version = f"google-adk {version('google-adk')}"
        self.audit_origins = {"provenance": "native"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        agent_path(self.setup.data, agent).mkdir(exist_ok=True)
        service = self._service(agent)
        for session, turns in groupby(events, lambda event: event.session):
            added = list(map(_adk_event, turns))
            wait(service.add_events_to_memory(app_name=_APP, user_id=agent, events=added, session_id=session))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not agent_path(self.setup.data, agent).exists():
            return []
        found = wait(self._service(agent).search_memory(app_name=_APP, user_id=agent, query=query.text)).memories
        return [
            Hit(text=one.content.parts[0].text, event_ids=[one.custom_metadata["event_id"]]) for one in found[: query.k]
        ]

    def snapshot_size(self, agent: str | None) -> SizeReply:
        folder = agent_path(self.setup.data, agent) if agent else self.setup.data
        held = folder_size(folder, {"events and their index": ("payload", "*")})
        return SizeReply(components=held.components, agent=agent)

    def clear(self, agent: str) -> None:
        self._services.pop(agent, None)
        if (folder := agent_path(self.setup.data, agent)).exists():
            shutil.rmtree(folder)

    def _service(self, agent: str) -> SqliteMemoryService:
        if agent not in self._services:
            path = agent_path(self.setup.data, agent) / "memory.db"
            self._services[agent] = SqliteMemoryService(path, max_results=self.setup.settings["max_results"])
        return self._services[agent]


def _adk_event(event: Event) -> adk.Event:
    content = Content(role="model" if event.source == "assistant" else "user", parts=[Part(text=event.text)])
    return adk.Event(id=event.id, timestamp=event.time.timestamp(), author=event.source, content=content)
