"""Deletion evidence and mutation lineage: a system's account of what became of a fact."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from memcurve_suites.auditability.facts import values_in
from memcurve_suites.auditability.samples import Check
from memcurve_suites.auditability.witness import NO_RESTART, TOO_FEW, Witness, judged, unjudged

_CLOCK_SKEW = timedelta(minutes=5)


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
