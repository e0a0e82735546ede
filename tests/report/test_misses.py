from collections import Counter
from types import SimpleNamespace

import pytest

from memcurve_analysis.results import Results
from memcurve_analysis.samples import GoldFact, ReturnedHit
from memcurve_suites.scaling.misses import MOST_MISSES, select_misses
from tests.report.pages import render, section, text
from tests.report.runs import System, make_run


def misses_of(run):
    shown, total = select_misses(Results.of(run))
    return SimpleNamespace(shown=shown, total=total)


def with_only_query(**changes):
    run = make_run([System("a")], [1000], questions=1)
    run.taken = [(number, query.model_copy(update=changes)) for number, query in run.samples("query")]
    return run


def test_only_questions_that_lack_gold_are_misses():
    misses = misses_of(make_run([System("a", finds_every=2)], [1000], questions=6))
    assert sorted(miss.query.question_id for miss in misses.shown) == ["q1", "q3", "q5"]


def test_a_warm_up_is_no_miss():
    assert misses_of(with_only_query(hits=[])).total == 1
    assert misses_of(with_only_query(hits=[], purpose="warmup")).total == 0


@pytest.mark.slow
def test_the_selection_is_bounded_and_keeps_rare_classes_and_failures():
    classes = ["common"] * 199 + ["rare"]
    run = make_run([System("a", finds_every=1000, fails_question=790)], [1000], questions=800, classes=classes)
    misses = misses_of(run)
    assert (len(misses.shown), misses.total) == (MOST_MISSES, 799)
    assert Counter(miss.question_class for miss in misses.shown)["rare"] == 4
    shown = text(section(render(run), "misses"))
    assert f"holds {MOST_MISSES} of 799" in shown
    assert "The query failed: no reply in 30 s" in shown


def test_ranks_are_spent_and_marked_as_the_scorer_counts_them():
    hits = [("", ["g1"]), ("many", ["x", "y"]), ("right", ["g2"]), ("same", ["g3"]), ("late", ["g1"])]
    run = with_only_query(
        k=5,
        gold=[GoldFact(event_ids=ids, text="") for ids in (["g1"], ["g2", "g3"])],
        hits=[ReturnedHit(text=words, event_ids=ids) for words, ids in hits],
    )
    (miss,) = misses_of(run).shown
    assert miss.verdict == "found 1 of 2"
    assert [(list(hit.ranks), hit.finding) for hit in miss.hits()] == [
        ([1], ""),
        ([2, 3], ""),
        ([4], "gold"),
        ([5], "again"),
        ([], ""),
    ]


def test_hits_without_ids_are_not_called_misses():
    assert misses_of(make_run([System("a", gives_ids=False)], [1000])).total == 0


def test_an_unanswerable_question_misses_only_if_it_gets_hits():
    assert [miss.verdict for miss in misses_of(with_only_query(answerable=False, gold=[])).shown] == ["should abstain"]
    assert misses_of(with_only_query(answerable=False, gold=[], hits=[])).total == 0


@pytest.mark.slow
def test_long_texts_are_clipped():
    shown = text(section(render(with_only_query(hits=[ReturnedHit(text="x" * 50_000, event_ids=["y"])])), "misses"))
    assert "… [50,000 characters]" in shown
    assert len(shown) < 2000
