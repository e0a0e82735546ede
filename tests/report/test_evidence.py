import random
import tarfile
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest

from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import Results
from memcurve_analysis.samples import GoldFact, ReturnedHit
from memcurve_report.evidence import evidence_of
from memcurve_report.systems import profile_of
from memcurve_results.bundle import Bundle
from memcurve_suites.common.scenarios.results import Played, evidence
from memcurve_suites.common.scenarios.samples import CheckSample, Record, RetrievalSample
from tests.report.pages import packed
from tests.report.runs import System, make_run
from tests.report.suite_runs import scenario


def cases_of(run):
    results = Results.of(run)
    cases = results.views.cases(results)
    return [(case, dict(zip((one.title for one in cases.bases), case.verdicts, strict=True))) for case in cases.each()]


def with_only_query(**changes):
    run = make_run([System("a")], [1000], questions=1)
    run.taken = [(number, query.model_copy(update=changes)) for number, query in run.samples("query")]
    return run


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parents[1] / "fixtures/format-1/scoring-4.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return lambda name: Results.of(Bundle(folder / name))


def test_every_question_has_its_outcome_and_a_warm_up_is_none():
    cases = cases_of(make_run([System("a", finds_every=2, fails_question=3)], [1000], questions=4))
    assert [verdicts["Recall@10"].words for _, verdicts in cases] == ["rank 3", "missed", "rank 3", "timeout"]
    assert cases_of(with_only_query(purpose="warmup")) == []


def test_ranks_are_spent_and_marked_as_the_scorer_counts_them():
    hits = [("", ["g1"]), ("many", ["x", "y"]), ("right", ["g2"]), ("same", ["g3"]), ("late", ["g1"])]
    run = with_only_query(
        k=5,
        gold=[GoldFact(event_ids=ids, text="") for ids in (["g1"], ["g2", "g3"])],
        hits=[ReturnedHit(text=words, event_ids=ids) for words, ids in hits],
    )
    ((case, verdicts),) = cases_of(run)
    needed, came_back = case.parts()
    assert verdicts["Recall@10"] == ("partly", "found 1 of 2")
    assert [quote.label for quote in needed.quotes] == ["missed", "rank 4"]
    assert [quote[:3] for quote in came_back.quotes] == [
        ("(no text)", "1", ""),
        ("many", "2\N{EN DASH}3", ""),
        ("right", "4", "yes"),
        ("same", "5", ""),
        ("late", "past k", ""),
    ]


def test_hits_without_ids_are_not_called_misses():
    cases = cases_of(make_run([System("a", gives_ids=False)], [1000]))
    assert {verdicts["Recall@10"].outcome for _, verdicts in cases} == {"unscored"}


@pytest.mark.parametrize(("changes", "outcome"), [({}, "failed"), ({"hits": []}, "passed")])
def test_an_unanswerable_question_is_no_part_of_recall_and_fails_only_if_it_gets_hits(changes, outcome):
    ((_, verdicts),) = cases_of(with_only_query(answerable=False, gold=[], **changes))
    assert (verdicts["Recall@10"], verdicts["False retrieval"].outcome) == (None, outcome)


def test_long_texts_are_cut():
    run = with_only_query(hits=[ReturnedHit(text="x" * 50_000, event_ids=["y"])])
    longest = max(packed(evidence_of(Results.of(run)).data(10**6), "quotes-1")["texts"], key=len)
    assert longest.endswith("… [50,000 characters]") and len(longest) < 1000


@pytest.mark.parametrize(("room", "untitled"), [(40_000, False), (12_000, True)])
def test_without_room_every_outcome_stays_and_a_rare_class_is_still_quoted(room, untitled):
    run = make_run([System("a", finds_every=4)], [1000], questions=400, classes=["common"] * 199 + ["rare"])
    chance = random.Random(0)
    for _, query in run.samples("query"):
        query.question, query.hits[0].text = chance.randbytes(30).hex(), chance.randbytes(100).hex()
    held = evidence_of(Results.of(run)).data(room)
    data, quotes = packed(held, "cases-1"), packed(held, "quotes-1")
    (lane,) = data["lanes"]
    assert len(held) <= room and bool(data["untitled"]) == untitled
    assert list(accumulate(lane["steps"])) == list(range(400))
    assert Counter(data["results"][one][1][0][0] for one in lane["results"]) == {"passed": 100, "failed": 300}
    assert "0:399" in quotes["cases"] and quotes["quoted"] == len(quotes["cases"]) < quotes["total"] == 400


@pytest.mark.slow
@pytest.mark.parametrize("name", ["scaling", "reader", "no-text", "budget", "agents", "safety"])
def test_the_verdicts_of_a_real_run_add_up_to_its_stored_figures(released, name):
    results = released(name)
    cases = results.views.cases(results)
    repeats, verdicts = {cell.number: cell.repeat for cell in results.manifest.cells}, {}
    for case in cases.each():
        assert list(case.parts())
        slices = [ALL] * (case.counts == "everywhere") + [case.slice] * (case.counts != "nowhere")
        for basis, verdict in zip(cases.bases, case.verdicts, strict=True):
            for slice in slices if verdict and verdict.outcome != "unscored" else ():
                verdicts.setdefault((basis, case.cell, case.stage, slice), []).append(verdict.outcome)
    checked = 0
    for (basis, cell, stage, slice), own in verdicts.items():
        metric = basis.metric.replace("recall@", "all@")
        at = stage.along(*basis.along) if basis.along else stage
        stored = results.reading(metric, results.series_by_cell[cell], at, slice, repeats[cell])
        if stored.value is not None:
            share = 1 - stored.value if metric == "false_retrieval_rate" else stored.value
            assert (len(own), own.count("passed")) == (stored.n, pytest.approx(share * stored.n)), (metric, slice)
            checked += 1
    assert checked > 3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["knowledge", "coding", "load", "durability", "auditability"])
def test_every_other_suite_has_evidence_for_each_system_that_it_ranks(released, name):
    held = evidence_of(results := released(name))
    scored = {series for series, cells in results.views.headline(results).table.rows if cells[1].value is not None}
    assert packed(held.data(10**6), "quotes-1")["quoted"] == held.total and set() < scored <= set(held.series)


def test_a_failure_report_quotes_hits_in_the_order_that_the_system_gave():
    *_, transcript = scenario(0, 1, "recall")
    about = {"stage": 0, "number": 1, "scenario": "s1", "built_in": False, "step": 1}
    hits = [Record(text=words) for words in ("one", "two", "three", "four", "a secret")]
    play = Played(transcript, [RetrievalSample(**about, ms=1, question="What?", waited=True, hits=hits)])
    check = CheckSample(**about, place=1, on="hits", rule="lacks", terms=["secret"])
    assert evidence(play, check)[1] == ["one", "two", "a secret"]


def test_a_system_is_called_strong_or_weak_only_where_the_intervals_lie_apart():
    def findings(questions):
        results = Results.of(make_run([System("a", finds_every=1), System("b", finds_every=2)], questions=questions))
        profile = profile_of(evidence_of(results), results.stages[-1])
        return [profile.finding(one) for one in results.series]

    strong, weak = findings(120)
    assert strong == "Clearly the best in lexical and semantic." and weak.startswith("Clearly behind")
    assert all("neither" in one for one in findings(8))
