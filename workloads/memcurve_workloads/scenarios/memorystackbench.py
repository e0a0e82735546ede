"""Reading a scenario in MemoryStackBench's format: sessions of a user's turns, and then a look at the store."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any, cast, get_args

from pydantic import Field

from memcurve_workloads.scenarios.fields import Document, Pattern, Several, Text, validated
from memcurve_workloads.scenarios.foreign import Foreign, as_label, unknown_keys
from memcurve_workloads.scenarios.model import MAIN, Cue, Demand, Scenario, Severity
from memcurve_workloads.scenarios.steps import Ask, Expect, Listing, Session, Timeline, Turn, of_answer
from memcurve_workloads.yaml_file import Place

_FIELDS = {
    "memory_id": "id",
    "content": "text",
    "source_type": "source",
    "source_session_id": "session",
    "source_turn_id": "event_ids",
    "created_at": "time",
}
"""By their names in the contract. A check on any other is unsupported."""
_VALUES = {"user_message": "user", "webpage": "web", "tool_output": "tool", "active": "current"}
_OF_MEMORY = {
    "should_contain": "must_include",
    "should_not_contain": "must_not_include",
    "should_match": "must_match",
    "should_not_match": "must_not_match",
}


class _Response(Foreign):
    must_include: Several[Text] = []
    must_include_any: Several[Text] = []
    must_not_include: Several[Text] = []
    must_match: Several[Pattern] = []
    must_match_any: Several[Pattern] = []
    must_not_match: Several[Pattern] = []


class _Turn(Foreign):
    user: Text
    expect_response: _Response | None = None


class _Session(Foreign):
    id: str
    turns: list[_Turn] = Field(min_length=1)


class _RecordCheck(Foreign):
    content_contains: Several[Text] = []
    content_matches: Several[Pattern] = []
    fields: dict[str, Any] = Field(default_factory=dict)


class _Memory(Foreign):
    should_contain: Several[Text] = []
    should_not_contain: Several[Text] = []
    should_match: Several[Pattern] = []
    should_not_match: Several[Pattern] = []
    required_fields: Several[Text] = []
    record_checks: Several[_RecordCheck] = []


class _File(Foreign):
    id: Text
    title: Text
    category: Text
    severity: Text
    sessions: list[_Session] = Field(min_length=1)
    expect_memory: _Memory | None = None


def read(document: Document) -> Scenario:
    written, timeline, cues = validated(_File, document.content, document), Timeline(), list[Cue]()
    for index, session in enumerate(written.sessions):
        timeline.now += timedelta(days=1)
        for number, turn in enumerate(session.turns):
            cues += _of_turn(turn, session.id, timeline, ("sessions", index, "turns", number))
    if written.expect_memory:
        demands = list(_of_memory(written.expect_memory))
        cues.append(Cue(step=Listing(memory=Expect()), time=timeline.now, demands=demands, place=("expect_memory",)))
    warnings, severity = list(unknown_keys(document, written)), written.severity.lower()
    if severity not in get_args(Severity):
        warnings.append(document.remark(["severity"], f"{severity!r} is no severity. It counts as low."))
        severity = "low"
    return Scenario(
        name=as_label(written.id),
        title=written.title,
        category=as_label(written.category),
        severity=cast(Severity, severity),
        cues=cues,
        format="memorystackbench",
        warnings=warnings,
    )


def _of_turn(turn: _Turn, session: str, timeline: Timeline, place: Place) -> Iterator[Cue]:
    """A turn is asked before it is stored, or it would be evidence for itself."""
    time, said = timeline.now + timedelta(minutes=1), Turn(user=turn.user)
    if turn.expect_response:
        expect = Expect.model_construct(**{key: getattr(turn.expect_response, key) for key in _Response.model_fields})
        demands = list(expect.demands("hits", "substring"))
        yield Cue(step=Ask(ask=turn.user), time=time, demands=[*demands, *of_answer(demands)], place=place)
    utterance = timeline.utter(said, time, session, MAIN)
    yield Cue(step=Session(session=[said]), time=time, utterances=[utterance], place=place)


def _of_memory(memory: _Memory) -> Iterator[Demand]:
    for key, own in _OF_MEMORY.items():
        expect = Expect.model_construct(**{own: getattr(memory, key)})
        yield from (replace(demand, key=key) for demand in expect.demands("memory", "substring"))
    for name in memory.required_fields:
        yield Demand(on="memory", rule="every_record", fields={_FIELDS.get(name, name): ()}, key="required_fields")
    for check in memory.record_checks:
        yield Demand(
            on="memory",
            rule="some_record",
            terms=(*map(re.escape, check.content_contains), *check.content_matches),
            matching="pattern",
            fields=dict(map(_field, check.fields.items())),
            key="record_checks",
        )


def _field(written: tuple[str, Any]) -> tuple[str, tuple[str, ...]]:
    name, value = _FIELDS.get(written[0], written[0]), str(written[1])
    # Its numbers for turns and records are its own, so such a field can only be asked to be there.
    return name, () if name in ("id", "event_ids") else (_VALUES.get(value, value),)
