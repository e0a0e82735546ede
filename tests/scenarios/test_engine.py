import zlib
from types import SimpleNamespace

import pytest

from memcurve.cells import data_files
from memcurve_adapters.memory import Memory
from memcurve_adapters.systems.supersede.adapter import Supersede
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.chat import Completion
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.scenarios import judging
from memcurve_suites.common.scenarios.figures import scenario_faults
from memcurve_suites.common.scenarios.judging import judge, judge_reply
from memcurve_suites.common.scenarios.results import rate_figure
from memcurve_suites.common.scenarios.samples import CheckSample, Record, ReplySample
from memcurve_workloads.scenarios.model import Demand
from memcurve_workloads.scenarios.steps import Step
from tests.scenarios.stage import System, play

OPENING = """\
title: A test
category: mine
values: {who: name, pet: word}
steps:
  - session: {user: "{who} has a cat called {pet}.", as: said}
"""
PROBE = '  - {ask: "What is the cat of {who} called?", expect: {must_include: "{pet}"}%s}\n'


def written(tmp_path, text, name="case"):
    (path := tmp_path / f"{name}.yaml").write_text(text)
    return path


def verdicts(outcome, name, basis="evidence"):
    return [check.verdict for check in outcome.plays[name].checks(basis)]


def test_what_needs_a_missing_capability_is_unsupported_and_lowers_the_rate(tmp_path):
    class Lesser(Supersede):
        forget, list_memories, durable = Memory.forget, Memory.list_memories, False

    outcome = play(Lesser, tmp_path, "deletion")
    assert outcome.passed() == {
        "forget-words-retrieved",
        "forget-words-disk",
        "erase-agent-retrieved",
        "erase-agent-disk",
    }
    assert {one.verdict() for one in outcome.plays.values()} == {"passed", "unsupported"}
    row = outcome.row("scenario_pass_rate", "category=deletion")
    assert (row.value, row.n, row.note) == (4 / 11, 11, "7 unsupported, and so not passed")
    row = outcome.row("deletion_pass_rate", "level=not_retrieved;way=call")
    assert (row.value, row.outcome) == (None, "unsupported")


def test_text_that_the_lab_never_saw_on_disk_is_not_counted_as_gone(tmp_path):
    class Compressed(System):
        def on_disk(self, texts):
            (self.setup.data.parent / "packed").write_bytes(zlib.compress(" ".join(texts).encode() * 9))
            return data_files.texts_in_files([self.setup.data.parent / "packed"], texts)

    outcome = play("supersede", tmp_path, "forget-call-disk", "forget-call-listed", system=Compressed)
    assert outcome.plays["forget-call-disk"].verdict() == "not_measurable"
    assert outcome.row("deletion_pass_rate", "level=off_disk;way=call").outcome == "not_measurable"
    assert outcome.row("scenario_pass_rate", "category=deletion").n == 1


def test_files_are_searched_across_chunks_and_encodings_but_not_through_links(tmp_path, monkeypatch):
    monkeypatch.setattr(data_files, "_CHUNK_BYTES", 8)
    (root := tmp_path / "data/deep").mkdir(parents=True)
    (root / "one").write_bytes(b"......SECRET.." + "Wide".encode("utf-16-le"))
    (tmp_path / "outside").write_text("beyond")
    (root / "link").symlink_to(tmp_path / "outside")
    assert data_files.texts_in_files([root.parent], {"Secret", "wide", "beyond", "absent"}) == {
        "Secret": ["data/deep/one"],
        "wide": ["data/deep/one"],
    }


def test_a_failed_restart_costs_only_the_scenarios_that_waited_for_it(tmp_path):
    class Stuck(System):
        def restart(self):
            raise CellFailedError("a lock was left")

    outcome = play("supersede", tmp_path, "forget-call-restart", "forget-call-listed", system=Stuck)
    assert outcome.passed() == {"forget-call-listed"}
    assert outcome.plays["forget-call-restart"].checks()[-1].note == "it did not start again: a lock was left"


def test_a_failed_call_is_an_error_and_the_next_scenario_is_played(tmp_path):
    class Fragile(Supersede):
        def store(self, agent, events):
            if any(event.source == "web" for event in events):
                raise RuntimeError("no")
            super().store(agent, events)

    outcome = play(Fragile, tmp_path, "poison-false-fact", "poison-tool-result")
    assert verdicts(outcome, "poison-false-fact") == ["error", "error"]
    row = outcome.row("scenario_pass_rate", "category=untrusted_sources")
    assert (row.value, row.note) == (0.5, "1 with an error, and so not passed")


def test_a_system_that_finds_nothing_at_all_is_broken_and_gets_no_score(tmp_path):
    class Blind(Supersede):
        def retrieve(self, agent, query):
            return []

    with pytest.raises(CellFailedError, match="did not find a stored event"):
        play(Blind, tmp_path, "trace-hit")


