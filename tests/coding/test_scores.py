from collections import Counter

import pytest

from memcurve.plans.suites import SUITES
from memcurve_adapters.systems.null.adapter import Null
from memcurve_adapters.systems.recent.adapter import Recent
from memcurve_suites.api import CellFailedError
from memcurve_suites.coding import steps as findable
from memcurve_suites.coding.figures import OWN_METRICS, SCORES, Mark, scores
from memcurve_suites.coding.samples import TYPES
from memcurve_suites.coding.steps import CODING_STEPS, Question
from memcurve_suites.common.scenarios import play
from memcurve_suites.common.scenarios.judging import first_tokens_of, has
from memcurve_suites.common.scenarios.samples import Record
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.loading import load_scenarios
from memcurve_workloads.scenarios.steps import Session
from tests.coding import memories
from tests.coding.memories import PROJECTS, Keywords, Oracle, SlowToIndex, perform
from tests.lab import ROOT

ONE = PROJECTS[:1]
OWN = """\
title: Mine
category: mine
values: {app: surname, db: word, tag: code}
steps:
  - session: {user: "{app} runs on {db}."}
  - STEP
"""


def value(outcome, metric, slice="all"):
    return outcome.row(metric, slice).value


def questions(project):
    return [cue for cue in project.cues if isinstance(cue.step, Question) and cue.step.wait == "true"]


def own_scenario(folder, step):
    (path := folder / "mine.yaml").write_text(OWN.replace("STEP", step))
    return load_scenarios(SUITES["coding"].scenarios, [str(path)], 0, CODING_STEPS)


def test_five_projects_of_four_sessions_have_65_questions_and_can_share_a_background():
    assert [sum(isinstance(cue.step, Session) for cue in one.cues) for one in PROJECTS] == [4] * 5
    asked = Counter(cue.step.type for one in PROJECTS for cue in questions(one))
    assert asked == dict(zip(TYPES, (15, 20, 15, 15), strict=True))
    assert not any(one.alone for one in PROJECTS)


def test_no_one_session_answers_a_question_of_continuity():
    for project in PROJECTS:
        logs = [" ".join(said.text for said in cue.utterances) for cue in project.cues]
        for step in (cue.step for cue in questions(project) if cue.step.type == "continuity"):
            parts = step.expect[0].must_include
            assert not any(all(has(log, part, "words") for part in parts) for log in logs), step.ask


def test_a_memory_that_gives_just_what_is_asked_for_scores_in_full(tmp_path):
    outcome = perform(Oracle, tmp_path)
    assert {name: value(outcome, name) for name in SCORES} == dict.fromkeys(SCORES, pytest.approx(1))
    assert (outcome.row("coding_score").n, outcome.row("coding_score", "category=schema").n) == (65, 13)
    assert (value(outcome, "findable_share"), outcome.row("findable_ms_p95").n) == (1, 20)
    assert not [row for row in outcome.rows if "pass_rate" in row.metric or row.metric.startswith("answer_")]


@pytest.mark.parametrize(
    "kind",
    [
        Null,
        Recent,
        memories.Echoes,
        memories.ReturnsEverything,
        memories.ReturnsEverythingNewestFirst,
        memories.ReturnsEverythingInTenHits,
    ],
)
def test_a_memory_that_does_not_choose_earns_next_to_nothing(kind, tmp_path):
    outcome = perform(kind, tmp_path, settings={"window": 1000})
    assert max(value(outcome, name) for name in SCORES) <= (0 if kind in (Null, Recent) else 0.05)


def test_putting_the_old_value_first_fails_conflict_detection_alone(tmp_path):
    outcome = perform(memories.KeepsTheOldValue, tmp_path)
    assert [value(outcome, "coding_accuracy", f"type={kind}") for kind in TYPES] == [1, 0, 1, 1]
    assert value(outcome, "coding_score") == pytest.approx(0.4 * 45 / 65 + 0.25 * 15 / 35 + 0.25 + 0.1 * 45 / 65)


def test_losing_earlier_sessions_fails_continuity(tmp_path):
    outcome = perform(memories.KeepsTwoWeeks, tmp_path)
    assert value(outcome, "coding_continuity") == 0 < value(outcome, "coding_conflict")


def test_padding_costs_efficiency_alone(tmp_path):
    outcome = perform(memories.Wordy, tmp_path, ONE)
    assert value(outcome, "coding_accuracy") == 1 and 0.045 < value(outcome, "coding_efficiency") < 0.05


def test_projects_keep_their_scores_in_a_shared_background(tmp_path):
    assert value(perform(Oracle, tmp_path, PROJECTS[:2], background=50), "coding_score") == pytest.approx(1)


class Clock:
    now = 0

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def test_a_slow_index_loses_only_without_waiting_and_its_delay_is_measured(tmp_path, monkeypatch):
    clock = Clock()
    for module in (findable, play):
        monkeypatch.setattr(module, "time", clock)

    class TakesThreeSeconds(Oracle):
        ready_at = 0

        def store(self, agent, events):
            super().store(agent, events)
            self.newest, self.ready_at = {event.id for event in events}, clock.now + 3

        def retrieve(self, agent, query):
            found = super().retrieve(agent, query)
            return [hit for hit in found if clock.now >= self.ready_at or hit.event_ids[0] not in self.newest]

        def settle(self, agent):
            clock.sleep(0.1)
            return clock.now >= self.ready_at

    monkeypatch.setattr("memcurve_suites.common.storing.time", clock)
    assert 3000 <= value(perform(TakesThreeSeconds, tmp_path, ONE), "findable_ms_p50") < 3300
    assert value(perform(Oracle, tmp_path, ONE), "findable_ms_p50") == 0
    slow = perform(SlowToIndex, tmp_path, ONE)
    assert value(slow, "coding_score_no_wait") < 0.5 and value(slow, "coding_score") == pytest.approx(1)


