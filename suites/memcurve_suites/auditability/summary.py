"""The table that closes a run of the auditability suite."""

from rich.table import Table

from memcurve.running.run import RunResult
from memcurve.terminal import printable
from memcurve_analysis.formatting import series_label
from memcurve_analysis.measurements import ALL, Measurement, join_pairs
from memcurve_suites.auditability.samples import CHECKS

_LEGEND = (
    "Earned: native, adapter (added by it) or undeclared, as the system says. no: a check failed. "
    "-: unsupported. ?: not measurable."
)
_ORIGINS = {1: "native", 0: "adapter", None: "undeclared"}


def fill_auditability(table: Table, result: RunResult) -> str:
    """Gives the legend, with the reason for each ability that is offered and not earned."""
    rows = {(row.system, row.params, row.repeat, row.slice, row.metric): row for row in result.measurements}
    for ability in CHECKS:
        table.add_column(ability.replace("_", "\n"))
    legend = [_LEGEND]
    for cell in sorted(result.manifest.cells, key=lambda cell: (cell.system, cell.params, cell.repeat)):
        key = (cell.system, cell.params, cell.repeat)
        if (*key, ALL, "inspectability") not in rows:
            continue
        repeat = f", repeat {cell.repeat}" if result.manifest.plan["repeats"] > 1 else ""
        label, texts = printable(series_label(cell.system, cell.params)) + repeat, []
        for ability in CHECKS:
            row = rows[*key, ALL, ability]
            texts.append(_text(row, rows.get((*key, join_pairs({"ability": ability}), "declared_native"))))
            if not row.value and row.outcome != "unsupported" and cell.state == "done":
                legend.append(f"{label}, {ability}: {printable(row.note)}.")
        table.add_row(label, *texts)
    return "\n".join(legend)


def _text(row: Measurement, declared: Measurement | None) -> str:
    if row.value is None:
        return {"unsupported": "-", "not_measurable": "?"}.get(row.outcome, row.outcome)
    if not row.value:
        return "no"
    return _ORIGINS[None if declared is None or declared.value is None else int(declared.value)]
