"""What a suite shows in Grafana, as plain data.

Conditions, columns and orders are SQL over a view of the schema `dashboards`. Grafana's code narrows each panel to the
chosen run and systems.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.measurements import ALL

ANY_K = 987
"""Runs differ in k, so charts are made for one that stands out, which is then replaced."""
OWN_SUITES = "suite IN (:own)"
"""A condition on the suites that declare the same row."""
FIGURE = "value, low, high, lower_bound, unit, n, outcome, note"
GONE = Chart("gone_share", "Events gone", "Acknowledged events that are no longer held, and so cannot be recalled.")


@dataclass(frozen=True, slots=True)
class Dashboard:
    """One with a view of its own offers only its suite's runs, and one stage at a time."""

    title: str
    description: str
    view: str = "figures"


CURVES = Dashboard("Scaling curves", "What grows with the history.")
SCORES = Dashboard("Answers and scores", "What a memory gives.")


@dataclass(frozen=True, slots=True)
class Curve:
    """A chart against a column. Its metric may be a `Choice`, as `${name}`."""

    chart: Chart
    x: str = "events"
    slices: str = ""
    """A condition in place of the chart's slice."""
    where: str = "true"
    series: str = "series"
    width: int = 8
    """Of 24."""


@dataclass(frozen=True, slots=True)
class Listing:
    """A table of a view's rows."""

    title: str
    lead: str
    where: str
    columns: str = f"series, events, metric, slice, {FIGURE}"
    order: str = "events DESC, system, budget, params, metric, slice"
    group: str = ""
    view: str = ""
    """Where it is not the dashboard's."""
    all_stages: bool = False
    width: int = 24
    height: int = 10


@dataclass(frozen=True, slots=True)
class Choice:
    """A filter that offers the values of a column, and starts on the first."""

    name: str
    label: str
    column: str
    where: str
    order: str


@dataclass(frozen=True, slots=True)
class PanelRow:
    """Panels under a heading."""

    dashboard: Dashboard
    heading: str
    panels: Sequence[Curve | Listing]
    choice: Choice | None = None
    place: int = 0
    """Where several suites add to a dashboard, lower ones come first. Below 0 is before the run's own row."""


def curves_of(topic: Topic) -> Iterator[Chart]:
    """Its charts, with what is gone beside overall recall."""
    for chart in topic.charts:
        yield from (chart, GONE) if chart.metric.startswith("recall@") and chart.slice == ALL else (chart,)


def among(metrics: Iterable[str]) -> str:
    return f"metric IN ({', '.join(map(repr, metrics))})"


def chosen(name: str) -> str:
    """A filter's value as an SQL literal."""
    return f"${{{name}:sqlstring}}"
