"""LongMemEval: each instance is a history with one question, and each turn or each session an event."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from pydantic import BaseModel

from memcurve_contract.wire import Source
from memcurve_workloads.files.options import Granularity
from memcurve_workloads.files.records import RESTORE, Record, Text, quoted
from memcurve_workloads.files.store import Store, StoredQuestion
from memcurve_workloads.files.times import rfc3339
from memcurve_workloads.model import Event

CREDIT = {"credit": "LongMemEval, by Wu et al. (ICLR 2025)", "licence": "MIT"}
_EMPTY = "(empty)"


class _Turn(BaseModel):
    role: Source
    content: Text
    has_answer: bool | None = None


class _Instance(BaseModel):
    question_id: str
    question_type: str
    question: Text
    question_date: str
    answer: str | int | Decimal
    haystack_session_ids: list[str]
    haystack_dates: list[str]
    haystack_sessions: list[list[_Turn]]


class _Unit(NamedTuple):
    text: str
    source: Source
    evidence: str | None
    """From its first marked turn to its last."""


def read(
    records: Iterable[Record],
    store: Store,
    repairs: Counter[str],
    granularity: Granularity = "turn",
    *,
    user_turns_only: bool = False,
) -> None:
    question_ids: set[str] = set()
    for record in records:
        instance = record.validate(_Instance)
        if instance.question_id in question_ids:
            raise record.error(f"question_id {quoted(instance.question_id)} is repeated. {RESTORE}")
        question_ids.add(instance.question_id)

        asked = record.time(instance.question_date)
        history = store.add_history()
        marked: dict[int, str] = {}
        for occurrence, (date, session) in enumerate(_sessions_by_date(instance, asked, record)):
            turns, time = [turn for turn in session if turn.role == "user" or not user_turns_only], rfc3339(date)
            by_turn = granularity == "turn"
            units = (
                _as_turns(turns, repairs) if by_turn else _as_session(turns, repairs, user_turns_only=user_turns_only)
            )
            for unit in units:
                position = store.add_event(history, Event(unit.text, time, str(occurrence), unit.source))
                if unit.evidence:
                    marked[position] = unit.evidence
        if not store.lengths[history]:
            raise record.error(f"the haystack has no turns. {RESTORE}")

        answerable = not instance.question_id.endswith("_abs")
        if answerable and not marked:
            repairs["questions with no marked turn, left out of ranking"] += 1
        if marked and not answerable:
            repairs["unanswerable questions whose marked turns were ignored"] += 1
        answer = str(instance.answer).strip()
        store.add_question(
            StoredQuestion(
                id=instance.question_id,
                history=history,
                text=instance.question,
                time=rfc3339(asked),
                evidence=list(marked) if answerable else [],
                evidence_texts=list(marked.values()) if answerable else [],
                question_class=instance.question_type,
                answer_parts=[answer] if answerable and answer else [],
                answerable=answerable,
            )
        )


def _sessions_by_date(instance: _Instance, asked: datetime, record: Record) -> list[tuple[datetime, list[_Turn]]]:
    ids, sessions = instance.haystack_session_ids, instance.haystack_sessions
    dates = [record.time(date) for date in instance.haystack_dates]
    if not len(ids) == len(dates) == len(sessions):
        raise record.error(
            f"the haystack has {len(sessions)} sessions, {len(ids)} ids and {len(dates)} dates. {RESTORE}"
        )
    repairs = record.file.repairs
    repairs["repeated session ids, kept as separate sessions"] += len(ids) - len(set(ids))
    repairs["histories whose sessions were put in date order"] += dates != sorted(dates)
    repairs["sessions later than their question, kept"] += sum(date > asked for date in dates)
    return sorted(zip(dates, sessions, strict=True), key=lambda session: session[0])


def _as_turns(turns: list[_Turn], repairs: Counter[str]) -> Iterator[_Unit]:
    for turn in turns:
        if turn.content.strip():
            yield _Unit(turn.content, turn.role, turn.content if turn.has_answer else None)
        else:
            repairs["blank turns dropped"] += 1


def _as_session(turns: list[_Turn], repairs: Counter[str], *, user_turns_only: bool) -> Iterator[_Unit]:
    """User turns alone are joined as the authors join them. With both roles, a reader must be told who spoke."""
    if not any(turn.content.strip() for turn in turns):
        if user_turns_only:
            # The authors index it as an empty document, which moves BM25's weights. Many systems refuse a blank event.
            repairs[f"sessions with no user text, stored as {_EMPTY}"] += 1
            yield _Unit(_EMPTY, "user", None)
        else:
            repairs["sessions with no text dropped"] += 1
        return
    joiner = " " if user_turns_only else "\n"
    lines = [turn.content if user_turns_only else f"{turn.role}: {turn.content}" for turn in turns]
    marked = [place for place, turn in enumerate(turns) if turn.has_answer and turn.content.strip()]
    yield _Unit(joiner.join(lines), "user", joiner.join(lines[marked[0] : marked[-1] + 1]) if marked else None)