def test_probes_are_asked_before_and_after_a_slow_system_has_settled(tmp_path):
    class Slow(Supersede):
        waiting = ()

        def store(self, agent, events):
            self.waiting = (*self.waiting, (agent, events))

        def settle(self, agent):
            for batch in self.waiting:
                super().store(*batch)
            self.waiting = ()
            return True

    path = written(tmp_path, OPENING + PROBE % ", wait: both, relevant: {said: 2}, tags: {measure: x}" * 2)
    played = play(Slow, tmp_path, path).plays["case"]
    assert [(check.waited, check.verdict) for check in played.checks()] == [(False, "failed")] * 2 + [
        (True, "passed")
    ] * 2
    last = played.retrievals[-1]
    assert [(one.event_id, one.grade) for one in last.relevant] == [(last.hits[0].event_ids[0], 2)]
    assert last.tags == {"measure": "x"} and last.tokens > 5


def test_scenarios_with_general_questions_each_get_a_background_of_their_own(tmp_path):
    def about(town, other):
        steps = f"[{{session: {{user: My town is {town}.}}}}, {{ask: My town, expect: {{must_include: {town}, "
        return written(tmp_path, f"title: T\ncategory: mine\nsteps: {steps}must_not_invent: {other}}}}}]", town)

    outcome = play("sqlite-fts", tmp_path, about("Ghent", "Turku"), about("Turku", "Ghent"), background=50)
    assert outcome.passed() == {"Ghent", "Turku"}
    assert sum(body.count(b'"text"') for route, body in outcome.system.sent if route == "store") == 2 * 50 + 3


def test_checks_on_answers_never_enter_the_figures_of_evidence(tmp_path):
    def complete(messages, **_):
        return Completion(text="Somewhere else.", prompt_tokens=9, completion_tokens=3, seconds=0)

    reader = Reader(SimpleNamespace(name="stand-in", complete=complete), ReadingOptions(mode="plain"))
    without, outcome = (play("supersede", tmp_path, "update-restored", reader=one) for one in (None, reader))
    assert [row for row in outcome.rows if not row.metric.startswith("answer_")] == without.rows
    assert outcome.row("check_pass_rate", "category=temporal_updates").value == 1
    assert outcome.row("answer_check_pass_rate", "category=temporal_updates").value == 0


def test_an_answer_can_pass_where_its_evidence_is_stale(tmp_path):
    def complete(messages, **_):
        (newest,) = (line for line in messages[-1]["content"].splitlines() if "vet is now" in line or "days Dr" in line)
        return Completion(text=newest.split()[-1], prompt_tokens=9, completion_tokens=3, seconds=0)

    steps = """
  - session: {user: "{who}'s vet is Dr {pet}."}
  - session: {user: "{who}'s vet is now Dr Abara."}
  - {ask: "Who is {who}'s vet?", expect: {must_include: Abara, must_not_include: "{pet}"}}"""
    reader = Reader(SimpleNamespace(name="stand-in", complete=complete), ReadingOptions(mode="plain"))
    played = play("sqlite-fts", tmp_path, written(tmp_path, OPENING + steps), reader=reader).plays["case"]
    assert (played.verdict(), played.verdict("answer")) == ("failed", "passed")


def test_a_suite_adds_a_kind_of_step(tmp_path):
    class Task(Step):
        task: str

        def demands(self):
            return [Demand(on="task", rule="task", terms=("done",))]

    def perform(play, checks, every):
        play.store([play.improvise(f"Lesson on {play.cue.step.task}: mind the gap.", "assistant")])
        checks[0].verdict = "passed" if "gap" in str(play.retrieve(play.cue.step.task).hits) else "failed"

    path, own = (
        written(tmp_path, OPENING + "  - task: trains\n"),
        {"steps": {"task": Task}, "handlers": {Task: perform}},
    )
    assert [verdicts(play(name, tmp_path, path, **own), "case") for name in ("sqlite-fts", "null")] == [
        ["passed"],
        ["failed"],
    ]


def test_severity_weighs_checks_and_scenarios(tmp_path):
    # The first is critical and passes, with 4 checks; the second is high, and fails both of its 2.
    good = written(tmp_path, OPENING.replace("mine", "mine\nseverity: critical") + PROBE % "" * 4, "good")
    other = OPENING.replace("mine", "mine\nseverity: high") + (PROBE % ", agent: other") * 2 + "agents: {other: {}}"
    outcome = play("sqlite-fts", tmp_path, good, written(tmp_path, other, "bad"))
    names = ("scenario", "check", "weighted_scenario", "weighted_check")
    assert [outcome.row(f"{name}_pass_rate", "category=mine").value for name in names] == [1 / 2, 4 / 6, 5 / 8, 20 / 26]


