from dataclasses import replace

import pytest
from scipy import stats

from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.changes import basis_of, comparable_metrics
from memcurve_analysis.comparison.gate import parse_rules
from memcurve_analysis.comparison.sides import ComparisonError, Side
from memcurve_analysis.figures import Subject
from memcurve_analysis.manifest import EmbedderRecord
from memcurve_analysis.measuring import measure_stage
from memcurve_results.privacy import as_published
from tests.compare.sides import side, side_of
from tests.report.runs import System, make_run
from tests.report.suite_runs import scored


def changes(a, b):
    return {change.name: change for change in compare(a, b).changes}


def results(a, b, rules, stages=()):
    return [check.result for check in compare(a, b, parse_rules([rules], 10, "scaling"), stages).checks]


def reason(a, b, rule):
    return compare(a, b, parse_rules([rule], 10, "scaling")).checks[-1].reason


def with_values(metric, values):
    run = make_run([System("mine")], (1000,), repeats=len(values))
    run.rows = [replace(r, value=values[r.repeat - 1]) if r.metric == metric and r.repeat else r for r in run.rows]
    return side_of(run)


def test_each_metric_is_judged_in_its_own_direction():
    found = changes(side(repeats=3), side(repeats=3, finds_every=1, bytes_per_event=2000))
    assert {name: found[name].verdict for name in ("recall@10", "disk_bytes", "retrieve_ms_p50")} == {
        "recall@10": "better",
        "disk_bytes": "worse",
        "retrieve_ms_p50": "worse",
    }
    assert found["ingest_events_per_s"].verdict == "worse" and found["ingest_events_per_s"].difference < 0
    assert found["error_rate"].verdict == "identical"


def test_quality_is_paired_by_question():
    change = changes(side(finds_every=2), side(finds_every=4))["recall@10"]
    before, after = ([float(number % every == 0) for number in range(24)] for every in (2, 4))
    assert change.interval == pytest.approx(tuple(stats.ttest_rel(after, before).confidence_interval()))
    assert change.verdict == "worse"


def rescored(change_query, **traits):
    run = make_run([System("mine", **traits)], (1000,))
    for number, (_, query) in enumerate(run.samples("query")):
        change_query(number, query)
    subject = Subject(run="r1", suite="scaling", workload="notes", system="mine", params="", repeat=1, k=10)
    run.rows = measure_stage(subject, 1000, [sample for _, sample in run.taken])
    return side_of(run)


def test_questions_about_few_entities_cannot_tell_but_can_be_identical():
    def cluster(number, query):
        query.entity = f"entity{number % 3}"

    a, b = rescored(cluster), rescored(cluster, finds_every=24)
    assert results(a, b, "recall@10:-0.9") == ["cannot tell"] and "histories or entities" in reason(a, b, "recall@10:0")
    assert results(a, a, "recall@10:0") == ["pass"]


def test_the_interval_of_abstention_lies_about_its_balanced_mean():
    def unanswerable(number, query, silent=False):
        if number < 6:
            query.answerable, query.gold, query.hits = False, [], [] if silent and number < 4 else query.hits

    a, b = rescored(unanswerable), rescored(lambda number, query: unanswerable(number, query, silent=True))
    change = changes(a, b)["abstention_accuracy"]
    assert sum(change.interval) / 2 == pytest.approx(change.difference) == pytest.approx(4 / 6 / 2)


def test_time_has_welchs_interval_over_repeats():
    before, after = [10, 11, 13], [14, 19, 16, 22]
    change = changes(with_values("retrieve_ms_p50", before), with_values("retrieve_ms_p50", after))["retrieve_ms_p50"]
    assert change.interval == pytest.approx(
        tuple(stats.ttest_ind(after, before, equal_var=False).confidence_interval())
    )


def test_one_repeat_tells_disk_but_neither_time_nor_ram():
    a, b = side(), side(bytes_per_event=20_000)
    rules = "disk_bytes:+5%,retrieve_ms_p50:+20%,ram_idle_bytes:+20%,retrieve_ms_p50>1s"
    assert results(a, b, rules) == ["fail", "cannot tell", "cannot tell", "cannot tell"]
    assert "--repeats 3" in reason(a, b, "ram_idle_bytes:+20%")


