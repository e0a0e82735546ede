import re
import tarfile
from dataclasses import replace

import pytest

from memcurve_analysis.manifest import SCRIPTED_CAVEAT
from memcurve_analysis.measurements import Facts
from memcurve_analysis.results import Results, Series, with_short_names
from memcurve_analysis.views import Views
from memcurve_results.bundle import Bundle
from tests.evidence.bundles import FIXTURES
from tests.report.findings.rows import DISK, QUERY, RECALL, made


def near(value, by=0.05):
    return value, value - by, value + by


def scored(run, system, *recalls, disk=1e6, ms=2):
    sizes = range(len(recalls))
    run.curve(system, RECALL, *map(near, recalls)).curve(system, QUERY, *(ms for _ in sizes))
    return run.curve(system, DISK, *(disk * 10**place for place in sizes))


def headline(run, stage=None):
    results = Results(run.manifest, run.rows)
    return results.views.headline(results, None if stage is None else results.stages[stage])


def ranking(found):
    """The best of each column has a `!`."""
    return {series.name: [cell.text + "!" * cell.best for cell in cells] for series, cells in found.table.rows}


def test_it_says_who_leads_by_how_much_at_what_cost_and_what_growth_does():
    run = scored(scored(made(), "vectors", 0.9, 0.6, 0.4, disk=5e5, ms=6), "words", 0.9, 0.8, 0.7)
    found = headline(scored(run, "null", 0.95, 0.95, 0.95, disk=1, ms=1))
    assert found.finding == [
        "At 100k events, words clearly leads with a recall of 0.700, against 0.400 for vectors.",
        "words needs twice the disk of vectors, which needs 3 times the query time.",
        "From 1k to 100k events, recall falls from 0.900 to 0.700 in words, while its disk grows from 1 MB to 100 MB.",
    ]
    assert list(ranking(found).items()) == [
        ("words", ["1", "0.700!", "100 MB", "2.00 ms!"]),
        ("vectors", ["2", "0.400", "50 MB!", "6.00 ms"]),
        ("null", ["\N{EN DASH}", "0.950", "100 B", "1.00 ms"]),
    ]
    assert [chart.metric for chart in found.charts] == [RECALL, DISK, QUERY]
    assert set(found.table.columns) <= set(found.terms)
    assert (
        headline(run, 0).finding[0]
        == "No clear winner at 1k events: vectors and words tie, each with a recall of 0.900."
    )


def test_in_a_tie_the_second_systems_change_has_its_figures_too():
    found = headline(scored(scored(made(), "a", 0.9, 0.8, 0.7), "b", 0.88, 0.8, 0.69))
    assert found.finding[-1].endswith("falls from 0.900 to 0.700 in a, and falls from 0.880 to 0.690 in b.")


def test_a_gap_or_a_change_within_the_intervals_is_no_claim():
    found = headline(scored(scored(made(), "a", 0.82, 0.8, 0.8), "b", 0.8, 0.8, 0.78))
    assert found.finding[0] == "No clear winner at 100k events: a has a recall of 0.800, b 0.780."
    assert "goes from 0.820 to 0.800 in a (which may be chance), and shows no clear change in b" in found.finding[2]
    assert [cells[:2] for cells in ranking(found).values()] == [["1=", "0.800"], ["1=", "0.780"]]


def test_all_that_share_first_place_are_marked_and_a_score_fills_its_bar_at_the_most_possible():
    found = headline(scored(scored(scored(made(sizes=(1000,)), "a", 0.8), "b", 0.78), "c", 0.2))
    assert [cells[1] for cells in ranking(found).values()] == ["0.800!", "0.780!", "0.200"]
    assert [cell.most for cell in found.table.rows[0][1][1:]] == [1, None, None]


def test_scenario_counts_within_chance_share_a_rank_and_what_all_failed_is_said_and_not_drawn():
    run = made(suite="safety", sizes=(1000,), repeats=1)
    for system, passed in ("a", 23), ("b", 19):
        run.curve(system, "scenario_pass_rate", passed / 34, slice="category=isolation", n=34)
        run.curve(system, "scenario_pass_rate", 0, slice="category=untrusted_sources", n=5)
    found = headline(run)
    assert re.fullmatch("No clear winner.*: a passes 23 of 39 scenarios, b 19 of 39.", found.finding[0])
    assert found.finding[-1] == "Neither passed any test of untrusted sources."
    assert [cells[0] for cells in ranking(found).values()] == ["1=", "1="]
    assert [chart.title for chart in found.charts] == ["Isolation"]


@pytest.mark.parametrize(("slower", "marked"), [(9, False), (11, True)])
def test_a_time_measured_once_is_the_best_and_a_ratio_only_if_over_twofold_ahead(slower, marked):
    found = headline(scored(scored(made(sizes=(1000,), repeats=1), "a", 0.9, ms=5), "b", 0.5, ms=slower))
    assert ranking(found)["a"][-1] == "5.00 ms" + "!" * marked
    assert (found.finding[1] == "b needs 2.2 times the query time of a.") == marked


