from itertools import combinations
from statistics import fmean
from types import SimpleNamespace

import pytest

from memcurve_analysis.samples import GoldFact
from memcurve_suites.history_lengths import noting_history_lengths
from memcurve_suites.script import Script, Span
from tests.analysis.test_figures import figures, query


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
    samples = [query(history=0), query(history=1)]
    for sample in samples:
        noting_history_lengths(script, 20)(sample)
    assert [sample.history_events for sample in samples] == [20, 7]
