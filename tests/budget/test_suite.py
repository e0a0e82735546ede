import json
from dataclasses import replace
from hashlib import sha256
from statistics import median

import pytest

from memcurve.bundles.comparing import compare_runs
from memcurve.bundles.verification import verify_bundle
from memcurve.cells.recorder import Recorder
from memcurve.cli.runs import print_summary
from memcurve.home import Home
from memcurve.plans.source import PlanError, PlanSource, checked_plan
from memcurve.progress import Progress
from memcurve.running.resume import resume_run
from memcurve_analysis.consistency import inconsistencies
from memcurve_analysis.tokens import count_tokens
from memcurve_results.bundle import Bundle, samples_by_cell
from memcurve_suites.budget.evidence import SEPARATOR, pack
from memcurve_suites.budget.figures import reading_tasks
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_workloads.synthetic import SyntheticWorld
from tests.budget.runs import row_of, run_here
from tests.lab import ROOT

CONTROLS = ("gold-evidence", "no-memory", "history-in-order", "history-hashed")
BUDGETS = [30, 200, 1000]
PLAN = {"suite": "budget", "stages": [300], "queries": 20, "options": {"budget": {"budgets": [30, 200, "1k"]}}}
HISTORY = [event.text for event in SyntheticWorld(0, 0).events(0, 0, 300)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    options = PLAN["options"] | {"floor": {"answer_in_context": 0.9}, "saving_against": "gold-evidence"}
    return run_here(tmp_path_factory.mktemp("budget"), **PLAN | {"systems": ["sqlite-fts"], "options": options})


def tasks_of(run, system, budget):
    (number,) = (cell.number for cell in run.manifest.cells if cell.system == system)
    tasks = reading_tasks(run.manifest.plan, samples_by_cell(Bundle(run.out))[number], 300)
    return [task for task in tasks if task.params == {"budget": budget}]


def test_the_four_controls_join_the_plan_and_are_marked(run, capsys):
    assert {cell.system: cell.control for cell in run.manifest.cells} == {"sqlite-fts": False} | dict.fromkeys(
        CONTROLS, True
    )
    assert run.manifest.plan["k"] == 15
    print_summary(run)
    assert "history-hashed [control]" in capsys.readouterr().out


def test_each_ranking_is_asked_for_and_stored_once(run):
    assert len(list(Bundle(run.out).samples("query"))) == 5 * 20


@pytest.mark.parametrize("system", ["sqlite-fts", *CONTROLS])
def test_each_budget_has_one_token_figure_and_it_is_of_what_the_reader_gets(run, system):
    rows = [row for row in run.measurements if (row.system, row.metric) == (system, "context_tokens_p50")]
    assert [row.params for row in rows] == [f"budget={budget}" for budget in BUDGETS]
    for row, budget in zip(rows, BUDGETS, strict=True):
        tasks = tasks_of(run, system, budget)
        sizes = [sum(count_tokens(one.text) + 1 for one in task.passages) - bool(task.passages) for task in tasks]
        assert row.value == median(sizes) and len(tasks) == 20
        assert all(count_tokens(SEPARATOR.join(one.text for one in task.passages)) <= budget for task in tasks)
        assert all(passage.time for task in tasks for passage in task.passages)


def test_gold_holds_more_answers_than_any_other_arm_and_no_memory_none(run):
    found = {cell.system: row_of(run, cell.system, "answer_in_context", "budget=1000") for cell in run.manifest.cells}
    assert found["no-memory"].value == 0 < found["sqlite-fts"].value <= found["gold-evidence"].value


def test_the_history_controls_pack_the_whole_history_in_their_order_and_not_k_events(run):
    by_id = dict(zip(IdMapping(0).event_ids(0, range(300)), HISTORY, strict=True))
    for task in tasks_of(run, "history-in-order", 1000):
        assert [one.text for one in task.passages] == [piece.text for piece in pack(HISTORY, 1000)]
    for task in tasks_of(run, "history-hashed", 1000):
        ids = sorted(by_id, key=lambda id_: sha256(f"{task.query.question_id}\0{id_}".encode()).hexdigest())
        assert [one.text for one in task.passages] == [piece.text for piece in pack(map(by_id.get, ids), 1000)]
        assert len(task.passages) > 15
    trials = map(json.loads, (run.out / "trials.jsonl").read_text().splitlines())
    in_order, _ = (trial for trial in trials if trial["trial"] != "losses")
    assert len(in_order["events"]) == len(pack(HISTORY, 1000)) < 300
    assert row_of(run, "history-in-order", "recall@15").outcome == "not_measurable"


def test_the_floor_is_met_at_the_smallest_budget_that_reaches_it(run):
    shares = {budget: row_of(run, "gold-evidence", "answer_in_context", f"budget={budget}").value for budget in BUDGETS}
    assert row_of(run, "gold-evidence", "floor_budget").value == min(b for b in BUDGETS if shares[b] >= 0.9) > 30
    assert row_of(run, "no-memory", "token_saving").outcome == "not_measurable"


@pytest.mark.slow
def test_the_bundle_verifies_but_not_with_a_packing_that_its_hits_do_not_give(run):
    assert verify_bundle(run.out).faults == []
    for number in (1, 5):
        samples = samples_by_cell(Bundle(run.out))
        samples[number][0].packed[1].tokens -= 1
        assert "does not follow from its hits" in "".join(inconsistencies(run.manifest, samples))


def test_compare_pairs_the_questions_at_each_budget(run):
    findings = compare_runs("gold-evidence", "no-memory", str(run.out), ["answer_in_context:-0.02"], [])
    for comparison, budget in zip(findings.comparisons, BUDGETS, strict=True):
        (check,) = comparison.checks
        gold = row_of(run, "gold-evidence", "answer_in_context", f"budget={budget}").value
        assert (check.result, check.change.difference) == ("fail", pytest.approx(-gold))
        assert -1 <= check.change.interval[0] <= -gold <= check.change.interval[1] < 0


@pytest.mark.slow
def test_a_control_resumes_and_without_text_gives_the_same_figures_and_verifies(run, tmp_path, monkeypatch):
    finish = Recorder.finish_stage

    def interrupt(recorder, stage, *ending):
        if recorder.subject.system == "history-hashed" and not ending:
            raise KeyboardInterrupt
        finish(recorder, stage, *ending)

    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "finish_stage", interrupt)
        cut = run_here(tmp_path, **PLAN, systems=["gold-evidence"], no_text=True)
    assert row_of(cut, "history-hashed", "answer_in_context", "budget=200").outcome == "stopped"
    resumed = resume_run(cut.manifest.run, None, Home(tmp_path / "home"), Progress())
    assert verify_bundle(resumed.out).faults == []
    expected = {replace(row, run="") for row in run.measurements if row.system in CONTROLS and row.repeat}
    assert sorted(map(repr, expected)) == sorted(repr(replace(r, run="")) for r in Bundle(resumed.out).measurements())
    published = "".join(path.read_text() for path in resumed.out.iterdir())
    assert not [text for text in HISTORY if text in published]


