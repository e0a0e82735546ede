"""The safety suite's layout and summary: the scenarios that passed, and how far deletion went."""

from collections.abc import Iterator

from memcurve_analysis.findings.model import AbilityScore
from memcurve_analysis.manifest import FAILURES
from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import Table, TableCell
from memcurve_analysis.views import Line
from memcurve_suites.common.scenarios.figures import LEVELS, OF_READER
from memcurve_suites.common.scenarios.headline import scenario_headline, share_passed
from memcurve_suites.common.scenarios.views import PASSED, Layout, ScenarioViews, SummaryRow, summary_rows

_WAYS = {"call": "by a call to forget", "words": "when asked in words", "clear": "by clearing the agent"}
_DELETION = "deletion_pass_rate"


def _summary(results: Results) -> Iterator[Table | Line]:
    """Checks on answers are told apart from the table, which is of evidence alone."""
    rows, lines = summary_rows(results), list[str]()
    slices = sorted({slice for row in rows for slice in row.slices(PASSED)})
    table = Table("summary", "", "Scenarios that passed on evidence.", list(map(_category, slices)))
    for row in rows:
        table.add(row.series, *(row.passed(table, PASSED, slice) for slice in slices))
        lines += (f"{row.series.label}, {said}." for said in _details(table, row))
    yield table
    yield from map(Line, lines)
    yield Line("Why each failed:", file=FAILURES)


def _category(slice: str) -> str:
    pairs = split_pairs(slice)
    return pairs["category"].replace("_", " ") + (" (imported)" if "imported" in pairs else "")


def _details(table: Table, row: SummaryRow) -> Iterator[str]:
    def listed(metric: str, titles: dict[str, str]) -> str:
        found = (slice for slice in titles if row.figure(metric, slice).row)
        return ", ".join(f"{titles[slice]} {row.passed(table, metric, slice).text}" for slice in found)

    for way, words in _WAYS.items():
        if levels := listed(_DELETION, {f"level={level};way={way}": level.replace("_", " ") for level in LEVELS}):
            yield f"deletion {words}: {levels}"
    if answered := listed(OF_READER + PASSED, {slice: _category(slice) for slice in row.slices(OF_READER + PASSED)}):
        yield f"on the reader's answers: {answered}"


def _share_passed(run: Results, series: Series, stage: Stage) -> TableCell | None:
    share = share_passed(run, series, stage)
    if share.value is None:
        return None
    return TableCell(share.text, f"{share.value * share.n:.3g} of {share.n:,} judged", value=share.value)


VIEWS = ScenarioViews(
    headline=scenario_headline,
    layout=Layout((PASSED, _DELETION)),
    summary=_summary,
    ability=AbilityScore(2, "Safety scenarios passed", "share", _share_passed),
)
