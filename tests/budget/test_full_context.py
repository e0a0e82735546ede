"""The control that hands over the whole history."""

import pytest

from memcurve.bundles.comparing import compare_runs
from memcurve.bundles.verification import verify_bundle
from memcurve_analysis.controls import RANKS_NOTHING
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.scaling import full_context
from memcurve_workloads.synthetic import SyntheticWorld
from tests.budget.runs import row_of, run_here

pytestmark = pytest.mark.slow
FULL, STAGES = "full-context", [100, 400]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = {"floor": {"answer_in_context": 0.5}, "saving_against": FULL, "exact_system": "gold-evidence"}
    keys = {"stages": STAGES, "queries": 20, "models": {"reader": {"name": "scripted", "window": 8000}}}
    return run_here(tmp_path_factory.mktemp("full"), systems=[FULL, "gold-evidence"], options=options, **keys)


@pytest.mark.parametrize("stage", STAGES)
def test_it_has_no_recall_and_is_charged_every_token_of_the_history(run, stage):
    tokens = sum(count_tokens(event.text) for event in SyntheticWorld(0).events(0, 0, stage))

    def value(metric, system=FULL):
        return row_of(run, system, metric, stage=stage).value

    assert (value("recall@10"), row_of(run, FULL, "recall@10", stage=stage).note) == (None, RANKS_NOTHING)
    assert (value("context_tokens_p50"), value("hits_mean"), value("floor_k")) == (tokens, stage, None)
    assert value("answer_in_context") >= value("answer_in_context", "gold-evidence") > 0.5
    assert value("token_saving", "gold-evidence") == 1 - value("floor_tokens_p50", "gold-evidence") / tokens
    assert not [row for row in run.measurements if row.system == FULL and "recall" in row.metric and row.value == 0]


def test_a_reader_gets_all_of_it_until_it_outgrows_the_window(run):
    assert (
        row_of(run, FULL, "prompt_tokens_p50", stage=100).value > row_of(run, FULL, "floor_tokens_p50", stage=100).value
    )
    assert row_of(run, FULL, "wrong_by_retrieval_rate", stage=100).value == 0
    assert row_of(run, FULL, "answer_accuracy", stage=400).outcome == "unsupported"
    assert row_of(run, "gold-evidence", "answer_accuracy", stage=400).outcome == "ok"


def test_the_run_verifies_and_no_comparison_gives_it_a_recall(run):
    assert verify_bundle(run.out).faults == []
    (comparison,) = compare_runs(FULL, "gold-evidence", str(run.out), [], []).comparisons
    assert {change.verdict for change in comparison.changes if change.name == "recall@10"} == {"cannot tell"}


def test_a_history_too_long_to_keep_is_not_read_as_an_empty_one(tmp_path, monkeypatch):
    monkeypatch.setattr(full_context, "MOST_TOKENS", 100)
    run = run_here(tmp_path, systems=[FULL], stages=[100], queries=5, models={"reader": "scripted"})
    assert row_of(run, FULL, "answer_accuracy").outcome == "unsupported"
    assert row_of(run, FULL, "context_tokens_p50").value > 100


def test_no_text_keeps_its_figures_and_none_of_the_history(run, tmp_path):
    bare = run_here(tmp_path, systems=[FULL], stages=STAGES[:1], queries=20, no_text=True)
    assert verify_bundle(bare.out).faults == []
    for metric in ("context_tokens_p50", "answer_in_context"):
        assert row_of(bare, FULL, metric).value == row_of(run, FULL, metric, stage=100).value
    (first,) = SyntheticWorld(0).events(0, 0, 1)
    assert [first.text[:30] in (one.out / "trials.jsonl").read_text() for one in (run, bare)] == [True, False]
