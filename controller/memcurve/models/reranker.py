"""The run's reranker, which is loaded by the first cell that needs it."""

from collections.abc import Sequence

from memcurve.models.gateway import Gateway
from memcurve_analysis.manifest import Manifest, RerankerRecord
from memcurve_models.control import GatewayError
from memcurve_models.settings import ModelUnavailable, RerankerSettings
from memcurve_suites.api import CellFailedError


def offer_reranker(gateway: Gateway, settings: RerankerSettings | None) -> None:
    """Names it to the gateway, which loads it on the first call."""
    gateway.serve()
    gateway.control.select_reranker(settings or RerankerSettings())


def note_reranker(gateway: Gateway, manifest: Manifest, *, load: bool) -> None:
    """Names it in the manifest, if it is loaded. Raises CellFailedError if it cannot be had, or is not the run's."""
    try:
        loaded = gateway.control.describe_reranker(load=load)
    except ModelUnavailable as error:
        raise CellFailedError(f"its reranker is not available. {error}") from error
    if loaded is None:
        return
    now = RerankerRecord.model_validate(loaded, from_attributes=True)
    if (then := manifest.reranker) and then.identity != now.identity:
        raise CellFailedError(f"the reranker {then.name} has other files than when the run began. Restore them")
    manifest.reranker = now


def rank(gateway: Gateway, cell: str, query: str, texts: Sequence[str]) -> list[tuple[int, float]]:
    """A failure ends the cell, since it is not the system's."""
    try:
        return gateway.control.rerank(cell, query, texts)
    except (GatewayError, ModelUnavailable) as error:
        raise CellFailedError(f"the reranker failed. {error}") from error