def test_a_change_below_the_minimum_effect_is_not_called():
    change = changes(side(), side(bytes_per_event=202))["disk_bytes"]
    assert change.verdict == "cannot tell" and "minimum effect" in change.reason


@pytest.mark.parametrize(
    ("alter", "told"),
    [
        (lambda b: b.manifest.machine.update(cpu="Other CPU"), "A has Test CPU, B has Other CPU"),
        (lambda b: setattr(b.cells[0], "launcher", "docker"), "A has local, B has docker"),
        (lambda b: setattr(b.manifest, "machine_differed", True), "B was resumed"),
    ],
)
def test_another_machine_blocks_only_time_and_ram(alter, told):
    a, b = side(repeats=3), side(repeats=3)
    rules = "recall@10:0,disk_bytes:0,write_ms_p50:+50%,ram_idle_bytes:+50%"
    assert results(a, b, rules) == ["pass"] * 4
    alter(b)
    assert results(a, b, rules) == ["pass", "pass", "cannot tell", "cannot tell"]
    assert told in reason(a, b, "write_ms_p50:+50%")


def test_a_noisy_machine_blocks_time_and_ram_at_that_stage():
    a, b = (side(repeats=3, stages=(1000, 2000), noisy_at=stage) for stage in (2000, None))
    assert results(a, b, "recall@10:0,retrieve_ms_p50:+50%,ram_idle_bytes:+50%") == ["pass"] * 4 + ["cannot tell"] * 2
    assert "quiet machine" in reason(a, b, "retrieve_ms_p50:+50%")


def embedder(identity):
    return EmbedderRecord(name="model", identity=identity, dimensions=3, token_limit=None, device="cpu")


@pytest.mark.parametrize(("embeds", "of_time"), [(True, "cannot tell"), (False, "pass")])
def test_another_precision_blocks_only_the_time_of_a_system_that_embeds(embeds, of_time):
    a, b = side(repeats=3), side(repeats=3)
    a.embeds = b.embeds = embeds
    a.manifest.embedder, b.manifest.embedder = embedder("one"), embedder("one").model_copy(update={"precision": "bf16"})
    assert results(a, b, "recall@10:0,disk_bytes:0,retrieve_ms_p50:+50%") == ["pass", "pass", of_time]


@pytest.mark.parametrize(
    ("alter", "told"),
    [
        (lambda m: m.plan.update(k=5), "k: A has 10, B has 5"),
        (lambda m: m.plan.update(options={"batch": 7}), "options.batch: A has 1000, B has 7"),
        (lambda m: m.plan.update(limits={"cpus": 1}), "limits.cpus: A has none, B has 1"),
        (lambda m: setattr(m.workload.stages[0], "stage", 500), r"stages: A has \[1000\], B has \[500\]"),
        (lambda m: setattr(m.workload.stages[0], "events_sha256", "abc"), "events at stage 1000: A has e+, B has abc"),
        (lambda m: setattr(m.workload.stages[0], "questions_sha256", "abc"), "questions .*: A has f+, B has abc"),
        (lambda m: setattr(m, "tokenizer", "other"), "tokenizer: A has memcurve.*, B has other"),
        (lambda m: setattr(m, "embedder", embedder("two")), r"embedder: A has model \(one\), B has model \(two\)"),
    ],
)
def test_unlike_protocols_are_refused_with_both_values(alter, told):
    a, b = side(), side()
    a.manifest.plan["options"], a.manifest.embedder = {"batch": 1000}, embedder("one")
    alter(b.manifest)
    with pytest.raises(ComparisonError, match=told):
        compare(a, b)


@pytest.mark.parametrize("key", ["generator_version", "namesakes_version"])
def test_a_run_of_an_earlier_synthetic_world_is_refused_for_that_reason_alone(key):
    a, b = side(), side()
    a.manifest.workload.details[key], b.manifest.workload.details[key] = 1, 2
    b.manifest.workload.stages[0].events_sha256 = "abc"
    with pytest.raises(
        ComparisonError, match=r":\n  the version of the synthetic world: A has 1, B has 2\nEach .* again"
    ):
        compare(a, b)


