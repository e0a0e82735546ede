"""A figure in the tables that close a run, and the legend of its marks."""

from collections.abc import Iterable

from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.noise import NOISY

_MEANINGS = {
    "≥": "≥: a lower bound.",
    "(": "In brackets: the repeats that gave no figure, which the mean leaves out.",
    "*": "*: as the system reports it.",
    "~": f"~: timed on a {NOISY}; run it again when the machine is quiet.",
}


def figure_text(row: Measurement | None) -> str:
    if row is None or row.value is None:
        return "-" if row is None or row.outcome in ("unsupported", "not_measurable") else row.outcome
    facts = row.facts
    marks = "*" * (row.source == "reported") + "~" * facts.noisy
    missing = f" ({facts.missing_repeats} missing)" if facts.missing_repeats else ""
    return "≥" * facts.lower_bound + format_value(row.value, row.unit) + marks + missing


def legend_of_marks(rows: Iterable[Measurement]) -> list[str]:
    shown = "".join(map(figure_text, rows))
    return [meaning for mark, meaning in _MEANINGS.items() if mark in shown]
