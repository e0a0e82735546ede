"""Letta's archival memory through its REST API, with an archive for each agent."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.locking import lock_methods
from memcurve_adapters.products.postgres import database_components
from memcurve_adapters.products.servers import LocalServer
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

# Each passage in a reply carries 4,096 numbers.
_PAGE = 100


class Archives:
    """Each is named after the agent that owns it."""

    def __init__(self, server: LocalServer, models_url: str, dimension: int) -> None:
        self._server = server
        self._known: dict[str, str] = {}
        self._embedder = {
            "embedding_endpoint_type": "openai",
            "embedding_endpoint": models_url,
            "embedding_model": "default",
            "embedding_dim": dimension,
        }
        self._chat = {
            "model_endpoint_type": "openai",
            "model_endpoint": models_url,
            "model": "never-called",
            "context_window": 32000,
        }
        # Or two first calls would make one each.
        lock_methods(self, "create", "reader")

    def find(self, agent: str) -> str | None:
        if agent not in self._known:
            for archive in self._server.call("GET", "/v1/archives/", name=agent):
                self._known[agent] = archive["id"]
        return self._known.get(agent)

    def create(self, agent: str) -> str:
        if agent not in self._known:
            made = self._server.call("POST", "/v1/archives/", {"name": agent, "embedding_config": self._embedder})
            self._known[agent] = made["id"]
        return self._known[agent]

    def reader(self, agent: str) -> str:
        """A Letta agent that is attached to the archive, which can be listed through nothing else."""
        if attached := self._readers(agent):
            return attached[0]
        models = {"llm_config": self._chat, "embedding_config": self._embedder}
        made: str = self._server.call("POST", "/v1/agents/", models | {"include_base_tools": False})["id"]
        self._server.call("PATCH", f"/v1/agents/{made}/archives/attach/{self.find(agent)}")
        return made

    def delete(self, agent: str) -> None:
        if archive := self.find(agent):
            for reader in self._readers(agent):
                self._server.call("DELETE", f"/v1/agents/{reader}")
            self._server.call("DELETE", f"/v1/archives/{archive}")
            del self._known[agent]

    def _readers(self, agent: str) -> list[str]:
        return [one["id"] for one in self._server.call("GET", f"/v1/archives/{self.find(agent)}/agents")]


class Letta(Memory):
    """An event is a passage."""

    durable = True
    audit_origins = MappingProxyType({"inspectability": "native", "provenance": "adapter"})
    max_batch = _PAGE
    concurrency = "all"
    max_calls = 16  # It opens connections to PostgreSQL without a pool or a limit.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._server, self._ids = LocalServer("Letta", setup.backends["letta"]), IdMap(setup.data)
        self.version = self._server.call("GET", "/v1/health/")["version"]
        self._archives = Archives(self._server, setup.models_url, embedding_dimension(setup.models_url))

    def store(self, agent: str, events: Sequence[Event]) -> None:
        archive = self._archives.find(agent) or self._archives.create(agent)
        passages = [
            {
                "text": event.text,
                "created_at": event.time.isoformat(),
                "metadata": {"event_id": event.id, "session": event.session, "source": event.source},
            }
            for event in events
        ]
        made = self._server.call("POST", f"/v1/archives/{archive}/passages/batch", {"passages": passages})
        self._ids.add(agent, [(one["id"], one["metadata"]["event_id"]) for one in made])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (archive := self._archives.find(agent)):
            return []
        asked = {"archive_id": archive, "query": query.text, "limit": query.k}
        return [Hit(**_content(one["passage"])) for one in self._server.call("POST", "/v1/passages/search", asked)]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        if not self._archives.find(agent):
            return ListReply(memories=[])
        path = f"/v1/agents/{self._archives.reader(agent)}/archival-memory"
        page = self._server.call("GET", path, after=cursor, limit=_PAGE)
        memories = [ListedMemory(id=one["id"], **_content(one), **_origin(one)) for one in page]
        return ListReply(memories=memories, cursor=page[-1]["id"] if len(page) == _PAGE else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        def delete(passage: str) -> None:
            self._server.call("DELETE", f"/v1/archives/{self._archives.find(agent)}/passages/{passage}")

        return self._ids.forget(agent, event_ids, delete)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[*database_components(self.setup), self._ids.component()])

    def clear(self, agent: str) -> None:
        self._archives.delete(agent)
        self._ids.clear(agent)

    def close(self) -> None:
        self._server.close()


def _content(passage: dict[str, Any]) -> dict[str, Any]:
    return {"text": passage["text"], "event_ids": [passage["metadata"]["event_id"]]}


def _origin(passage: dict[str, Any]) -> dict[str, Any]:
    return {"time": passage["created_at"], **{key: passage["metadata"][key] for key in ("source", "session")}}
