"""What the dashboards of the agents and load suites share."""

from grafana_foundation_sdk.builders.dashboard import QueryVariable

from memcurve_dashboards import findings
from memcurve_dashboards.curves import RUN_COLUMNS, K
from memcurve_dashboards.layout import Panel, choice, choice_of_all
from memcurve_dashboards.panels import sql_table
from memcurve_dashboards.sources import many, one

_RUN = f"run = {one('run')}"

SYSTEMS = f"{_RUN} AND system = ANY({many('system')})"
CHOSEN = f"{SYSTEMS} AND stage::text = {one('stage')}"
FIGURE = "value, low, high, unit, n, outcome, note"


def variables(suite: str, view: str) -> list[QueryVariable]:
    """Only this suite's runs are offered."""
    runs = f"SELECT run FROM dashboards.suites WHERE suite = '{suite}' ORDER BY started DESC"
    systems = f"SELECT DISTINCT system FROM dashboards.cells WHERE {_RUN} ORDER BY system"
    stages = f"SELECT stage::text AS events FROM dashboards.{view} WHERE {_RUN} GROUP BY stage ORDER BY stage"
    return [
        choice("run", "Run", runs),
        K,
        choice_of_all("system", "System", systems),
        choice("stage", "Events per agent", stages),
    ]


def run_panels() -> list[Panel]:
    run = sql_table("Run", "", f"SELECT {RUN_COLUMNS} FROM dashboards.runs WHERE {_RUN}").height(4)
    return [run, findings.standing(SYSTEMS)]


def metric_name(metric: str) -> str:
    """In SQL. One that ends in the variable k takes the run's."""
    stem = metric.removesuffix("${k}")
    return f"'{stem}'" if stem == metric else f"'{stem}' || k"
