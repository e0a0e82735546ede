"""The gate on real runs, and its error rates by simulation."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from memcurve_analysis.comparison import compare
from memcurve_analysis.comparison.changes import find_change
from memcurve_analysis.comparison.gate import check_rule, parse_rules
from memcurve_analysis.comparison.sides import Side
from memcurve_results.bundle import Bundle
from tests.compare.sides import memcurve, side_of
from tests.lab import ROOT, Lab
from tests.report.runs import Run, System, make_run

GATE = "recall@10:-0.02,disk_bytes:+5%,retrieve_ms_p50:+50%"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def run(repeats, **params):
        lab = Lab(tmp_path_factory.mktemp("gate"))
        system = {"name": "mine", "use": str(ROOT / "tests/compare/regressing"), "params": params}
        finished = lab.run(systems=[system], stages=[300], repeats=repeats, options={"warmups": 0})
        assert finished.status == 0, finished.output
        return finished.out

    return {"baseline": run(3), "unchanged": run(1), "regressed": run(3, reach=10, copies=3, delay_ms=100)}


@pytest.mark.slow
def test_the_gate_catches_planted_regressions_in_recall_disk_and_latency(runs):
    ended = memcurve("compare", runs["baseline"], runs["regressed"], "--fail-on", GATE, "--format", "json")
    recall, disk, latency = json.loads(ended.stdout)["comparisons"][0]["checks"]
    assert (ended.exit_code, recall["result"], disk["result"]) == (1, "fail", "fail")
    assert latency["result"] == "fail" or "quiet machine" in latency["reason"]

    # Other tests may have kept the machine busy, though not by as much as was planted.
    a, b = (side_of(Bundle(runs[name])) for name in ("baseline", "regressed"))
    a.noisy_stages = b.noisy_stages = set()
    assert [check.result for check in compare(a, b, parse_rules([GATE], 10, "scaling")).checks] == ["fail"] * 3


@pytest.mark.slow
def test_an_unchanged_rerun_passes_on_quality_and_disk(runs):
    ended = memcurve(
        "compare", runs["baseline"], runs["unchanged"], "--fail-on", "recall@10:0,ndcg@10:0,disk_bytes:+5%"
    )
    assert ended.exit_code == 0 and "identical" in ended.output, ended.output


def simulate(rule, rounds, draw_a, draw_b):
    """The share of each result, and of each verdict."""
    (rule,), counts = parse_rules([rule], 10, "scaling"), Counter()
    for _ in range(rounds):
        change = find_change(draw_a(), draw_b(), 1000, rule.name, rule.metric)
        counts.update([check_rule(rule, change).result, f"verdict {change.verdict}"])
    return Counter({name: count / rounds for name, count in counts.items()})


def latency(random, factor):
    """Five repeats, which vary by 10% from one fresh start to the next."""
    run = make_run([System("mine")], (1000,), repeats=5)
    rows = [row for row in run.rows if row.metric == "retrieve_ms_p50" and row.repeat]
    return lambda: Side(run.record, "mine", "", [replace(r, value=factor * random.lognormal(0, 0.1)) for r in rows], [])


@pytest.mark.slow
def test_the_latency_gate_seldom_fails_an_unchanged_system_or_passes_one_at_the_limit():
    random = np.random.default_rng(1)
    unchanged, at_limit, doubled = (
        simulate("retrieve_ms_p50:+50%", 1000, latency(random, 1), latency(random, factor)) for factor in (1, 1.5, 2)
    )
    assert unchanged["pass"] >= 0.95 and unchanged["verdict better"] + unchanged["verdict worse"] <= 0.06
    assert at_limit["pass"] <= 0.06
    assert doubled["pass"] == 0


def test_a_limit_inside_the_noise_cannot_be_told_and_is_seldom_called_a_regression():
    random = np.random.default_rng(2)
    unchanged = simulate("retrieve_ms_p50:+20%", 1000, latency(random, 1), latency(random, 1))
    assert unchanged["cannot tell"] > 0.1 and unchanged["fail"] <= 0.01


def recall(random, lost):
    """200 questions, of which each is missed by chance."""
    run = make_run([System("mine", finds_every=1)], (1000,), questions=200, classes=())
    rows = [row for row in run.rows if row.metric == "recall@10"]
    outcomes = [(query, query.model_copy(update={"hits": []})) for _, query in run.samples("query")]

    def draw():
        missed = random.random(len(outcomes)) < lost
        taken = [(1, outcome[int(miss)]) for outcome, miss in zip(outcomes, missed, strict=True)]
        return side_of(Run(run.record, [replace(row, value=1 - missed.mean()) for row in rows], taken))

    return draw


@pytest.mark.slow
def test_the_quality_gate_seldom_fails_an_unchanged_system_that_answers_at_random():
    random = np.random.default_rng(3)
    unchanged, regressed = (
        simulate("recall@10:-0.05", 100, recall(random, 0.01), recall(random, lost)) for lost in (0.01, 0.11)
    )
    assert unchanged["pass"] >= 0.95 and regressed["pass"] == 0
