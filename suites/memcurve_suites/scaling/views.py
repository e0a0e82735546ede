"""The scaling suite's charts, and the order of its tables: what grows with the history, and what is found."""

from collections.abc import Iterator
from dataclasses import replace

from memcurve_analysis.authors import answer_score_titles
from memcurve_analysis.catalogue import FLOOR_K
from memcurve_analysis.ceiling import CEILING_SLICES
from memcurve_analysis.charts import Chart, Topic, has_figures
from memcurve_analysis.dashboards import ANY_K
from memcurve_analysis.measurements import ALL, PANEL, join_pairs
from memcurve_analysis.metric import PERCENTILES
from memcurve_analysis.results import Results, Stage
from memcurve_analysis.tables import Column, Section, Table, columns_of, filled, size_cell
from memcurve_analysis.views import Line, Ranking, Views
from memcurve_suites.common.views import context, working_memory
from memcurve_suites.common.views.answers import ACCURACY, BLAME, JUDGE, answer_summary, answer_tables, qualified
from memcurve_suites.common.views.questions import question_cases
from memcurve_suites.scaling.cost_tables import ROLES, embedding_table, offers_table, split_tables
from memcurve_suites.scaling.findings import answers
from memcurve_suites.scaling.headline import headline, ram_measure
from memcurve_suites.scaling.panels import panel_rows
from memcurve_suites.scaling.question_tables import breakdown_tables, class_tables, index_tables, miss_tables
from memcurve_suites.scaling.same_questions import change_lines, change_table, with_panel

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
SERVING = Topic(
    "serving",
    "The RAM that serving needs",
    "A system's own peak while it answers, and the pages of its files that the questions use. Shared models are apart.",
    (
        Chart("serving_ram_bytes", "RAM for serving", "Its own query peak, plus the file pages used."),
        Chart("serving_file_bytes", "File pages used", "By the stage's questions, whether mapped or read."),
    ),
    optional=True,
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
ANSWERS = Topic(
    "reading",
    "The reader's answers",
    "One model answers from each system's hits. Each figure is over questions.",
    (
        Chart("token_f1", "Token F1", "The answer's words against the gold's."),
        *(Chart(name, f"{title}'s score", "By its authors' rules.") for name, title in answer_score_titles().items()),
        *BLAME,
    ),
    optional=True,
)
_AGES = {
    "oldest": "Questions on the start of the history.",
    "uniform": "Questions spread evenly over the history.",
    "newest": "Questions on the end of the history.",
}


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
        Chart("ram_after_query_bytes", "RAM after queries", "Once the last question is answered.", _mapped(ALL)),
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
        SERVING,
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
    return Chart(metric, title, caption, _mapped(join_pairs({"phase": phase})))


def _mapped(slice: str) -> Column:
    return Column("mapped files", "mapped_file_bytes", slice)


def run_topics(results: Results) -> Iterator[Topic]:
    """The charts of one run, less the topics in which it has nothing to show."""
    for topic in topics(results.k):
        charts = [
            own
            for chart in with_panel(results, topic.charts)
            if (own := _of_run(results, chart))
            and chart.metric not in results.untimed
            and (not (topic.optional or chart is ACCURACY) or has_figures(results, own))
        ]
        if topic is VRAM and not any(has_figures(results, chart) for chart in charts):
            continue
        if charts and (topic is not STATE or len(charts) == len(STATE.charts)):
            yield replace(topic, charts=tuple(charts))


def _of_run(results: Results, chart: Chart) -> Chart | None:
    """With the systems that it is for, and what is said beside it. None where it is for no system."""
    if chart.with_ceiling:
        # Bars have no place for a ceiling, and a table gives it.
        ceilings = tuple(working_memory.ceilings(results)) if len(results.stages) > 1 else ()
        shown = [one for one in results.series if ceilings and working_memory.answers_from_state(results, one)]
        leaks = (f"{one.label}: {warning}" for one, warning in working_memory.leaks(results))
        chart = replace(chart, ceilings=ceilings, notes=tuple(leaks))
    elif chart in STATE.charts[:2]:
        shown = [one for one in results.series if working_memory.has_state(results, one)]
        payloads = (
            f"{one.label} at {at.label}, for each agent: {working_memory.payload_beside(results, one, at)}."
            for one, at in results.last_stages()
            if one in shown
        )
        chart = replace(chart, notes=tuple(payloads))
    elif chart in DISK_ROLES.charts:
        places = ((one, at) for one in results.series for at in results.stages)
        shown = list(dict.fromkeys(one for one, at in places if results.rows(chart.metric, one, at, chart.slice)))
    else:
        return qualified(results, chart)
    return replace(chart, series=tuple(shown)) if shown else None


def _overview(results: Results) -> Iterator[Section]:
    """The last stage that has any figure, with those before it on request."""
    if not (stages := results.measured_stages):
        return
    if results.untimed and results.repeats == 1:
        lead = "A range of recall or accuracy is a 95% interval over questions."
    elif results.repeats == 1:
        lead = (
            "A single run: time and RAM have no intervals, and a small difference may be noise. "
            "A range of recall or accuracy is a 95% interval over questions."
        )
        scatter = " A growth law's range shows how this run's stages scatter, not how another run would differ."
        lead += scatter * (len(results.stages) > 2)
    else:
        lead = (
            f"Figures are means over {results.repeats} fresh repeats, unless marked with one repeat's number. "
            "Ranges are 95% intervals: over questions for recall and accuracy, and otherwise over repeats."
        )
    lead = "The last stage that has any figure. " * (stages[-1] != results.stages[-1]) + lead
    lead += " Controls are in grey." * any(series.control for series in results.series)
    last, *earlier = (_stage_table(results, stage) for stage in reversed(stages))
    yield Section("summary", last.title, [last, *(replace(table, folded=True) for table in earlier)], lead)


def _stage_table(results: Results, stage: Stage) -> Table:
    occasional = context.BESIDE_RECALL | {"answer_accuracy": "Answer accuracy"}
    columns = {
        results.recall: f"Recall@{results.k}",
        **{metric: title for metric, title in occasional.items() if results.has_rows(metric, stage)},
        "context_tokens_p50": "Context tokens, p50",
        "disk_bytes": "Disk",
        "retained_bytes_per_agent": "Retained per agent",
        "ram_idle_bytes": "RAM when idle",
        "ram_after_query_bytes": "RAM after queries",
        **(
            {"serving_ram_bytes": "RAM for serving"}
            if results.has_rows("serving_ram_bytes", stage)
            else {"mapped_file_bytes": "Mapped files"}
        ),
        "ingest_events_per_s": "Ingest, events/s",
        "write_ms_p50": "Write, p50",
        "retrieve_ms_p50": "Query, p50",
    }
    columns = results.measurable(columns)
    table = Table(f"summary_{stage.per_agent}", f"At {stage.label}", "", list(columns.values()), picture=False)
    return table.add_figures(
        [(series, [results.readings(metric, series, stage) for metric in columns]) for series in results.series]
    )


def _opening(results: Results) -> Iterator[Section]:
    if results.measured_stages:
        yield from filled("panel", "The same questions at every size", [change_table(results)])
        yield from filled("reader", "Answers", answer_tables(results, results.stages))
        yield from filled("gates", "The two gates", working_memory.gate_tables(results))
        yield from filled("offers", "What each system gives for its cost", [offers_table(results)])


def _closing(results: Results) -> Iterator[Section]:
    yield from context.loss_sections(results)
    floor = context.floor_table(results, results.stages, FLOOR_K, "k")
    yield from filled("context", "Context beside quality", [context.context_table(results), floor])
    yield from filled("theory", "The ceiling for each state", [working_memory.ceiling_table(results)])
    yield from filled("splits", "Where the bytes are", split_tables(results))
    yield from filled("embedding", "Embedding cost", [embedding_table(results)])
    yield from filled("indexes", "Approximate search", index_tables(results))
    yield from filled("forensics", "Why questions were missed", miss_tables(results))
    yield from filled("answers", "Which questions each system answers", class_tables(results))
    yield from context.reading_sections(results)
    if tables := [table for stage in results.stages for table in breakdown_tables(results, stage)]:
        lead = "Darker is more found. n counts questions. "
        lead += "A class that the workload sets apart is not in the overall figure."
        yield Section("classes", f"Recall@{results.k} by class and age, at each stage", tables, lead)


def _summary(results: Results) -> Iterator[Table | Line]:
    has_panel = results.recall_slice == PANEL
    last = (results.measured_stages or results.stages)[-1:]
    columns = [
        Column(f"recall @{results.k}", results.recall),
        *[Column("on the panel", results.recall, PANEL)] * has_panel,
        Column("disk", "disk_bytes"),
        *(Column("RAM", ram_measure(results, stage).metric) for stage in last),
        Column("query p50", "retrieve_ms_p50"),
        Column("write p50", "write_ms_p50"),
    ]
    columns = [one for one in columns if one.metric not in results.untimed]
    lead = "n: questions." + " The panel: those that every size asks." * has_panel
    each = results.manifest.workload.agents > 1
    table = Table("summary", "", lead, ["events each" if each else "events", "n", *(one.title for one in columns)])
    for series in results.series:
        for stage in results.stages:
            # A run whose process was killed has no rows for the stages that it did not finish.
            if results.reading("disk_bytes", series, stage).row:
                cells = (table.brief(results.reading(one.metric, series, stage, one.slice)) for one in columns)
                sizes = stage.size, results.reading(results.recall, series, stage).n
                table.add(series, *map(size_cell, sizes), *cells)
    yield from (table, answer_summary(results, results.stages))
    yield from change_lines(results)
    yield from context.floor_lines(results)
    yield from context.recall_warnings(results)


def _rankings(results: Results) -> Iterator[Ranking]:
    columns = columns_of({results.recall: results.recall, "answer_in_context": "Answer in context"})
    yield Ranking("Scores on evidence", results.metrics[results.recall].meaning, columns)
    if results.manifest.reader:
        columns = columns_of({"answer_accuracy": "Answer accuracy", "token_f1": "Token F1"})
        lead = results.metrics["answer_accuracy"].meaning
        yield Ranking("Scores on the reader's answers", lead, columns, by_reader=True)


VIEWS = Views(
    headline=headline,
    alarms=working_memory.leaks,
    overview=_overview,
    opening=_opening,
    topics=run_topics,
    closing=_closing,
    cases=question_cases,
    summary=_summary,
    live_opening=False,
    all_topics=topics,
    answers=answers,
    rankings=_rankings,
    panels=list(panel_rows(topics(ANY_K))),
)
