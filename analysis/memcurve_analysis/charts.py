"""Charts as plain data, the figures in them, and their growth laws in words. Nothing here draws."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from memcurve_analysis.catalogue import COST_FAMILIES
from memcurve_analysis.formatting import format_count, format_value
from memcurve_analysis.growth import bend_words, law_of
from memcurve_analysis.measurements import ALL, Measurement, split_pairs
from memcurve_analysis.noise import NOISY
from memcurve_analysis.notes import remarks_of
from memcurve_analysis.results import NOT_TRIED, Reading, Results, Series, Stage
from memcurve_analysis.tables import Column

_EVENTS = 1000
"""A change in anything but bytes is too small to read for a single event."""


@dataclass(frozen=True, slots=True)
class Ceiling:
    """The most that theory allows one system at one stage."""

    series: Series
    stage: Stage
    state_bytes: float
    recall: float


@dataclass(frozen=True, slots=True)
class Chart:
    """One metric for every series, against events."""

    metric: str
    title: str
    caption: str
    beside: Column | None = None
    """A figure that its table of numbers gives too."""
    slice: str = ALL
    with_ceiling: bool = False
    """Whether theory is drawn beside the figures."""
    stages: tuple[Stage, ...] = ()
    """Its horizontal axis, where that is not the run's stages."""
    key: str = ""
    """Its name, where the metric and slice will not do."""
    series: tuple[Series, ...] = ()
    """Those that it shows, where it is not for all."""
    ceilings: tuple[Ceiling, ...] = ()
    notes: tuple[str, ...] = ()
    """Further lines of its caption, once it has left the report."""

    @property
    def name(self) -> str:
        """No two charts share one."""
        return self.key or "_".join([self.metric, *split_pairs(self.slice).values()])


@dataclass(frozen=True, slots=True)
class Topic:
    """Charts that are read side by side. Those of one unit share an axis."""

    name: str
    title: str
    lead: str
    charts: tuple[Chart, ...]
    optional: bool = False
    """Whether a chart without figures is left out."""

    def narrowed(self, stages: Iterable[Stage], suffix: str, where: str) -> "Topic":
        """Along the points of one stage. `suffix` tells its names from another stage's, and `where` its titles."""
        axis = tuple(stages)
        charts = (replace(one, title=one.title + where, stages=axis, key=one.name + suffix) for one in self.charts)
        return replace(self, name=self.name + suffix, title=self.title + where, charts=tuple(charts))


def chart_series(results: Results, chart: Chart) -> list[Series]:
    """A control that the lab played has no cost."""
    if chart.series:
        return list(chart.series)
    if results.metrics[chart.metric].family in COST_FAMILIES:
        return [series for series in results.series if not series.played]
    return results.series


def chart_stages(results: Results, chart: Chart) -> Sequence[Stage]:
    return chart.stages or results.stages


def chart_readings(results: Results, chart: Chart) -> list[Reading]:
    """Each of its series at every stage, gaps included."""
    return [
        reading
        for series in chart_series(results, chart)
        for stage in chart_stages(results, chart)
        for reading in results.readings(chart.metric, series, stage, chart.slice)
        if reading.gap != NOT_TRIED
    ]


def chart_interim(results: Results, chart: Chart) -> list[Reading]:
    """The readings between stages that lie on its curves. Among uneven histories they have no place on its axis."""
    metric, agents = results.metrics[chart.metric], results.manifest.workload.agents
    if metric.family != "storage" or chart.stages or chart.slice != ALL or any(one.uneven for one in results.stages):
        return []
    return [
        Reading(series=series, stage=stage, unit=metric.unit, value=value, n=results.repeats)
        for series in chart_series(results, chart)
        for events, value in results.interim(chart.metric, series)
        for stage in [Stage(round(events / agents), round(events / agents) * agents, histories=agents)]
    ]


def has_figures(results: Results, chart: Chart) -> bool:
    return any(reading.value is not None for reading in chart_readings(results, chart))


