"""A Graphiti whose graph is the cell's Neo4j, and whose three model clients are the gateway's."""

from typing import Any

from graphiti_core import Graphiti
from graphiti_core.cross_encoder.openai_reranker_client import OpenAIRerankerClient
from graphiti_core.embedder.openai import OpenAIEmbedder, OpenAIEmbedderConfig
from graphiti_core.llm_client.config import LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient

from memcurve_adapters.memory import Setup
from memcurve_adapters.products.loop import wait

# It cuts every vector to `embedding_dim`, and leaves a shorter one alone.
_UNCUT = 2**16
_INDEX_WAIT_S = 100


def connect(setup: Setup) -> Any:
    server = setup.backends["neo4j"]
    gateway = {"api_key": "unused", "base_url": setup.models_url}
    chat = LLMConfig(model="default", small_model="default", **gateway)
    graph = Graphiti(
        f"bolt://{server.host}:{server.ports['bolt']}",
        "neo4j",
        server.password,
        llm_client=OpenAIGenericClient(chat),
        embedder=OpenAIEmbedder(OpenAIEmbedderConfig(embedding_model="default", embedding_dim=_UNCUT, **gateway)),
        cross_encoder=OpenAIRerankerClient(chat),
    )
    wait(graph.build_indices_and_constraints())
    wait(graph.driver.execute_query(f"CALL db.awaitIndexes({_INDEX_WAIT_S})"))
    return graph
