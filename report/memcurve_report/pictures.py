"""A chart as a picture that stands alone, with its title, legend and caption."""

import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from typing import Literal

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from memcurve_analysis.charts import Ceiling
from memcurve_analysis.results import Reading, Series
from memcurve_report.drawing import draw_bars, draw_curves
from memcurve_report.markup import one_line
from memcurve_report.scales import fit_scale
from memcurve_report.styles import Style

PictureFormat = Literal["svg", "png"]

_DPI = 288
_CAPTION_COLUMNS, _LABEL_COLUMNS = 76, 52
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "memcurve", "font.size": 11, "text.parse_math": False}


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
        figure.text(0, 0, lines, size=8, color="#59616c", va="top", linespacing=1.4, transform=below)
        return figure

    return picture_bytes(draw, title, caption, kind)


def picture_bytes(
    draw: Callable[[], Figure], title: str, caption: Sequence[str], kind: PictureFormat, dpi: int = _DPI
) -> bytes:
    """Draws untouched by the user's matplotlibrc."""
    picture = BytesIO()
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # A script that the font lacks shows as boxes in a PNG, and is whole in the caption's own file.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = {"Title": title, "Description": " ".join(caption), "Date": None}
        draw().savefig(picture, format=kind, dpi=dpi, bbox_inches="tight", pad_inches=0.15, metadata=metadata)
    return picture.getvalue()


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
