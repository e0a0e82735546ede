"""Which charts a run has and what is in them. Nothing here draws."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from memcurve_analysis.catalogue import COST_FAMILIES
from memcurve_analysis.ceiling import CEILING_SLICES
from memcurve_analysis.chat_models import JUDGED, false_accepts
from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import ALL, join_pairs, split_pairs
from memcurve_analysis.metric import PERCENTILES
from memcurve_analysis.results import NOT_TRIED, Reading, Results, Series, Stage
from memcurve_suites.common.views.working_memory import Ceiling, answers_from_state, ceilings, has_state

ROLES = ("graph", "provenance", "payload", "vectors", "indexes", "logs", "other")


@dataclass(frozen=True, slots=True)
class Chart:
    """One metric for every series, against events."""

    metric: str
    title: str
    caption: str
    mapped_slice: str | None = None
    """For RAM, the slice of `mapped_file_bytes` that was read in the same phase."""
    slice: str = ALL
    with_ceiling: bool = False
    """Whether theory is drawn beside the figures."""
    stages: tuple[Stage, ...] = ()
    """Its horizontal axis, where that is not the run's stages."""
    key: str = ""
    """Its name, where the metric and slice will not do."""
    series: tuple[Series, ...] = ()
    """Those that it shows, where it is not for all."""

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


VRAM = Topic(
    "vram",
    "VRAM by phase",
    "GPU memory of a system's own processes. The shared model gateway is in no system's figure.",
    (
        Chart("vram_baseline_bytes", "VRAM at baseline", "Started, before the first event."),
        Chart("vram_ingest_peak_bytes", "VRAM at ingest peak", "The most while storing and settling."),
        Chart("vram_query_peak_bytes", "VRAM at query peak", "The most while answering."),
    ),
)


STATE = Topic(
    "state",
    "State and payload",
    "As the systems report them, over all agents. A bounded state only points at events: their text is in the payload.",
    (
        Chart("state_bytes", "State", "Bounded associative state, without the payload that it needs."),
        Chart("snapshot_bytes", "Snapshot", "Saved copies of the state."),
        Chart("payload_bytes", "Payload", "The events' own content."),
    ),
)
DISK_ROLES = Topic(
    "roles",
    "Disk by role",
    "For systems with back ends: their files, by what they hold.",
    tuple(
        Chart("disk_bytes", f"Disk: {role}", "Allocated blocks once settled.", slice=join_pairs({"role": role}))
        for role in ROLES
    ),
    optional=True,
)
ACCURACY = Chart("answer_accuracy", "Answer accuracy", "The reader's answers that hold the gold, or rightly abstain.")
BLAME = (
    Chart("wrong_by_retrieval_rate", "Wrong by retrieval", "Wrong, and a gold fact was not in the prompt."),
    Chart("wrong_by_reading_rate", "Wrong by reading", "Wrong, though the prompt lacked nothing."),
)
ANSWERS = Topic(
    "reading",
    "The reader's answers",
    "One model answers from each system's hits. Each figure is over questions.",
    (
        Chart("token_f1", "Token F1", "The answer's words against the gold's."),
        Chart("locomo_score", "LoCoMo's score", "By its authors' rules."),
        *BLAME,
    ),
    optional=True,
)
JUDGE = Topic(
    "judge",
    "The judge",
    "A second model grades the answers. It is also given wrong ones that the lab made up, to see how many it accepts.",
    (
        Chart(JUDGED, "Judge accuracy", "Answers that the judge accepts."),
        Chart("judge_false_accept_rate", "Judge's false accepts", "Wrong answers that the same judge accepts."),
    ),
    optional=True,
)
_AGES = {
    "oldest": "Questions on the start of the history.",
    "uniform": "Questions spread evenly over the history.",
    "newest": "Questions on the end of the history.",
}


def run_topics(results: Results) -> list[Topic]:
    """The charts of one run, less the topics in which it has nothing to show."""

    def has_figures(chart: Chart) -> bool:
        # Bars have no place for a ceiling, and a table gives it.
        drawable = not chart.with_ceiling or (len(results.stages) > 1 and bool(ceilings(results)))
        return drawable and any(reading.value is not None for reading in chart_readings(results, chart))

    shown = []
    for topic in topics(results.k) if results.scaling else ():
        charts = tuple(
            qualified(results, chart)
            for chart in topic.charts
            if not (topic.optional or chart is ACCURACY) or has_figures(chart)
        )
        if topic is VRAM and not any(map(has_figures, charts)):
            continue
        if charts and (topic is not STATE or any(has_state(results, series) for series in results.series)):
            shown.append(replace(topic, charts=charts))
    return shown


