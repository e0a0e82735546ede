"""Taking one scenario through its steps, whatever becomes of them."""

from collections.abc import Mapping

from memcurve_contract.client import CallError
from memcurve_suites.api import NotMeasurableError
from memcurve_suites.common.scenarios.checks import planned_checks
from memcurve_suites.common.scenarios.play import Play, UnsupportedError
from memcurve_suites.common.scenarios.samples import TranscriptSample, Verdict
from memcurve_suites.common.scenarios.steps import Handler
from memcurve_workloads.scenarios.steps import Ask, Disk, Listing, Restart

NO_RESTART = "the lab did not start all of this system, so it cannot restart it"

_LOOKS = (Ask, Listing, Disk)
"""They change nothing, so the scenario can go on without one."""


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
