"""The findings' plots, as descriptions and as files."""

from collections.abc import Iterator

from memcurve_analysis.findings.model import Finding, Plot
from memcurve_analysis.results import Reading
from memcurve_report import vega
from memcurve_report.findings.questions import Findings
from memcurve_report.markup import one_line
from memcurve_report.pictures import PictureFormat, draw_chart
from memcurve_report.styles import Styles


def describe_plot(plot: Plot, styles: Styles) -> vega.Spec:
    if not plot.against:
        return vega.against_size(plot.readings, styles, plot.axis)
    pairs = [*zip(plot.readings, plot.against, strict=True), *plot.background]
    return vega.scatter(pairs, styles, plot.axes, plot.front, [reading.series for reading in plot.readings])


def all_plots(findings: Findings) -> Iterator[tuple[Finding, Plot]]:
    return ((found, plot) for answer in findings.every for found in answer.findings for plot in found.plots)


def plot_caption(finding: Finding, plot: Plot) -> list[str]:
    """What a picture needs once it has left its page."""
    return [one_line(line) for line in (plot.caption, finding.basis, *finding.caveats)]


def picture(finding: Finding, plot: Plot, styles: Styles, kind: PictureFormat) -> bytes:
    return draw_chart(describe_plot(plot, styles), plot.title, plot_caption(finding, plot), kind)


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
