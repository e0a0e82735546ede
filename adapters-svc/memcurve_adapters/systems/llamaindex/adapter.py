"""LlamaIndex's VectorMemoryBlock, on embedded Qdrant.

It takes no id and answers with one string, so a store and a postprocessor tell which event each part of that is.
"""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import VectorMemoryBlock
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.vector_stores.qdrant import QdrantVectorStore
from pydantic import Field
from qdrant_client import AsyncQdrantClient

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import folder_size
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

from .facts import FactBlocks, message_of

_COLLECTION = "memory"
_ALL = 10**9


class LabellingStore(QdrantVectorStore):  # type: ignore[misc]
    """Labels a node once it is embedded, so that the id is in neither its text nor its vector."""

    label: str = ""

    async def async_add(self, nodes: list[Any], **options: Any) -> Any:
        for node in nodes:
            node.metadata["event_id"] = self.label
        return await super().async_add(nodes, **options)


class NodeWitness(BaseNodePostprocessor):  # type: ignore[misc]
    """Sees the nodes that the block is about to join, and changes nothing."""

    seen: list[Any] = Field(default_factory=list)

    def _postprocess_nodes(self, nodes: list[Any], query_bundle: object = None) -> list[Any]:
        self.seen = nodes
        return nodes


class LlamaIndex(Memory):
    durable = True
    max_batch = 100

    def __new__(cls, setup: Setup) -> Memory:  # type: ignore[misc]
        """The two blocks differ in what they can do, and capabilities follow from a class's methods."""
        return FactBlocks(setup) if setup.settings["extract"] else super().__new__(cls)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._qdrant = AsyncQdrantClient(path=str(setup.data / "qdrant"))
        self._store = LabellingStore(_COLLECTION, aclient=self._qdrant)
        self._embedding = OpenAIEmbedding(model_name="default")
        self.version = f"llama-index-core {version('llama-index-core')}"
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        block = self._block()
        for event in events:
            self._store.label = event.id
            wait(block.aput([message_of(event)], session_id=agent))

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        witness = NodeWitness()
        if wait(self._qdrant.collection_exists(_COLLECTION)):
            block = self._block(similarity_top_k=query.k, node_postprocessors=[witness])
            wait(block.aget([ChatMessage(query.text)], session_id=agent))
        return [Hit(text=one.text, event_ids=[one.metadata["event_id"]], score=one.score) for one in witness.seen]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        nodes = self._nodes(agent)
        memories = [ListedMemory(id=one.id_, text=one.text, event_ids=[one.metadata["event_id"]]) for one in nodes]
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        named = MetadataFilter(key="event_id", value=list(event_ids), operator="in")
        held = self._nodes(agent, named) if event_ids else []
        self._delete(held)
        return len({node.metadata["event_id"] for node in held})

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, {"nodes and vectors": ("payload", "qdrant/*")})

    def clear(self, agent: str) -> None:
        self._delete(self._nodes(agent))

    def _block(self, **options: object) -> VectorMemoryBlock:
        """A new one each time: a block keeps the filter of the first session that it was asked about."""
        return VectorMemoryBlock(vector_store=self._store, embed_model=self._embedding, **options)

    def _nodes(self, agent: str, *more: MetadataFilter) -> list[Any]:
        if not wait(self._qdrant.collection_exists(_COLLECTION)):
            return []
        filters = MetadataFilters(filters=[MetadataFilter(key="session_id", value=agent), *more])
        return list(wait(self._store.aget_nodes(filters=filters, limit=_ALL)))

    def _delete(self, nodes: list[Any]) -> None:
        if nodes:
            wait(self._store.adelete_nodes(node_ids=[node.id_ for node in nodes]))
