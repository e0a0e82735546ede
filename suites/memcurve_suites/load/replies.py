"""Parsing and scoring a trial's replies, once it is over."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import ValidationError

from memcurve_analysis.ranking import fact_ranks, first_untraced_rank
from memcurve_analysis.samples import QuerySample, ReturnedHit
from memcurve_contract.wire import RetrieveReply, StoreReply, describe_faults
from memcurve_suites.common.script import Script
from memcurve_suites.common.tracing import Tracer
from memcurve_suites.load.calls import NOTE
from memcurve_suites.load.generator import Call
from memcurve_suites.load.samples import ERROR, OK, REFUSED, TIMEOUT, Ranking
from memcurve_suites.load.transport import Reply

_BUSY = 429
_QUOTED_BYTES = 300


@dataclass(frozen=True, slots=True)
class Reading:
    """What one reply came to."""

    outcome: str
    error: str = ""
    ranks: tuple[int | None, ...] | None = None
    untraced_from: int | None = None


@dataclass(frozen=True, slots=True)
class Scored:
    outcomes: str
    first_error: str
    rankings: list[Ranking]


def score(
    calls: Sequence[Call],
    replies: Sequence[Reply | None],
    questions: Sequence[QuerySample],
    script: Script,
    tracer: Tracer,
) -> Scored:
    """`calls` are all that were due. Those beyond the replies were never sent."""

    @cache
    def read(question: int | None, reply: Reply | None) -> Reading:
        return read_reply(reply, None if question is None else questions[question], script, tracer)

    readings = [read(call.question, reply) for call, reply in zip(calls, replies, strict=False)]
    tally = Counter[tuple[int, tuple[int | None, ...], int | None]]()
    for number, call in enumerate(calls):
        if call.question is not None:
            reading = readings[number] if number < len(readings) else Reading(TIMEOUT)
            ranks = reading.ranks or (None,) * len(questions[call.question].gold)
            tally[call.question, ranks, reading.untraced_from] += 1
    return Scored(
        outcomes="".join(reading.outcome for reading in readings),
        first_error=next((reading.error for reading in readings if reading.error), ""),
        rankings=[
            Ranking(question=place, ranks=list(ranks), untraced_from=untraced_from, calls=count)
            for (place, ranks, untraced_from), count in tally.items()
        ],
    )


def read_reply(reply: Reply | None, question: QuerySample | None, script: Script, tracer: Tracer) -> Reading:
    """With no question, it is the reply to a write of one event."""
    if reply is None:
        return Reading(TIMEOUT)
    place = f"POST /v1/{'retrieve' if question else 'store'}"
    if not succeeded(reply):
        how = f"answered {reply.status}" if reply.status else "failed"
        said = reply.body[:_QUOTED_BYTES].decode(errors="replace")
        return Reading(REFUSED if reply.status == _BUSY else ERROR, f"{place} {how}: {said}")
    try:
        if question is None:
            stored = StoreReply.model_validate_json(reply.body).stored
            return Reading(OK) if stored == 1 else Reading(ERROR, f"{place} acknowledged {stored} of 1 events")
        hits = RetrieveReply.model_validate_json(reply.body).hits[: question.k]
    except ValidationError as error:
        return Reading(ERROR, f"{place} broke the contract: {describe_faults(error)[:_QUOTED_BYTES]}")
    ids = (event_id for hit in hits for event_id in hit.event_ids[: question.k])
    if script.agents > 1 and any(_owner(script, event_id) not in (None, question.history) for event_id in ids):
        return Reading(ERROR, f"{place} returned another agent's events")
    returned = [ReturnedHit(text=hit.text, event_ids=hit.event_ids) for hit in hits]
    of_history = [hit for hit in returned if not _is_of_a_load(hit, script)]
    tracer.trace(of_history, question.history, question.gold)
    ranks = tuple(fact_ranks(question.gold, returned, question.k))
    return Reading(OK, ranks=ranks, untraced_from=first_untraced_rank(returned, question.k))


def _is_of_a_load(hit: ReturnedHit, script: Script) -> bool:
    """Whether its ids are all the lab's, and some a load's; or else its text is a note. No note is gold."""
    if hit.event_ids and all(_owner(script, event_id) is not None for event_id in hit.event_ids):
        return any(script.owner(event_id) is None for event_id in hit.event_ids)
    return bool(NOTE.match(hit.text))


def succeeded(reply: Reply) -> bool:
    return reply.status // 100 == 2


def _owner(script: Script, event_id: str) -> int | None:
    """Also of an event that a load wrote."""
    history, _ = script.id_mapping.locate(event_id) or (script.agents, 0)
    return history if history < script.agents else None
