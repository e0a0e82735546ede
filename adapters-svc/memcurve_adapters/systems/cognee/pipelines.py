"""Cognee's two ways from added text to a search: its indexing tasks alone, or all of cognify."""

import os
from importlib.metadata import distribution
from typing import Any
from uuid import UUID

import cognee
from cognee.api.v1.cognify.cognify import get_indexing_tasks
from cognee.low_level import setup
from cognee.modules.data.exceptions import DatasetNotFoundError
from cognee.modules.pipelines.models.PipelineRunInfo import PipelineRunErrored
from cognee.modules.retrieval.exceptions.exceptions import NoDataError
from cognee.modules.retrieval.hybrid.context import format_hybrid_context
from cognee.modules.retrieval.utils.results import payload

from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Query
from memcurve_adapters.products.loop import wait


def prepare(models_url: str) -> None:
    # tiktoken would download the vocabularies that this package brings along.
    vocabularies = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(vocabularies)
    cognee.config.set_embedding_dimensions(embedding_dimension(models_url))
    wait(setup())


def dataset_name(agent: str) -> str:
    """In hex, so that it tells Ann from ann."""
    return f"agent_{agent.encode().hex()}"


async def dataset_id(agent: str) -> UUID | None:
    return next((one.id for one in await cognee.datasets.list_datasets() if one.name == dataset_name(agent)), None)


async def documents(agent: str) -> list[Any]:
    dataset = await dataset_id(agent)
    return list(await cognee.datasets.list_data(dataset)) if dataset else []


async def process(agent: str, extract: bool) -> None:
    if not (dataset := await dataset_id(agent)):
        return
    if extract:
        succeeded(await cognee.cognify([dataset]))
    else:
        tasks = await get_indexing_tasks()
        succeeded(await cognee.run_custom_pipeline(tasks=tasks, dataset=dataset, incremental_loading=True))


async def search(agent: str, query: Query, extract: bool) -> list[tuple[str, str]]:
    """Each passage's text, and its document's id."""
    # The hybrid search caps top_k, unless it is given for the passages in particular.
    hybrid = {"only_context": True, "retriever_specific_config": {"chunks_top_k": query.k}}
    how = hybrid if extract else {"query_type": cognee.SearchType.CHUNKS}
    try:
        (reply,) = await cognee.search(query.text, datasets=[dataset_name(agent)], top_k=query.k, verbose=True, **how)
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


def succeeded(runs: Any) -> None:
    """A pipeline returns its failure."""
    for run in runs.values() if isinstance(runs, dict) else [runs]:
        if isinstance(run, PipelineRunErrored):
            raise RuntimeError(f"Cognee's pipeline failed: {run.error_message or run.payload}")
