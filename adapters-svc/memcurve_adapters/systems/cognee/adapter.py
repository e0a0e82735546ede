"""Cognee's SDK on its embedded stores, with a dataset for each agent."""

from collections.abc import Sequence
from concurrent import futures
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from uuid import UUID, uuid4

import cognee
from cognee.api.v1.cognify.cognify import get_indexing_tasks
from cognee.low_level import setup
from cognee.modules.data.exceptions import DatasetNotFoundError
from cognee.modules.pipelines.models.PipelineRunInfo import PipelineRunErrored
from cognee.modules.retrieval.exceptions.exceptions import NoDataError
from cognee.modules.retrieval.hybrid.context import format_hybrid_context
from cognee.modules.retrieval.utils.results import payload
from cognee.tasks.ingestion.data_item import DataItem

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.products.vocabularies import use_litellm_vocabularies
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_PARTS: Parts = {
    "logs": ("log", "logs/*"),
    "write-ahead logs": ("log", "*wal"),
    "documents": ("payload", "documents/*"),
    "vectors": ("index", "*.lance.db/*"),
    "graph": ("payload", "*.lbug"),
}


class Cognee(Memory):
    """A store is its `add`. Settling is its second step, which makes what was added searchable."""

    version = cognee.__version__
    durable = True
    audit_origins = LISTS_ITS_OWN_ROWS
    max_batch = 20

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._extract, self._ids = setup.settings["extract"], IdMap(setup.data)
        self._worker = futures.ThreadPoolExecutor(1)
        self._processing: dict[str, futures.Future[None]] = {}
        _prepare(setup.models_url)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._unsettle(agent)
        # Without literal_text, it would fetch a text that is a URL and read one that is a path.
        items = [DataItem(event.text, label=event.id, data_id=uuid4(), literal_text=True) for event in events]
        self._ids.add(agent, [(str(item.data_id), item.label) for item in items])
        _succeeded(wait(cognee.add(items, dataset_name=_dataset_name(agent))))

    def settle(self, agent: str) -> bool:
        if agent not in self._processing:
            self._processing[agent] = self._worker.submit(wait, _process(agent, self._extract))
        if not futures.wait([self._processing[agent]], timeout=1).done:
            return False
        self._processing[agent].result()
        return True

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = wait(_search(agent, query, self._extract))
        return [Hit(text=text, event_ids=self._ids.events(agent, document)) for text, document in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        memories = []
        for one in wait(_documents(agent)):
            text = Path(unquote(one.raw_data_location.removeprefix("file://"))).read_text(encoding="utf-8")
            memories.append(ListedMemory(id=str(one.id), text=text, event_ids=[one.label]))
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        self._unsettle(agent)
        dataset = _dataset_name(agent)
        return self._ids.forget(agent, event_ids, lambda one: wait(cognee.forget(data_id=UUID(one), dataset=dataset)))

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS, self._ids)

    def clear(self, agent: str) -> None:
        self._unsettle(agent)
        if dataset := wait(_dataset_id(agent)):
            wait(cognee.forget(dataset_id=dataset))
        self._ids.clear(agent)

    def _unsettle(self, agent: str) -> None:
        if running := self._processing.pop(agent, None):
            futures.wait([running])


def _prepare(models_url: str) -> None:
    use_litellm_vocabularies()
    cognee.config.set_embedding_dimensions(embedding_dimension(models_url))
    wait(setup())


def _dataset_name(agent: str) -> str:
    """In hex, so that it tells Ann from ann."""
    return f"agent_{agent.encode().hex()}"


async def _dataset_id(agent: str) -> UUID | None:
    return next((one.id for one in await cognee.datasets.list_datasets() if one.name == _dataset_name(agent)), None)


async def _documents(agent: str) -> list[Any]:
    dataset = await _dataset_id(agent)
    return list(await cognee.datasets.list_data(dataset)) if dataset else []


async def _process(agent: str, extract: bool) -> None:
    if not (dataset := await _dataset_id(agent)):
        return
    if extract:
        _succeeded(await cognee.cognify([dataset]))
    else:
        tasks = await get_indexing_tasks()
        _succeeded(await cognee.run_custom_pipeline(tasks=tasks, dataset=dataset, incremental_loading=True))


async def _search(agent: str, query: Query, extract: bool) -> list[tuple[str, str]]:
    """Each passage's text, and its document's id."""
    # The hybrid search caps top_k, unless it is given for the passages in particular.
    hybrid = {"only_context": True, "retriever_specific_config": {"chunks_top_k": query.k}}
    how = hybrid if extract else {"query_type": cognee.SearchType.CHUNKS}
    try:
        (reply,) = await cognee.search(query.text, datasets=[_dataset_name(agent)], top_k=query.k, verbose=True, **how)
    except (DatasetNotFoundError, NoDataError):
        return []
    if "error" in reply:
        raise RuntimeError(f"Cognee's search failed: {reply['error']}")
    objects = reply["objects_result"]
    chunks = [payload(chunk) for chunk in (objects["chunks"] if extract else objects)]
    found = [(chunk["text"], str(chunk["document_id"])) for chunk in chunks]
    # Its context goes on with entities and facts, which have neither a rank among the passages nor a document.
    if extract and (rest := format_hybrid_context("", objects | {"chunks": []})):
        text, document = found.pop() if found else ("", "")
        found.append((f"{text}\n\n{rest}".lstrip(), document))
    return found


def _succeeded(runs: Any) -> None:
    """A pipeline returns its failure."""
    for run in runs.values() if isinstance(runs, dict) else [runs]:
        if isinstance(run, PipelineRunErrored):
            raise RuntimeError(f"Cognee's pipeline failed: {run.error_message or run.payload}")