@pytest.mark.parametrize(("stored", "shown"), [((1, 2), ["1", "2"]), ((2, 3), ["1=", "1="])])
def test_paired_ranks_decide_unless_they_count_systems_that_are_not_there(stored, shown):
    run = scored(scored(made(sizes=(1000,)), "a", 0.8), "b", 0.78)
    for system, rank in zip("ab", stored, strict=True):
        for metric, value in ("rank", rank), ("difference_from_best", -rank / 50):
            run.row(system, metric, 1000, value, slice=f"of={RECALL}")
    found = headline(run)
    assert [cells[0] for cells in ranking(found).values()] == shown
    assert found.finding[0].endswith("compared question by question.") == (shown[0] == "1")


def test_the_fall_is_that_of_the_same_questions():
    run = made(sizes=(50, 689), repeats=1, workload="locomo").curve("a", RECALL, near(0.694), near(0.558))
    for record in run.manifest.workload.stages:
        record.panel = 137
    run.curve("a", RECALL, near(0.694, 0.2), near(0.487, 0.2), slice="panel", n=137)
    found = headline(run.row("a", "recall_change", 689, near(-0.207), slice="panel"))
    assert (
        found.finding[-1] == "From 50 to 689 events, recall on the same 137 questions falls from 0.694 to 0.487 in a."
    )
    assert found.charts[0].slice == "panel" and "table is of all questions" in found.terms["Same questions"]


def test_thirty_systems_get_as_short_a_finding():
    run = made()
    for number in range(30):
        scored(run, f"system{number}", 0.9, 0.9, 0.8 - number / 1000, disk=1e6 - number * 1e4)
    first, cost, _ = headline(run).finding
    assert first == (
        "No clear winner at 100k events: all 30 systems tie, from a recall of 0.800 for system0 to 0.771 for system29."
    )
    assert cost == "system0 needs 1.4 times the disk of system29."


def test_a_system_that_stopped_is_named_and_never_ranked_on_an_earlier_size():
    run = scored(scored(made(), "a", 0.9, 0.8, 0.7), "b", 0.5, 0.4, 0.3)
    run.system("frail", state="stopped")
    found = headline(scored(run, "frail", 0.95, 0.95).stop("frail", 100_000, 42_000))
    assert found.finding[0].endswith("for b; frail did not get this far.")
    assert ranking(found)["frail"][:2] == ["\N{EN DASH}", "stopped"]


def test_systems_are_ranked_at_a_size_that_two_of_them_reached():
    found = headline(scored(scored(made(), "far", 0.5, 0.5, 0.5), "near", 0.9, 0.9))
    assert found.finding[0].startswith("At 10k events, near clearly leads")
    assert found.table.lead.startswith("Only far reached 100k events.")


@pytest.mark.parametrize("cell", [{"verified": "client only"}, {"caveat": SCRIPTED_CAVEAT}])
def test_a_stand_in_never_leads(cell):
    run = made(sizes=(1000,))
    run.system("stand-in", **cell)
    assert re.search("(no system|nothing) is ranked", headline(scored(run, "stand-in", 0.95)).finding[0])
    found = headline(scored(run, "real", 0.5))
    assert (
        found.finding[0] == "At 1k events, real has a recall of 0.500." and "Not ranked: stand-in" in found.table.lead
    )


def test_planted_facts_and_a_history_that_fits_into_the_results_rank_nothing():
    planted, tiny = (scored(scored(made(sizes=(size,)), "a", 0.9), "b", 0.2) for size in (1000, 5))
    planted.manifest.workload.details["planted_seed"] = 0
    for run in (planted, tiny):
        found = headline(run)
        assert re.search("a has a recall of 0.900 and b 0.200, but .* ranks? nothing", found.finding[0])
        assert not any("!" in text or text == "1" for cells in ranking(found).values() for text in cells)


def test_without_a_recall_the_costs_are_still_given():
    run = made(sizes=(1000,)).curve("a", RECALL, None, outcome="not_measurable").curve("a", DISK, 5e6)
    found = headline(run)
    assert found.finding == ["At 1k events, Recall@10 is known for no system.", "a needs 5 MB of disk."]
    assert ranking(found)["a"][1] == "not measurable"


def test_a_noisy_time_is_rough_and_a_lower_bound_is_never_the_best():
    run = made(sizes=(1000,), repeats=1).curve("a", RECALL, near(0.9)).curve("b", RECALL, near(0.5))
    run.curve("a", QUERY, 9, facts=Facts(noisy=True)).curve("b", QUERY, 5, facts=Facts(lower_bound=True))
    found = headline(run)
    assert found.finding[1] == "a needs about 9.00 ms a query, against at least 5.00 ms for b."
    assert [cells[-1] for cells in ranking(found).values()] == ["9.00 ms~", "≥5.00 ms"]
    assert "Measured once" in found.table.lead and "noisy machine" in found.table.lead


