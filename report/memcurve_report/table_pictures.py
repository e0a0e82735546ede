"""A table as a picture that stands alone."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from memcurve_analysis.tables import Table, TableCell
from memcurve_report.markup import one_line
from memcurve_report.pictures import PictureFormat, picture_bytes

_INK, _QUIET, _RULE = "#1c2128", "#59616c", "#dfe3e8"
# As in report.css.
_HEAT = ("#f4f8fb", "#e4eef7", "#d2e4f2", "#bdd8ec", "#a5cae5", "#8abadd", "#6ca7d2", "#3677b0", "#27659e", "#1a538a",
         "#0f4174")  # fmt: skip
_FIRST_DARK = 7
_TONES = {"yes": "#dff1e8", "no": "#fbe9dc", "alarm": "#fbd9d2"}
_TEXT, _DETAIL = 9, 7
"""Sizes of type, in points, as are all lengths here."""
_CHARACTER, _LINE, _PAD = 0.62, 1.3, 5
_COLUMNS = {"head": 30, "figure": 20, "prose": 48}

_Line = tuple[str, int]


def draw_table(table: Table, caption: Sequence[str], kind: PictureFormat) -> bytes:
    return picture_bytes(lambda: _draw(table, caption), table.title, caption, kind, dpi=192)


def _draw(table: Table, caption: Sequence[str]) -> Figure:
    head, *body = (
        [one if isinstance(one, TableCell) else TableCell(one.label.replace(";", "; ")) for one in row]
        for row in table.grid()
    )
    grid = [[replace(cell, tone="quiet") for cell in head], *body]
    limits = [_COLUMNS["head"], *[_COLUMNS["prose" if table.prose else "figure"]] * (len(head) - 1)]
    lines = [[_lines(entry, limit) for entry, limit in zip(row, limits, strict=True)] for row in grid]
    widths = [
        2 * _PAD + max((len(text) * size * _CHARACTER for cell in column for text, size in cell), default=0)
        for column in zip(*lines, strict=True)
    ]
    heights = [2 * _PAD + max(sum(size * _LINE for _, size in cell) for cell in row) for row in lines]
    lefts, tops = [0, *accumulate(widths)], [0, *accumulate(heights)]
    figure = Figure(figsize=(lefts[-1] / 72, tops[-1] / 72), dpi=72)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, lefts[-1]), ylim=(tops[-1], 0))
    axes.set_axis_off()
    for row, entries in enumerate(grid):
        axes.axhline(tops[row + 1], color=_RULE if row else _INK, linewidth=0.6, clip_on=False)
        for column, entry in enumerate(entries):
            fill, ink = _colours(entry)
            if fill:
                axes.add_patch(Rectangle((lefts[column], tops[row]), widths[column], heights[row], fc=fill, ec="white"))
            y = tops[row] + _PAD
            for text, size in lines[row][column]:
                axes.text(lefts[column] + _PAD, y + size, text, size=size, color=ink)
                y += size * _LINE
    axes.text(_PAD, -8, table.title, size=13, weight="bold")
    columns = max(int(lefts[-1] / (8 * 0.55)), 76)
    said = "\n".join(textwrap.fill(line, columns) for line in caption)
    axes.text(_PAD, tops[-1] + 8, said, size=8, color=_QUIET, va="top", linespacing=1.4)
    return figure


def _lines(entry: TableCell, limit: int) -> list[_Line]:
    parts = (entry.text, _TEXT, limit), (entry.detail, _DETAIL, limit * _TEXT // _DETAIL)
    return [(line, size) for text, size, most in parts for line in textwrap.wrap(one_line(text), most)]


def _colours(entry: TableCell) -> tuple[str | None, str]:
    """The fill and the ink."""
    if entry.heat is not None:
        step = round(entry.heat * 10)
        return _HEAT[step], "white" if step >= _FIRST_DARK else _INK
    return _TONES.get(entry.tone), _QUIET if entry.tone == "quiet" else _INK
