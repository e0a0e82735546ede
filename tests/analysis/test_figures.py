from dataclasses import replace

import pytest

from memcurve_analysis.across import across_repeats
from memcurve_analysis.catalogue import OCCASIONAL_FAMILIES, metrics_by_name
from memcurve_analysis.figures import Subject
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import (
    GoldFact,
    IngestSample,
    LoadSample,
    MemorySample,
    QuerySample,
    ReportedComponent,
    ReturnedHit,
    SizeSample,
    StageSample,
)
from memcurve_analysis.tokens import count_tokens

SUBJECT = Subject(run="r", suite="scaling", workload="w", system="s", params="", repeat=1, k=10)
END = StageSample(stage=100, agents=2, events=200)


def query(*found, text="the port is 8080", **fields):
    usual = {"ms": 1, "gold": [GoldFact(event_ids=["gold"], text="")], "purpose": "measured", "history": 0}
    hits = [ReturnedHit(text=text, event_ids=[event] if event else []) for event in found]
    return QuerySample(stage=100, question_id="q", question="?", k=10, hits=hits, **(usual | fields))


def size(stage, disk, *components, watched=True):
    return SizeSample(
        stage=stage,
        moment="idle" if stage else "baseline",
        disk_watched=watched,
        disk_bytes=disk,
        disk_note="not seen",
        components=[ReportedComponent(name=kind, kind=kind, where=where, bytes=n) for kind, where, n in components],
    )


def figures(*samples, end=END, subject=SUBJECT, slice="all", params=""):
    rows = measure_stage(subject, end.stage, [*samples, end])
    return {row.metric: row for row in rows if (row.slice, row.params) == (slice, params)}


def test_a_failed_question_is_a_miss_and_stays_in_the_denominator():
    rows = figures(query("gold"), query(outcome="error", note="500"))
    assert (rows["recall@10"].value, rows["recall@10"].n, rows["error_rate"].value) == (0.5, 2, 0.5)
    assert (rows["hits_mean"].value, rows["hits_mean"].n) == (1, 1)


def test_a_failure_is_no_abstention():
    rows = figures(query("gold"), query(gold=[], answerable=False, outcome="timeout"))
    assert (rows["false_retrieval_rate"].value, rows["abstention_accuracy"].value) == (1, 0.5)


def test_abstention_is_balanced_so_that_silence_scores_a_half():
    rows = figures(query(), *[query(gold=[], answerable=False)] * 9)
    assert (rows["abstention_accuracy"].value, rows["false_retrieval_rate"].value) == (0.5, 0)


def test_timeouts_stay_in_latency_and_quick_failures_do_not():
    rows = figures(query("a", ms=10), query(ms=900, outcome="timeout"), *[query(ms=0.1, outcome="error")] * 5)
    assert (rows["retrieve_ms_p50"].value, rows["retrieve_ms_p50"].n) == (455, 2)
    assert "lower bound" in rows["retrieve_ms_p50"].note


def test_warm_up_queries_enter_no_figure():
    rows = figures(query("a", purpose="first", ms=50), query("a", purpose="warmup", ms=40), query("gold", ms=2))
    assert (rows["recall@1"].value, rows["retrieve_ms_p50"].value, rows["first_query_ms"].value) == (1, 2, 50)


def test_hits_without_ids_are_not_measurable_but_no_hits_are_a_recall_of_zero():
    untraced = figures(query(None, answer_parts=["8080"]))
    assert (untraced["recall@10"].value, untraced["recall@10"].outcome) == (None, "not_measurable")
    assert untraced["answer_in_context"].value == 1
    assert figures(query())["recall@10"].value == 0


@pytest.mark.parametrize(("parts", "found"), [(["Port IS"], 1), (["808"], 0), (["8080", "9090"], 0), (["東京"], 1)])
def test_an_answer_is_in_context_only_word_for_word_and_whole(parts, found):
    sample = query("a", text="the port is 8080. 私は東京に住む", answer_parts=parts)
    assert figures(sample)["answer_in_context"].value == found


def test_p99_needs_a_hundred_samples():
    assert figures(*[query()] * 99)["retrieve_ms_p99"].outcome == "not_measurable"
    assert figures(*(query(ms=ms) for ms in range(101)))["retrieve_ms_p99"].value == 99


