"""A vector block takes no id and answers with one string. These tell which event each part of that came from."""

from typing import Any

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.vector_stores.qdrant import QdrantVectorStore
from pydantic import Field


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