def test_a_background_of_no_recorded_version_is_the_first_worlds():
    a, b = side(), side()
    a.manifest.workload.kind = b.manifest.workload.kind = "scenarios"
    b.manifest.workload.details["generator_version"] = 2
    with pytest.raises(ComparisonError, match="synthetic world: A has 1, B has 2"):
        compare(a, b)


def test_another_version_other_settings_and_more_repeats_are_no_other_protocol():
    a, b = side(), side(params="ef=40", repeats=2)
    b.cells[0].info, b.manifest.memcurve, b.manifest.embedder = {"version": "2"}, "9.9", embedder("one")
    assert results(a, b, "recall@10:0,disk_bytes:0") == ["pass", "pass"]


def test_a_run_without_text_is_like_the_same_run_with_it():
    def run(no_text):
        made = make_run([System("mine")], (1000,), text="private")
        options = {"batch": 9, "columns": {"text": "body"}}
        made.record.plan |= {"no_text": no_text, "options": options, "systems": [{"name": "mine", "use": "mine"}]}
        return side_of(as_published(made))

    assert results(run(False), run(True), "recall@10:0,context_tokens_p50:0") == ["pass", "pass"]


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ("recall@10:-0.02", "fail"),
        ("recall@10:-0.25", "cannot tell"),
        ("recall@10:-0.5", "pass"),
        ("recall@10:-10%", "fail"),
        ("recall@10:-90%", "pass"),
        ("recall@10<0.8", "fail"),
        ("recall@10 < 25%", "pass"),
        ("recall@10<=0.25", "fail"),
        ("disk_bytes:+49%", "fail"),
        ("disk_bytes:50%", "pass"),
        ("disk_bytes:+99kB", "fail"),
        ("disk_bytes:+99KiB", "pass"),
        ("disk_bytes>0.3MB", "pass"),
        ("disk_bytes>=3e5", "fail"),
        ("ingest_events_per_s:-20%", "fail"),
        ("retrieve_ms_p95:+0.2ms", "pass"),
        ("retrieve_ms_p50>0.0005s", "fail"),
        ("retrieve_ms_p99:+20%", "missing"),
        ("recall@20<0.1", "missing"),
    ],
)
def test_rules_hold_a_figure_to_its_limit(rule, result):
    # Recall falls from 0.5 to 0.25, and disk grows from 200 kB to 300 kB.
    assert results(side(repeats=3), side(repeats=3, finds_every=4, bytes_per_event=300), rule) == [result]


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        ("", "no rule"),
        ("recall@10", "no rule"),
        ("recall@10<nan", "no rule"),
        ("recall@10:-0,02", "no rule"),
        ("recal@10<0.8", "Did you mean recall@10"),
        ("growth>1", "no metric"),
        ("recall@10>0.8", "Write recall@10<0.8"),
        ("retrieve_ms_p95:-20%", r"Write retrieve_ms_p95:\+20%"),
        ("recall@10:-2", "nothing would fail"),
        ("disk_bytes>5ms", "is in bytes"),
        ("disk_bytes>5%", "is in bytes"),
    ],
)
def test_a_malformed_rule_is_refused_with_a_remedy(rule, told):
    with pytest.raises(ComparisonError, match=told):
        parse_rules([rule], 10, "scaling")


def test_a_rule_holds_at_every_stage_unless_one_is_named():
    a, b = side(stages=(1000, 2000)), side(stages=(1000, 2000), dies_at=2000)
    assert results(a, b, "recall@10:-0.02") == ["pass", "missing"] and "it exited" in reason(a, b, "recall@10:-0.02")
    assert results(a, b, "recall@10:-0.02", [1000]) == ["pass"]
    with pytest.raises(ComparisonError, match="Choose from: 1000, 2000"):
        compare(a, b, stages=[5])


def test_a_repeat_without_the_figure_is_not_left_out():
    a, b = with_values("disk_bytes", [5, 5, 5, 5]), with_values("disk_bytes", [5, None, 5, 5])
    assert results(a, b, "disk_bytes:+5%") == ["missing"] and "repeat 2" in reason(a, b, "disk_bytes:+5%")