def test_a_question_outside_the_headline_counts_in_its_own_slice_alone():
    samples = query(question_class="x", age="oldest"), query("gold", question_class="a;b", headline=False)
    assert figures(*samples)["recall@10"].n == 1
    assert figures(*samples, slice="class=a%3Bb")["recall@10"].value == 1
    assert figures(*samples, slice="age=oldest;class=x")["recall@10"].value == 0
    assert split_pairs(join_pairs({"class": "a;b=%3B"})) == {"class": "a;b=%3B"}


def test_context_at_lower_cutoffs_is_told_apart_by_params():
    sample, subject = query(*"abcdefg"), replace(SUBJECT, params="z=1")
    sizes = [figures(sample, subject=subject, params=p)["context_tokens_p50"].value for p in ("k=1;z=1", "z=1")]
    assert sizes == [5, 35]


def test_growth_leaves_logs_out_and_disk_keeps_them_in():
    samples = [
        size(0, 1000, ("log", "disk", 100)),
        size(10, 3000, ("log", "disk", 100)),
        StageSample(stage=10, agents=2, events=20),
        size(100, 25_900, ("log", "disk", 5000), ("state", "ram", 600)),
    ]
    rows = figures(*samples)
    assert (rows["disk_bytes"].value, rows["log_bytes"].value) == (25_900, 5000)
    assert rows["disk_bytes_per_event"].value == (20_900 - 2900) / 180
    assert rows["retained_bytes_per_agent"].value == (20_000 + 600) / 2
    assert (rows["disk_bytes"].source, rows["retained_bytes_per_agent"].source) == ("measured", "reported")


def test_disk_without_logs_is_set_against_the_text_of_every_stage_so_far():
    def stored(stage, text):
        waits = {"settle_s": None, "settle_poll_s": 0, "consolidate_s": None}
        return IngestSample(stage=stage, batched_events=1, batched_s=1, text_bytes=text, **waits)

    sizes = size(0, 1000), size(100, 11_000, ("log", "disk", 5000))
    assert figures(*sizes, stored(10, 200), stored(100, 1800))["disk_over_text"].value == 3
    assert "disk_over_text" not in figures(*sizes, stored(100, 0))


def test_logs_that_exceed_the_watched_disk_give_no_negative_size():
    rows = figures(size(0, 0), size(100, 2000, ("log", "disk", 64_000)))
    assert rows["disk_bytes"].value == 2000
    assert {rows[name].outcome for name in ("disk_bytes_per_event", "retained_bytes_per_agent")} == {"not_measurable"}


def test_the_reported_sum_stands_in_only_where_the_lab_was_not_meant_to_look():
    parts = ("payload", "disk", 70), ("index", "disk", 30), ("index", "ram", 5)
    unwatched = figures(size(0, None, watched=False), size(100, None, *parts, watched=False))["disk_bytes"]
    assert (unwatched.value, unwatched.source) == (100, "reported")
    assert figures(size(0, None), size(100, None, *parts))["disk_bytes"].outcome == "not_measurable"


@pytest.mark.parametrize("parts", [[], [("payload", "disk", None), ("index", "disk", 30)]])
def test_unknown_sizes_are_never_zero(parts):
    rows = figures(size(0, None, watched=False), size(100, None, *parts, watched=False))
    for metric in ("disk_bytes", "payload_bytes", "disk_bytes_per_event", "retained_bytes_per_agent"):
        assert rows[metric].value is None and rows[metric].note


def test_an_empty_disk_means_nothing_is_retained_only_for_a_system_that_says_so():
    samples = size(0, 0), size(100, 0)
    assert figures(*samples)["retained_bytes_per_agent"].outcome == "not_measurable"
    assert figures(*samples, subject=replace(SUBJECT, keeps_nothing=True))["retained_bytes_per_agent"].value == 0


def test_a_stage_cut_short_keeps_what_was_complete_and_scores_no_part_of_its_questions():
    ingest = IngestSample(stage=100, batched_events=50, batched_s=2, settle_s=None, settle_poll_s=0, consolidate_s=None)
    rows = figures(ingest, query("gold"), end=END.model_copy(update={"outcome": "error", "note": "it died"}))
    assert rows["ingest_events_per_s"].value == 25
    assert (rows["recall@10"].value, rows["recall@10"].outcome, rows["recall@10"].note) == (None, "error", "it died")
    assert set(rows) == {
        name for name, metric in metrics_by_name(10).items() if metric.family not in OCCASIONAL_FAMILIES
    }