def chart_baseline(results: Results, chart: Chart) -> str:
    """For the chart of recall, what chance would give at each stage where that is known."""
    stages = [stage for stage in results.stages if stage.events and chart.name == results.recall]
    known = zip(stages, (results.chance(stage, chart.slice) for stage in stages), strict=True)
    said = ", ".join(f"{format_value(share, 'share')} at {at.label}" for at, share in known if share is not None)
    return said and f"Picking {results.k} of an agent's events by chance gives {said}."


def chart_remarks(results: Results, readings: Iterable[Reading]) -> list[tuple[str, str]]:
    """Each remark once, after the series and stages that it is about."""
    places: dict[str, dict[Series, list[Stage]]] = defaultdict(lambda: defaultdict(list))
    axis = set[Stage]()
    tried: dict[Series, set[Stage]] = defaultdict(set)
    for reading in readings:
        axis.add(reading.stage)
        tried[reading.series].add(reading.stage)
        for remark in reading.remarks:
            if reading.stage not in places[remark][reading.series]:
                places[remark][reading.series].append(reading.stage)
    remarks = []
    for remark, stages_of in places.items():
        alike: dict[tuple[Stage, ...], list[Series]] = defaultdict(list)
        for series, stages in stages_of.items():
            throughout = stages[0].axis.searched and set(stages) == tried[series]
            alike[() if throughout else tuple(stages)].append(series)
        remarks.append(
            ("; ".join(_place(results, series, stages, len(axis)) for stages, series in alike.items()), remark)
        )
    return remarks


def _place(results: Results, series: Sequence[Series], stages: Sequence[Stage], of: int) -> str:
    who = "All systems" if len(series) == len(results.series) > 1 else ", ".join(one.label for one in series)
    if len(stages) in (0, of):
        return who
    sizes = (format_count(stage.size) if stage.size else stage.label for stage in stages[:-1])
    return f"{who} at {', '.join([*sizes, stages[-1].label])}"


@dataclass(frozen=True, slots=True)
class Law:
    """How one series grows."""

    series: Series
    law: str
    detail: str
    """The slope with its interval and n, or why there is none."""


def laws_of(results: Results, metric: str) -> list[Law]:
    """For each series that has a fit. A run that is still going has none."""
    rows = {series: results.growth(metric, series) for series in results.series}
    unit = results.metrics[metric].unit
    return [
        Law(series, law_of(row), ", ".join(_details(row, results.bend(metric, series), unit)))
        for series, row in rows.items()
        if row
    ]


def chart_laws(results: Results, chart: Chart) -> list[Law]:
    """Only a whole metric has a fit, or for recall any panel, and only over the run's own stages."""
    fitted = results.recall_slice if chart.metric == results.recall else ALL
    return laws_of(results, chart.metric) if chart.slice == fitted and not chart.stages else []


def _details(row: Measurement, bend: Measurement | None, unit: str) -> Iterator[str]:
    if bend and bend.value:
        yield bend_words(bend.value, *bend.facts.flags)
    if row.value is None:
        yield from (*remarks_of(row.note), *[NOISY] * row.facts.noisy)
    else:
        yield from (slope_words(row, unit), f"{row.n} sizes", *[NOISY] * row.facts.noisy)


def slope_words(fit: Measurement, unit: str) -> str:
    """A fit's value, with its interval where it has one. `unit` is its curve's."""
    law, numbers = fit.facts.law, [number for number in (fit.value, fit.low, fit.high) if number is not None]
    if law == "power":
        words, (value, *ends) = "exponent {}", (f"{number:.2f}" for number in numbers)
    elif not any(numbers):
        return "no change"
    elif law == "constant":
        words, (value, *ends) = "{} in all", (f"{number:+z.1%}" for number in numbers)
    else:
        scale = 1 if law == "log" or unit.startswith("bytes") else _EVENTS
        step = "tenfold" if law == "log" else "event" if scale == 1 else f"{_EVENTS:,} events"
        words = f"{'+' if numbers[0] > 0 else ''}{{}} per {step}"
        value, *ends = (format_value(scale * number, unit) for number in numbers)
    return words.format(value) + (f" ({' to '.join(ends)})" if ends else "")
