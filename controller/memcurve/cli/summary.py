"""The table that closes a run."""

from rich import box
from rich.table import Table

from memcurve.cli.figure_text import figure_text, legend_of_marks
from memcurve.cli.losses_summary import GONE_HEADING, loss_lines, text_or_dash
from memcurve.cli.reading_summary import answers_table
from memcurve.running.run import RunResult
from memcurve.terminal import plain_console, printable
from memcurve_analysis.figures.losses import GONE
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import CellRecord
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_results.bundle import REPORT
from memcurve_results.seal import SEAL, Seal
from memcurve_suites.agents.summary import fill_agents
from memcurve_suites.auditability.summary import fill_auditability
from memcurve_suites.budget.summary import fill_budget, floor_lines
from memcurve_suites.coding.summary import fill_coding
from memcurve_suites.durability.summary import fill_durability
from memcurve_suites.knowledge.summary import fill_knowledge
from memcurve_suites.load.summary import fill_load
from memcurve_suites.safety.summary import fill_safety

_WIDTH_IN_A_LOG = 160


def print_summary(result: RunResult) -> None:
    manifest, console = result.manifest, plain_console()
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("system", overflow="fold")
    legend = _TABLES[manifest.plan["suite"]](table, result)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_LOG
    console.print(table, soft_wrap=False)
    console.print(legend, style="dim")
    if answers := answers_table(result):
        console.print(answers, soft_wrap=False)
    for line in floor_lines(result):
        console.print(line)
    for note in (*manifest.notes, *_warnings(result), *loss_lines(result.measurements)):
        console.print(printable(note), style="yellow")
    again = "" if manifest.state == "done" else ". Its lab can take it up with `memcurve resume`."
    console.print(f"Run {manifest.run}: {manifest.state}{again}")
    if (result.out / SEAL).exists():
        console.print(f"Merkle root: {Seal.read(result.out).root}", style="dim")
    console.print(f"Report: {result.out / REPORT}", style="bold")


def _fill_scaling(table: Table, result: RunResult) -> str:
    """Gives the legend."""
    manifest = result.manifest
    cutoff = min(manifest.plan["k"], 10)
    columns = {
        "disk_bytes": "disk",
        "ram_idle_bytes": "RAM\nidle",
        "write_ms_p50": "write\np50",
        "retrieve_ms_p50": "query\np50",
        f"recall@{cutoff}": f"recall\n@{cutoff}",
        GONE: GONE_HEADING,
        "context_tokens_p50": "tokens\np50",
    }
    repeat = None if manifest.plan["repeats"] > 1 else 1
    rows = {
        (row.system, row.params, row.stage, row.metric): row
        for row in result.measurements
        if row.slice == ALL and row.repeat == repeat and row.metric in columns
    }
    for heading in ("events", *columns.values(), "n"):
        table.add_column(heading, justify="right", no_wrap=True)
    for (system, params), control in {(cell.system, cell.params): cell.control for cell in manifest.cells}.items():
        for stage in manifest.workload.stages:
            # A run whose process was killed has no rows for the stages that it did not finish.
            if (system, params, stage.stage, "disk_bytes") not in rows:
                continue
            found = [rows.get((system, params, stage.stage, metric)) for metric in columns]
            questions = rows[system, params, stage.stage, f"recall@{cutoff}"].n
            label = printable(series_label(system, params)) + (" (control)" if control else "")
            table.add_row(label, f"{stage.events:,}", *map(text_or_dash, found), f"{questions:,}" if questions else "")
    agents = f" Events are over all {manifest.workload.agents:,} agents." if manifest.workload.agents > 1 else ""
    return _legend(list(rows.values()), manifest.plan["repeats"]) + agents


_TABLES = {
    "scaling": _fill_scaling,
    "budget": fill_budget,
    "durability": fill_durability,
    "auditability": fill_auditability,
    "safety": fill_safety,
    "knowledge": fill_knowledge,
    "coding": fill_coding,
    "load": fill_load,
    "agents": fill_agents,
}


def _legend(rows: list[Measurement], repeats: int) -> str:
    parts = ["A single run." if repeats == 1 else f"Means of {repeats} repeats.", "n: questions behind recall."]
    if any(figure_text(row) == "-" for row in rows):
        parts.append("-: not measurable; the report says why.")
    return " ".join(parts + legend_of_marks(rows))


def _warnings(result: RunResult) -> list[str]:
    def name(cell: CellRecord | Measurement) -> str:
        repeat = f", repeat {cell.repeat}" if result.manifest.plan["repeats"] > 1 else ""
        return series_label(cell.system, cell.params) + repeat

    warnings = [f"{name(cell)}: {cell.note}" for cell in result.manifest.cells if cell.note]
    for row in result.measurements:
        if row.metric == "error_rate" and row.slice == ALL and row.repeat and row.value:
            warnings.append(
                f"{name(row)}: {round(row.value * row.n)} of {row.n} questions failed "
                f"at {row.events:,} events, and count as misses."
            )
    return list(dict.fromkeys(warnings))
