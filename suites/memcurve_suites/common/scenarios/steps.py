"""What the engine does for each kind of step."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from memcurve_suites.common.scenarios.judging import judge, pair
from memcurve_suites.common.scenarios.matching import has
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import NOTES, CheckSample, Record
from memcurve_workloads.scenarios.steps import Ask, Disk, Filler, Forget, Listing, Session

Handler = Callable[[Play, Sequence[CheckSample], Mapping[int, CheckSample]], None]
"""Performs `play.cue.step`, and gives the step's checks their verdicts. It also gets all checks by their places."""


def _store(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    play.store(play.cue.utterances)


def _forget(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    step = play.cue.step
    assert isinstance(step, Forget)
    # What is still being indexed could come back after it was forgotten.
    play.settle()
    play.forget([play.labelled[label] for label in step.forget])


def _ask(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    step = play.cue.step
    assert isinstance(step, Ask)
    _mark_unsaid(play, checks)
    judge(checks, play.retrieve(step.ask, wait=step.wait != "false", relevant=step.relevant).hits, every)


def _mark_unsaid(play: Play, checks: Sequence[CheckSample]) -> None:
    """Such a check would fail for a perfect memory too, and so tells nothing of this one."""
    said = [one.text for one in play.said]
    # A pattern may span several hits, in either order.
    texts = [*said, "\n".join(said), "\n".join(reversed(said))]
    for check in checks:
        with suppress(TimeoutError):
            found = (any(has(text, term, check.matching) for text in texts) for term in check.terms)
            check.unsaid = check.rule != "lacks" and not (any if check.rule == "holds" else all)(found)


def _list(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    _mark_unsaid(play, checks)
    own = set(map(play.event_id, play.said))
    with play.listing() as (snapshot, records):
        snapshot.memories = [
            record
            for record in records
            if not play.stage or own.intersection(record.event_ids) or _bears(record, checks)
        ]
    judge(checks, snapshot.memories, every)


def _bears(record: Record, checks: Sequence[CheckSample]) -> bool:
    with suppress(TimeoutError):
        return any(has(record.text, term, check.matching, forbidden=True) for check in checks for term in check.terms)
    return True


def _search_disk(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    play.settle()
    play.note("search_disk")
    found = play.lab.on_disk({check.terms[0] for check in checks})
    for check in checks:
        if check.rule == "holds":
            check.verdict, check.note = (
                ("passed", "") if check.terms[0] in found else ("not_measurable", NOTES["unseen"])
            )
        else:
            check.verdict, check.note = ("failed", NOTES["present"]) if check.terms[0] in found else ("passed", "")
    pair(checks, every)


HANDLERS: Mapping[type, Handler] = {
    Session: _store,
    Filler: _store,
    Forget: _forget,
    Ask: _ask,
    Listing: _list,
    Disk: _search_disk,
}
