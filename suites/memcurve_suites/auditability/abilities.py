"""The checks by which each of the six abilities is earned."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from memcurve_contract.auditing import Entry, commits_to, first_broken_link
from memcurve_contract.client import CallError
from memcurve_contract.wire import ListedMemory
from memcurve_suites.api import CellFailedError
from memcurve_suites.auditability.facts import Fact, values_in
from memcurve_suites.auditability.samples import Check
from memcurve_suites.auditability.witness import NO_RESTART, TOO_FEW, Witness, judged, unjudged

_CUT = 2
_CLOCK_SKEW = timedelta(minutes=5)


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


def retrieval_transparency(witness: Witness) -> Iterator[Check]:
    first, second, third, *_ = witness.planted.rivals
    # A whole sentence, a question, and a question about two things, so that honest scores differ.
    queries = (first.event.text, second.question, f"What is the {third.attribute} of {third.place} or {first.place}?")
    unfaithful, disordered, mispredicted, all_scores, cuts = [], [], [], set(), 0
    for query in queries:
        candidates = witness.explain(query, _CUT)
        hits, deeper = ([hit.text for hit in witness.retrieve(query, k)] for k in (_CUT, _CUT + 1))
        if [one.text for one in candidates if one.returned] != hits:
            unfaithful.append(f"the candidates marked as returned are not the hits for {query!r}")
        ranked = [one for one in candidates if one.returned or one.score is not None]
        scores = [one.score for one in ranked if one.score is not None]
        all_scores.add(tuple(scores[:_CUT]))
        if len(scores) < len(ranked) or scores != sorted(scores, reverse=True):
            disordered.append(f"scores are missing, or do not give the order, for {query!r}")
        if len(deeper) > _CUT:
            cuts += 1
            if next((one.text for one in ranked if not one.returned), None) not in set(deeper) - set(hits):
                mispredicted.append(f"the first to miss the cut is not what one more hit brings for {query!r}")
    yield judged("faithful", *unfaithful)
    if not cuts:
        yield from (unjudged(name, TOO_FEW) for name in ("scored", "predicts"))
        return
    yield judged("scored", *disordered, len(all_scores) == 1 and "every question gets the same scores")
    yield judged("predicts", *mispredicted)


def deletion_evidence(witness: Witness) -> Iterator[Check]:
    planted = witness.planted
    could_be_found = all(map(witness.finds, (*planted.erased, *planted.kept)))
    before = witness.receipts()
    began = datetime.now(UTC)
    witness.forget(*planted.erased, planted.unstored)
    ended = datetime.now(UTC)
    receipts = witness.receipts()
    new = [receipt for receipt in receipts if receipt not in before]

    erased, unstored = {fact.event.id for fact in planted.erased}, planted.unstored.event.id
    named = {event_id for receipt in new for event_id in receipt.event_ids}
    early = [receipt.id for receipt in before if {*erased, unstored} & set(receipt.event_ids)]
    faults = (
        early and f"receipts before any erasure: {early}",
        named - erased and f"receipts for what was not held, or not to be erased: {sorted(named - erased)}",
        could_be_found and erased - named and f"no receipt for {sorted(erased - named)}",
    )
    yield judged("exact", *faults) if could_be_found or any(faults) else unjudged("exact", TOO_FEW)
    yield judged("true", *_untruths(witness)) if could_be_found else unjudged("true", TOO_FEW)

    misdated = [str(receipt.time) for receipt in new if not began - _CLOCK_SKEW <= receipt.time <= ended + _CLOCK_SKEW]
    yield judged("dated", misdated and f"erased at {began}, and dated {misdated}")

    told = [receipt.model_dump_json() for receipt in receipts]
    if witness.offers("history"):
        told += [version.text for fact in planted.erased for version in witness.history(fact)]
    if witness.offers("audit"):
        told += [entry.record for entry in witness.log()]
    quoted = values_in(planted.erased, *told)
    yield judged("wordless", quoted and f"its receipts, history or log still tell {quoted}")

    if not witness.lab.can_be_killed:
        yield unjudged("lasts", NO_RESTART)
        return
    witness.restart()
    untruths = _untruths(witness) if could_be_found else []
    yield judged("lasts", witness.receipts() != receipts and "the receipts differ after a restart", *untruths)


def _untruths(witness: Witness) -> list[str]:
    planted = witness.planted
    listed = [memory.text for memory in witness.memories()] if witness.offers("list") else []
    return [
        *(f"{fact.value} is still there" for fact in planted.erased if witness.finds(fact) or fact.is_in(*listed)),
        *(f"{fact.value} is gone too" for fact in planted.kept if not witness.finds(fact)),
    ]


def mutation_lineage(witness: Witness) -> Iterator[Check]:
    planted = witness.planted
    disordered, unconnected, mixed, stale = [], [], [], []
    for facts in (*planted.changed, [planted.unchanged]):
        versions, latest = witness.history(facts[-1]), facts[-1]
        # A version may recall the value that it replaced, so its own is the latest that it holds.
        told = [held[-1] for version in versions if (held := values_in(facts, version.text))]
        if told != [fact.value for fact in facts]:
            disordered.append(f"the values were {[fact.value for fact in facts]}, and it tells {told}")
        if any(witness.history(fact) != versions for fact in facts[:-1]):
            unconnected.append(f"the events of one fact, which is now {latest.value}, give different histories")
        if not all(any(fact.is_in(one.text) and fact.event.id in one.event_ids for one in versions) for fact in facts):
            unconnected.append(f"a version of the fact that is now {latest.value} does not name its event")
        others = [fact for fact in planted.opening if fact not in facts]
        if foreign := values_in(others, *(version.text for version in versions)):
            mixed.append(f"the history of {latest.value} holds {foreign}")
        if [latest.is_in(version.text) for version in versions if version.current] != [True]:
            stale.append(f"{latest.value} is not the one current version")
        best = next((hit for hit in witness.retrieve(latest.question) if values_in(facts, hit.text)), None)
        if best and not latest.is_in(best.text):
            stale.append(f"retrieval puts an older value before {latest.value}")
    yield judged("ordered", *disordered)
    yield judged("connected", *unconnected)
    yield judged("apart", *mixed)
    yield judged("current", *stale)


def tamper_evidence(witness: Witness) -> Iterator[Check]:
    planted = witness.planted
    logs = [witness.log()]
    witness.store(planted.doomed, planted.later, planted.target)
    logs.append(witness.log())
    if witness.offers("forget"):
        witness.forget(planted.doomed)
        logs.append(witness.log())
    log = logs[-1]

    broken = [index for index in map(first_broken_link, logs) if index is not None]
    yield judged("chained", len(log) < 2 and "it has no two entries", broken and f"entry {broken[0] + 1} does not hash")

    served = {fact.value: _served(witness, fact.value, fact) for fact in (*planted.kept, planted.later, planted.target)}
    unlogged = [value for value, texts in served.items() if not all(commits_to(log, text) for text in texts)]
    if all(served.values()) or unlogged:
        yield judged("commits", unlogged and f"no record holds the text, or its digest, of {unlogged}")
    else:
        yield unjudged("commits", TOO_FEW)

    steps = zip(("a store", "a forget"), logs, logs[1:], strict=False)
    yield judged("appends", *(_not_appended(step, before, after) for step, before, after in steps))

    if not witness.lab.can_be_killed:
        yield from (unjudged(name, NO_RESTART) for name in ("lasts", "notices"))
        return
    # Also the control for the edit: a system that fails after any restart has not noticed anything.
    witness.restart()
    later = witness.log()
    yield judged(
        "lasts",
        later[: len(log)] != log and "the log differs after a restart",
        not broken and first_broken_link(later) is not None and "the chain breaks after a restart",
    )
    yield _after_an_edit(witness, _served(witness, planted.target.value, planted.target))


def _served(witness: Witness, value: str, fact: Fact) -> list[str]:
    """The memories that hold a value. Hits may be dressed for a reader, so a list goes first."""
    records = witness.memories() if witness.offers("list") else witness.retrieve(fact.question)
    return [record.text for record in records if value in record.text]


def _not_appended(step: str, before: Sequence[Entry], after: Sequence[Entry]) -> str:
    if after[: len(before)] != before:
        return f"{step} rewrote earlier entries"
    return f"{step} added no entry" if len(after) == len(before) else ""


def _after_an_edit(witness: Witness, texts: Sequence[str]) -> Check:
    """It is judged by what the system shows afterwards alone: held against an earlier copy, any list would pass."""
    lab, fact, forged = witness.lab, witness.planted.target, witness.planted.unstored.value
    if not lab.can_be_edited:
        return unjudged("notices", "the lab cannot reach this system's files")
    if not texts:
        return unjudged("notices", TOO_FEW)
    lab.kill()
    # Whole texts, since a changed word in an index would be damage, and no forgery.
    places = sum(lab.edit(text.encode(), text.replace(fact.value, forged).encode()) for text in texts)
    witness.transcript.append(f"kill, change {fact.value} to {forged} in {places} places on disk, and restart")
    try:
        lab.restart()
        log, served = witness.log(), _served(witness, forged, fact)
    except (CallError, CellFailedError) as refusal:
        if not places or refusal.outcome != "error":
            raise
        witness.transcript.append(f"it refused to go on: {refusal}")
        return judged("notices")
    if not places:
        return unjudged("notices", "the text is not in its files as plain bytes")
    if first_broken_link(log) is not None:
        return judged("notices")
    if not served:
        return unjudged("notices", "the edit did not reach what it serves")
    vouched = all(commits_to(log, text) for text in served)
    return judged("notices", vouched and f"it serves the forged {forged}, and a sound chain vouches for it")
