"""A chart or a table as a picture: inside a page, or alone with its title, legend and caption."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO, StringIO
from itertools import accumulate
from typing import Any, Literal
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation

from memcurve_analysis.charts import Ceiling
from memcurve_analysis.results import Reading, Series
from memcurve_analysis.tables import Table, TableCell
from memcurve_report.drawing import draw_bars, draw_curves, fit_scale
from memcurve_report.markup import one_line
from memcurve_report.styles import Style

PictureFormat = Literal["svg", "png"]

_DPI = 288
_CAPTION_COLUMNS, _LABEL_COLUMNS = 76, 52
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "memcurve", "font.size": 11, "text.parse_math": False}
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


def draw_picture(
    title: str,
    readings: Sequence[Reading],
    caption: Sequence[str],
    styles: Mapping[Series, Style],
    kind: PictureFormat,
    ceilings: Sequence[Ceiling] = (),
) -> bytes:
    """The same readings give the same bytes."""

    def draw() -> Figure:
        if len({reading.stage for reading in readings}) > 1:
            return draw_curves(readings, fit_scale(readings, allow_log=True), styles, ceilings)
        return draw_bars(readings, fit_scale(readings, allow_log=False), styles)

    return framed_picture(draw, title, readings, caption, styles, kind)


def framed_picture(
    chart: Callable[[], Figure],
    title: str,
    readings: Sequence[Reading],
    caption: Sequence[str],
    styles: Mapping[Series, Style],
    kind: PictureFormat,
) -> bytes:
    """Any chart of some readings, under its title and over its legend and caption."""

    def draw() -> Figure:
        figure = chart()
        figure.set_frameon(True)
        figure.text(0, 1, title, size=13, weight="bold", transform=figure.transFigure + _raised(figure, 8))
        legend_height = _add_legend(figure, {reading.series: styles[reading.series] for reading in readings})
        hollow = any(reading.reported and reading.value is not None for reading in readings)
        key = ["A hollow marker is a reported figure."] if hollow else []
        lines = "\n".join(textwrap.fill(line, _CAPTION_COLUMNS) for line in (*key, *caption))
        below = figure.transFigure + _raised(figure, -legend_height - 2)
        figure.text(0, 0, lines, size=8, color=_QUIET, va="top", linespacing=1.4, transform=below)
        return figure

    return picture_bytes(draw, title, caption, kind)


def picture_bytes(
    draw: Callable[[], Figure], title: str, caption: Sequence[str], kind: PictureFormat, dpi: int = _DPI
) -> bytes:
    picture = BytesIO()
    with _style(_SETTINGS):
        metadata = {"Title": title, "Description": " ".join(caption), "Date": None}
        draw().savefig(picture, format=kind, dpi=dpi, bbox_inches="tight", pad_inches=0.15, metadata=metadata)
    return picture.getvalue()


@contextmanager
def _style(settings: dict[str, Any]) -> Iterator[None]:
    """Untouched by the user's matplotlibrc."""
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # In SVG the browser's fonts draw the text. A PNG shows boxes, and its caption's own file has the text whole.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _raised(figure: Figure, points: float) -> ScaledTranslation:
    return ScaledTranslation(0, points / 72, figure.dpi_scale_trans)


def _add_legend(figure: Figure, styles: Mapping[Series, Style]) -> float:
    """Under the chart. Returns its height in points."""
    keys = [
        Line2D(
            [],
            [],
            color=style.colour,
            linewidth=style.width,
            linestyle=(0, style.dashes) if style.dashes else "solid",
            marker=style.marker,
            markersize=style.size,
            markeredgewidth=0,
        )
        for style in styles.values()
    ]
    labels = [textwrap.fill(one_line(series.label.replace(";", "; ")), _LABEL_COLUMNS) for series in styles]
    legend = figure.legend(
        keys,
        labels,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        ncols=2 if max(map(len, labels)) <= 20 else 1,
        fontsize=9.5,
        handlelength=2.8,
        borderaxespad=0,
        borderpad=0.7,
        frameon=False,
    )
    return legend.get_window_extent().height * 72 / figure.dpi


def inline_svg(draw: Callable[[], Figure], name: str, description: str) -> Markup:
    """`name` keeps the ids apart from those of other charts."""
    text = StringIO()
    with _style({"svg.fonttype": "none", "svg.hashsalt": name, "font.size": 12}):
        draw().savefig(text, format="svg")
    root = ElementTree.fromstring(text.getvalue())
    for element in root.iter():
        _adapt(element)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("style", "metadata")]
    root.attrib = {"viewBox": root.attrib["viewBox"], "class": "plot", "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _adapt(element: ElementTree.Element) -> None:
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {name.rpartition("}")[2]: " ".join(value.split()) for name, value in element.attrib.items()}
    element.tail = None
    if element.tag == "g" and (name := element.attrib.pop("id", "")).startswith("series"):
        element.set("data-series", name.partition("-")[0])
    # The page's security policy forbids style attributes, and its own stylesheet sets the font.
    for declaration in element.attrib.pop("style", "").split(";"):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name and not name.startswith("font"):
            element.set(name, value)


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
