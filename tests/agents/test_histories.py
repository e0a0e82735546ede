"""What the agents are told and asked, and what a plan may say of it."""

import json
from contextlib import closing

import pytest

from memcurve.errors import InputError
from memcurve.plans.source import PlanSource
from memcurve_analysis.matching.phrases import holds_all
from memcurve_suites.agents.script import prepare_steps
from memcurve_workloads.agents.namesakes import Namesakes
from memcurve_workloads.agents.stretches import Stretches
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import open_workload


def prepared(tmp_path, counts, length=5):
    spool = tmp_path / f"{len(counts)}.jsonl"
    return prepare_steps(
        {length: Namesakes(0, length)}, counts, queries=200, warmups=3, seed=0, spool=spool, advance=int
    )


@pytest.mark.parametrize(("length", "portuguese"), [(1, 0), (5, 0), (25, 0), (25, 1)])
def test_each_answer_stands_in_its_gold_event_and_in_no_other_of_any_agent(length, portuguese):
    agents = Namesakes(3, length, portuguese)
    texts = {(agent, at): event.text for agent in range(4) for at, event in enumerate(agents.events(agent, 0, length))}
    questions = [agents.question(2, number) for number in range(agents.question_count(2))]
    assert len({question.text for question in questions}) == len(questions) > 0
    for question in questions:
        stating = [place for place, text in texts.items() if holds_all([text], question.answer_parts)]
        assert stating == [(2, *question.gold[0].positions)] and not holds_all([question.text], question.answer_parts)


def test_an_event_tells_whose_it_is_even_when_reworded():
    agents = Namesakes(0, 10)
    assert [list(agents.stated_in(event.text)) for event in agents.events(9999, 0, 10)] == [
        [(9999, position)] for position in range(10)
    ]
    (value,) = agents.question(77, 0).answer_parts
    assert list(agents.stated_in(f"User's key: {value.upper()}")) == [(77, 0)]


def test_a_history_is_the_same_whatever_the_steps(tmp_path):
    few, many = prepared(tmp_path, [8]), prepared(tmp_path, [1, 10, 30])
    assert list(few.lines(7, 5)) == list(many.lines(7, 5)) != list(many.lines(8, 5))


def test_questions_are_spread_over_the_agents_so_far_and_over_the_classes(tmp_path):
    one, _, many = prepared(tmp_path, [1, 10, 300]).steps[5]
    assert len(one.added.questions) == 4
    asked = [question.history for question in many.added.questions]
    assert len(set(asked)) == len(asked) == 200 and min(asked) < 10 and 290 < max(asked) < 300
    classes = [question.question_class for question in many.added.questions]
    assert {classes.count(name) for name in classes} == {50}


def test_a_files_question_goes_to_the_agent_that_holds_all_its_evidence(tmp_path):
    events = [{"id": f"n{n}", "text": f"note {n}"} for n in range(7)]
    asked = [{"question": "inside", "evidence": ["n4", "n5"]}, {"question": "astride", "evidence": ["n2", "n3"]}]
    for name, lines in ("events", events), ("questions", asked):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with closing(open_workload(tmp_path / "events.jsonl", tmp_path / "questions.jsonl", tmp_path)) as file:
        agents = Stretches(file, 3, file.questions(7, None))
        assert (agents.distinct, [agents.question_count(agent) for agent in range(4)]) == (2, [0, 1, 0, 1])
        assert [event.text for event in agents.events(3, 0, 3)] == ["note 3", "note 4", "note 5"]
        assert [fact.positions for fact in agents.question(3, 0).gold] == [(1,), (2,)]
        with pytest.raises(WorkloadError, match=r"longest history has 7 events, and an agent needs 8\. Lower"):
            Stretches(file, 8, [])


def plan(**flags):
    return PlanSource(None, {"systems": ["null"], "suite": "agents"} | flags).plan()


def test_the_steps_are_written_into_the_plans_of_this_suite_alone():
    options = plan(events_per_agent="5,1k").model_dump()["options"]
    assert (options["agents"], options["events_per_agent"]) == ([1, 10, 100, 1000, 10_000], [5, 1000])
    assert not {"agents", "events_per_agent"} & plan(suite="scaling").model_dump()["options"].keys()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"agents": "10,1"}, "--agents: each count must be larger"),
        ({"agents": "many"}, "--agents: 'many' is no count"),
        ({"events_per_agent": "0"}, "--events-per-agent: '0' is no count"),
        ({"agents": "1M"}, "--agents: the agents suite takes at most 100,000 agents"),
        ({"events_per_agent": "1M"}, "at most 1,000,000,000 events over all agents"),
        ({"queries": "50k"}, "--queries: the agents suite takes at most 100,000"),
        ({"stages": "1k"}, "--stages: the agents suite grows by agents"),
        ({"agents": "10", "suite": "scaling"}, "--agents: this is for the agents suite"),
    ],
)
def test_a_bad_plan_is_refused_with_the_flag_at_fault(flags, message):
    with pytest.raises(InputError, match=message):
        plan(**flags)
