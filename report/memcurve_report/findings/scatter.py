"""One figure against another, as a matplotlib figure."""

from collections import defaultdict
from collections.abc import Mapping

from matplotlib.figure import Figure

from memcurve_analysis.formatting import format_count
from memcurve_analysis.results import Series, Stage
from memcurve_report.drawing import blank_axes, draw_markers
from memcurve_report.findings.entrants import amount
from memcurve_report.findings.model import Plot
from memcurve_report.scales import Scale, fit_scale, tick_label
from memcurve_report.styles import Style

_LINE, _FAINT = "#59616c", "#aab0b9"
_MOST_TICKS = 5
_LABEL_ROOM = (0.14, 0.06)
"""What a size's label takes, as shares of the axes."""

_Place = tuple[float, float]


def draw_scatter(plot: Plot, styles: Mapping[Series, Style]) -> Figure:
    """Whiskers run both ways. A staircase joins each size's frontier, since nothing lies between two systems."""
    across = fit_scale([*plot.against, *(cost for _, cost in plot.background)], allow_log=True)
    up = plot.scale or fit_scale(plot.readings, allow_log=False)
    figure, axes = blank_axes(up, plot.axes[1], plot.axes[0] + (", log scale" if across.log else ""))
    ticks = _thinned(across)
    axes.set_xlim(-0.06, 1.08)
    axes.set_xticks([across.position(tick) for tick in ticks], [tick_label(t, plot.against[0].unit) for t in ticks])
    for reading, cost in plot.background:
        axes.plot(across.position(amount(cost)), up.position(amount(reading)), ".", color=_FAINT, clip_on=False)
    fronts: dict[Stage, list[_Place]] = defaultdict(list)
    for reading, cost in zip(plot.readings, plot.against, strict=True):
        style, drawn = styles[reading.series], len(axes.lines)
        x, y = across.position(amount(cost)), up.position(amount(reading))
        if reading in plot.front:
            fronts[reading.stage].append((x, y))
        if reading.interval:
            axes.plot([x, x], [up.position(end) for end in reading.interval], color=style.colour, lw=0.8, alpha=0.5)
        if cost.interval:
            axes.plot([across.position(end) for end in cost.interval], [y, y], color=style.colour, lw=0.8, alpha=0.5)
        draw_markers(axes, [(x, y)], style, cost.reported)
        for artist in axes.lines[drawn:]:
            artist.set_gid(f"{style.key}-{axes.lines.index(artist)}")
    labels: list[_Place] = []
    for number, (stage, places) in enumerate(fronts.items(), 1):
        shade = 0.35 + 0.65 * number / len(fronts)
        axes.plot(
            *zip(*sorted(places), strict=True), drawstyle="steps-post", color=_LINE, alpha=shade, lw=1.2, zorder=1
        )
        if len(fronts) == 1:
            break
        x, y = max(places)
        label = x + 0.025, y + 0.02
        while any(all(abs(label[side] - other[side]) < _LABEL_ROOM[side] for side in (0, 1)) for other in labels):
            label = label[0], label[1] - _LABEL_ROOM[1] / 2
        labels.append(label)
        axes.text(*label, format_count(stage.events or 0), color=_LINE, zorder=4)
    return figure


def _thinned(scale: Scale) -> tuple[float, ...]:
    """Labels of bytes are wide."""
    return scale.ticks if len(scale.ticks) <= _MOST_TICKS else scale.ticks[::2]
