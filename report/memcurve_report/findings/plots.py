"""Plots as figures, as files and as parts of a page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from markupsafe import Markup
from matplotlib.figure import Figure

from memcurve_analysis.findings.groups import amount
from memcurve_analysis.findings.model import Answer, Finding, Plot
from memcurve_analysis.formatting import format_count
from memcurve_analysis.results import Reading, Series, Stage
from memcurve_report.drawing import Scale, blank_axes, draw_bars, draw_curves, draw_markers, fit_scale, tick_label
from memcurve_report.findings.questions import Findings, unanswered
from memcurve_report.markup import one_line
from memcurve_report.pictures import PictureFormat, framed_picture, inline_svg
from memcurve_report.styles import Style

_LINE, _FAINT = "#59616c", "#aab0b9"
_MOST_TICKS = 5
_LABEL_ROOM = (0.14, 0.06)
"""What a size's label takes, as shares of the axes."""
_Place = tuple[float, float]


def has_bars(plot: Plot) -> bool:
    """They carry their systems' names, and need no legend."""
    return not plot.against and len({reading.stage for reading in plot.readings}) == 1


def scale_of(plot: Plot) -> Scale:
    return Scale(plot.ticks) if plot.ticks else fit_scale(plot.axis or plot.readings, allow_log=plot.log)


def _caption(plot: Plot) -> str:
    return plot.caption + " The axis is logarithmic." * (has_bars(plot) and scale_of(plot).log)


def draw(plot: Plot, styles: Mapping[Series, Style]) -> Figure:
    if plot.against:
        return draw_scatter(plot, styles)
    return (draw_bars if has_bars(plot) else draw_curves)(plot.readings, scale_of(plot), styles)


def all_plots(findings: Findings) -> Iterator[tuple[Finding, Plot]]:
    return ((found, plot) for answer in findings.every for found in answer.findings for plot in found.plots)


def plot_caption(finding: Finding, plot: Plot) -> list[str]:
    """What a picture needs once it has left its page."""
    return [one_line(line) for line in (_caption(plot), finding.basis, *finding.caveats)]


def picture(finding: Finding, plot: Plot, styles: Mapping[Series, Style], kind: PictureFormat) -> bytes:
    """The same plot gives the same bytes."""
    caption = plot_caption(finding, plot)
    return framed_picture(lambda: draw(plot, styles), one_line(plot.title), plot.readings, caption, styles, kind)


def pictures(findings: Findings, kind: PictureFormat = "svg") -> Iterator[tuple[str, bytes]]:
    """Every plot, after its file's name."""
    for finding, plot in all_plots(findings):
        yield f"{plot.name}.{kind}", picture(finding, plot, findings.styles, kind)


def plot_points(plot: Plot) -> list[dict[str, object]]:
    """A record for each of its readings, with the horizontal figure where that is no size."""
    readings = [*plot.readings, *(reading for reading, _ in plot.background)]
    points = [
        {"system": one.series.system, "params": one.series.params, "events": one.stage.events, "metric": plot.metric}
        | _numbers(one)
        for one in readings
    ]
    for point, cost in zip(points, [*plot.against, *(cost for _, cost in plot.background)], strict=False):
        point |= {"against": plot.axes[0]} | {f"against_{name}": value for name, value in _numbers(cost).items()}
    return points


def _numbers(reading: Reading) -> dict[str, object]:
    low, high = reading.interval or (None, None)
    return {"value": reading.value, "low": low, "high": high, "unit": reading.unit, "n": reading.n}


def draw_scatter(plot: Plot, styles: Mapping[Series, Style]) -> Figure:
    """Whiskers run both ways. A staircase joins each size's frontier, since nothing lies between two systems."""
    across = fit_scale([*plot.against, *(cost for _, cost in plot.background)], allow_log=True)
    up = scale_of(plot)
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


@dataclass(frozen=True, slots=True)
class Drawn:
    """A plot in the page."""

    plot: Plot
    svg: Markup
    legend: list[Series]


@dataclass(frozen=True, slots=True)
class Shown:
    """A finding, with its charts or the way to them."""

    finding: Finding
    drawn: list[Drawn]
    links: dict[str, str]
    """The title of each chart that stands elsewhere in the page, by its id."""


@dataclass(frozen=True, slots=True)
class Page:
    """The part of a page that holds the answers."""

    answers: list[tuple[Answer, list[Shown]]]
    unanswered: list[tuple[str, str]]


def page_of(findings: Findings, charts: Mapping[tuple[str, str], str]) -> Page:
    """`charts` has the id of each that the page draws anyway, by its run and name."""

    def shown(finding: Finding) -> Shown:
        drawn, links = [], {}
        for plot in finding.plots:
            if plot.in_report and plot.in_report in charts:
                links[charts[plot.in_report]] = plot.title.partition(" (")[0]
                continue
            svg = inline_svg(partial(draw, plot, findings.styles), plot.name, f"{plot.title}. The numbers follow.")
            legend = [] if has_bars(plot) else list(dict.fromkeys(reading.series for reading in plot.readings))
            drawn.append(Drawn(replace(plot, caption=_caption(plot)), svg, legend))
        return Shown(finding, drawn, links)

    answers = [(answer, list(map(shown, answer.findings))) for answer in findings.every if answer.findings]
    return Page(answers, unanswered(findings))
