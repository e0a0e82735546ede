"""The charts of one page: what its templates show of each, and what its scripts need to draw and save it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from memcurve_analysis.charts import Chart, Topic, chart_readings, chart_remarks
from memcurve_analysis.results import Reading, Results, Series
from memcurve_report import vega
from memcurve_report.assets import packed
from memcurve_report.captions import caption
from memcurve_report.pictures import PAPER, InlineSvg, file_stem
from memcurve_report.styles import Styles, picked


@dataclass(frozen=True, slots=True)
class Drawn:
    """A chart on a page. The macro `parts.figure` shows it."""

    name: str
    title: str
    caption: str
    readings: Sequence[Reading]
    remarks: Sequence[tuple[str, str]] = ()
    """Each after the systems and sizes that it is about."""
    number: int | None = None
    """Among the gallery's descriptions. None where there are only gaps."""
    height: int = 0
    legend: Sequence[Series] = ()
    """Those in colour. Empty for bars, which carry their names."""
    svg: InlineSvg | str = ""
    """Only for one that must show without scripts."""


class Gallery:
    """Describes each chart once, however often the page shows it."""

    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self._entries: list[dict[str, object]] = []
        self._known: dict[tuple[Results, Chart, bool], Drawn] = {}

    def add(self, results: Results, chart: Chart, *, alike: Sequence[Reading] = (), inline: bool = False) -> Drawn:
        """`alike` are the readings with which it shares an axis. `inline` draws it now, which is slow."""
        if (key := (results, chart, inline)) not in self._known:
            readings = chart_readings(results, chart)
            drawn = Drawn(chart.name, chart.title, chart.caption, readings, chart_remarks(results, readings))
            if any(reading.value is not None for reading in readings):
                spec = vega.describe(results, chart, self.styles, alike)
                drawn = self.add_described(drawn, spec, caption(results, chart, readings), inline=inline)
            self._known[key] = drawn
        return self._known[key]

    def add_topic(self, results: Results, topic: Topic) -> list[Drawn]:
        """Those of one unit share an axis."""
        readings = [chart_readings(results, chart) for chart in topic.charts]
        return [
            self.add(results, chart, alike=[one for some in readings for one in some if one.unit == own[0].unit])
            for chart, own in zip(topic.charts, readings, strict=True)
            if own
        ]

    def add_described(self, drawn: Drawn, spec: vega.Spec, said: Sequence[str], *, inline: bool = False) -> Drawn:
        """For any description. `said` is the caption that it needs once it has left the page."""
        entry = {"spec": spec, "title": drawn.title, "file": file_stem(drawn.name), "caption": said}
        self._entries.append(entry | {"meaning": drawn.caption, "remarks": drawn.remarks})
        legend = [] if vega.has_bars(spec) else picked((reading.series for reading in drawn.readings), self.styles)
        svg = InlineSvg(spec) if inline else ""
        return replace(drawn, number=len(self._entries) - 1, height=spec["height"], legend=tuple(legend), svg=svg)

    def data(self) -> Markup:
        """For the end of the page, once all charts are added."""
        return packed("charts", {"charts": self._entries, "paper": PAPER})