def test_figures_of_unlike_origin_or_of_only_some_questions_cannot_be_told():
    assert results(side(), side(watched=False), "disk_bytes:+5%") == ["cannot tell"]
    assert results(side(repeats=3), side(repeats=3, fails_question=1), "retrieve_ms_p50:+50%") == ["cannot tell"]


def test_a_baseline_that_answered_nothing_passes_nothing():
    def fail(_, query):
        query.outcome, query.hits = "error", []

    assert results(rescored(fail), rescored(fail), "recall@10:-0.02") == ["cannot tell"]


@pytest.mark.parametrize(("name", "basis"), [("store_bytes", "range"), ("chat_usd", "range"), ("chat_s", "repeats")])
def test_counts_and_sizes_need_no_repeats_where_times_do(name, basis):
    assert basis_of(comparable_metrics(10, "scaling")[name]) == basis


def test_a_gate_fails_a_system_that_no_longer_holds_its_events():
    def holding(share):
        run = make_run([System("mine")], (1000,))
        rows = run.measurements()
        gone = replace(rows[0], metric="gone_share", slice="all", stage=1000, repeat=1, unit="share", value=1 - share)
        return Side(run.manifest(), "mine", "", [*rows, gone], run.samples("query"))

    for rule in "gone_share:+0.01", "gone_share>0":
        rules = parse_rules([rule], 10, "scaling")
        assert [compare(holding(1), holding(b), rules).checks[0].result for b in (1, 0.8)] == ["pass", "fail"]


def test_each_class_has_a_row_and_each_row_its_questions_won_and_lost():
    def classed(number, query):
        query.question_class = "semantic" if number % 2 else "lexical"

    found = changes(rescored(classed, finds_every=2), rescored(classed, finds_every=3))
    whole = found["recall@10"]
    assert [one.place for one in whole.won] == [3, 9, 15, 21]
    assert [one.place for one in whole.lost] == [2, 4, 8, 10, 14, 16, 20, 22]
    lexical, semantic = found["recall@10[class=lexical]"], found["recall@10[class=semantic]"]
    assert (len(lexical.won), len(lexical.lost), lexical.verdict) == (0, 8, "worse")
    assert (len(semantic.won), len(semantic.lost), semantic.verdict) == (4, 0, "better")


def test_a_rule_gates_any_slice_whatever_its_class_is_called():
    def named(number, query):
        query.question_class = "préço, [net]" if number % 2 == 0 else "odd"

    a, b = rescored(named, finds_every=2), rescored(named, finds_every=3)
    rules = "recall@10[class=préço, [net]]:-0.1,mrr@10[class=odd]:0,recall@10[all]:-0.9,hit@1[age=oldest]:-1"
    assert results(a, b, rules) == ["fail", "pass", "pass", "pass"]
    with pytest.raises(ComparisonError, match=r"no such slice. Choose from: .*recall@10\[class=odd\]"):
        results(a, b, "recall@10[class=od]:0")
    with pytest.raises(ComparisonError, match=r"Remove \[class=odd\]"):
        results(a, b, "disk_bytes[class=odd]:0")


def with_later_questions(finds_every):
    """The first stage's questions are the panel. The second asks half of them for the panel alone, and a new class."""
    run = make_run([System("mine", finds_every=finds_every)], (1000, 2000))
    for _, query in run.samples("query"):
        query.panel = int(query.question_id[1:])
        if query.stage == 2000:
            query.purpose, query.question_class = ("panel", None) if query.panel < 12 else ("measured", "new")
    return side_of(scored(run))


def test_the_panel_is_paired_with_the_questions_that_only_it_asks():
    found = changes(with_later_questions(1), with_later_questions(2))
    assert (found["recall@10[panel]"].stage, len(found["recall@10[panel]"].lost)) == (2000, 12)
    assert len(found["recall@10"].lost) == 6


def test_a_rule_on_a_class_holds_at_the_stages_that_ask_it_and_never_passes_unchecked():
    a = with_later_questions(1)
    assert results(a, a, "recall@10[class=new]:0") == ["pass"]
    assert results(a, a, "recall@10[class=new]:0", [1000]) == ["missing"]
