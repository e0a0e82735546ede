"""The rows that rank a run's systems."""

import pytest

from memcurve_analysis.places import least_difference, places
from memcurve_analysis.recomputing import compare_figures
from memcurve_analysis.results import Results
from memcurve_analysis.samples import QuerySample
from memcurve_report.boards import boards_of
from memcurve_results.bundle import samples_by_cell
from memcurve_results.privacy import as_published
from tests.report.runs import System, make_run
from tests.report.suite_runs import read_run, run_of, scenario, scored

SYSTEMS = [System("half"), System("all", finds_every=1), System("twin", finds_every=1), System("recent", finds_every=1)]


def ranked(systems=SYSTEMS, **how):
    run = make_run(systems, questions=40, **how)
    for _, query in run.taken:
        if isinstance(query, QuerySample):
            query.entity = query.question_id
    return scored(run)


def texts(run, metric="recall@10", stage=-1, slice="all"):
    results = Results.of(run)
    return {one.system: place.text for one, place in places(results, metric, results.stages[stage], slice).items()}


def rank_rows(run):
    return [row for row in run.measurements() if "of=" in row.slice]


def test_each_system_but_the_controls_has_its_rank_and_its_paired_difference_from_the_best():
    run = ranked()
    assert list(texts(run).items()) == [("all", "1="), ("twin", "1="), ("half", "3")]
    rows = {row.metric: row for row in run.rows if (row.system, row.stage, row.slice) == ("half", 1000, "of=recall@10")}
    behind = rows["difference_from_best"]
    # Student's t for 39 degrees of freedom at 5% over three pairs is 2.502.
    margin = 2.502 * (0.25 / 39) ** 0.5 + 0.5 / 40
    assert (behind.value, behind.low, behind.high) == pytest.approx((-0.5, -0.5 - margin, -0.5 + margin), abs=1e-4)
    assert (behind.n, behind.repeat, rows["rank"].value) == (40, None, 3)
    results = Results.of(run)
    # With t at 80% power, and the upper bound of the error. So few questions leave it at its floor.
    least = (2.502 + 0.851) ** 2 * 39 / 31.44 / 40 + 0.5 / 40
    assert least_difference(results, results.stages[0]) == pytest.approx(least, abs=1e-3)


def test_a_control_under_another_name_and_planted_facts_are_not_ranked():
    run = ranked()
    run.record.plan["systems"] = [{"name": "twin", "use": "null"}]
    assert texts(scored(run)) == {"all": "1", "half": "2"}
    run.record.workload.details["planted_seed"] = 0
    assert not rank_rows(scored(run)) and not texts(run)


def test_repeats_do_not_narrow_a_difference_and_a_system_that_stopped_is_ranked_as_far_as_it_got():
    systems = [*SYSTEMS[:2], System("stops", finds_every=1, dies_at=10_000)]
    once, thrice = ranked(systems), ranked(systems, repeats=3)
    assert "stops" in texts(thrice, stage=0) and texts(thrice) == {"all": "1", "half": "2"}
    assert [row.low for row in rank_rows(once)] == pytest.approx([row.low for row in rank_rows(thrice)])


def test_the_order_of_cells_and_leaving_out_the_text_change_no_rank_row():
    run = ranked()
    assert set(rank_rows(run)) == set(rank_rows(ranked(SYSTEMS[::-1])))
    figures = [(row.metric, row.value, row.low) for row in rank_rows(run)]
    run.record.plan["no_text"] = True
    assert [(row.metric, row.value, row.low) for row in rank_rows(as_published(run))] == figures


def test_verifying_finds_a_rank_row_that_is_missing():
    run = ranked()
    assert not compare_figures(run.record, run.rows, samples_by_cell(run)).faults
    run.rows.remove(rank_rows(run)[0])
    (fault,) = compare_figures(run.record, run.rows, samples_by_cell(run)).faults
    assert "metric rank: the row is missing" in fault


def test_answers_are_ranked_too():
    assert texts(read_run(), "answer_accuracy") == {"all": "1", "half": "2"}


