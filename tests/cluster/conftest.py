import pytest

from memcurve_adapters.installing import MissingError
from tests.cluster.postgres import programs
from tests.conftest import missing


@pytest.fixture(scope="session")
def postgres_programs():
    try:
        return programs()
    except MissingError as error:
        missing(str(error))
