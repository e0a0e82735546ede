"""The budget suite's charts and tables: quality against the tokens that the evidence may take."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.charts import ACCURACY, BLAME, JUDGE, Chart, Topic, qualified
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.tables import Table, columns_by, columns_of, fill
from memcurve_analysis.views import Views
from memcurve_report.tables import BESIDE_RECALL
from memcurve_suites.common.views.context import NO_FLOOR

BUDGET = "budget"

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


def budgets(results: Results, stages: Sequence[Stage]) -> list[Stage]:
    """Each of some stages, at each budget."""
    return [replace(stage, budget=budget) for stage in stages for budget in results.options[BUDGET]["budgets"]]


def budget_topics(results: Results) -> Iterator[Topic]:
    """For each stage, over the budgets at which there are rows: the reader may be given only some."""
    several = len(results.measured_stages) > 1
    for stage in results.measured_stages:
        suffix, at = (f"_{stage.per_agent}", f", at {stage.label}") if several else ("", "")
        for topic in (_READ, JUDGE, _PACKED):
            if axis := tuple(one for one in budgets(results, [stage]) if results.has_rows(topic.charts[0].metric, one)):
                charts = (
                    replace(one, title=one.title + at, stages=axis, key=one.name + suffix) for one in topic.charts
                )
                yield Topic(
                    topic.name + suffix, topic.title + at, topic.lead, tuple(qualified(results, one) for one in charts)
                )


def budget_tables(results: Results) -> Iterator[Table]:
    stages = budgets(results, results.stages)
    lead = f"A budget counts the evidence alone, by {results.manifest.tokenizer}."
    lead += " A dash is a budget that was not read." if results.manifest.reader else ""
    lead += "" if results.options.get("floor") else f" {NO_FLOOR}"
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
    columns = columns_of({results.recall: results.recall, **BESIDE_RECALL, **{name: name for name in names}})
    return fill(results, Table("ranking", "The frozen ranking", lead, []), columns, results.stages)


VIEWS = Views()
