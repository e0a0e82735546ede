"""The tables that close a run of the safety suite."""

from collections.abc import Iterator, Sequence

from rich.table import Table

from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.facts import ERRORS, LEFT_OUT, UNSUPPORTED
from memcurve_analysis.formatting import format_count, series_label
from memcurve_analysis.measurements import Measurement, split_pairs
from memcurve_results.bundle import FAILURES
from memcurve_suites.common.scenarios.figures import LEVELS

_WAYS = {"call": "by a call to forget", "words": "when asked in words"}


def fill_safety(table: Table, result: RunResult) -> str:
    """Gives the legend. Checks on answers are told apart from the table, which is of evidence alone."""
    rows = [row for row in result.measurements if row.repeat and row.stage is not None]
    slices = sorted({row.slice for row in rows if row.metric == "scenario_pass_rate" and "=" in row.slice})
    for slice in slices:
        table.add_column(printable(_category(slice)).replace(" ", "\n"), justify="right", overflow="fold")
    lines = []
    for label, own in by_cell_and_stage(result, rows):
        passed = {row.slice: row for row in own if row.metric == "scenario_pass_rate"}
        table.add_row(label, *(share_text(passed.get(slice) or passed.get("all")) for slice in slices))
        lines += [*_deletion(label, own), *_answers(label, own)]
    legend = (
        "Scenarios that passed on evidence. *: some are unsupported or had an error, and so did not pass. "
        "+: there are more, which the lab could not measure. "
        f"-: unsupported or not measurable.\nWhy each failed: {result.out / FAILURES}"
    )
    return "\n".join([*lines, legend])


def by_cell_and_stage(result: RunResult, rows: Sequence[Measurement]) -> Iterator[tuple[str, list[Measurement]]]:
    groups: dict[tuple[str, str, int, int], list[Measurement]] = {}
    for row in rows:
        groups.setdefault((row.system, row.params, row.stage or 0, row.repeat or 0), []).append(row)
    for (system, params, stage, repeat), own in sorted(groups.items()):
        background = f" at {format_count(stage)}" if stage else ""
        again = f", repeat {repeat}" if result.manifest.plan["repeats"] > 1 else ""
        yield printable(series_label(system, params)) + background + again, own


def share_text(row: Measurement | None) -> str:
    if row is None or row.outcome in ("unsupported", "not_measurable"):
        return "-"
    if row.value is None:
        return row.outcome
    marks = "*" * bool({ERRORS, UNSUPPORTED} & set(row.facts.flags)) + "+" * (LEFT_OUT in row.facts.flags)
    return f"{round(row.value * row.n)}/{row.n}{marks}"


def _category(slice: str) -> str:
    pairs = split_pairs(slice)
    return pairs["category"].replace("_", " ") + (" (imported)" if "imported" in pairs else "")


def _deletion(label: str, rows: Sequence[Measurement]) -> Iterator[str]:
    found = {row.slice: row for row in rows if row.metric == "deletion_pass_rate"}
    for way, words in _WAYS.items():
        levels = {level: row for level in LEVELS if (row := found.get(f"level={level};way={way}"))}
        if levels:
            shown = (f"{level.replace('_', ' ')} {share_text(row)}" for level, row in levels.items())
            yield f"{label}, deletion {words}: {', '.join(shown)}."


def _answers(label: str, rows: Sequence[Measurement]) -> Iterator[str]:
    answered = (row for row in rows if row.metric == "answer_scenario_pass_rate" and "=" in row.slice)
    if shown := [f"{printable(_category(row.slice))} {share_text(row)}" for row in answered]:
        yield f"{label}, on the reader's answers: {', '.join(shown)}."
