from itertools import combinations
from statistics import fmean
from types import SimpleNamespace

import pytest

from memcurve_analysis.measuring import measure_stage, subject_of
from memcurve_analysis.samples import GoldFact
from memcurve_report.exports import render_markdown
from memcurve_suites.common.script import Script, Span
from tests.analysis.test_figures import figures, query
from tests.report.runs import System, make_run


@pytest.mark.parametrize("events", [4, 10, 11, 14])
def test_chance_is_the_mean_recall_of_every_way_to_draw_k_events(events):
    gold = [GoldFact(event_ids=["0"], text=""), GoldFact(event_ids=["1", "2", "3"], text="")]
    draws = combinations(map(str, range(events)), min(10, events))
    expected = fmean(fmean(not set(drawn).isdisjoint(fact.event_ids) for fact in gold) for drawn in draws)
    assert figures(query(gold=gold, history_events=events))["chance_recall"].value == pytest.approx(expected)


def test_a_question_is_vacuous_where_k_reaches_its_own_history():
    unranked = [query(history_events=5, gold=[]), query(history_events=5, headline=False)]
    rows = figures(*(query(history_events=events) for events in (3, 10, 11, 1000)), *unranked)
    assert (rows["vacuous_share"].value, rows["vacuous_share"].n) == (0.5, rows["recall@10"].n)


def test_older_samples_give_neither_figure():
    assert not figures(query("gold")).keys() & {"chance_recall", "vacuous_share"}


def test_a_history_that_ends_early_keeps_its_own_length():
    spans = {10: [Span(0, 0, 10, 0), Span(1, 0, 7, 0)], 20: [Span(0, 10, 10, 0)], 30: [Span(0, 20, 10, 0)]}
    script = Script(None, None, 2, [SimpleNamespace(size=size, spans=own) for size, own in spans.items()])
    assert script.lengths_at(20) == {0: 20, 1: 7}


def uneven_run(short):
    """Two agents of 8 and 992 events. The first `short` of the 24 questions are to the first."""
    run = make_run([System("a", finds_every=1)], stages=(250, 500), agents=2)
    samples = [sample for _, sample in run.taken]
    for place, one in enumerate(sample for sample in samples if sample.kind == "query"):
        one.history_events = 8 if place % 24 < short else 992
    subject = subject_of(run.record, run.record.cells[0])
    run.rows = [row for stage in (250, 500) for row in measure_stage(subject, stage, samples)]
    return run


def test_the_report_gives_the_stored_chance_and_not_that_of_the_mean_history():
    page = render_markdown([uneven_run(short=24)])
    assert "by chance gives 1.000 at 250 events per agent, 1.000 at 500 events per agent" in page
    assert "Vacuous: k = 10" in page and "chance finds too much" in page


def test_the_report_says_how_many_questions_are_vacuous():
    assert "Vacuous for 25% of the questions" in render_markdown([uneven_run(short=6)])
