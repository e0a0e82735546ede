"""The budget suite's charts and tables: quality against the tokens that the evidence may take."""

from collections.abc import Iterator
from dataclasses import replace

from memcurve_analysis.catalogue import FLOOR_BUDGET
from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.dashboards import SCORES, Curve, Listing, PanelRow
from memcurve_analysis.measurements import BUDGET_PARAM
from memcurve_analysis.results import Results
from memcurve_analysis.tables import Section, Table, columns_by, columns_of, fill, filled, size_cell
from memcurve_analysis.views import Line, Views
from memcurve_suites.budget.cases import budget_cases
from memcurve_suites.budget.headline import budgets, headline
from memcurve_suites.common.views import context
from memcurve_suites.common.views.answers import ACCURACY, BLAME, JUDGE, answer_summary, answer_tables, qualified
from memcurve_suites.common.views.working_memory import leaks

_READ = Topic(
    "accuracy",
    "Accuracy against tokens",
    "Each system's ranking is frozen, packed to each budget, and read by one model. A budget beyond that model's "
    "window is unsupported, never cut.",
    (ACCURACY, *BLAME),
)
_PACKED = Topic(
    "packed",
    "Evidence against tokens",
    "These need no model. An answer that stands in the evidence is a weak proxy: read it between the controls.",
    (
        Chart("answer_in_context", "Answer in context", "The answer stands word for word in the packed evidence."),
        Chart("context_tokens_p50", "Tokens packed, p50", "Under the budget, where the hits do not fill it."),
        Chart("hits_mean", "Hits packed", "The mean number, whole or cut."),
    ),
)


def budget_topics(results: Results) -> Iterator[Topic]:
    """For each stage, over the budgets at which there are rows: the reader may be given only some."""
    several = len(results.measured_stages) > 1
    for stage in results.measured_stages:
        suffix, at = (f"_{stage.per_agent}", f", at {stage.label}") if several else ("", "")
        for topic in (_READ, JUDGE, _PACKED):
            if axis := tuple(one for one in budgets(results, [stage]) if results.has_rows(topic.charts[0].metric, one)):
                own = topic.narrowed(axis, suffix, at)
                yield replace(own, charts=tuple(qualified(results, chart) for chart in own.charts))


def budget_tables(results: Results) -> Iterator[Table]:
    stages = budgets(results, results.stages)
    lead = f"A budget counts the evidence alone, by {results.manifest.tokenizer}."
    lead += " A dash is a budget that was not read." if results.manifest.reader else ""
    lead += "" if results.options.get("floor") else f" {context.NO_FLOOR}"
    titles = {
        "context_tokens_p50": "Tokens, p50",
        "context_tokens_p95": "Tokens, p95",
        "answer_in_context": "Answer in context",
        "answer_accuracy": "Answer accuracy",
    }
    yield fill(results, Table("budgets", "At each budget", lead, []), columns_of(titles), stages)
    lead = "Darker is higher."
    table = Table("answer_in_context_by_class", "Answer in context by class", lead, [], folded=True)
    yield fill(results, table, columns_by(results, "answer_in_context", "class", stages), stages)


def ranking_table(results: Results) -> Table:
    names = (f"hit@{results.k}", f"all@{results.k}", "mrr@10", "ndcg@10", "error_rate")
    lead = "It is the same at every budget. A gain with the budget means only that deeper ranks came within reach."
    columns = columns_of({results.recall: results.recall, **context.BESIDE_RECALL, **{name: name for name in names}})
    return fill(results, Table("ranking", "The frozen ranking", lead, []), columns, results.stages)


def _closing(results: Results) -> Iterator[Section]:
    stages = budgets(results, results.stages)
    floor = context.floor_table(results, stages, FLOOR_BUDGET, "budget")
    yield from filled("budgets", "At each budget", [*budget_tables(results), floor])
    yield from filled("reader", "Answers", answer_tables(results, stages))
    yield from filled("ranking", "The frozen ranking", [ranking_table(results)])
    yield from context.reading_sections(results)


def _summary(results: Results) -> Iterator[Table | Line]:
    packed = {"context_tokens_p50": "tokens p50", "hits_mean": "hits packed", "answer_in_context": "answer in context"}
    columns = ["events", f"recall @{results.k}", "events gone", "budget", *packed.values(), "n"]
    table = Table("summary", "", "n: questions with a known answer.", columns)
    for series in results.series:
        for stage in results.stages:
            ranking = [results.reading(metric, series, stage) for metric in (results.recall, context.GONE)]
            # A run whose process was killed has no rows for the stages that it did not finish.
            for at in budgets(results, [stage]) if ranking[0].row else ():
                readings = [results.reading(metric, series, at) for metric in packed]
                opening = size_cell(stage.size), *map(table.brief, ranking), size_cell(at.size)
                table.add(series, *opening, *map(table.brief, readings), size_cell(readings[-1].n))
    yield from (table, answer_summary(results, budgets(results, results.stages)))
    yield from context.floor_lines(results)
    yield from context.recall_warnings(results)


def _panels() -> PanelRow:
    charts = (
        Chart("answer_in_context", "Answer in context", "The answer stands word for word in the packed evidence."),
        Chart("context_tokens_p50", "Tokens packed, p50", "The median evidence within the budget."),
        ACCURACY,
        *JUDGE.charts,
    )
    series = "series_over_budgets || ', ' || events || ' events'"
    curves = (Curve(replace(chart, title=f"{chart.title}, by budget"), BUDGET_PARAM, series=series) for chart in charts)
    unsupported = Listing(
        "Unsupported budgets",
        "Evidence is never cut to fit a reader.",
        "budget IS NOT NULL AND outcome = 'unsupported'",
        "DISTINCT series_over_budgets AS series, events, budget, note",
        "budget, series, events, note",
        width=8,
        height=9,
    )
    return PanelRow(SCORES, "At a fixed budget", [*curves, unsupported], place=1)


VIEWS = Views(
    headline=headline,
    alarms=leaks,
    opening=lambda _: (),
    topics=budget_topics,
    closing=_closing,
    cases=budget_cases,
    summary=_summary,
    panels=[_panels()],
)
