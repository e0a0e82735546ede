"""LightRAG's SDK on its default stores, with a workspace for each agent."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import lightrag
from lightrag.base import DocStatus
from lightrag.constants import DEFAULT_CHUNK_TOP_K
from lightrag.llm.openai import openai_complete_if_cache, openai_embed
from lightrag.query_validation import QueryValidationError
from lightrag.rerank import jina_rerank
from lightrag.utils import EmbeddingFunc

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, RefusalError, Setup
from memcurve_adapters.products.conversations import with_speaker
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.products.swallowed import raising_logged
from memcurve_adapters.products.vocabularies import use_litellm_vocabularies
from memcurve_adapters.storage import agent_path
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_PARTS: Parts = {
    "vectors": ("index", "*/vdb_*"),
    "graph": ("payload", "*.graphml"),
    "model's replies": ("other", "*_llm_response_cache.json"),
    "documents and their records": ("payload", "*/kv_store_*"),
}
_STORES = (
    *("full_docs", "text_chunks", "full_entities", "full_relations", "entity_chunks", "relation_chunks", "doc_status"),
    *("entities_vdb", "relationships_vdb", "chunks_vdb", "chunk_entity_relation_graph", "llm_response_cache"),
)
_CONTEXT_FIELDS = ("entity_name", "entity_type", "src_id", "tgt_id", "description")


class LightRag(Memory):
    """An event is a document."""

    version = lightrag.__version__
    durable = True
    audit_origins = LISTS_ITS_OWN_ROWS
    max_batch = 20
    concurrency = "agents"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        use_litellm_vocabularies()
        logging.getLogger("lightrag").setLevel(logging.WARNING)
        self._extract, self._dimension = setup.settings["extract"], embedding_dimension(setup.models_url)
        self._workspaces: dict[str, Any] = {}

    async def store(self, agent: str, events: Sequence[Event]) -> None:
        rag, ids = await self._open(agent), [event.id for event in events]
        with raising_logged("lightrag"):
            if self._extract:
                # It has no field for a time or a speaker, so its model could learn them nowhere else.
                await rag.ainsert([f"[{one.time:%Y-%m-%d %H:%M}] {with_speaker(one)}" for one in events], ids=ids)
            else:
                await rag.apipeline_enqueue_documents([event.text for event in events], ids, process_options="!")
                await rag.apipeline_process_enqueue_documents()

    async def retrieve(self, agent: str, query: Query) -> list[Hit]:
        rag = await self._open(agent)
        how = lightrag.QueryParam("mix" if self._extract else "naive", chunk_top_k=max(query.k, DEFAULT_CHUNK_TOP_K))
        try:
            with raising_logged("lightrag"):
                found = (await rag.aquery_data(query.text, how))["data"]
        except QueryValidationError as error:
            raise RefusalError(f"LightRAG refuses the question: {error}") from None
        chunks = await rag.text_chunks.get_by_ids([one["chunk_id"] for one in found.get("chunks", [])[: query.k]])
        hits = [Hit(text=chunk["content"], event_ids=[chunk["full_doc_id"]]) for chunk in chunks]
        # Its context also has entities and relations, which have no rank among the chunks.
        if graph := [*found.get("entities", []), *found.get("relationships", [])]:
            rows = ({field: one[field] for field in _CONTEXT_FIELDS if field in one} for one in graph)
            last = hits.pop() if hits else Hit()
            text = "\n".join([last.text, *(json.dumps(row, ensure_ascii=False) for row in rows)])
            hits.append(Hit(text=text.lstrip(), event_ids=last.event_ids))
        return hits

    async def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        rag = await self._open(agent)
        ids = list(await rag.doc_status.get_docs_by_statuses([DocStatus.PROCESSED]))
        documents = zip(ids, await rag.full_docs.get_by_ids(ids), strict=True)
        return ListReply(
            memories=[ListedMemory(id=key, text=one["content"], event_ids=[key]) for key, one in documents]
        )

    async def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        rag, forgotten = await self._open(agent), 0
        for event in event_ids:
            result = await rag.adelete_by_doc_id(event, delete_llm_cache=True)
            if result.status not in ("success", "not_found"):
                raise RuntimeError(f"LightRAG did not delete a document: {result.message}")
            forgotten += result.status == "success"
        return forgotten

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS)

    async def clear(self, agent: str) -> None:
        """As its server does, since the SDK has no one call for it."""
        rag = await self._open(agent)
        with raising_logged("lightrag"):
            for store in _STORES:
                await getattr(rag, store).drop()

    async def _open(self, agent: str) -> Any:
        if agent not in self._workspaces:
            url, model = self.setup.models_url, {"model": "default", "api_key": "unused"}
            rag = lightrag.LightRAG(
                working_dir=str(self.setup.data),
                workspace=agent_path(self.setup.data, agent).name,
                llm_model_func=partial(openai_complete_if_cache, "default", base_url=url, api_key="unused"),
                embedding_func=EmbeddingFunc(self._dimension, partial(openai_embed.func, base_url=url, **model)),
                rerank_model_func=partial(jina_rerank, base_url=f"{url}/rerank", **model),
            )
            await rag.initialize_storages()
            self._workspaces[agent] = rag
        return self._workspaces[agent]