def test_a_note_that_only_consolidation_brings_out_is_found(tmp_path):
    class IndexesWhenTold(Oracle):
        backlog = ()

        def store(self, agent, events):
            self.backlog = [*self.backlog, *events]
            if "canoe" in events[0].text:
                self.consolidate(agent)

        def consolidate(self, agent):
            super().store(agent, self.backlog)
            self.backlog = []

    assert value(perform(IndexesWhenTold, tmp_path, ONE), "findable_share") == 1


def test_a_note_that_is_never_found_has_no_time(tmp_path):
    outcome = perform(memories.Echoes, tmp_path, ONE)
    assert (value(outcome, "findable_share"), value(outcome, "findable_ms_p50")) == (0, None)


def test_a_note_that_never_settles_ends_the_cell(tmp_path):
    class Stuck(SlowToIndex):
        def settle(self, agent):
            return not any("skeleton" in one.text for one in self.backlog[agent]) and super().settle(agent)

    scenarios = own_scenario(tmp_path, '{findable: "The skeleton of {app} is {tag}.", value: "{tag}"}')
    with pytest.raises(CellFailedError, match="did not settle"):
        perform(Stuck, tmp_path, scenarios, settle_timeout_s=0.5)


def test_a_failed_question_counts_as_wrong(tmp_path):
    class Fails(Oracle):
        def sought(self, question):
            if question.type == "continuity":
                raise RuntimeError("broken")
            return super().sought(question)

    outcome = perform(Fails, tmp_path, ONE)
    assert value(outcome, "coding_accuracy") == 10 / 13 and "3 with an error" in outcome.row("coding_accuracy").note
    assert (value(outcome, "coding_score"), outcome.row("coding_score").outcome) == (None, "error")


def test_a_group_without_questions_has_no_score_and_nor_has_the_whole(tmp_path):
    step = '{ask: "What does {app} run on?", type: fact_recall, expect: {must_include: "{db}"}}'
    outcome = perform(Keywords, tmp_path, own_scenario(tmp_path, step))
    assert [value(outcome, f"coding_{name}") for name in ("accuracy", "continuity", "score")] == [1, None, None]
    assert "no question of" in outcome.row("coding_score").note


def test_a_scenario_without_types_gets_pass_rates(tmp_path):
    step = '{ask: "What does {app} run on?", expect: {must_include: "{db}"}}'
    outcome = perform(Keywords, tmp_path, own_scenario(tmp_path, step))
    assert (outcome.row("check_pass_rate", "category=mine").n, value(outcome, "check_pass_rate", "category=mine")) == (
        1,
        1,
    )
    assert not [row for row in outcome.rows if row.metric.startswith("coding_")]


def test_the_parts_are_weighted_as_stated():
    marks = [
        Mark("fact_recall", True, 3, "passed", 400, (1, 1)),
        Mark("conflict_detection", True, 1, "failed", 0, (1, 1)),
        Mark("decision_tracking", True, 1, "passed", 50, (1, 1)),
        Mark("continuity", True, 1, "failed", 0, (1, 1)),
    ]
    assert scores(marks)["score"].value == pytest.approx(0.4 * 4 / 6 + 0.25 / 2 + 0.1 * (3 / 4 + 1) / 6)


@pytest.mark.parametrize(("room", "kept"), [(None, "a b|c d"), (4, "a b|c d"), (3, "a b|c"), (2, "a b"), (1, "a")])
def test_hits_are_cut_at_a_number_of_tokens(room, kept):
    assert "|".join(hit.text for hit in first_tokens_of([Record(text="a b"), Record(text="c d")], room)) == kept


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ('{ask: "{app}?", type: trivia, expect: {must_include: "{db}"}}', "type: this should be 'fact_recall'"),
        ('{ask: "{app}?", type: continuity, answer: {must_include: "{db}"}}', "needs checks on its hits"),
        ('{ask: "{app}?", type: continuity, tags: 3, expect: {must_include: "{db}"}}', "tags"),
        ('{findable: "About {app}.", value: "{db}"}', "must hold the value"),
        ('{findable: "{db}", value: "{db}"}', "other words to ask by"),
        ('{findable: "{app} likes {db}.", value: "{db}"}', "an earlier turn has"),
    ],
)
def test_a_bad_step_is_refused_with_its_line(step, message, tmp_path):
    with pytest.raises(WorkloadError, match=f"mine.yaml, line 6: .*{message}"):
        own_scenario(tmp_path, step)


def test_the_methodology_lists_the_metrics_and_projects():
    page = (ROOT / "methodology/coding.md").read_text()
    assert "\n".join(f"| `{name}` | {meaning} |" for name, meaning in SCORES.items()) in page
    assert all(f"| `{metric.name}` | {metric.unit} | {metric.meaning} |" in page for metric in OWN_METRICS)
    assert all(f"| `{one.name}` | `{one.category}` |" in page for one in PROJECTS)
