"""Parsing and scoring a trial's replies, once it is over."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import ValidationError

from memcurve_analysis.load.samples import ERROR, OK, REFUSED, TIMEOUT, Ranking
from memcurve_analysis.ranking import fact_ranks
from memcurve_analysis.samples import QuerySample, ReturnedHit
from memcurve_contract.wire import RetrieveReply, StoreReply, describe_faults
from memcurve_suites.load.generator import Call
from memcurve_suites.load.transport import Reply
from memcurve_suites.script import Script

_BUSY = 429
_QUOTED_BYTES = 300


@dataclass(frozen=True, slots=True)
class Reading:
    """What one reply came to."""

    outcome: str
    error: str = ""
    ranks: tuple[int | None, ...] | None = None


@dataclass(frozen=True, slots=True)
class Scored:
    outcomes: str
    first_error: str
    rankings: list[Ranking]


def score(
    calls: Sequence[Call], replies: Sequence[Reply | None], questions: Sequence[QuerySample], script: Script
) -> Scored:
    """`calls` are all that were due. Those beyond the replies were never sent."""

    @cache
    def read(question: int | None, reply: Reply | None) -> Reading:
        return read_reply(reply, None if question is None else questions[question], script)

    readings = [read(call.question, reply) for call, reply in zip(calls, replies, strict=False)]
    tally = Counter[tuple[int, tuple[int | None, ...]]]()
    for number, call in enumerate(calls):
        if call.question is not None:
            ranks = readings[number].ranks if number < len(readings) else None
            tally[call.question, ranks or (None,) * len(questions[call.question].gold)] += 1
    return Scored(
        outcomes="".join(reading.outcome for reading in readings),
        first_error=next((reading.error for reading in readings if reading.error), ""),
        rankings=[Ranking(question=place, ranks=list(ranks), calls=count) for (place, ranks), count in tally.items()],
    )


def read_reply(reply: Reply | None, question: QuerySample | None, script: Script) -> Reading:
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
    return Reading(OK, ranks=tuple(fact_ranks(question.gold, returned, question.k)))


def succeeded(reply: Reply) -> bool:
    return reply.status // 100 == 2


def _owner(script: Script, event_id: str) -> int | None:
    """Also of an event that a load wrote."""
    history, _ = script.disguise.locate(event_id) or (script.agents, 0)
    return history if history < script.agents else None
