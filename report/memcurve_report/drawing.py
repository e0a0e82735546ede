"""Readings as a matplotlib figure, on a value axis that charts may share. One point in it is one CSS pixel."""

import textwrap
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil, floor, log10, nan

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from memcurve_analysis.charts import Ceiling
from memcurve_analysis.formatting import format_bytes, format_count
from memcurve_analysis.results import FULL_SCALES, UNSUPPORTED, Reading, Series, Stage
from memcurve_report.styles import Style

Point = tuple[float, float]

_WIDTH = 330
_CURVES_HEIGHT = 256
_BAR_HEIGHT = 36
_INK, _QUIET, _AXIS, _GRID = "#1c2128", "#59616c", "#aab0b9", "#e4e7eb"
_CROWDED = 0.02
"""As a share of the value axis: about half a marker."""
_LABEL_COLUMNS, _LABEL_LINES, _LINE_HEIGHT = 34, 4, 14
_UNITS = {
    "ms": "milliseconds",
    "bytes/agent": "bytes per agent",
    "bytes/event": "bytes per event",
    "events/s": "events per second",
    "calls/s": "calls per second",
}
_SPREAD_FOR_LOG = 10
_MOST_DECADES_LABELLED = 6
_ZERO_BAND = 0.16
"""The room between a log axis and its zero, as a share of that axis."""


@dataclass(frozen=True, slots=True)
class Scale:
    """A linear axis that includes zero, or a log axis that has a place for it below a break."""

    ticks: tuple[float, ...]
    log: bool = False

    @property
    def broken(self) -> bool:
        return self.log and self.ticks[0] == 0

    def position(self, value: float) -> float:
        """From 0 at the lowest tick to 1 at the highest. An interval that runs off the axis ends at its edge."""
        if not self.log:
            return max(value - self.ticks[0], 0) / (self.ticks[-1] - self.ticks[0])
        lowest = self.ticks[1] if self.broken else self.ticks[0]
        if value <= 0:
            return 0
        share = max(log10(value / lowest) / log10(self.ticks[-1] / lowest), 0)
        return _ZERO_BAND + (1 - _ZERO_BAND) * share if self.broken else share


def fit_scale(readings: Sequence[Reading], *, allow_log: bool) -> Scale:
    """The axis for readings of one unit."""
    values = [reading.value for reading in readings if reading.value is not None]
    if full := FULL_SCALES.get(readings[0].unit):
        return Scale(tuple(full * quarter / 4 for quarter in range(5)))
    if not any(values):
        return Scale((0, 1))
    highest = max(values + [reading.interval[1] for reading in readings if reading.interval])
    positive = [value for value in values if value > 0]
    # A disk that shrank has a slope below zero, for which a log axis has no place.
    if allow_log and min(values) >= 0 and max(positive) >= _SPREAD_FOR_LOG * min(positive):
        ticks = _log_ticks(min(positive), highest)
        return Scale((0, *ticks) if 0 in values else ticks, log=True)
    return Scale(tuple(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(0, *values), max(0, highest))))


def _log_ticks(lowest: float, highest: float) -> tuple[float, ...]:
    first, last = floor(log10(lowest)), ceil(log10(highest))
    step = ceil((last - first) / _MOST_DECADES_LABELLED)
    # Whole decades alone would leave most of a short axis empty.
    multiples = (1, 3) if last - first <= 3 else (1,)
    ticks = [multiple * 10.0**power for power in range(first, last + step, step) for multiple in multiples]
    return tuple(ticks[max(bisect_right(ticks, lowest) - 1, 0) : bisect_left(ticks, highest) + 1])


def tick_label(value: float, unit: str) -> str:
    """A round number, kept short."""
    if value and unit.startswith("bytes"):
        return format_bytes(value)
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def draw_curves(
    readings: Sequence[Reading], scale: Scale, styles: Mapping[Series, Style], ceilings: Sequence[Ceiling] = ()
) -> Figure:
    """Against events or budgets, on a log axis. A gap breaks its line."""
    axes = _axes(_CURVES_HEIGHT, left=54, right=6, bottom=38, top=24)
    stages = list(dict.fromkeys(reading.stage for reading in readings))
    _size_axis(axes, sorted(stage.size for stage in stages if stage.size), stages[0].axis.title)
    _value_axis(axes, scale, readings[0].unit)
    _draw_ceilings(axes, ceilings, scale, styles)
    _mark_unsupported(axes, readings)
    places = _places(readings, scale, axes)
    lines: dict[tuple[Series, int | None], dict[Stage, Reading]] = defaultdict(dict)
    for reading in places:
        lines[reading.series, reading.repeat][reading.stage] = reading
    # Controls first, so that they lie underneath.
    for (series, repeat), line in sorted(lines.items(), key=lambda item: not item[0][0].control):
        style, drawn = styles[series], len(axes.lines)
        # A size that only another search tried is no gap in this line.
        own = [one.stage for one in readings if (one.series, one.repeat) == (series, repeat)]
        axis = own if stages[0].axis.searched else stages
        points = [places[line[stage]] if stage in line else (nan, nan) for stage in axis]
        dashes = (0, style.dashes) if style.dashes else "solid"
        axes.plot(*zip(*points, strict=True), color=style.colour, linewidth=style.width, linestyle=dashes)
        for reading in line.values():
            if reading.interval:
                ends = [scale.position(bound) for bound in reading.interval]
                axes.plot([places[reading][0]] * 2, ends, color=style.colour, linewidth=1, marker="_", markersize=5)
        for reported in {reading.reported for reading in line.values()}:
            draw_markers(axes, [places[one] for one in line.values() if one.reported == reported], style, reported)
        for artist in axes.lines[drawn:]:
            artist.set_gid(f"{style.key}-{axes.lines.index(artist)}")
    return _figure(axes)


