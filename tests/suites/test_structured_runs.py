import json
from itertools import groupby

import pytest

from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.samples import FIRST_KINDS
from memcurve_results.bundle import Bundle
from tests.lab import ROOT, Lab, planted

RELEASED = ROOT / "tests/fixtures/format-1/bundle"
FAULTS = ("filter-last", "ignore-filter", "lose-best", "fail-count", "die-deep")


def sieve(name, **params):
    return {"name": name, "use": str(ROOT / "tests/suites/sieve"), "params": params}


def samples(finished, file, system):
    lines = map(json.loads, (finished.out / file).read_text().splitlines())
    return [line for line in lines if line["system"] == system]


def measured(finished, system, stage):
    queries = samples(finished, "queries.jsonl", system)
    return [query for query in queries if (query["purpose"], query["stage"]) == ("measured", stage)]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("structured"))


@pytest.fixture(scope="module")
def run(lab):
    """Without text, so every figure below has been through that too."""
    systems = [sieve("sound", transcript=str(lab.folder / "calls")), planted("plain"), "null"]
    systems += [sieve(fault, fault=fault) for fault in FAULTS]
    finished = lab.run(
        systems=systems, stages=[300, 1200], queries=100, no_text=True, options={"exact_system": "sound"}
    )
    assert finished.status == 0, finished.output
    return finished


@pytest.mark.slow
def test_every_figure_follows_from_the_samples(lab, run):
    verified = lab.memcurve("verify", run.out)
    assert verified.status == 0, verified.output
    assert "incident" not in (run.out / "counts.jsonl").read_text()


@pytest.mark.slow
def test_samples_and_rows_say_who_got_a_filter(run):
    for system, use, share, words in ("sound", "sent", 1, "with a filter"), ("plain", "unsupported", 0, "text alone"):
        assert {query["filter_use"] for query in measured(run, system, 1200) if query.get("filter")} == {use}
        assert run.value(system, "filter_sent_share", stage=1200) == share
        assert words in run.row(system, "recall@10", stage=1200, slice="class=temporal")["note"]
        assert "filter" not in run.row(system, "recall@10", stage=1200, slice="class=lexical")["note"]


@pytest.mark.slow
def test_a_count_of_words_is_right_about_events_and_wrong_where_an_incident_was_restated(run):
    aggregates = [query for query in measured(run, "sound", 1200) if query["question_class"] == "aggregate"]
    unrestated = sum(all(len(fact["event_ids"]) == 1 for fact in query["gold"]) for query in aggregates)
    assert 0 < unrestated < len(aggregates)
    assert run.value("sound", "count_accuracy", stage=1200) == unrestated / len(aggregates)
    assert run.value("sound", "event_count_accuracy", stage=1200) == 1
    assert run.row("plain", "count_accuracy", stage=1200)["outcome"] == "unsupported"


@pytest.mark.slow
def test_a_failed_count_is_a_miss_and_no_failed_question(run):
    row = run.row("fail-count", "event_count_accuracy", stage=1200)
    assert (row["value"], row["n"]) == ("0", "20")
    assert run.value("fail-count", "error_rate", stage=1200) == 0
    assert run.row("sound", "retrieve_ms_p50", stage=1200)["n"] == "100"


@pytest.mark.slow
def test_counts_follow_the_last_reading_and_probes_follow_the_last_stage(lab, run):
    def name(call):
        return "deep" if call.get("k", 0) > 10 else "loss" if call.get("k") == 1 else call["call"]

    calls = [key for key, _ in groupby(map(json.loads, (lab.folder / "calls").read_text().splitlines()), name)]
    stage = ["store", "size", "retrieve", "size", "count"]
    first = calls.index("count") - 4
    assert calls[first : first + 6] == [*stage, "loss"]
    second = calls.index("store", first + 1)
    # The rest of the panel is asked after the last reading too.
    assert calls[second : second + 9] == [*stage[:4], "retrieve", "count", "retrieve", "deep", "loss"]


@pytest.mark.slow
def test_narrow_filters_expose_filtering_last_and_not_filtering(run):
    def shares(system):
        return [run.value(system, f"filter_{fault}_share", stage=1200) for fault in ("short", "leak")]

    assert shares("sound") == [0, 0]
    assert shares("filter-last")[0] > 0.9 and shares("filter-last")[1] == 0
    assert shares("ignore-filter")[0] == 0 and shares("ignore-filter")[1] > 0.9
    (windows,) = samples(run, "windows.jsonl", "sound")
    assert [query["events"] for query in windows["queries"]] == [12] * 30
    assert run.row("plain", "filter_short_share", stage=1200)["outcome"] == "unsupported"


@pytest.mark.slow
def test_overlap_is_the_share_of_the_exact_hits_on_questions_without_a_filter(run):
    assert run.value("filter-last", "exact_overlap", stage=1200) == 1
    assert run.value("lose-best", "exact_overlap", stage=1200) == pytest.approx(0.9, abs=0.01)
    assert run.value("null", "exact_overlap", stage=300) == 0
    unfiltered = [query for query in measured(run, "sound", 1200) if not query.get("filter")]
    assert int(run.row("null", "exact_overlap", stage=1200)["n"]) == len(unfiltered) < 100
    assert not run.rows(system="sound", metric="exact_overlap")


