"""A chart or a table as a picture: inside a page, or as a file with its title and legend."""

import re
import struct
import textwrap
import zlib
from base64 import b64encode
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import accumulate
from typing import Literal

from memcurve_analysis.tables import Table, TableCell
from memcurve_report.converter import begin, convert
from memcurve_report.markup import one_line
from memcurve_report.vega import FONT, INK, QUIET, RULE, Spec, has_bars

PictureFormat = Literal["svg", "png", "pdf"]

_PNG_SCALE = 3
# As in report.css.
_HEAT = ("#f4f8fb", "#e4eef7", "#d2e4f2", "#bdd8ec", "#a5cae5", "#8abadd", "#6ca7d2", "#3677b0", "#27659e", "#1a538a",
         "#0f4174")  # fmt: skip
_FIRST_DARK = 7
_TONES = {"yes": "#dff1e8", "no": "#fbe9dc", "alarm": "#fbd9d2"}
_TEXT, _DETAIL = 12, 9
_CHARACTER, _LINE, _PAD = 0.58, 1.3, 6
_COLUMNS = {"head": 30, "figure": 20, "prose": 48}
PAPER: Spec = {
    "size": {"width": 340, "height": 220},
    "autosize": "pad",
    "padding": 12,
    "background": "white",
    "legend": {"title": None, "values": {"expr": "chosen"}, "labelExpr": "names[datum.value]", "orient": "bottom",
               "columns": 2, "columnPadding": 16, "symbolLimit": 0, "symbolOpacity": 1, "symbolStrokeWidth": 0},
}  # fmt: skip
"""What a chart gains as a file. The page's downloads apply it too."""


def file_stem(name: str) -> str:
    """A chart's or a table's name may hold a class of questions, which can be any text."""
    return re.sub(r"[^\w.=-]", "_", name.replace("@", "_at_"))


class InlineSvg:
    """For a page that shows it before any script has run. Its security policy forbids style attributes."""

    def __init__(self, spec: Spec) -> None:
        self._drawn = begin("vegalite_to_svg", spec, allowed_base_urls=[])

    def __html__(self) -> str:
        return re.sub(r'(<[^<>]*?) style="[^"]*"', r"\1", self._drawn())


def draw_chart(spec: Spec, title: str, caption: Sequence[str], kind: PictureFormat) -> bytes:
    """The same description gives the same bytes. The caption is not drawn, since a paper sets its own."""
    paper = {key: value for key, value in PAPER.items() if key not in ("legend", "size")}
    spec = deepcopy(spec)
    for encoding in (layer["encoding"] for layer in spec["layer"] if layer.get("name") == "markers"):
        encoding |= {channel: encoding[channel] | {"legend": PAPER["legend"]} for channel in ("fill", "shape")}
    size = {"width": PAPER["size"]["width"]} if has_bars(spec) else PAPER["size"]
    return _file(spec | paper | size | {"title": one_line(title)}, caption, kind)


def _file(spec: Spec, caption: Sequence[str], kind: PictureFormat) -> bytes:
    """It carries its caption unseen, by which `memcurve report` later tells its own files from the user's."""
    mark = b"memcurve-caption:" + b64encode(" ".join(caption).encode(errors="replace"))
    svg: str = convert("vegalite_to_svg", spec, allowed_base_urls=[])
    if kind == "svg":
        return svg.encode() + b"<!-- " + mark + b" -->\n"
    if kind == "pdf":
        body, keyword, end = bytes(convert("svg_to_pdf", svg)).rpartition(b"startxref")
        return body + b"% " + mark + b"\n" + keyword + end
    png, chunk = bytes(convert("svg_to_png", svg, scale=_PNG_SCALE)), b"tEXtComment\0" + mark + b" "
    # The last 12 bytes are the chunk that ends the file.
    return png[:-12] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[-12:]


def draw_table(table: Table, caption: Sequence[str], kind: PictureFormat) -> bytes:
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
    boxes: list[Spec] = []
    texts: list[Spec] = []
    for row, entries in enumerate(grid):
        for column, entry in enumerate(entries):
            fill, ink = _colours(entry)
            if fill:
                boxes.append({"x": lefts[column], "x2": lefts[column + 1] - 1, "y": tops[row], "y2": tops[row + 1],
                              "color": fill})  # fmt: skip
            y = tops[row] + _PAD
            for text, size in lines[row][column]:
                texts.append({"x": lefts[column] + _PAD, "y": y + size, "text": text, "size": size, "color": ink})
                y += size * _LINE
        boxes.append(
            {"x": 0, "x2": lefts[-1], "y": tops[row + 1] - 1, "y2": tops[row + 1], "color": RULE if row else INK}
        )
    spec = {
        "title": {"text": one_line(table.title), "anchor": "start", "color": INK},
        "width": lefts[-1],
        "height": tops[-1],
        "padding": PAPER["padding"],
        "config": {"font": FONT, "aria": False, "view": {"stroke": None}},
        "layer": [
            _placed({"type": "rect"}, boxes),
            _placed({"type": "text", "align": "left", "baseline": "alphabetic"}, texts),
        ],
    }
    return _file(spec, caption, kind)


def _placed(mark: Spec, items: list[Spec]) -> Spec:
    """A layer whose items give their own pixels and colours."""
    fields = {key: {"expr": f"datum.{key}"} for key in items[0]}
    return {"data": {"values": items}, "mark": mark | fields}


def _lines(entry: TableCell, limit: int) -> list[tuple[str, int]]:
    parts = (entry.text, _TEXT, limit), (entry.detail, _DETAIL, limit * _TEXT // _DETAIL)
    return [(line, size) for text, size, most in parts for line in textwrap.wrap(one_line(text), most)]


def _colours(entry: TableCell) -> tuple[str | None, str]:
    """The fill and the ink."""
    if entry.heat is not None:
        step = round(entry.heat * 10)
        return _HEAT[step], "white" if step >= _FIRST_DARK else INK
    return _TONES.get(entry.tone), QUIET if entry.tone == "quiet" else INK
