import pytest

from memcurve_models.model_files import fetch, fetch_reranker
from memcurve_models.settings import DEFAULT_MODEL, DEFAULT_RERANKER, ModelUnavailable
from tests.conftest import missing


@pytest.fixture(scope="session")
def minilm():
    """The real default model's folder, downloaded on first use."""
    try:
        return fetch(DEFAULT_MODEL)
    except ModelUnavailable as error:
        missing(str(error))


@pytest.fixture(scope="session")
def cross_encoder():
    """The same of the default reranker."""
    try:
        return fetch_reranker(DEFAULT_RERANKER)
    except ModelUnavailable as error:
        missing(str(error))