@pytest.mark.slow
def test_each_miss_has_what_came_first_and_lies_below_k_when_asked_again(run):
    misses = [miss for miss in samples(run, "misses.jsonl", "sound") if miss["stage"] == 1200]
    assert len(misses) == round(90 * (1 - run.value("sound", "all@10", stage=1200)))
    ranks = [rank for miss in misses for rank in miss["deeper"]["ranks"] if rank]
    assert ranks and min(ranks) > 10
    for metric in ("miss_first_share", "miss_rank_share"):
        rows = run.rows(system="sound", metric=metric, stage=1200)
        assert sum(float(row["value"]) for row in rows) == pytest.approx(1)
    assert not run.rows(metric="miss_rank_share", stage=300) and not samples(run, "misses.jsonl", "null")


@pytest.mark.slow
def test_dying_of_a_deeper_query_costs_no_other_figure(run):
    assert run.row("die-deep", "miss_rank_p50", stage=1200)["outcome"] == "error"
    assert run.value("die-deep", "recall@10", stage=1200) == run.value("sound", "recall@10", stage=1200)
    assert sum(bool(miss["deeper"]) for miss in samples(run, "misses.jsonl", "die-deep")) == 1


@pytest.mark.slow
def test_a_budget_that_runs_out_in_a_deeper_query_leaves_the_stage_whole(tmp_path):
    finished = Lab(tmp_path).run(systems=[sieve("greedy", fault="hoard-deep")], stages=[300], budget={"ram": "250MB"})
    assert [cell["state"] for cell in finished.manifest["cells"]] == ["done"], finished.output
    assert finished.row("greedy", "miss_rank_p50")["outcome"] == "stopped"
    assert finished.row("greedy", "filter_short_share")["outcome"] == "not_measurable"


@pytest.mark.slow
def test_with_structure_and_probes_off_a_system_gets_text_alone_and_the_run_still_compares(tmp_path, run):
    system = sieve("sound", transcript=str(tmp_path / "calls"))
    off = Lab(tmp_path).run(
        systems=[system], stages=[300, 1200], queries=100, options={"structured": False, "probe_s": 0}
    )
    calls = list(map(json.loads, (tmp_path / "calls").read_text().splitlines()))
    assert not [call for call in calls if call["call"] == "count" or call.get("filtered") or call.get("k", 0) > 10]
    assert off.value("sound", "filter_sent_share", stage=1200) == 0
    assert off.row("sound", "count_accuracy", stage=1200)["note"] == "options.structured is off"
    assert protocol_differences(Bundle(run.out).manifest(), Bundle(off.out).manifest()) == []


@pytest.mark.slow
def test_only_its_world_keeps_a_bundle_of_the_first_release_from_being_a_baseline(tmp_path):
    lab = Lab(tmp_path)
    assert lab.memcurve("run", RELEASED / "plan.yaml", "--out", lab.out).status == 0
    compared = lab.memcurve("compare", RELEASED, lab.out)
    assert compared.status == 2 and "synthetic world: A has 1, B has 2" in compared.output
    old, new = Bundle(RELEASED).manifest(), Bundle(lab.out).manifest()
    new.workload.details = old.workload.details
    assert {found.what.split()[0] for found in protocol_differences(old, new)} == {"fingerprint"}


@pytest.mark.slow
def test_in_a_file_a_miss_is_told_by_its_session(tmp_path):
    texts = {"gold": ("a", "nothing alike"), "next": ("a", "apple"), "far": ("a", "pear"), "away": ("b", "plum")}
    events = [{"id": id_, "session": session, "text": text} for id_, (session, text) in texts.items()]
    questions = [{"question": fruit, "evidence": ["gold"]} for fruit in ("apple", "pear", "plum", "fig", "alike")]
    for name, rows in ("events.jsonl", events), ("questions.jsonl", questions):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    files = {"workload": "events.jsonl", "questions": "questions.jsonl"}
    finished = Lab(tmp_path).run(systems=[sieve("sound")], stages=None, queries=None, **files)
    asked = measured(finished, "sound", 4)
    firsts = {asked[miss["question"]]["question"]: miss["first"] for miss in samples(finished, "misses.jsonl", "sound")}
    assert firsts == {"apple": "neighbour", "pear": "same-session", "plum": "other-session", "fig": "nothing"}
    assert finished.value("sound", "miss_rank_share", slice="rank=beyond") == 1


@pytest.mark.slow
def test_the_exact_system_must_be_one_system_of_the_plan(tmp_path):
    lab = Lab(tmp_path)
    for systems in (["null"], [sieve("exact", fault=["none", "lose-best"])]):
        refused = lab.run(systems=systems, options={"exact_system": "exact"})
        assert refused.status == 2 and "exact_system" in refused.output


def test_the_page_explains_every_kind_of_first_hit():
    page = (ROOT / "methodology/structured-questions.md").read_text()
    assert not [kind for kind in FIRST_KINDS if f"`{kind}`" not in page]
