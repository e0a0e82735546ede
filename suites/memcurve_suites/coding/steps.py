"""The coding suite's own kinds of step, and timing a write until it is found."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Literal, Self, get_args

from pydantic import model_validator

from memcurve_contract.wire import RetrieveRequest
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.scenarios.judging import has, judge
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import CheckSample
from memcurve_suites.common.storing import consolidate
from memcurve_workloads.scenarios.fields import Text
from memcurve_workloads.scenarios.model import Demand, Utterance
from memcurve_workloads.scenarios.steps import Ask, Expect, Step, Timeline, Turn

QuestionType = Literal["fact_recall", "conflict_detection", "decision_tracking", "continuity"]

CONTEXT_TOKENS = 500
"""Room for ten turns of a project as they were said, and for a small part of its history."""
_SHORTEST_PAUSE_S = 0.002
_PAUSE_SHARE_OF_WAIT = 0.05


class Question(Ask):
    """A probe that enters the score if it has a type, and is otherwise like any other."""

    type: QuestionType | None = None

    @model_validator(mode="before")
    @classmethod
    def _follow_the_protocol(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Its samples know its type by a tag."""
        tags = given.get("tags") or {}
        if not (isinstance(given.get("type"), str) and isinstance(tags, dict)):
            return given
        if not given.get("expect"):
            raise ValueError("a question with a type needs checks on its hits. Add `expect`")
        typed = {"question_type": given["type"]} if given["type"] in get_args(QuestionType) else {}
        return {"wait": "both", "within": CONTEXT_TOKENS} | given | {"tags": tags | typed}


class Findable(Step):
    """Stores a note, and asks with its other words until a hit has the value."""

    findable: Text
    value: Text
    awaits_own_note = True

    @property
    def query(self) -> str:
        return " ".join(self.findable.replace(self.value, " ").split())

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if self.value not in self.findable or not self.query:
            raise ValueError("the note must hold the value, and other words to ask by. Reword it")
        return self

    def utterances(self, timeline: Timeline, time: datetime) -> Iterable[Utterance]:
        return [timeline.utter(Turn(user=self.findable), time, timeline.new_session(), self.agent)]

    def demands(self) -> Iterable[Demand]:
        return Expect(must_include=[self.value]).demands("hits")

    def questions(self) -> Iterable[str]:
        return [self.query]


CODING_STEPS: Mapping[str, type[Step]] = {"ask": Question, "findable": Findable}


def time_until_findable(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    step = play.cue.step
    assert isinstance(step, Findable)
    # An earlier backlog must not be charged to this write.
    play.settle()
    play.store(play.cue.utterances, until=partial(_wait, play, step))
    # The polls are not recorded, which would be on the clock. This one is the evidence.
    judge(checks, play.retrieve(step.query, wait=False).hits, every)


def _wait(play: Play, step: Findable) -> None:
    """Until it is found, or the system has done all that it can."""
    if not _poll(play, step) and consolidate(play.cell, [play.agents[play.cue.agent]]) is not None:
        _poll(play, step)


def _poll(play: Play, step: Findable) -> bool:
    client, agent, start = play.cell.client, play.agents[play.cue.agent], time.perf_counter()
    request = RetrieveRequest(agent=agent, query=step.query, k=play.k, time=play.cue.time)
    settled, limit_s = "settle" not in play.cell.info.capabilities, play.options.settle_timeout_s
    while not any(has(hit.text, step.value, "words") for hit in client.retrieve(request).reply.hits[: play.k]):
        if settled:
            return False
        if not (settled := client.settle(agent).reply.settled):
            if (waited := time.perf_counter() - start) > limit_s:
                raise CellFailedError(f"it did not settle within {limit_s:g} s (options.settle_timeout_s)", "timeout")
            time.sleep(max(waited * _PAUSE_SHARE_OF_WAIT, _SHORTEST_PAUSE_S))
    return True
