"""Whether a node can measure for a run."""

import os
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
    if hindrance := why_hindered():
        return {}, hindrance
    try:
        Home.from_environment()
        with Database(database_url):
            return describe_machine(), None
    except (InputError, ResultsError) as error:
        return {}, str(error)


def why_hindered() -> str | None:
    """Called in a worker of Ray's. Only root could take back the priority that it has given up."""
    remedy = "Start it again after: export RAY_worker_niceness=0 RAY_memory_monitor_refresh_ms=0"
    if os.getpriority(os.PRIO_PROCESS, 0) > os.getpriority(os.PRIO_PROCESS, os.getppid()):
        return f"Ray runs its cells at a low priority, which would lengthen their times. {remedy}"
    if os.environ.get("RAY_memory_monitor_refresh_ms") != "0":  # noqa: SIM112
        return f"Ray would kill a cell whose system fills the RAM, which looks like a lost node. {remedy}"
    return None
