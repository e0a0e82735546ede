"""The findings' charts, as descriptions and as files."""

from collections.abc import Iterator

from memcurve_analysis.findings.model import Finding, FindingChart
from memcurve_analysis.results import Reading
from memcurve_report import vega
from memcurve_report.findings.questions import Findings
from memcurve_report.markup import one_line
from memcurve_report.pictures import PictureFormat, draw_chart
from memcurve_report.styles import Styles


def describe(chart: FindingChart, styles: Styles) -> vega.Spec:
    if not chart.against:
        return vega.against_size(chart.readings, styles)
    return vega.scatter(list(zip(chart.readings, chart.against, strict=True)), styles, chart.axes, chart.readings)


def caption(finding: Finding) -> list[str]:
    """What a picture needs once it has left its page."""
    return [one_line(line) for line in (finding.chart.caption, finding.basis, *finding.caveats)]


def picture(finding: Finding, styles: Styles, kind: PictureFormat) -> bytes:
    return draw_chart(describe(finding.chart, styles), finding.chart.title, caption(finding), kind)


def pictures(findings: Findings, kind: PictureFormat = "svg") -> Iterator[tuple[str, bytes]]:
    """Every chart, after its file's name."""
    for finding in findings.found:
        yield f"{finding.chart.name}.{kind}", picture(finding, findings.styles, kind)


def points(chart: FindingChart) -> list[dict[str, object]]:
    """A record for each of its readings, with the horizontal figure where that is no size."""
    records = [
        {"system": one.series.system, "params": one.series.params, "events": one.stage.events, "metric": chart.metric}
        | _numbers(one)
        for one in chart.readings
    ]
    for record, cost in zip(records, chart.against, strict=False):
        record |= {"against": chart.axes[0]} | {f"against_{name}": value for name, value in _numbers(cost).items()}
    return records


def _numbers(reading: Reading) -> dict[str, object]:
    low, high = reading.interval or (None, None)
    return {"value": reading.value, "low": low, "high": high, "unit": reading.unit, "n": reading.n}
