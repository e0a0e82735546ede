from memcurve_analysis.samples import DeeperAsking, MissSample, WindowQuery, WindowsSample
from tests.analysis.test_figures import END, figures, query


def miss(*ranks, outcome="ok"):
    deeper = DeeperAsking(depth=100, ranks=list(ranks), outcome=outcome)
    return MissSample(stage=100, question=0, first="rival", deeper=deeper)


def test_a_miss_stands_in_the_band_of_its_best_missed_fact():
    misses = miss(20, 70), miss(None, 21), miss(100), miss(None), miss(outcome="timeout")
    bands = ("1-10", "11-20", "21-50", "51-100", "beyond")
    shares = [figures(*misses, slice=f"rank={band}")["miss_rank_share"] for band in bands]
    assert [(row.value, row.n) for row in shares] == [(0, 4), *[(0.25, 4)] * 4]


def test_the_median_rank_counts_gold_that_was_never_reached():
    assert figures(miss(11), miss(40), miss(None))["miss_rank_p50"].value == 40
    assert figures(miss(11), miss(None))["miss_rank_p50"].outcome == "not_measurable"


def test_hits_without_ids_can_be_short_but_cannot_be_seen_to_leak():
    queries = [WindowQuery(events=20, hits=hits) for hits in (10, 9)] + [WindowQuery(events=20, outcome="error")]
    rows = figures(WindowsSample(stage=100, k=10, supported=True, queries=queries))
    assert (rows["filter_short_share"].value, rows["filter_short_share"].n) == (0.5, 2)
    assert rows["filter_leak_share"].outcome == "not_measurable"


def test_a_stage_that_was_cut_short_has_no_count_accuracy():
    asked = query(count_use="sent", asks_number=True, question_class="aggregate")
    assert figures(asked)["count_accuracy"].value == 0
    assert "count_accuracy" not in figures(asked, end=END.model_copy(update={"outcome": "stopped"}))
