"""A figure in the tables that close a run, and the legend of its marks."""

import re
from collections.abc import Iterable

from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.noise import NOISY

_SOME_REPEATS = re.compile(r"mean of (\d+) of (\d+) repeats")


def figure_text(row: Measurement) -> str:
    if row.value is None:
        return "-" if row.outcome in ("unsupported", "not_measurable") else row.outcome
    marks = "*" * (row.source == "reported") + "~" * (NOISY in row.note)
    partial = _SOME_REPEATS.match(row.note)
    repeats = f" ({partial[1]})" if partial and partial[1] != partial[2] else ""
    return format_value(row.value, row.unit) + marks + repeats


def legend_of_marks(rows: Iterable[Measurement]) -> list[str]:
    meanings = {
        "(": "In brackets: the repeats behind a figure, where some gave none.",
        "*": "*: as the system reports it.",
        "~": f"~: timed on a {NOISY}; run it again when the machine is quiet.",
    }
    shown = "".join(map(figure_text, rows))
    return [meaning for mark, meaning in meanings.items() if mark in shown]
