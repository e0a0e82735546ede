"""The coding suite's layout and summary: its scores, and the work of a model that drives the memory."""

from collections.abc import Iterator, Mapping
from functools import partial

from memcurve_analysis.cases import Quote
from memcurve_analysis.findings.model import AbilityScore, figure_cell
from memcurve_analysis.manifest import FAILURES
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.standings import Measure
from memcurve_analysis.tables import Table
from memcurve_analysis.views import Headline, Line
from memcurve_suites.coding.figures import SCORES
from memcurve_suites.coding.samples import Conversation
from memcurve_suites.common.scenarios.cases import scenario_cases
from memcurve_suites.common.scenarios.figures import OF_AGENT, OF_READER
from memcurve_suites.common.scenarios.headline import scenario_headline
from memcurve_suites.common.scenarios.samples import OfStep
from memcurve_suites.common.scenarios.views import PASSED, Layout, ScenarioViews, SummaryRow, summary_rows

_SCORES = {
    "coding_score": "score",
    "coding_accuracy": "accuracy",
    "coding_conflict": "conflict",
    "coding_continuity": "continuity",
    "coding_efficiency": "efficiency",
    "coding_score_no_wait": "score, no wait",
}
_PARTS = {
    "accuracy": "The share of questions on a software project that it gets right.",
    "conflict": "Accuracy on decisions that changed or clash.",
    "continuity": "Accuracy on questions that span sessions.",
}
_COSTS = {"findable_ms_p50": "findable p50", "evidence_tokens_p50": "tokens p50"}
_EFFORT = {
    "agent_turns": "turns",
    "agent_tool_calls": "tool calls",
    "agent_invalid_calls": "invalid calls",
    "agent_unfinished": "unfinished conversations",
    "agent_tokens": "tokens",
}


def _answer_prefix(results: Results) -> str:
    """Answers are a reader's, unless a model drove the memory."""
    return OF_AGENT if results.options.get("coding", {}).get("agent") else OF_READER


def _headline(results: Results, stage: Stage | None = None, /) -> Headline:
    prefix = OF_AGENT * (_answer_prefix(results) == OF_AGENT)
    overall = "From 0 to 1: 40% accuracy, 25% conflict, 25% continuity and 10% for using few tokens."
    scores = [
        Measure("Score", f"{prefix}coding_score", overall, "a score of {} out of 1", better="higher"),
        *(Measure(name.capitalize(), f"{prefix}coding_{name}", of, better="higher") for name, of in _PARTS.items()),
    ]
    return scenario_headline(results, stage, scores)


def _turns(sample: OfStep) -> Iterator[Quote]:
    """What a model did with the memory's tools."""
    for turn in sample.turns if isinstance(sample, Conversation) else ():
        yield from [Quote(turn.text, "said", source="agent")] * bool(turn.text)
        for call in turn.calls:
            yield Quote(f"{call.tool} {call.arguments}", "called", "" if call.valid else "no", "agent", call.result)


def _summary(results: Results) -> Iterator[Table | Line]:
    """Scores on a reader's answers are told apart from the table."""
    driven, lines = _answer_prefix(results) == OF_AGENT, list[str]()
    columns = {OF_AGENT * driven + metric: title for metric, title in _SCORES.items()} | _COSTS
    basis = "the answers of the model that drove the memory" if driven else "evidence"
    lead = f"Scores on {basis}: 40% accuracy, 25% conflict, 25% continuity and 10% token efficiency."
    table = Table("summary", "", lead, list(columns.values()))
    for row in summary_rows(results):
        table.add(row.series, *(table.brief(row.figure(metric)) for metric in columns))
        lines += (f"{row.series.label}, {said}." for said in _details(table, row))
    yield table
    yield from map(Line, lines)
    yield Line("Why each failed:", file=FAILURES)


def _details(table: Table, row: SummaryRow) -> Iterator[str]:
    def listed(titles: Mapping[str, str], prefix: str = "") -> str:
        found = ((title, row.figure(prefix + metric)) for metric, title in titles.items())
        return ", ".join(f"{title} {table.brief(one).text}" for title, one in found if one.value is not None)

    if answers := listed(_SCORES | {"coding_score_no_wait": "score without waiting"}, OF_READER):
        yield f"on the reader's answers: {answers}"
    if effort := listed(_EFFORT):
        yield f"the model's work: {effort}"
    for prefix, basis in {"": "", OF_READER: " on answers", OF_AGENT: ""}.items():
        for slice in row.slices(prefix + PASSED):
            yield f"{slice}: {row.passed(table, prefix + PASSED, slice).text} scenarios passed{basis}"


_TABLES = {
    "Overall": tuple(name for name in SCORES if not name.endswith("_no_wait")),
    "Without waiting": ("coding_score_no_wait", "coding_accuracy_no_wait", "findable_share"),
}
VIEWS = ScenarioViews(
    headline=_headline,
    layout=Layout((PASSED, *SCORES), _TABLES, _answer_prefix),
    cases=lambda results: scenario_cases(results, _answer_prefix(results), _turns),
    summary=_summary,
    ability=AbilityScore(4, "Coding score", "share", partial(figure_cell, "coding_score")),
)
