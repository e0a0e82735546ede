"""AutoGen's Mem0Memory, over mem0 1 and embedded Qdrant."""

from collections.abc import Sequence
from importlib.metadata import version

from autogen_core.memory import MemoryContent
from autogen_ext.memory.mem0 import Mem0Memory
from qdrant_client import QdrantClient

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.conversations import with_speaker
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_contract.wire import Event, Hit, SizeReply


class AutoGenMem0(Memory):
    durable = True
    max_batch = 10

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        dimensions = embedding_dimension(setup.models_url)
        # Each user has a Mem0Memory of their own, and embedded Qdrant lets one client open its folder.
        path = str(setup.data / "qdrant")
        store = {"client": QdrantClient(path=path), "path": path, "embedding_model_dims": dimensions}
        self._config = {
            "embedder": {"provider": "openai", "config": {"embedding_dims": dimensions}},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(setup.data / "history.db"),
        }
        self._memories: dict[str, Mem0Memory] = {}
        self.version = f"autogen-ext {version('autogen-ext')}, mem0ai {version('mem0ai')}"
        self.audit_origins = {"provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            metadata = {"event_id": event.id, "session": event.session, "source": event.source}
            metadata["created_at"] = event.time.isoformat()
            # The wrapper sends each text as the user's, whose facts the others' words would become.
            text = event.text if event.source == "user" else with_speaker(event)
            with raising_logged("mem0"):
                wait(self._memory(agent).add(MemoryContent(content=text, mime_type="text/plain", metadata=metadata)))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        with raising_logged("autogen_ext"):
            found = wait(self._memory(agent).query(query.text, limit=query.k)).results
        return [
            Hit(text=one.content, event_ids=[one.metadata["event_id"]], score=one.metadata["score"]) for one in found
        ]

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, {"points": ("payload", "qdrant/*"), "history": ("log", "history.db*")})

    def clear(self, agent: str) -> None:
        wait(self._memory(agent).clear())
        del self._memories[agent]

    def _memory(self, agent: str) -> Mem0Memory:
        if agent not in self._memories:
            self._memories[agent] = Mem0Memory(user_id=agent, is_cloud=False, config=self._config)
        return self._memories[agent]
