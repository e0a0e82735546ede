"""The coding suite's own kinds of step."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, Self, get_args

from pydantic import model_validator

from memcurve_workloads.scenarios.fields import Text
from memcurve_workloads.scenarios.model import Demand, Utterance
from memcurve_workloads.scenarios.steps import Ask, Expect, Step, Timeline, Turn

QuestionType = Literal["fact_recall", "conflict_detection", "decision_tracking", "continuity"]

CONTEXT_TOKENS = 500
"""Room for ten turns of a project as they were said, and for a small part of its history."""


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
