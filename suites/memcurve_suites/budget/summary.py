"""The table that closes a run of the budget suite, and the lines on a plan's quality floor."""

from collections.abc import Iterator

from rich.table import Table

from memcurve.cli.figure_text import figure_text, legend_of_marks
from memcurve.cli.losses_summary import GONE_HEADING, text_or_dash
from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.catalogue import FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.figures.losses import GONE
from memcurve_analysis.formatting import series_label
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, Measurement, join_pairs, split_pairs

_COLUMNS = {"context_tokens_p50": "tokens\np50", "hits_mean": "hits\npacked", "answer_in_context": "answer in\ncontext"}


def fill_budget(table: Table, result: RunResult) -> str:
    """Gives the legend."""
    manifest, plan = result.manifest, result.manifest.plan
    repeat = None if plan["repeats"] > 1 else 1
    rows = {
        (row.system, row.params, row.stage, row.metric): row
        for row in result.measurements
        if row.slice == ALL and row.repeat == repeat
    }
    recall = f"recall@{plan['k']}"
    for heading in ("events", recall.replace("@", "\n@"), GONE_HEADING, "budget", *_COLUMNS.values(), "n"):
        table.add_column(heading, justify="right", no_wrap=True)
    for (system, params), control in {(cell.system, cell.params): cell.control for cell in manifest.cells}.items():
        label = printable(series_label(system, params)) + (" (control)" if control else "")
        for stage in manifest.workload.stages:
            # A run whose process was killed has no rows for the stages that it did not finish.
            if not (ranked := rows.get((system, params, stage.stage, recall))):
                continue
            gone = rows.get((system, params, stage.stage, GONE))
            opening = [label, f"{stage.events:,}", figure_text(ranked), text_or_dash(gone)]
            for budget in plan["options"]["budget"]["budgets"]:
                key = system, join_pairs({**split_pairs(params), BUDGET_PARAM: budget}), stage.stage
                figures = (figure_text(rows[*key, metric]) if (*key, metric) in rows else "" for metric in _COLUMNS)
                table.add_row(*opening, f"{budget:,}", *figures, f"{rows[*key, 'answer_in_context'].n or ''}")
                opening = [""] * len(opening)
    runs = "A single run." if repeat else f"Means of {plan['repeats']} repeats."
    legend = f"{runs} n: questions with a known answer. -: not measurable or unsupported; measurements.csv says why."
    return " ".join([legend, *legend_of_marks(row for row in rows.values() if row.metric in (recall, *_COLUMNS))])


def floor_lines(result: RunResult) -> Iterator[str]:
    """None unless the plan has a floor."""
    rows = {(row.system, row.params, row.stage, row.metric): row for row in result.measurements}
    for (system, params, stage, metric), row in rows.items():
        if metric != FLOOR_TOKENS.name:
            continue
        line = row.note if row.value is None else f"{row.value:,.0f} tokens for {row.note}"
        if row.value is not None and (saving := rows.get((system, params, stage, TOKEN_SAVING.name))):
            line += f"; {_saving_text(saving)}"
        yield printable(f"{series_label(system, params)} at {row.events:,} events: {line}.")


def _saving_text(row: Measurement) -> str:
    against = row.note.partition(";")[0]
    if row.value is None:
        return f"no saving, as {against}"
    return f"saves {row.value:.1%} {against}" if row.value > 0 else f"no saving {against}"
