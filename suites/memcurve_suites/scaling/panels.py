"""The scaling suite's panels in Grafana: every chart of its report, its gates, and the reader's answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.authors import answer_score_titles
from memcurve_analysis.catalogue import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.dashboards import (
    ANY_K,
    CURVES,
    SCORES,
    Choice,
    Curve,
    Listing,
    PanelRow,
    among,
    chosen,
    curves_of,
)
from memcurve_analysis.measurements import ALL
from memcurve_suites.common.views.answers import ACCURACY, BLAME, JUDGE
from memcurve_suites.common.views.measures import DISK, QUERY, recall
from memcurve_suites.common.views.working_memory import BOUNDED_RULE, CEILING_SCOPE, USEFUL_RULE
from memcurve_suites.scaling.headline import SERVING_RAM

_GATES = [
    *(
        Listing(
            title,
            rule,
            f"gate = '{gate}'",
            "series, judged_on, events, answer, value",
            "events DESC, series, judged_on",
            view="gates",
            width=12,
        )
        for title, rule, gate in (
            ("Does the state stay bounded?", BOUNDED_RULE, "bounded"),
            ("Does retrieval stay useful?", USEFUL_RULE, "useful"),
        )
    ),
    Listing(
        "Declared, not tested",
        "The report adds what was observed: exact text and provenance.",
        "true",
        "system, params, declares_forget AS deletion, declares_filter AS time_filters, declares_count AS counts, "
        "declares_durable AS durability",
        "system, params",
        view="systems",
    ),
]
_CEILING = Listing(
    "The ceiling for each state",
    CEILING_SCOPE,
    "true",
    "series, events, slice, state_bytes, ceiling_in_theory, value, low, high, n, likely_leak",
    "likely_leak DESC, series, events, slice",
    view="against_ceilings",
)
_SERVICES: list[Curve | Listing] = [
    *(
        Curve(
            Chart(metric, title, ""),
            slices="starts_with(slice, 'component=')",
            series="series || ', ' || slice",
            width=6,
        )
        for metric, title in (
            ("disk_bytes", "Disk by service"),
            ("serving_ram_bytes", "RAM for serving, by service"),
            ("ram_idle_bytes", "RAM when idle, by service"),
            ("ram_ingest_peak_bytes", "RAM at ingest peak, by service"),
        )
    ),
    Listing(
        "The RAM that serving needs",
        "Its own peak, plus the pages of its files that n questions use. The shared embedding model comes on top.",
        among(("serving_ram_bytes", "ram_query_peak_bytes", "serving_file_bytes", "shared_ram_bytes"))
        + " AND slice = 'all'",
    ),
    Listing("As the servers count it", "", among(("store_bytes", "store_records", "bus_backlog"))),
]
_QUESTIONS = [
    Listing(
        "Filters and counts",
        "A system without the capability gets the text only.",
        among(("filter_sent_share", "count_accuracy", "event_count_accuracy")),
    ),
    Listing(
        "Approximate search",
        "Against exact search, and under a narrow filter.",
        among(("exact_overlap", "filter_short_share", "filter_leak_share")),
    ),
    Listing("Why questions were missed", "", among(("miss_rank_share", "miss_rank_p50", "miss_first_share"))),
]
_GAPS = Listing(
    "Figures that are missing",
    "A missing figure is never drawn as 0.",
    "slice = 'all' AND value IS NULL",
    "series, events, outcome, note, string_agg(metric, ', ' ORDER BY metric) AS metrics",
    "series, events",
    group="series, events, outcome, note",
)
_QUALITY = (
    ACCURACY.metric,
    *(chart.metric for chart in BLAME),
    "token_f1",
    *answer_score_titles(),
    "context_tokens_p50",
)
_JUDGED = among(chart.metric for chart in JUDGE.charts)
_ANSWERS = [
    Listing("Answer quality", "With 95% intervals, beside the context.", f"{among(_QUALITY)} AND slice = 'all'"),
    Listing("By the judge", JUDGE.lead, f"{_JUDGED} AND (slice = 'all' OR starts_with(slice, 'decoy='))"),
    Listing(
        "At the quality floor",
        "A saving is claimed only where the plan's floor is met.",
        among(metric.name for metric in (FLOOR_K, FLOOR_BUDGET, FLOOR_TOKENS, TOKEN_SAVING)),
    ),
]
_LEDGER = Listing("The ledger", "Replies from the cache count at what they first cost.", "starts_with(metric, 'chat_')")


def panel_rows(topics: Sequence[Topic]) -> Iterator[PanelRow]:
    slices = Choice(
        "slice", "Slice of questions", "slice", "metric = 'recall@1'", "slice <> 'panel', slice <> 'all', slice"
    )
    charts = {chart.name: chart for topic in topics for chart in topic.charts}
    first = [charts[one.metric] for one in (recall(ANY_K), DISK, SERVING_RAM, QUERY)]
    yield PanelRow(CURVES, "Recall and its costs", [replace(_curve(one), width=6) for one in first], slices, place=-1)
    yield PanelRow(CURVES, "The two gates", _GATES)
    for topic in topics:
        yield PanelRow(CURVES, topic.title, [_curve(one) for one in curves_of(topic) if one not in first])
    yield PanelRow(CURVES, "The ceiling", [_CEILING])
    yield PanelRow(CURVES, "Where the bytes are", _SERVICES)
    yield PanelRow(CURVES, "Questions", _QUESTIONS)
    yield PanelRow(CURVES, "Gaps", [_GAPS], place=9)
    yield PanelRow(SCORES, "Answers", _ANSWERS)
    yield PanelRow(SCORES, _LEDGER.title, [_LEDGER], place=9)


def _curve(chart: Chart) -> Curve:
    if chart.metric.startswith("recall@") and chart.slice == ALL:
        caption = f"{chart.caption} `panel` is the first size's questions, asked again at every size."
        return Curve(
            replace(chart, title=chart.title + ", ${slice}", caption=caption), slices=f"slice = {chosen('slice')}"
        )
    of_some_designs = chart.metric in ("state_bytes", "snapshot_bytes")
    return Curve(chart, where="outcome <> 'unsupported'") if of_some_designs else Curve(chart)
