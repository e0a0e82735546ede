"""Answers and scores: the reader's answers, the budget suite, the scenario suites and the ledger."""

from collections.abc import Iterable

from grafana_foundation_sdk.builders import table
from grafana_foundation_sdk.models.dashboard import Dashboard

from memcurve_analysis.catalogue import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.charts import Chart
from memcurve_dashboards import findings
from memcurve_dashboards.curves import RUN
from memcurve_dashboards.layout import Panel, choice, choice_of_all, dashboard
from memcurve_dashboards.panels import curve, sql_table
from memcurve_dashboards.sources import many, one
from memcurve_suites.auditability.samples import CHECKS
from memcurve_suites.common.views.answers import ACCURACY, BLAME, JUDGE

_RUN = f"run = {one('run')}"
_CHOSEN = f"{_RUN} AND system = ANY({many('system')})"
_LEDGER = "starts_with(metric, 'chat_')"
_OF_SCENARIOS = "suite IN ('safety', 'knowledge', 'coding')"
_SCORES = f"{_OF_SCENARIOS} AND unit IN ('share', 'points')"
_COSTS = f"{_OF_SCENARIOS} AND unit NOT IN ('share', 'points') AND NOT {_LEDGER}"
_OF_ANSWERS = "starts_with(metric, 'answer_')"
_IMPORTED = "strpos(slice, 'imported=') > 0"


def build() -> Dashboard:
    systems = f"SELECT DISTINCT system FROM dashboards.cells WHERE {_RUN} ORDER BY system"
    names = (
        f"SELECT metric FROM dashboards.figures WHERE {_RUN} AND {_SCORES} AND value IS NOT NULL "
        "GROUP BY metric ORDER BY metric NOT IN ('scenario_pass_rate', 'composite_score', 'coding_score'), metric"
    )
    rows: dict[str, list[Panel]] = {
        "Run": [findings.standing(_CHOSEN)],
        "Answers": _answers(),
        "At a fixed budget": _budgets(),
        "Scores": _scores(),
        "The ledger": [_table("The ledger", "Replies from the cache count at what they first cost.", _LEDGER)],
    }
    variables = [RUN, choice_of_all("system", "System", systems), choice("score", "Score", names)]
    return dashboard("Answers and scores", "What a memory gives.", rows, refresh="30s", variables=variables)


def _answers() -> list[Panel]:
    quality = [ACCURACY.metric, *(chart.metric for chart in BLAME), "token_f1", "locomo_score", "context_tokens_p50"]
    floor = _among(metric.name for metric in (FLOOR_K, FLOOR_BUDGET, FLOOR_TOKENS, TOKEN_SAVING))
    judged = _among(chart.metric for chart in JUDGE.charts) + " AND (slice = 'all' OR starts_with(slice, 'decoy='))"
    return [
        _table("Answer quality", "With 95% intervals, beside the context.", f"{_among(quality)} AND slice = 'all'"),
        _table("By the judge", JUDGE.lead, judged),
        _table("At the quality floor", "A saving is claimed only where the plan's floor is met.", floor),
    ]


def _budgets() -> list[Panel]:
    charts = (
        Chart("answer_in_context", "Answer in context", "The answer stands word for word in the packed evidence."),
        Chart("context_tokens_p50", "Tokens packed, p50", "The median evidence within the budget."),
        ACCURACY,
        *JUDGE.charts,
    )
    unsupported = (
        f"SELECT DISTINCT series_over_budgets AS series, events, budget, note FROM dashboards.figures WHERE {_CHOSEN} "
        "AND budget IS NOT NULL AND outcome = 'unsupported' ORDER BY budget, series, events, note"
    )
    return [
        *map(_against_budgets, charts),
        sql_table("Unsupported budgets", "Evidence is never cut to fit a reader.", unsupported).span(8).height(9),
    ]


def _against_budgets(chart: Chart) -> Panel:
    sql = (
        "SELECT budget, series_over_budgets || ', ' || events || ' events' AS series, value FROM dashboards.figures "
        f"WHERE {_CHOSEN} AND metric = '{chart.metric}' AND slice = 'all' AND budget IS NOT NULL"
    )
    unit = "tokens" if "tokens" in chart.metric else "share"
    return curve(f"{chart.title}, by budget", chart.caption, unit, sql, x="budget")


def _scores() -> list[Panel]:
    curves = (
        "SELECT events, series || ', ' || slice AS series, value FROM dashboards.figures "
        f"WHERE {_CHOSEN} AND metric = {one('score')} AND NOT {_IMPORTED}"
    )
    tables = (
        _table(f"{which} {basis}", "", f"{_SCORES} AND {origin} AND {on}").span(12)
        for which, origin in (("Scores", f"NOT {_IMPORTED}"), ("Imported scenarios", _IMPORTED))
        for basis, on in (("on evidence", f"NOT {_OF_ANSWERS}"), ("on the reader's answers", _OF_ANSWERS))
    )
    return [
        curve("${score}, by background", "Empty for a run without a background.", "", curves).span(24),
        *tables,
        _table("What the scenarios cost", "", _COSTS).span(12),
        _table("Auditability", "1 is earned. The note gives its declared origin.", _among(CHECKS)).span(12),
    ]


def _table(title: str, description: str, where: str) -> table.Panel:
    sql = (
        "SELECT series, events, metric, slice, value, low, high, unit, n, outcome, note FROM dashboards.figures "
        f"WHERE {_CHOSEN} AND {where} ORDER BY events DESC, system, budget, params, metric, slice"
    )
    return sql_table(title, description, sql).height(10)


def _among(metrics: Iterable[str]) -> str:
    return f"metric IN ({', '.join(map(repr, metrics))})"
