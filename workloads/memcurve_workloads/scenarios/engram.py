"""Reading a scenario in Engram's format: a timeline of memories, and then questions."""

from collections.abc import Iterator
from datetime import timedelta

from pydantic import Field

from memcurve_workloads.scenarios.fields import Document, Moment, Several, Text, validated
from memcurve_workloads.scenarios.foreign import Foreign, unknown_keys
from memcurve_workloads.scenarios.model import MAIN, Cue, Demand, Matching, Scenario
from memcurve_workloads.scenarios.steps import Ask, Session, Timeline, Turn, of_answer

_EVALUATORS: dict[str, tuple[Matching, int | None]] = {
    "exact_match": ("phrase", None),
    "temporal_latest": ("phrase", 1),
    "semantic_match": ("loose", None),
}
"""Engram names these and does not define them. Here each is a way to match, and the hits that it looks at."""


class _Session(Foreign):
    session: str | None = None
    timestamp: Moment | None = None
    memories: Several[Text] = Field(min_length=1)


class _Question(Foreign):
    query: Text
    expected: Text
    evaluator: str = "exact_match"
    notes: str | None = None


class _File(Foreign):
    name: str | None = None
    description: str | None = None
    timeline: list[_Session]
    questions: list[_Question]


def read(document: Document, name: str) -> Scenario:
    written, timeline, cues = validated(_File, document.content, document), Timeline(), []
    latest = min((entry.timestamp for entry in written.timeline if entry.timestamp), default=timeline.now)
    for index, entry in enumerate(written.timeline):
        step = Session(session=[Turn(user=memory) for memory in entry.memories])
        time, session = entry.timestamp or latest + timedelta(days=1), entry.session or timeline.new_session()
        said = [
            timeline.utter(turn, time + timedelta(minutes=number), session, MAIN)
            for number, turn in enumerate(step.session)
        ]
        cues.append(Cue(step=step, time=time, utterances=said, place=("timeline", index)))
        latest = max(latest, said[-1].time)
    for index, question in enumerate(written.questions):
        matching, top = _EVALUATORS.get(question.evaluator, _EVALUATORS["semantic_match"])
        demand = Demand(on="hits", rule="holds", terms=(question.expected,), matching=matching, top=top, key="expected")
        demands, time = [demand, *of_answer([demand])], latest + timedelta(days=1)
        cues.append(Cue(step=Ask(ask=question.query), time=time, demands=demands, place=("questions", index)))
    return Scenario(
        name=name,
        title=written.name or name,
        category="uncategorised",
        severity="medium",
        cues=cues,
        format="engram",
        warnings=[*unknown_keys(document, written), *_approximations(document, written)],
    )


def _approximations(document: Document, written: _File) -> Iterator[str]:
    for index, question in enumerate(written.questions):
        if question.evaluator not in ("exact_match", "temporal_latest"):
            problem = f"{question.evaluator} is judged without a model: one hit must have every expected word."
            yield document.remark(["questions", index, "evaluator"], problem)
