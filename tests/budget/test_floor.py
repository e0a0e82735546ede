"""The scaling suite with controls and a quality floor."""

from statistics import fmean, median

import pytest

from memcurve.bundles.comparing import compare_runs
from memcurve.bundles.verification import verify_bundle
from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.controls import NO_COST
from memcurve_analysis.floor import first_meeting
from memcurve_analysis.ranking import fact_ranks
from memcurve_analysis.tokens import count_tokens
from memcurve_results.bundle import Bundle
from tests.budget.runs import row_of, run_here

FLOOR = 0.6


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = {"floor": {"recall": FLOOR}, "saving_against": "sqlite-fts", "exact_system": "sqlite-fts", "probe_s": 0}
    systems = ["sqlite-fts", "gold-evidence", "no-memory"]
    return run_here(tmp_path_factory.mktemp("floor"), systems=systems, stages=[300], queries=30, options=options)


def measured(run, cell):
    return [
        query for number, query in Bundle(run.out).samples("query") if (number, query.purpose) == (cell, "measured")
    ]


@pytest.mark.slow
def test_gold_evidence_hands_over_an_event_for_each_fact_and_nothing_else(run):
    for query in measured(run, 2):
        assert {hit.text for hit in query.hits} <= {fact.text for fact in query.gold}
        assert len(query.gold) > 10 or None not in fact_ranks(query.gold, query.hits, 10)
    assert row_of(run, "gold-evidence", "hit@1").value == 1


@pytest.mark.slow
def test_a_control_has_no_cost_or_latency_and_says_why(run):
    costs = [name for name, metric in metrics_by_name(10).items() if metric.family in ("storage", "ram", "gpu", "time")]
    assert {(row_of(run, "gold-evidence", n).value, row_of(run, "gold-evidence", n).note) for n in costs} == {
        (None, NO_COST)
    }


@pytest.mark.slow
def test_a_saving_is_taken_at_the_smallest_k_at_which_each_meets_the_floor(run):
    tokens = {}
    for cell, system in enumerate(["sqlite-fts", "gold-evidence"], 1):
        queries, k = measured(run, cell), int(row_of(run, system, "floor_k").value)
        short, enough = (
            fmean(fmean(rank is not None for rank in fact_ranks(q.gold, q.hits, most)) for q in queries if q.gold)
            for most in (k - 1, k)
        )
        assert short < FLOOR <= enough
        tokens[system] = median(sum(count_tokens(hit.text) for hit in query.hits[:k]) for query in queries)
        assert row_of(run, system, "floor_tokens_p50").value == tokens[system]
    assert row_of(run, "gold-evidence", "token_saving").value == 1 - tokens["gold-evidence"] / tokens["sqlite-fts"]


@pytest.mark.slow
def test_sending_nothing_saves_nothing(run):
    row = row_of(run, "no-memory", "token_saving")
    assert (row.value, row.note) == (None, "the floor of recall >= 0.6 is not met: recall is 0.000 at k = 10")


def test_a_floor_on_answers_is_met_only_where_they_were_read():
    unread, read = {"context_tokens_p50": 10, "hit": 1}, {"context_tokens_p50": 90, "hit": 1, "answer_accuracy": 0.7}
    meeting = first_meeting([(1, unread), (2, read)], {"hit": 0.9, "answer_accuracy": 0.7}, "k")
    assert (meeting.size, meeting.tokens) == (2, 90) and "not measured at every smaller k" in meeting.note
    assert first_meeting([(1, unread), (2, read)], {"hit": 0.9, "answer_accuracy": 0.71}, "k").size is None
    assert "could not be measured" in first_meeting([(1, unread)], {"answer_accuracy": 0.1}, "k").note


@pytest.mark.slow
def test_the_run_verifies_and_a_system_can_be_compared_with_a_control(run):
    assert verify_bundle(run.out).faults == []
    (comparison,) = compare_runs("no-memory", "sqlite-fts", str(run.out), [], []).comparisons
    verdicts = {change.name: change.verdict for change in comparison.changes}
    assert (verdicts["recall@10"], verdicts["disk_bytes"]) == ("better", "cannot tell")
