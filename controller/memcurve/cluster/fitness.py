"""Whether a node can measure for a run."""

from collections.abc import Mapping

from memcurve.cluster.versions import versions, why_unlike
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.machine import describe_machine
from memcurve_results.database import Database
from memcurve_results.record import ResultsError


def examine(wanted: Mapping[str, str], database_url: str) -> tuple[dict[str, str | int], str | None]:
    """Its machine, and why it cannot. Versions come first, since opening the database would upgrade its schema."""
    if unlike := why_unlike(versions(), wanted):
        return {}, unlike
    try:
        Home.from_environment()
        with Database(database_url):
            return describe_machine(), None
    except (InputError, ResultsError) as error:
        return {}, str(error)
