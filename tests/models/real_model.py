import pytest

from memcurve_models.model_files import fetch
from memcurve_models.settings import DEFAULT_MODEL, ModelUnavailable
from tests.conftest import missing


@pytest.fixture(scope="session")
def minilm():
    """The real default model's folder, downloaded on first use."""
    try:
        return fetch(DEFAULT_MODEL)
    except ModelUnavailable as error:
        missing(str(error))
