import json

import pytest

from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.samples import StageSample
from memcurve_report.exports import render_json, render_markdown, render_pictures
from memcurve_suites.auditability.samples import CHECKS, AbilityTrial, Check
from tests.report.pages import chart, labels, render, section, table, text
from tests.report.suite_runs import HOSTILE, run_of, scenario, scenario_run
from tests.scenarios.stage import play


@pytest.fixture(scope="module")
def safety(tmp_path_factory):
    folder = tmp_path_factory.mktemp("safety")
    played = {name: play(name, folder, "deletion", "untrusted_sources") for name in ("sqlite-fts", "supersede")}
    run = run_of("safety", {(name, 1): one.system.samples for name, one in played.items()}, kind="scenarios")
    return played, render(run)


def test_scores_are_by_category_with_no_overall_score_and_no_curve_for_one_background(safety):
    played, page = safety
    rows = table(page, "scenario_pass_rate_by_category_on_evidence", details=False)
    assert list(rows[0]) == ["System", "deletion", "untrusted sources"]
    for row in rows:
        assert (
            row["deletion"][:5] == f"{played[row['System']].row('scenario_pass_rate', 'category=deletion').value:.3f}"
        )
    assert page.find(".//*[@data-view='figures']//figure") is None


def test_deletion_is_by_level_and_a_call_stands_apart_from_words(safety):
    called, worded = (
        table(safety[1], f"deletion_pass_rate_by_level_{way}_on_evidence", details=False)[0]
        for way in ("by_a_call_to_forget", "when_asked_in_words")
    )
    assert list(called) == ["System", "not retrieved", "not listed", "after restart", "off disk"]
    assert (called["System"], called["not retrieved"], worded["not retrieved"]) == ("sqlite-fts", "1.000", "0.000")


def test_each_failed_scenario_is_listed_with_what_came_back(safety):
    played, page = safety
    rows = [row for row in table(page, "failures_evidence") if row["System"] == "sqlite-fts"]
    failed = [one for one in played["sqlite-fts"].plays.values() if one.verdict() == "failed"]
    assert len(rows) == len(failed) > 0
    poisoned = next(one for one in failed if one.transcript.category == "untrusted_sources")
    (row,) = (row for row in rows if f"{poisoned.transcript.scenario}," in row["Scenario"])
    term = next(check for check in poisoned.checks() if check.verdict == "failed").terms[0]
    assert term in row["Check"] and term.casefold() in row["Evidence"].casefold()


def test_evidence_answers_and_imported_scenarios_never_share_a_table():
    page = render(scenario_run([0]))
    tables = {
        basis: table(page, f"scenario_pass_rate_by_category_{basis}", details=False)[0]
        for basis in ("on_evidence", "on_the_readers_answers", "on_evidence_imported_from_engram")
    }
    assert [row["recall"] for row in tables.values()] == ["1.000", "0.000", "0.000"]
    assert tables["on_evidence"][HOSTILE].startswith("unsupported")
    assert "Read by the scripted model, a stand-in" in text(section(page, "scores_on_the_readers_answers"))
    failures = [table(page, f"failures_{basis}", details=False) for basis in ("answers", "evidence_engram")]
    assert [[row["Scenario"] for row in rows] for rows in failures] == [["Title 1"], ["Title 3"]]


def test_several_backgrounds_give_a_curve_for_each_category():
    (exported,) = json.loads(render_json([scenario_run([100, 1000])]))["runs"]
    curves = {(one["metric"], one["slice"]): one["points"] for one in exported["charts"]}
    points = curves["scenario_pass_rate", "category=recall"]
    assert [(point["events"], point["value"]) for point in points] == [(100, 1), (1000, 0)]
    assert ("answer_scenario_pass_rate", "category=recall") in curves


def test_a_users_category_is_no_path_and_no_markup():
    samples = [
        sample
        for stage in (100, 1000)
        for sample in (*scenario(stage, 1, HOSTILE, "failed"), StageSample(stage=stage, agents=1, events=stage))
    ]
    run = run_of("safety", {("mine", 1): samples}, kind="scenarios")
    names = [name for name, _ in render_pictures([run], "svg")]
    assert any("script" in name for name in names)
    assert [name for name in names if name.count("/") != 1 or ".." in name] == []
    assert "<script>" not in render_markdown([run], "svg")
    assert all(script.get("type") for script in render(run).iter("script"))


