"""The knowledge suite's layout and summary: the composite, its tiers, and their measures."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from memcurve_analysis.cases import Quote
from memcurve_analysis.findings.model import AbilityScore, figure_cell
from memcurve_analysis.manifest import FAILURES
from memcurve_analysis.results import Results
from memcurve_analysis.standings import Measure
from memcurve_analysis.tables import Table, TableCell
from memcurve_analysis.views import Line
from memcurve_suites.common.scenarios.cases import scenario_cases
from memcurve_suites.common.scenarios.figures import OF_READER
from memcurve_suites.common.scenarios.headline import scenario_headline
from memcurve_suites.common.scenarios.samples import OfStep
from memcurve_suites.common.scenarios.views import PASSED, Layout, ScenarioViews, SummaryRow, summary_rows
from memcurve_suites.knowledge.figures import COMPOSITE, MANAGEMENT, TIERS, Tier
from memcurve_suites.knowledge.samples import DecisionSample

_TOKENS, _CHECKS = "tokens_per_correct_answer", "check_pass_rate"
_TIERS = {"Overall": (COMPOSITE.name, *(tier.score.name for tier in TIERS))} | {
    tier.title: tuple(measure.name for measure in tier.measures) for tier in TIERS
}
_LAYOUT = Layout(
    (PASSED, *chain(*_TIERS.values())),
    _TIERS | {MANAGEMENT.title: (*_TIERS[MANAGEMENT.title], _TOKENS)},
    unranked=("unaided_success_rate",),
)
_SCORES = {
    COMPOSITE.name: "composite",
    **{tier.score.name: tier.title.lower() for tier in TIERS},
    _TOKENS: "tokens per correct answer",
}
_MEANINGS = {
    "Retrieval": "Finding the events that a question needs.",
    "Updates": "Keeping up as facts change, conflict and expire.",
    "Tasks": "How much the memory helps an agent to do its tasks.",
}
_MEASURES = [
    Measure(
        "Score",
        COMPOSITE.name,
        "From 0 to 100: 20% retrieval, 40% updates and 40% tasks.",
        "a score of {} out of 100",
        better="higher",
    ),
    *(
        Measure(title, tier.score.name, meaning, better="higher")
        for tier, (title, meaning) in zip(TIERS, _MEANINGS.items(), strict=True)
    ),
]


def _moves(sample: OfStep) -> Iterator[Quote]:
    """What the agent chose, given the memory's hits."""
    for move in sample.moves if isinstance(sample, DecisionSample) else ():
        chosen = "No single option." if move.chosen is None else move.options[move.chosen] or "(no text)"
        yield Quote(chosen, "chose", "yes" if move.was_right else "no", "agent", move.question)


def _summary(results: Results) -> Iterator[Table | Line]:
    """Figures on answers stay out of the table."""
    rows, lines = summary_rows(results), list[str]()
    scores = _SCORES if any(row.figure(COMPOSITE.name).row for row in rows) else {}
    others = sorted({slice for row in rows for slice in row.slices(_CHECKS)})
    legend = ["Scores are from 0 to 100, on evidence."] * bool(scores)
    legend += ["Under a category: its checks that passed."] * bool(others)
    legend += [f"Tasks were done by the agent: {agent}." for agent in _agents(results)]
    table = Table("summary", "", " ".join(legend), [*scores.values(), *(one.replace(";", " ") for one in others)])
    for row in rows:
        points = [_points(table, row, metric) for metric in scores]
        table.add(row.series, *points, *(row.passed(table, _CHECKS, slice) for slice in others))
        if details := list(_details(table, row)):
            lines += [row.series.label, *(f"  {line}" for line in details)]
    yield table
    yield from map(Line, lines)
    yield Line("Why each check failed:", file=FAILURES)


def _agents(results: Results) -> list[str]:
    return sorted({one.named_agent for _, one in results.samples("decision") if isinstance(one, DecisionSample)})


def _details(table: Table, row: SummaryRow) -> Iterator[str]:
    for tier in TIERS:
        yield from _measures(table, row, tier.title.lower(), tier)
    yield from _measures(table, row, "on the reader's answers", MANAGEMENT, OF_READER)
    for slice in row.slices(OF_READER + _CHECKS):
        yield f"on the reader's answers, {slice}: {row.passed(table, OF_READER + _CHECKS, slice).text}"


def _measures(table: Table, row: SummaryRow, title: str, tier: Tier, prefix: str = "") -> Iterator[str]:
    names = {prefix + one.name: one.name.removeprefix("retrieval_").replace("_", " ") for one in tier.measures}
    if any(row.figure(metric).value is not None for metric in names):
        yield f"{title}: " + ", ".join(f"{name} {_points(table, row, metric).text}" for metric, name in names.items())


def _points(table: Table, row: SummaryRow, metric: str) -> TableCell:
    reading = row.figure(metric)
    return table.brief(reading, f"{reading.value or 0:.1f}")


VIEWS = ScenarioViews(
    headline=partial(scenario_headline, scores=_MEASURES),
    layout=_LAYOUT,
    cases=partial(scenario_cases, prefix=OF_READER, own=_moves),
    summary=_summary,
    ability=AbilityScore(3, "Knowledge score", "points", partial(figure_cell, "composite_score")),
)