def _mark_unsupported(axes: Axes, readings: Sequence[Reading]) -> None:
    """A line that ends before the largest setting, such as a budget, would otherwise pass for one that was not run."""
    settings = {one.stage.at for one in readings if one.stage.axis.column == "params" and one.gap == UNSUPPORTED}
    for size in sorted(filter(None, settings)):
        some = any(one.stage.at == size and one.gap != UNSUPPORTED for one in readings)
        words = f"{UNSUPPORTED} for some" if some else UNSUPPORTED
        axes.text(log10(size), 0.55, words, color=_QUIET, rotation=90, ha="center", va="center")


def _draw_ceilings(axes: Axes, ceilings: Sequence[Ceiling], scale: Scale, styles: Mapping[Series, Style]) -> None:
    """Wide and pale, and without markers, so that none can pass for a measurement. Equal states share one."""
    curves: dict[Series, list[Point]] = defaultdict(list)
    for ceiling in ceilings:
        if ceiling.stage.events:
            curves[ceiling.series].append((log10(ceiling.stage.events), round(scale.position(ceiling.recall), 2)))
    owners: dict[tuple[Point, ...], list[Series]] = defaultdict(list)
    for series, curve in curves.items():
        owners[tuple(curve)].append(series)
    for points, sharing in owners.items():
        colour = styles[sharing[0]].colour if len(sharing) == 1 else _QUIET
        axes.plot(*zip(*points, strict=True), color=colour, linewidth=7, alpha=0.25, clip_on=False)
    if owners:
        axes.figure.text(0.98, 1 - 12 / _CURVES_HEIGHT, "pale band: ceiling (theory)", color=_QUIET, ha="right")


def draw_bars(readings: Sequence[Reading], scale: Scale, styles: Mapping[Series, Style]) -> Figure:
    """For a run of one stage: a bar for each series, under its name and value."""
    labels = [_bar_label(reading) for reading in readings]
    bottoms = list(accumulate(_BAR_HEIGHT + _LINE_HEIGHT * (len(lines) - 1) for lines in labels))
    axes = _axes(bottoms[-1] + 42, left=6, right=22, bottom=38, top=4)
    axes.set(xlim=(0, 1), ylim=(bottoms[-1], 0), yticks=[])
    unit = readings[0].unit
    axes.set_xticks([scale.position(tick) for tick in scale.ticks], [tick_label(tick, unit) for tick in scale.ticks])
    axes.tick_params(length=3)
    _axis_title(axes, _UNITS.get(unit, unit))
    for reading, lines, bottom in zip(readings, labels, bottoms, strict=True):
        style, value = styles[reading.series], reading.value
        ink = _QUIET if reading.series.control else _INK
        for above, line in enumerate(reversed(lines)):
            axes.text(0, bottom - 23 - above * _LINE_HEIGHT, line, color=ink, parse_math=False)
        axes.text(1, bottom - 23, reading.text, color=ink, ha="right")
        if value is None:
            continue
        middle, end = bottom - 14, scale.position(value)
        axes.plot([0, 1], [middle] * 2, color=_GRID, linewidth=1)
        axes.plot([scale.position(0), end], [middle] * 2, color=style.colour, linewidth=3 * style.width, alpha=0.55,
                  solid_capstyle="butt")  # fmt: skip
        if reading.interval:
            ends = [scale.position(bound) for bound in reading.interval]
            axes.plot(ends, [middle] * 2, color=_INK, linewidth=1, marker="|", markersize=8, clip_on=False)
        draw_markers(axes, [(end, middle)], style, reading.reported)
    return _figure(axes)