def qualified(results: Results, chart: Chart) -> Chart:
    """A judge's score takes its false-accept rates along, wherever its chart goes."""
    if chart.metric != JUDGED:
        return chart
    return replace(chart, caption=f"{chart.caption} {false_accepts(results, chart_stages(results, chart))}")


def topics(k: int) -> list[Topic]:
    """All charts that a run that asks for k hits can have."""
    recall = Chart(f"recall@{k}", f"Recall@{k}", f"Share of gold facts in the top {k} hits.")
    ages = tuple(
        Chart(recall.metric, f"{recall.title}, {age}", caption, slice=join_pairs({"age": age}))
        for age, caption in _AGES.items()
    )
    theory = "Facts that are stated once, chosen evenly. The ceiling is theory, not a measurement."
    bounded = tuple(
        Chart(recall.metric, f"{recall.title} and its ceiling, {name}", theory, slice=questions, with_ceiling=True)
        for name, questions in CEILING_SLICES.items()
    )
    context = _percentiles("context_tokens", "Context tokens", "contexts are no longer")
    rate = Chart("ingest_events_per_s", "Ingest rate", "Events stored in batches, until searchable.")
    floor = Chart("transport_ms_p50", "Transport floor, p50", "An empty call on the same connection.")
    storage = (
        Chart("disk_bytes", "Disk", "All on disk once settled: payload, indexes and logs."),
        Chart(
            "retained_bytes_per_agent", "Retained per agent", "Disk growth less logs, plus what is held only in RAM."
        ),
        Chart("disk_bytes_per_event", "Disk per event", "Growth less logs, since the stage before."),
    )
    ram = (
        _ram("ram_baseline_bytes", "RAM at baseline", "Started, before the first event.", "baseline"),
        _ram("ram_ingest_peak_bytes", "RAM at ingest peak", "The most while storing and settling.", "ingest"),
        _ram("ram_idle_bytes", "RAM when idle", "After storing and a rest.", "idle"),
        _ram("ram_query_peak_bytes", "RAM at query peak", "The most while answering.", "query"),
        Chart("ram_after_query_bytes", "RAM after queries", "Once the last question is answered.", ALL),
        Chart("mapped_file_bytes", "Mapped files after queries", "Resident file pages, which RAM leaves out."),
    )
    return [
        Topic("recall", "Recall and context", "What a system finds, and how much text its hits hand to a reader.",
              (recall, ACCURACY, *context)),
        ANSWERS,
        JUDGE,
        Topic("age", "Recall by age", "Whether a fact is found as well long after it was stored.", ages, optional=True),
        Topic("storage", "Storage", "What a system keeps.", storage),
        STATE,
        DISK_ROLES,
        Topic("ram", "RAM by phase", "Anonymous plus shared memory, over all of a system's processes.", ram),
        VRAM,
        Topic("writes", "Writes", "The rate in bulk, with embeddings cached; then the time for one event, uncached.",
              (rate, *_percentiles("write_ms", "Write latency", "single writes are no slower"))),
        Topic("queries", "Queries", "The time for one query as the client sees it, and the floor that transport sets.",
              (*_percentiles("retrieve_ms", "Query latency", "queries are no slower"), floor)),
        Topic("ceiling", "Recall against theory", "For systems that answer from a bounded state.", bounded,
              optional=True),
    ]  # fmt: skip


def _percentiles(stem: str, title: str, claim: str) -> list[Chart]:
    return [Chart(f"{stem}_p{p}", f"{title}, p{p}", f"{p}% of {claim} than this.") for p in PERCENTILES]


def _ram(metric: str, title: str, caption: str, phase: str) -> Chart:
    return Chart(metric, title, caption, join_pairs({"phase": phase}))


def chart_series(results: Results, chart: Chart) -> list[Series]:
    """All, but in the charts of what only some designs have."""
    if chart.series:
        return list(chart.series)
    if chart.with_ceiling:
        return [series for series in results.series if answers_from_state(results, series)]
    if chart in STATE.charts[:2]:
        return [series for series in results.series if has_state(results, series)]
    if chart in DISK_ROLES.charts:
        return [
            one
            for one in results.series
            if any(results.rows(chart.metric, one, at, chart.slice) for at in results.stages)
        ]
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


def chart_ceilings(results: Results, chart: Chart) -> list[Ceiling]:
    return ceilings(results) if chart.with_ceiling else []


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
            # Under load each series has rates of its own.
            throughout = stages[0].load and set(stages) == tried[series]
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