def test_the_shipped_plan_has_the_ten_published_arms():
    plan = PlanSource(ROOT / "plans/longmemeval-budget.yaml", {}).plan()
    assert sorted(len(entry.members) for entry in plan.systems if not entry.control) == [1, 1, 1, 1, 2, 2, 2, 3]
    assert [entry.control for entry in plan.systems if entry.control] == ["history-in-order", "history-hashed"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"options": {"budget": {"budgets": ["4k", "2k"]}}}, "larger than the one before"),
        ({"options": {"budget": {"budgets": [0]}}}, "greater than or equal to 1"),
        ({"options": {"budget": {"read": "3k"}}}, "not among the budgets"),
        ({"options": {"budget": {"control": []}}}, "Did you mean controls?"),
        ({"budget": {"time": 1}}, "Did you mean time_s?"),
        ({"options": {"floor": {"recall": 0.9}}}, "no floor on that"),
        ({"options": {"saving_against": "recent"}}, "only at a quality floor"),
        ({"options": {"granularity": "turn"}}, "for LongMemEval"),
        ({"systems": [{"name": "both", "fuse": ["recent", "gold-evidence"]}]}, "cannot be fused"),
        ({"systems": [{"use": "no-memory", "params": {"window": 1}}]}, "neither params nor env"),
        ({"systems": ["full-context"]}, "use history-in-order"),
        ({"systems": ["gold-evidence"], "suite": "durability"}, "scaling and budget suites alone"),
    ],
)
def test_a_plan_that_cannot_be_meant_is_refused(keys, words, tmp_path):
    with pytest.raises(PlanError) as refusal:
        checked_plan({"suite": "budget", "systems": ["recent"]} | keys, tmp_path)
    assert words in refusal.value.faults[0][1]