def blank_axes(scale: Scale, up: str, across: str) -> tuple[Figure, Axes]:
    """The frame of a chart of curves, for one whose horizontal axis is no size."""
    axes = _axes(_CURVES_HEIGHT, left=54, right=6, bottom=38, top=24)
    _value_axis(axes, scale, up)
    _axis_title(axes, across)
    return _figure(axes), axes


def _axes(height: int, *, left: int, right: int, bottom: int, top: int) -> Axes:
    # Fixed margins line the charts up, and spare the second pass that a layout engine makes.
    figure = Figure(figsize=(_WIDTH / 72, height / 72), dpi=72, frameon=False)
    axes = figure.add_axes((left / _WIDTH, bottom / height, 1 - (left + right) / _WIDTH, 1 - (bottom + top) / height))
    axes.patch.set_visible(False)
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set_color(_AXIS)
    axes.tick_params(length=0, pad=5, color=_AXIS, labelcolor=_QUIET, grid_color=_GRID)
    return axes


def _figure(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _axis_title(axes: Axes, title: str) -> None:
    box = axes.get_position()
    axes.figure.text((box.x0 + box.x1) / 2, 4 / axes.figure.bbox.height, title, color=_QUIET, ha="center")


def _size_axis(axes: Axes, sizes: Sequence[int], title: str) -> None:
    first, last = log10(min(sizes)), log10(max(sizes))
    span = last - first or 1
    axes.set_xlim(first - 0.1 * span, last + 0.1 * span)
    labelled: list[int] = []
    for count in reversed(sizes):
        if not labelled or log10(labelled[-1] / count) > 0.19 * span:
            labelled.append(count)
    axes.set_xticks([log10(count) for count in labelled], [format_count(count) for count in labelled])
    _axis_title(axes, f"{title}, log scale")


def _value_axis(axes: Axes, scale: Scale, unit: str) -> None:
    axes.set_ylim(-0.04, 1.02)
    axes.set_yticks([scale.position(tick) for tick in scale.ticks], [tick_label(tick, unit) for tick in scale.ticks])
    axes.spines["bottom"].set_visible(False)
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    title = _UNITS.get(unit, unit) + (", log scale" if scale.log else "")
    axes.figure.text(0, 1 - 12 / _CURVES_HEIGHT, title, color=_QUIET)
    if scale.broken:
        middle = scale.position(scale.ticks[1]) / 2
        xs = [step / 60 for step in range(61)]
        ys = [middle + (0.008 if step % 2 else -0.008) for step in range(61)]
        axes.plot(xs, ys, transform=axes.get_yaxis_transform(), color=_AXIS, linewidth=0.8)


def _places(readings: Sequence[Reading], scale: Scale, axes: Axes) -> dict[Reading, Point]:
    """Where each figure is drawn. Markers that would hide each other are set a few pixels apart, sideways."""
    places = {
        reading: (log10(reading.stage.size), scale.position(reading.value))
        for reading in readings
        if reading.value is not None and reading.stage.size
    }
    crowds: list[list[Reading]] = []
    for reading in sorted(places, key=places.__getitem__):
        first = crowds[-1][0] if crowds else None
        if first and first.stage == reading.stage and places[reading][1] - places[first][1] < _CROWDED:
            crowds[-1].append(reading)
        else:
            crowds.append([reading])
    pixel = (axes.get_xlim()[1] - axes.get_xlim()[0]) / axes.bbox.width
    for crowd in crowds:
        for place, reading in enumerate(sorted(crowd, key=readings.index)):
            x, y = places[reading]
            places[reading] = x + (place - (len(crowd) - 1) / 2) * min(6, 30 / len(crowd)) * pixel, y
    return places


def draw_markers(axes: Axes, points: Sequence[Point], style: Style, reported: bool) -> None:
    axes.plot(
        *zip(*points, strict=True),
        linestyle="none",
        marker=style.marker,
        markersize=style.size,
        markerfacecolor="white" if reported else style.colour,
        markeredgecolor=style.colour if reported else "white",
        markeredgewidth=1.2 if reported else 0.5,
        clip_on=False,
        zorder=3,
    )


def _bar_label(reading: Reading) -> list[str]:
    """Its lines."""
    repeat = f", repeat {reading.repeat}" if reading.repeat else ""
    # XML has no way to write a control character.
    label = "".join(char if char.isprintable() else "\ufffd" for char in reading.series.label) + repeat
    lines = textwrap.wrap(label.replace(";", "; "), _LABEL_COLUMNS, break_on_hyphens=False) or [""]
    # Cut from the middle, since the series of a sweep differ only at the end.
    return lines if len(lines) <= _LABEL_LINES else [lines[0], "…", *lines[2 - _LABEL_LINES :]]
