"""Plots as figures and as files."""

from collections.abc import Iterator, Mapping

from matplotlib.figure import Figure

from memcurve_analysis.results import Reading, Series
from memcurve_report.drawing import draw_bars, draw_curves
from memcurve_report.findings.model import Answer, Finding, Findings, Plot
from memcurve_report.findings.scatter import draw_scatter
from memcurve_report.markup import one_line
from memcurve_report.pictures import PictureFormat, framed_picture
from memcurve_report.scales import fit_scale
from memcurve_report.styles import Style


def has_bars(plot: Plot) -> bool:
    """They carry their systems' names, and need no legend."""
    return not plot.against and len({reading.stage for reading in plot.readings}) == 1


def draw(plot: Plot, styles: Mapping[Series, Style]) -> Figure:
    if plot.against:
        return draw_scatter(plot, styles)
    scale = plot.scale or fit_scale(plot.readings, allow_log=not has_bars(plot))
    return (draw_bars if has_bars(plot) else draw_curves)(plot.readings, scale, styles)


def all_answers(findings: Findings) -> list[Answer]:
    return [*findings.answers, findings.frontier]


def all_plots(findings: Findings) -> Iterator[tuple[Finding, Plot]]:
    return ((found, plot) for answer in all_answers(findings) for found in answer.findings for plot in found.plots)


def plot_caption(finding: Finding, plot: Plot) -> list[str]:
    """What a picture needs once it has left its page."""
    return [one_line(line) for line in (plot.caption, finding.basis, *finding.caveats)]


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
