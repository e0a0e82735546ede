"""Tamper evidence: the lab recomputes the chain itself, and edits the system's files while it is down."""

from collections.abc import Iterator, Sequence

from memcurve_contract.auditing import Entry, commits_to, first_broken_link
from memcurve_contract.client import CallError
from memcurve_suites.api import CellFailedError
from memcurve_suites.auditability.facts import Fact
from memcurve_suites.auditability.samples import Check
from memcurve_suites.auditability.witness import NO_RESTART, TOO_FEW, Witness, judged, unjudged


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