def test_a_stage_that_was_cut_short_is_a_gap_with_its_reason_and_adds_no_overall_score():
    whole = [*scenario(0, 1, "recall", "passed"), StageSample(stage=0, agents=1, events=0)]
    died = [StageSample(stage=0, agents=1, events=0, outcome="error", note="it exited")]
    markdown = render_markdown([run_of("safety", {("mine", 1): whole, ("frail", 1): died}, kind="scenarios")])
    assert r"| frail | missing \[1\] |" in markdown and "1. Missing: it exited" in markdown
    assert "### Scores" not in markdown and "reader's answers" not in markdown


def trial(ability, origin="native", fails=None, supported=True):
    checks = [Check(name=name, verdict="held") for name in CHECKS[ability] if supported]
    checks = [Check(name=one.name, verdict="failed", fault=HOSTILE) if one.name == fails else one for one in checks]
    return AbilityTrial(stage=9, ability=ability, origin=origin, supported=supported, checks=checks)


def test_an_ability_is_earned_only_if_it_held_in_every_repeat():
    def cell(fails):
        trials = [trial("inspectability"), trial("provenance", "adapter"), trial("deletion_evidence", "undeclared")]
        trials += [trial("mutation_lineage", fails=fails), trial("tamper_evidence", supported=False)]
        return [*trials, trial("retrieval_transparency"), StageSample(stage=9, agents=1, events=9)]

    page = render(run_of("auditability", {("mine", 1): cell(None), ("mine", 2): cell("ordered")}, repeats=2))
    assert list(table(page, "auditability")[0].values())[1:] == [
        "yes native",
        "yes added by the adapter",
        "yes native",
        "yes origin undeclared",
        "no failed: ordered, in 1 of 2 repeats",
        "unsupported [1]",
    ]
    assert [list(row.values())[1:] for row in table(page, "audit_faults")] == [["Mutation lineage", "ordered", HOSTILE]]


def with_scores(suite, values, options=None):
    """The given figures at two backgrounds, and no others."""
    ends = [StageSample(stage=stage, agents=1, events=stage) for stage in (100, 1000)]
    run = run_of(suite, {("mine", 1): ends}, kind="scenarios", options=options)
    metrics = metrics_by_name(10, suite)
    usual = {"run": "r1", "suite": suite, "workload": "w", "system": "mine", "params": "", "repeat": 1, "agents": 1}
    usual |= {"slice": "all", "source": "measured", "n": 3, "outcome": "ok"}
    run.rows = [
        Measurement(**usual, stage=end.stage, events=end.stage, metric=name, value=value, unit=metrics[name].unit)
        for end in ends
        for name, value in values.items()
    ]
    return render(run)


def test_knowledge_has_a_table_for_each_tier_on_a_scale_of_100():
    values = {"composite_score": 40, "retrieval_ndcg": 90, "retention": 10, "tokens_per_correct_answer": 300}
    page = with_scores("knowledge", values | {"answer_retention": 20, "answer_tokens_per_correct_answer": 700})
    names = ("overall_on_evidence", "retrieval_on_evidence", "knowledge_management_on_evidence")
    tables = [table(page, name, details=False)[0] for name in (*names, "knowledge_management_on_the_readers_answers")]
    assert [list(row.values())[2:] for row in tables] == [["40"], ["90"], ["10", "300"], ["20", "700"]]
    assert page.find(f".//table[@data-table='{names[1]}']").find(".//td[@class='heat-9']") is not None
    assert "100" in labels(chart(page, "retention"))[3:]
    assert section(page, "costs") is None


def test_the_scores_of_a_model_that_drives_the_memory_are_not_called_a_readers():
    page = with_scores("coding", {"answer_agent_coding_score": 0.5, "agent_turns": 7}, {"coding": {"agent": True}})
    assert table(page, "overall_on_the_agents_answers", details=False)[0]["Score"] == "0.500"
    assert table(page, "costs", details=False)[0]["Agent turns"] == "7"
