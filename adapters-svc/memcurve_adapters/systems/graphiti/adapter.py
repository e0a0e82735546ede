"""Graphiti on Neo4j, with a group for each agent."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import graphiti_core
from graphiti_core.cross_encoder.openai_reranker_client import OpenAIRerankerClient
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder.openai import OpenAIEmbedder, OpenAIEmbedderConfig
from graphiti_core.errors import GroupsEdgesNotFoundError
from graphiti_core.llm_client.config import LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
from graphiti_core.nodes import EpisodeType, EpisodicNode
from graphiti_core.search.search_config import EpisodeSearchConfig, EpisodeSearchMethod, SearchConfig
from graphiti_core.search.search_helpers import format_edge_date_range
from graphiti_core.utils.maintenance.graph_data_operations import clear_data

from memcurve_adapters.designs.paging import PAGE
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.conversations import is_said, with_speaker
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply

# It cuts every vector to `embedding_dim`, and leaves a shorter one alone.
_UNCUT = 2**16
_INDEX_WAIT_S = 100

_BY_WORDS = EpisodeSearchConfig(search_methods=[EpisodeSearchMethod.bm25])


def connect(setup: Setup) -> Any:
    server = setup.backends["neo4j"]
    gateway = {"api_key": "unused", "base_url": setup.models_url}
    chat = LLMConfig(model="default", small_model="default", **gateway)
    graph = graphiti_core.Graphiti(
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


class Graphiti(Memory):
    """An event is an episode. With `extract`, the memories are the facts on the graph's edges."""

    version = version("graphiti-core")
    durable = True
    audit_origins = LISTS_ITS_OWN_ROWS
    max_batch = 10
    # Neo4j's store files grow only at a checkpoint, which its community edition cannot be asked for.
    idle_s = 10.0

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._extract, self._ids, self._graph = setup.settings["extract"], IdMap(setup.data), connect(setup)
        # add_episode asks that a graph's episodes be added one after another.
        self.concurrency = "agents" if self._extract else "all"

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for event in events:
            about = {"name": event.id, "group_id": agent, "source_description": event.source}
            if self._extract:
                kind, body = (
                    (EpisodeType.message, with_speaker(event)) if is_said(event) else (EpisodeType.text, event.text)
                )
                added = self._graph.add_episode(episode_body=body, source=kind, reference_time=event.time, **about)
                episode = wait(added).episode
            else:
                episode = EpisodicNode(content=event.text, valid_at=event.time, source=EpisodeType.message, **about)
                wait(episode.save(self._graph.driver))
            self._ids.add(agent, [(episode.uuid, event.id)])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if self._extract:
            found = wait(self._graph.search(query.text, group_ids=[agent], num_results=query.k))
        else:
            config = SearchConfig(episode_config=_BY_WORDS, limit=query.k)
            found = wait(self._graph.search_(query.text, config, group_ids=[agent])).episodes
        return [Hit(**self._content(agent, one)) for one in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        kind = EntityEdge if self._extract else EpisodicNode
        try:
            page = wait(kind.get_by_group_ids(self._graph.driver, [agent], limit=PAGE, uuid_cursor=cursor))
        except GroupsEdgesNotFoundError:
            page = []
        memories = [ListedMemory(id=one.uuid, **self._content(agent, one), **self._state(one)) for one in page]
        return ListReply(memories=memories, cursor=page[-1].uuid if len(page) == PAGE else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        return self._ids.forget(agent, event_ids, lambda episode: wait(self._graph.remove_episode(episode)))

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[Component(name="Neo4j", kind="payload", where="disk"), self._ids.component()])

    def clear(self, agent: str) -> None:
        wait(clear_data(self._graph.driver, [agent]))
        self._ids.clear(agent)

    def close(self) -> None:
        wait(self._graph.close())

    def _content(self, agent: str, found: Any) -> dict[str, Any]:
        if not self._extract:
            return {"text": found.content, "event_ids": [found.name]}
        # It returns facts that no longer hold too, and their dates are how it says so.
        events = [event for episode in found.episodes for event in self._ids.events(agent, episode)]
        return {"text": f"{found.fact} ({format_edge_date_range(found)})", "event_ids": events}

    def _state(self, found: Any) -> dict[str, Any]:
        if self._extract:
            return {"status": "superseded" if found.expired_at else "current"}
        return {"source": found.source_description, "time": found.valid_at}