def test_repeats_give_resources_an_interval():
    rows = [
        row
        for repeat, ms in enumerate((9, 10, 11), 1)
        for row in figures(query("gold", ms=ms), subject=replace(SUBJECT, repeat=repeat)).values()
    ]
    combined = {row.metric: row for row in across_repeats(rows, 3, 10)}
    latency = combined["retrieve_ms_p50"]
    assert (latency.repeat, latency.value, latency.n) == (None, 10, 3)
    assert latency.high - 10 == pytest.approx(4.3027 / 3**0.5, abs=1e-3)
    assert (combined["recall@10"].value, combined["recall@10"].low) == (1, None)


def test_repeats_of_the_same_questions_do_not_narrow_the_interval_of_quality():
    asked = [query("gold" if history % 2 else "other", history=history) for history in range(10)]
    rows = [figures(*asked, subject=replace(SUBJECT, repeat=repeat))["recall@10"] for repeat in (1, 2, 3)]
    (combined,) = across_repeats(rows, 3, 10)
    assert (combined.low, combined.high, combined.n) == pytest.approx((rows[0].low, rows[0].high, 10))


def test_every_retrieval_figure_has_an_interval_or_says_why_not():
    def retrieval(histories):
        asked = [query("gold", history=n % histories, answer_parts=["8080"]) for n in range(20)]
        asked += [query(history=n % histories, gold=[], answerable=False) for n in range(20)]
        return [row for name, row in figures(*asked).items() if metrics_by_name(10)[name].family == "retrieval"]

    assert all(0 <= row.low <= row.value + 1e-12 and row.low < row.high <= 1 for row in retrieval(5))
    assert all(row.low is None and "not estimable" in row.note for row in retrieval(4))


def test_state_and_ram_have_slopes_from_the_stage_before():
    readings = {(0, "baseline"): 500, (10, "idle"): 600, (10, "query"): 700, (100, "idle"): 960, (100, "query"): 1600}
    samples = [MemorySample(stage=stage, moment=moment, ram_bytes=n) for (stage, moment), n in readings.items()]
    samples += [size(0, 0), size(10, 0, ("state", "ram", 60)), size(100, 0, ("state", "ram", 240))]
    first = StageSample(stage=10, agents=2, events=20)
    slopes = "state_bytes_per_event", "ram_idle_bytes_per_event", "ram_query_peak_bytes_per_event"
    assert [figures(*samples, end=first)[metric].value for metric in slopes] == [3, 5, None]
    assert [figures(*samples, first)[metric].value for metric in slopes] == [1, 2, 5]


@pytest.mark.parametrize(
    ("load", "flagged"),
    [
        ({"others_cores": 1}, True),
        ({"others_cores": None, "steal_share": 0.1}, True),
        ({"others_cores": 0.2}, False),
        ({"others_cores": None}, False),
        ({"others_cores": 1, "cores": 64}, False),
        ({"others_cores": 2, "seconds": 0.1}, False),
        ({"others_cores": 2, "phase": "write"}, False),
    ],
)
def test_a_noisy_machine_is_flagged_on_the_times_of_its_phase(load, flagged):
    usual = {"stage": 100, "phase": "query", "seconds": 2, "cores": 2, "steal_share": 0}
    rows = figures(query("gold"), LoadSample(**(usual | load)))
    noisy = {metric for metric, row in rows.items() if "noisy machine" in row.note}
    assert noisy == ({"retrieve_ms_p50", "queries_per_s"} if flagged else set())


def test_notes_count_one_in_the_singular():
    rows = figures(query("gold"), query(outcome="timeout"))
    assert rows["recall@10"].note.startswith("1 failed question counts against it")
    assert rows["retrieve_ms_p50"].note.startswith("1 timeout counts at the limit")


@pytest.mark.parametrize(("share", "text"), [(0, "0.000"), (0.00021, "0.00021"), (0.99979, "0.99979"), (1, "1.000")])
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert format_value(share, "share") == text


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("Don't ship 20250 units.", 6), ("<|endoftext|>", 3), ("東京", 2)]
)
def test_the_tokenizer_never_changes_under_its_name(text, tokens):
    assert count_tokens(text) == tokens


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [(0, "bytes", "0 B"), (999_600, "bytes", "1 MB"), (0.04321, "ms", "0.0432 ms"), (1234.5, "events/s", "1,234")],
)
def test_figures_are_written_to_three_digits(value, unit, text):
    assert format_value(value, unit) == text