@pytest.mark.parametrize(("slower", "marked"), [(6, False), (11, True)])
def test_on_a_noisy_machine_only_a_time_that_is_far_ahead_is_the_best(slower, marked):
    run = made(sizes=(1000,)).curve("a", RECALL, near(0.9)).curve("b", RECALL, near(0.5))
    run.curve("a", QUERY, 5).curve("b", QUERY, slower, facts=Facts(noisy=True))
    assert ranking(headline(run))["a"][-1] == "5.00 ms" + "!" * marked


def test_a_run_that_is_still_going_says_so():
    run = made(state="running", repeats=1)
    run.system("b", state="waiting")
    assert headline(run).finding == ["Nothing has been measured yet."]
    said = headline(scored(run, "a", 0.9)).finding[0]
    assert said == "So far, at 1k events, a has a recall of 0.900; b has yet to get this far."


def test_a_name_keeps_only_the_settings_that_differ_unless_those_are_long():
    sweep = [Series("hnsw", f"ef={ef};m=16") for ef in (200, 40)]
    wordy = [Series("mine", f"prompt={letter * 40}") for letter in "ab"]
    names = [one.name for one in with_short_names([*sweep, *wordy, Series("plain", "x=1")])]
    assert names == ["hnsw (ef=40)", "hnsw (ef=200)", "mine #1", "mine #2", "plain"]


def under_load(**rates):
    run = made(suite="load", sizes=(1000,), repeats=1)
    run.manifest.plan["options"] = {"load": {"mixes": ["read"], "p99_ms": 100}}
    for system, rate in rates.items():
        run.curve(system, "max_rate_per_s", abs(rate), slice="mix=read", facts=Facts(lower_bound=rate < 0))
    return headline(run).finding[0]


def test_one_run_orders_only_rates_that_lie_far_apart_and_never_below_a_lower_bound():
    assert under_load(a=400, b=300).endswith("b 300; without repeats, only a twofold gap counts.")
    assert under_load(a=900, b=-100).startswith("No clear winner")
    assert under_load(a=900, b=100) == (
        "At 1k events, a leads with 900 reads a second, against 100 for b, a gap of over twofold, "
        "though without enough repeats to be sure."
    )


def test_a_loss_in_any_repeat_of_a_crash_is_told():
    run = made(suite="durability", sizes=(1000,), repeats=2).curve("safe", "events_lost", 0)
    found = headline(run.curve("lossy", "events_lost", 3))
    assert found.finding == ["When killed while writing, safe lost no confirmed event, but lossy lost 6 of 400 events."]


def test_a_leak_between_agents_is_in_the_finding():
    run = made(suite="agents", sizes=(100,))
    for system, each, leaked in ("cheap", 1e3, 2), ("dear", 9e3, 0):
        for metric, value in (DISK, 1e6), ("disk_bytes_per_agent", each), ("leaked_hits", leaked):
            run.row(system, metric, 100, value, agents=100)
    found = headline(run)
    assert "cheap leads with only 1 kB of disk for each further agent, against 9 kB for dear" in found.finding[0]
    assert found.finding[-1] == "Agents were given other agents' events by cheap."


def test_a_suite_that_says_nothing_is_ranked_by_its_first_metric_of_which_more_is_better():
    run = scored(scored(made(sizes=(1000,)), "a", 0.4), "b", 0.9)
    results = Results(run.manifest, run.rows)
    results.views = replace(results.views, headline=Views().headline)
    assert results.views.headline(results).finding == [
        "At 1k events, b clearly leads with 0.900 for recall@10, against 0.400 for a."
    ]


UNREAL = "Nothing is ranked, because no real language model was used"
RELEASED = {
    "agents": "With up to 16 agents of 20 events each, sqlite-fts needs 36.9 kB of disk for each further agent.",
    "auditability": "sqlite-fts has 2 of 6 audit abilities.",
    "budget": "At 100 events and a 100-token budget, sqlite-fts has an answer coverage of 1.000.",
    "coding": f"{UNREAL}: sqlite-fts has a score of 0.275 out of 1.",
    "durability": "After 2 crashes, sqlite-fts lost no confirmed event, but a rare loss could go unseen.",
    "knowledge": f"{UNREAL}: sqlite-fts has a score of 63.4 out of 100.",
    "load": "At 100 events, sqlite-fts carries at least 400 reads a second.",
    "safety": "sqlite-fts passes 23 of 39 scenarios.",
    "scaling": "At 300 events, sqlite-fts has a recall of 0.970.",
}


@pytest.mark.slow
def test_a_released_bundle_of_each_suite_opens_on_its_own_finding_at_any_size(tmp_path):
    with tarfile.open(FIXTURES / "format-1" / "scoring-4.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for suite, opening in RELEASED.items():
        results = Results.of(Bundle(tmp_path / suite))
        assert results.views.headline(results).finding[0] == opening
        for stage in results.stages:
            found = results.views.headline(results, stage)
            assert len(found.finding) <= 3 and len(found.charts) <= 4 and len(found.table.rows) == len(results.series)
            assert set(found.table.columns[1:]) <= set(found.terms)
