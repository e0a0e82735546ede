"""The dashboards of stored figures: those that the suites declare, and runs side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grafana_foundation_sdk.models import dashboard as model

from memcurve_analysis.catalogue import COST_FAMILIES, metrics_by_name
from memcurve_analysis.dashboards import (
    ANY_K,
    FIGURE,
    GONE,
    OWN_SUITES,
    Curve,
    Dashboard,
    Listing,
    PanelRow,
    chosen,
    curves_of,
)
from memcurve_analysis.suites import DEFAULT_SUITE, find_suite, suite_names
from memcurve_dashboards.panels import Panel, choice, choice_of_all, curve, dashboard, lookup, sql_table

RUN_COLUMNS = "run, state, started, finished, workload, k, repeats, embedder, machine"

_RUN = f"run = {chosen('run')}"
_SYSTEM = f"system = ANY(ARRAY[{chosen('system')}]::text[])"
"""An array, which unlike the list of an IN may be empty."""
_ALL_RUNS = "SELECT run FROM dashboards.runs ORDER BY started DESC"
_K = lookup("k", f"SELECT k::text FROM dashboards.runs WHERE {_RUN}")
_HISTORY = "stage AS events"
"""A curve's axis counts one agent's events. The column `events` adds up those of all."""
_A_RECALL = "metric = 'recall@1'"
_HEADLINES = (
    f"recall@{ANY_K}", GONE.metric, "context_tokens_p50", "retrieve_ms_p95", "disk_bytes", "serving_ram_bytes",
    "ram_idle_bytes", "ingest_events_per_s",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Scope:
    """Which rows a dashboard draws. `where`, `stage` and `k` are SQL."""

    where: str
    view: str = "figures"
    stage: str = "true"
    k: str = "k"
    k_in_title: str = "${k}"
    suites: Sequence[str] = (DEFAULT_SUITE,)

    def narrow(self, *conditions: str) -> str:
        own = f"suite IN ({', '.join(map(repr, self.suites))})"
        return " AND ".join(one for one in (self.where, *conditions) if one != "true").replace(OWN_SUITES, own)

    def curve(self, drawn: Curve) -> Panel:
        chart, metric = drawn.chart, metrics_by_name(ANY_K, self.suites[0]).get(drawn.chart.metric)
        stem = chart.metric.removesuffix(str(ANY_K))
        name = f"'{stem}'" if stem == chart.metric else f"'{stem}' || {self.k}"
        where = self.narrow(
            self.stage,
            f"metric = {name if metric else chosen(stem.strip('${}'))}",
            drawn.slices or f"slice = '{chart.slice}'",
            drawn.where,
        )
        x = _HISTORY if drawn.x == "events" else drawn.x
        sql = f"SELECT {x}, {drawn.series} AS series, value, lower_bound FROM dashboards.{self.view} WHERE {where}"
        if self.view == "figures" and metric and metric.family in COST_FAMILIES:
            sql += " AND NOT control"
        if chart.with_ceiling:
            ceilings = f"FROM dashboards.ceilings WHERE {self.where}"
            sql += f" AND (system, params) IN (SELECT system, params {ceilings})"
            stage = "SELECT min(stage) FROM dashboards.figures WHERE (run, events) = (ceilings.run, ceilings.events)"
            sql += f" UNION ALL SELECT ({stage}), series, value, false {ceilings}"
        title, caption = (text.replace(str(ANY_K), self.k_in_title) for text in (chart.title, chart.caption))
        return curve(title, caption, metric.unit if metric else "", sql, drawn.x).span(drawn.width)

    def listing(self, table: Listing) -> Panel:
        where = self.narrow("true" if table.all_stages else self.stage, table.where)
        group = table.group and f" GROUP BY {table.group}"
        sql = f"SELECT {table.columns} FROM dashboards.{table.view or self.view} WHERE {where}{group}"
        return (
            sql_table(table.title, table.lead, f"{sql} ORDER BY {table.order}").span(table.width).height(table.height)
        )


def headlines(scope: Scope, series: str = "series") -> list[Panel]:
    topics = find_suite(DEFAULT_SUITE).views.all_topics(ANY_K)
    charts = {chart.name: chart for topic in topics for chart in curves_of(topic)}
    recall, *others = (Curve(charts[name], series=series) for name in _HEADLINES)
    all_have_one = "count(DISTINCT run) FILTER (WHERE slice = 'panel') = count(DISTINCT run)"
    rows = f"FROM dashboards.figures WHERE {scope.narrow(_A_RECALL)}"
    asked = f"slice = (SELECT CASE WHEN {all_have_one} THEN 'panel' ELSE 'all' END {rows})"
    caption = f"{recall.chart.caption} On the same questions at every size, where each run has a panel."
    recall = replace(recall, chart=replace(recall.chart, caption=caption), slices=asked)
    return [scope.curve(one) for one in (recall, *others)]


def declared_dashboards() -> Iterator[model.Dashboard]:
    declared = [(row, name) for name in suite_names() for row in find_suite(name).views.panels]
    for board in dict.fromkeys(row.dashboard for row, _ in declared):
        rows = {row.heading: row for row, _ in declared if row.dashboard == board}
        suites = {heading: [name for other, name in declared if other == row] for heading, row in rows.items()}
        yield _declared(board, [(row, suites[row.heading]) for row in sorted(rows.values(), key=lambda row: row.place)])


def _declared(board: Dashboard, declared: Sequence[tuple[PanelRow, Sequence[str]]]) -> model.Dashboard:
    scope, runs = Scope(f"{_RUN} AND {_SYSTEM}", board.view), _ALL_RUNS
    choices = []
    if board.view != "figures":
        runs = f"SELECT run FROM dashboards.suites WHERE suite = '{declared[0][1][0]}' ORDER BY started DESC"
        stages = f"SELECT stage::text AS events FROM dashboards.{board.view} WHERE {_RUN} GROUP BY stage ORDER BY stage"
        scope = replace(scope, stage=f"stage::text = {chosen('stage')}")
        choices.append(choice("stage", "Events per agent", stages))
    rows: dict[str, list[Panel]] = {row.heading: [] for row, _ in declared if row.place < 0}
    rows["Run"] = [_runs_table("Run", "", _RUN, height=4), _standing(scope)]
    for row, suites in declared:
        own = replace(scope, suites=suites)
        rows[row.heading] = [own.curve(one) if isinstance(one, Curve) else own.listing(one) for one in row.panels]
        if offered := row.choice:
            where = replace(own, where=_RUN).narrow(offered.where)
            values = f"SELECT {offered.column} FROM dashboards.{board.view} WHERE {where} GROUP BY {offered.column}"
            choices.append(choice(offered.name, offered.label, f"{values} ORDER BY {offered.order}"))
    variables = [choice("run", "Run", runs), _K, choice_of_all("system", "System", _systems(_RUN)), *choices]
    return dashboard(board.title, board.description, rows, refresh="30s", variables=variables)


def compare_runs() -> model.Dashboard:
    """Their curves on the same axes, below what would make them unlike."""
    runs = f"run = ANY(ARRAY[{chosen('run')}]::text[] || ARRAY[{chosen('against')}]::text[])"
    of_run, metric = f"FROM dashboards.figures WHERE {_RUN}", f"metric = {chosen('metric')}"
    others = f"SELECT run FROM dashboards.runs WHERE run <> {chosen('run')} ORDER BY started DESC"
    metrics = f"SELECT metric {of_run} GROUP BY metric ORDER BY metric <> 'recall@' || {chosen('k')}, metric"
    panel_first = "slice <> 'panel', slice <> 'all', slice"
    variables = [
        choice("run", "Run", _ALL_RUNS),
        _K,
        choice("against", "Against", others).multi(True),
        choice_of_all("system", "System", _systems(runs)),
        choice("metric", "Metric", metrics),
        choice("slice", "Slice", f"SELECT slice {of_run} AND {metric} GROUP BY slice ORDER BY {panel_first}"),
        lookup("unit", f"SELECT DISTINCT unit {of_run} AND {metric}"),
    ]
    stages = f"FROM dashboards.stages WHERE {runs}"
    verdicts = (
        "SELECT stage, CASE WHEN count(DISTINCT events_sha256) > 1 THEN 'UNLIKE: they were given other events' "
        "WHEN count(DISTINCT questions_sha256) > 1 THEN 'UNLIKE: they were asked other questions' "
        "WHEN count(run) = 1 THEN 'only one has this stage' ELSE 'alike' END AS inputs "
        f"{stages} GROUP BY stage ORDER BY count(DISTINCT (events_sha256, questions_sha256)) DESC, stage"
    )
    inputs = f"SELECT stage, run, events, questions, events_sha256, questions_sha256 {stages} ORDER BY stage, run"
    # The legend gives k because context and latency depend on it. Recall is drawn at the first run's k for all.
    scope, series = Scope(f"{runs} AND {_SYSTEM}", k=chosen("k")), "series || ', ' || run || ', k=' || k"
    where = f"{metric} AND slice = {chosen('slice')}"
    drawn = (
        f"SELECT {_HISTORY}, {series} AS series, value, lower_bound FROM dashboards.figures WHERE {scope.narrow(where)}"
    )
    lead = "With the 95% interval, where there is one."
    rows: dict[str, list[Panel]] = {
        "Are they alike?": [
            sql_table("Same inputs?", "Unlike runs are drawn together, but do not compare.", verdicts).height(5),
            _runs_table("Runs", "Time and RAM compare only on one machine, and context only at one k.", runs, height=5),
            sql_table("Inputs", "Equal fingerprints mean the same events and questions.", inputs),
            _standing(scope),
        ],
        "Headlines": headlines(scope, series),
        "The chosen metric and slice": [
            curve("${metric}, ${slice} (${unit})", "", "", drawn).span(24),
            scope.listing(Listing("Figures", lead, where, f"events, series, run, k, {FIGURE}", "events, series, run")),
        ],
    }
    return dashboard("Compare runs", "Runs side by side.", rows, refresh="30s", variables=variables)


def _systems(runs: str) -> str:
    return f"SELECT DISTINCT system FROM dashboards.cells WHERE {runs} ORDER BY system"


def _runs_table(title: str, lead: str, runs: str, height: int) -> Panel:
    sql = f"SELECT {RUN_COLUMNS} FROM dashboards.runs WHERE {runs} ORDER BY started DESC"
    return sql_table(title, lead, sql).height(height)


def _standing(scope: Scope) -> Panel:
    sql = (
        "SELECT run, system, params, verified, backends, parts, caveat "
        f"FROM dashboards.systems WHERE {scope.where} ORDER BY system, params, run"
    )
    return sql_table("What the figures are of", "Client only: tested against a stand-in, never the real system.", sql)