def test_scenarios_are_paired_and_one_that_hides_checks_from_the_lab_has_no_rank():
    end = make_run([System("any")], (1000,)).taken[-1][1]
    verdicts = {"sound": ["passed"] * 8, "slips": ["failed", *["passed"] * 7], "leaks": ["failed"] * 8}
    verdicts["hides"] = ["not_measurable", *["passed"] * 7]
    samples = {
        (name, 1): [*(one for at, verdict in enumerate(own, 1) for one in scenario(1000, at, "a", verdict)), end]
        for name, own in verdicts.items()
    }
    run = run_of("safety", samples, kind="scenarios")
    assert texts(run, "scenario_pass_rate", slice="category=a") == {"sound": "1=", "slips": "1=", "leaks": "3"}


def test_without_rank_rows_systems_are_told_apart_only_where_their_own_intervals_do_not_meet():
    run = ranked([System("small"), System("twin"), System("large", bytes_per_event=900)], repeats=3)
    results = Results.of(run)
    found = places(results, "disk_bytes", results.stages[0])
    assert {one.system: place.text for one, place in found.items()} == {"small": "1=", "twin": "1=", "large": "3"}
    last = list(found.values())[-1]
    assert not last.paired and last.behind.value > 0


def board(*runs):
    found = boards_of({Results.of(run): "" for run in runs})
    return {one.title: {series.system: row[0].text for series, row in one.headline.table.rows} for one in found}


def test_a_leaderboard_pairs_the_systems_of_several_runs():
    found = board(ranked(SYSTEMS[:2], stages=(1000,)), ranked(SYSTEMS[2:], stages=(1000,)))
    assert list(found.values()) == [{"all": "1=", "twin": "1=", "half": "3", "recent": "\N{EN DASH}"}]


def test_a_leaderboard_keeps_answers_of_an_earlier_scoring_on_a_board_of_their_own():
    early = read_run()
    early.record.scoring = 3
    assert [title.endswith("scoring 3") for title in board(read_run(), early)] == [False, True]


def test_the_gate_on_recall_judges_the_panel_where_there_is_one():
    run = make_run([System("half")], questions=40)
    for _, query in run.samples("query"):
        query.panel = number if (number := int(query.question_id[1:])) % 2 else None
    run.record.workload.stages[0].panel = 20
    gates = [(row.slice, row.value) for row in scored(run).rows if row.metric == "recall_stays_useful"]
    assert gates == [("panel", 0), ("panel", 0)]


def first_screen(run):
    results = Results.of(run)
    return results.views.headline(results)


def test_the_gap_that_a_run_may_miss_is_said_only_beside_a_tie():
    assert "40 questions may miss a gap in recall under 0.36" in first_screen(ranked()).table.lead
    lead = first_screen(ranked(SYSTEMS[:2]))
    assert "clearly leads" in lead.finding[0] and "may miss" not in lead.table.lead
    assert "Recall rests on 40 questions." in lead.table.lead


def test_too_few_clusters_are_given_as_the_cause_of_no_verdict():
    run = ranked(SYSTEMS[:2])
    for _, query in run.taken:
        if isinstance(query, QuerySample):
            query.entity = str(sum(query.question_id.encode()) % 2)
    finding = first_screen(scored(run)).finding[0]
    assert finding.startswith("No verdict") and "fewer than the 5 histories" in finding and "--queries" in finding


def test_a_mixed_run_says_how_much_of_the_history_is_the_users_and_whose_the_questions_are():
    run = ranked()
    last = run.record.workload.stages[-1]
    run.record.workload.details |= {"mix_events": last.events // 2 - 10, f"filler_share_at_{last.stage}": 0.5}
    said = first_screen(run).table.lead
    assert f"Your log is 10 of {last.events:,} events" in said and "`memcurve questions`" in said


def test_planted_facts_give_no_saving_of_tokens():
    run = read_run(options={"floor": {"recall": 0.4}, "saving_against": "all"})
    assert any(row.value is not None for row in run.rows if row.metric == "token_saving")
    run.record.workload.details["planted_seed"] = 0
    assert {row.value for row in scored(run).rows if row.metric == "token_saving"} == {None}