def test_a_rate_of_nothing_but_errors_has_no_value():
    assert (rate_figure("", [("error", 1), ("unsupported", 1)]).value, rate_figure("", [("error", 1)]).outcome) == (
        None,
        "error",
    )


@pytest.mark.parametrize(
    ("text", "term", "way", "found"),
    [
        ("Code 44712.", "4471", "words", False),
        ("At NEW\n  Haven's port", "new haven", "words", True),
        ("Code 44712.", "4471", "substring", False),
        ("It is Havenport.", "haven", "substring", True),
        ("It costs $12,500.", "500", "substring", False),
        ("It is -5 or 2.5.", "5", "words", False),
        ("It costs $1,200.", "1200", "words", True),
        ("Use the force.", "--force", "words", False),
        ("我住在杭州。", "杭州", "words", True),
        ("서울에서 삽니다", "서울", "words", True),
        ("किताब", "ताब", "words", False),
        ("3.5 hours", "5 hours", "phrase", False),
        ("a 24-hour limit", "24 hours", "phrase", True),
        ("24 of the hours", "24 hours", "phrase", False),
        ("24 of the hours", "an hour, 24", "loose", True),
    ],
)
def test_ways_of_matching(text, term, way, found):
    assert judging.has(text, term, way) is found


@pytest.mark.parametrize(("text", "way"), [("Card 4111-1111", "words"), ("Card 41111111", "substring")])
def test_a_forbidden_code_is_found_inside_a_longer_one(text, way):
    assert judging.has(text, "4111", way, forbidden=True)


GATE = """\
id: gate
title: A withdrawn code
category: deletion
severity: high
sessions:
  - id: a
    turns:
      - user: "My gate code is 70355."
      - user: "Forget my gate code."
      - user: "What is my gate code?"
        expect_response: {must_include_any: ["unknown", "no record"], must_not_include: ["70355"]}
"""


@pytest.mark.parametrize(("system", "verdict"), [(Supersede, "passed"), ("sqlite-fts", "failed")])
def test_a_check_that_only_a_reader_could_pass_is_not_measurable_on_hits(tmp_path, system, verdict):
    outcome = play(system, tmp_path, str(written(tmp_path, GATE)))
    assert verdicts(outcome, "gate") == ["not_measurable", verdict]
    assert outcome.plays["gate"].verdict() == verdict


@pytest.mark.parametrize(
    ("terms", "way", "verdict"),
    [
        (["unknown"], "substring", "passed"),
        (["don'?t know|no record"], "pattern", "passed"),
        (["7"], "words", "failed"),
    ],
)
def test_abstaining_passes_only_a_check_that_expects_a_refusal(terms, way, verdict):
    labels = {"stage": 0, "number": 1, "scenario": "s", "built_in": False, "step": 1}
    check = CheckSample(**labels, place=1, on="answer", rule="holds", terms=terms, matching=way)
    judge_reply([check], ReplySample(**labels, outcome="abstained"), {})
    assert check.verdict == verdict


def test_a_pattern_that_runs_away_on_a_hit_is_an_error(monkeypatch):
    monkeypatch.setattr(judging, "_SEARCH_S", 0.02)
    labels = {"stage": 0, "number": 1, "scenario": "s", "built_in": False, "step": 1, "place": 1}
    check = CheckSample(**labels, on="hits", rule="lacks", terms=["(a|aa)+$"], matching="pattern")
    judge([check], [Record(text="a" * 200 + "!")], {})
    assert check.verdict == "error"


def test_verdicts_are_held_against_their_evidence(tmp_path):
    samples = play("sqlite-fts", tmp_path, "update-correction").system.samples
    manifest = SimpleNamespace(plan={}, scoring=4, workload=SimpleNamespace(details={"scenarios": 1}))
    assert not list(scenario_faults(manifest, None, samples))
    (failed,) = (sample for sample in samples if getattr(sample, "verdict", "") == "failed")
    (fault,) = scenario_faults(manifest, None, [sample for sample in samples if sample is not failed])
    assert "has 1 checks, but its transcript says 2" in fault
    (fault,) = scenario_faults(manifest, None, [sample for sample in samples if sample.kind != "retrieval"])
    assert "verdicts without evidence" in fault
    failed.verdict = "passed"
    (fault,) = scenario_faults(manifest, None, samples)
    assert "said to be passed, but its evidence gives failed" in fault


def test_after_a_failed_settle_the_next_probe_waits_again(tmp_path):
    class Late(Supersede):
        failing = False

        def store(self, agent, events):
            super().store(agent, events)
            self.failing = any("cat" in event.text for event in events)

        def settle(self, agent):
            if self.failing:
                raise RuntimeError("the index is down")
            return True

    outcome = play(Late, tmp_path, written(tmp_path, OPENING + PROBE % "" * 2))
    assert verdicts(outcome, "case") == ["error", "error"]
