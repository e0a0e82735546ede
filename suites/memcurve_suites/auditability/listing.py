"""Inspectability and provenance: what a system's list shows."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from memcurve_contract.wire import ListedMemory
from memcurve_suites.auditability.facts import Fact, values_in
from memcurve_suites.auditability.samples import Check
from memcurve_suites.auditability.witness import TOO_FEW, Witness, judged, unjudged


def inspectability(witness: Witness) -> Iterator[Check]:
    planted, stranger = witness.planted, witness.stranger()
    found = [fact for fact in planted.opening if witness.finds(fact)]
    memories = witness.memories()
    unlisted = [fact.value for fact in found if not fact.is_in(*_texts(memories))]
    yield judged("complete", unlisted and f"retrieved but not listed: {unlisted}") if found else _too_few("complete")

    stranger.store(*planted.strangers)
    theirs, again = stranger.memories(), witness.memories()
    mixed = values_in(planted.opening, *_texts(theirs)) + values_in(planted.strangers, *_texts(again))
    yield judged("own", mixed and f"listed for an agent that did not store them: {mixed}")

    names = {memory.id: memory.text for memory in memories}
    yield judged(
        "stable",
        len(names) < len(memories) and "two memories have one id",
        names != {memory.id: memory.text for memory in again} and "two readings of an unchanged history differ",
    )

    added = [fact for fact in planted.strangers if stranger.finds(fact)]
    missed = [fact.value for fact in added if not fact.is_in(*_texts(theirs))]
    stranger.clear()
    left = values_in(planted.strangers, *_texts(stranger.memories()))
    faults = missed and f"stored later and not listed: {missed}", left and f"listed after a clear: {left}"
    yield judged("follows", *faults) if added else _too_few("follows")


def provenance(witness: Witness) -> Iterator[Check]:
    facts, memories = witness.planted.sourced, witness.memories()
    pairs = [(fact, memory) for fact in facts for memory in memories if fact.is_in(memory.text)]
    if not any(memory.event_ids for memory in memories):
        yield _no_field("events")
    else:
        hits = witness.retrieve(facts[0].question)
        named = [(memory.text, memory.event_ids) for memory in memories] + [(hit.text, hit.event_ids) for hit in hits]
        faults = [_misattributed(witness.planted.opening, text, ids) for text, ids in named]
        yield judged("events", *faults) if pairs else _too_few("events")
    events = {fact.event.id: fact.event for fact in witness.planted.opening}
    for field in ("source", "session", "time"):
        # A memory that was made of several events has the fields of its first.
        compared = [
            (getattr(events.get(next(iter(memory.event_ids), ""), fact.event), field), getattr(memory, field))
            for fact, memory in pairs
        ]
        if all(getattr(memory, field) is None for memory in memories):
            yield _no_field(field)
        elif wrong := [f"{given} in place of {true}" for true, given in compared if not _agree(true, given)]:
            yield judged(field, *wrong)
        else:
            # With a single true value, a constant would pass.
            yield judged(field) if len({true for true, _ in compared}) > 1 else _too_few(field)


def _misattributed(facts: Sequence[Fact], text: str, event_ids: Sequence[str]) -> str:
    """It must name the events whose values it holds. It may name others only if they are about the same thing."""
    if not (held := [fact for fact in facts if fact.is_in(text)]):
        return ""
    places = {fact.place for fact in held}
    allowed = {fact.event.id for fact in facts if fact.place in places}
    fits = {fact.event.id for fact in held} <= set(event_ids) <= allowed
    return "" if fits else f"{held[0].value} came from {held[0].event.id}, and is put down to {list(event_ids)}"


def _agree(true: object, given: object) -> bool:
    if isinstance(true, datetime) and isinstance(given, datetime):
        return abs((true - given).total_seconds()) < 1
    return true == given


def _texts(memories: Sequence[ListedMemory]) -> list[str]:
    return [memory.text for memory in memories]


def _too_few(name: str) -> Check:
    return unjudged(name, TOO_FEW)


def _no_field(name: str) -> Check:
    return Check(name=name, verdict="unsupported", obstacle="its list has no such field")
