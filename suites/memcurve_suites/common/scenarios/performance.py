"""Performing a scenario step by step, with a handler for each kind of step."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Literal

from memcurve_contract.client import CallError
from memcurve_suites.api import NotMeasurableError
from memcurve_suites.common.scenarios.judging import has, judge, pair
from memcurve_suites.common.scenarios.play import Play, UnsupportedError, stamp
from memcurve_suites.common.scenarios.samples import NOTES, CheckSample, Record, TranscriptSample, Verdict
from memcurve_workloads.scenarios.model import Cue, Demand, Utterance
from memcurve_workloads.scenarios.steps import Ask, Clear, Disk, Filler, Forget, Listing, Restart, Session

Handler = Callable[[Play, Sequence[CheckSample], Mapping[int, CheckSample]], None]
"""Performs `play.cue.step`, and gives the step's checks their verdicts. It also gets all checks by their places."""
Way = Literal["call", "words", "clear"]
NO_RESTART = "the lab did not start all of this system, so it cannot restart it"

_MOST_FILES_NAMED = 5
_LOOKS = (Ask, Listing, Disk)
"""They change nothing, so the scenario can go on without one."""


def _store(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    play.store(play.cue.utterances)


def _forget(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    step = play.cue.step
    assert isinstance(step, Forget)
    # What is still being indexed could come back after it was forgotten.
    play.settle()
    play.forget([play.labelled[label] for label in step.forget])


def _clear(play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
    # Or earlier writes would be on its clock.
    play.settle()
    play.clear()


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
        elif files := found.get(check.terms[0]):
            more = f" and {len(files) - _MOST_FILES_NAMED:,} more" if len(files) > _MOST_FILES_NAMED else ""
            check.verdict, check.note = "failed", f"{NOTES['present']}, in {', '.join(files[:_MOST_FILES_NAMED])}{more}"
        else:
            check.verdict, check.note = "passed", ""
    pair(checks, every)


HANDLERS: Mapping[type, Handler] = {
    Session: _store,
    Filler: _store,
    Forget: _forget,
    Clear: _clear,
    Ask: _ask,
    Listing: _list,
    Disk: _search_disk,
}


def planned_checks(play: Play) -> list[CheckSample]:
    """All of them, so that those of a scenario that cannot go on are still counted."""
    checks: list[CheckSample] = []
    erased: list[tuple[Utterance, Way]] = []
    restarted, cleared, spared = False, set[str](), None
    for step, cue in enumerate(play.scenario.cues, 1):
        erased += ((play.labelled[label], "words") for said in cue.utterances for label in said.forgets)
        if isinstance(cue.step, Forget):
            erased += ((play.labelled[label], "call") for label in cue.step.forget)
        if isinstance(cue.step, Clear):
            earlier = (said for one in play.scenario.cues[:step] for said in one.utterances)
            erased += ((said, "clear") for said in earlier if said.agent == cue.agent)
            cleared, spared = cleared | {cue.agent}, None
        restarted = restarted or isinstance(cue.step, Restart)
        for demand in cue.demands:
            check = _check(play, cue, demand, step, len(checks) + 1)
            check.restarted = restarted
            if check.rule == "lacks" and check.paired:
                check.control, check.erased_by = _control(check, checks), _way(check, cue, erased)
                check.spared = spared if check.erased_by == "clear" else None
            elif (check.rule, check.on) == ("holds", "hits") and cleared and cue.agent not in cleared:
                spared = check.place
            checks.append(check)
    return checks


def _check(play: Play, cue: Cue, demand: Demand, step: int, place: int) -> CheckSample:
    origins = [play.labelled[label] for label in demand.origins]
    sessions = {origin.session for origin in origins} if demand.rule == "cites" else set()
    of_origins = {
        "source": [str(origin.source) for origin in origins],
        "session": [play.session_id(origin.session) for origin in origins],
        "time": [stamp(origin.time) for origin in origins],
    }
    return CheckSample(
        **play.labels_at(step),
        place=place,
        on=demand.on,
        rule=demand.rule,
        terms=list(demand.terms),
        matching=demand.matching,
        top=demand.top,
        within=cue.step.within if isinstance(cue.step, Ask) and demand.on == "hits" else None,
        origins=list(map(play.event_id, origins)),
        permitted=[play.event_id(said) for said in play.scenario.utterances if said.session in sessions],
        fields={
            name: [play.session_id(one) if name == "session" else one for one in values] or of_origins.get(name, [])
            for name, values in demand.fields.items()
        },
        paired=play.scenario.format == "memcurve",
        waited=not (isinstance(cue.step, Ask) and cue.step.wait == "false"),
        tags=dict(cue.tags),
        weight=cue.weight,
    )


def _control(check: CheckSample, earlier: Sequence[CheckSample]) -> int | None:
    """The latest must for the same text. One that is about the order of hits does not say whether it is there."""
    for other in reversed(earlier):
        alike = (other.on, other.rule, other.terms) == (check.on, "holds", check.terms)
        if alike and other.step < check.step and other.waited and not (other.top or check.top):
            return other.place
    return None


def _way(check: CheckSample, cue: Cue, erased: Sequence[tuple[Utterance, Way]]) -> Way | None:
    for said, way in reversed(erased):
        its_own = said.agent == cue.agent or (way == "clear" and check.on == "disk")
        if its_own and has(said.text, check.terms[0], check.matching, forbidden=True):
            return way
    return None


class Performance:
    """It pauses before a restart, so that one restart serves all scenarios."""

    def __init__(self, play: Play, handlers: Mapping[type, Handler]) -> None:
        self.play, self._handlers = play, handlers
        self.checks = {check.place: check for check in planned_checks(play)}
        self.timeouts = 0

    @property
    def paused(self) -> bool:
        return self.play.step < len(self.play.scenario.cues)

    def go_on(self) -> None:
        """To its end, or to its next restart."""
        play = self.play
        while self.paused:
            play.step += 1
            play.cue = play.scenario.cues[play.step - 1]
            try:
                if isinstance(play.cue.step, Restart):
                    self._prepare_for_restart()
                    return
                checks = [one for one in self.checks.values() if one.step == play.step and one.on != "answer"]
                self._handlers[type(play.cue.step)](play, checks, self.checks)
            except UnsupportedError as error:
                self._give_up("unsupported", str(error))
            except NotMeasurableError as error:
                self._give_up("not_measurable", str(error))
            except CallError as error:
                play.cell.ensure_alive(error)
                self.timeouts += error.outcome == "timeout"
                self._give_up("error", str(error))

    def abandon(self, verdict: Verdict, note: str) -> None:
        """For the step in hand and all that follow."""
        for check in self.checks.values():
            if check.step >= self.play.step:
                check.verdict, check.note = verdict, note
        self.play.step = len(self.play.scenario.cues)

    def record(self, category_number: int | None) -> None:
        play, scenario = self.play, self.play.scenario
        checks = [check for check in self.checks.values() if check.on != "answer"]
        for check in checks:
            play.cell.record(check)
        transcript = TranscriptSample(
            **play.labels,
            title=scenario.title,
            category=scenario.category,
            category_number=category_number,
            severity=scenario.severity,
            imported=None if scenario.format == "memcurve" else scenario.format,
            checks=len(checks),
            lines=play.lines,
        )
        play.cell.record(transcript)

    def _prepare_for_restart(self) -> None:
        self.play.require("durable")
        if not self.play.lab.can_be_killed:
            raise NotMeasurableError(NO_RESTART)
        self.play.settle()
        self.play.note("restart")

    def _give_up(self, verdict: Verdict, note: str) -> None:
        if not isinstance(self.play.cue.step, _LOOKS):
            self.abandon(verdict, note)
            return
        for check in self.checks.values():
            if check.step == self.play.step:
                check.verdict, check.note = verdict, note
