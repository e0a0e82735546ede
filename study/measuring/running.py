"""Measuring the parts that are not yet kept, one `memcurve run` each."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memcurve.cli.common import BAD_INPUT, INTERRUPTED
from memcurve.errors import InputError
from memcurve.machine import describe_software
from memcurve.plans.suites import DATA_SETS
from memcurve_analysis.formatting import counted
from memcurve_analysis.noise import NOISY
from memcurve_results.bundle import MANIFEST, Bundle
from memcurve_results.record import ResultsError
from study.layout import Part, read_yaml
from study.measuring.keeping import ENDED, keep


def run_memcurve(*arguments: str) -> int:
    """Its exit status. Ctrl-C reaches it too, and it is given the time to save its cells."""
    with subprocess.Popen([sys.executable, "-m", "memcurve", *arguments]) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                continue


def is_clean() -> bool:
    return describe_software().dirty is False


@dataclass(slots=True)
class Runner:
    """One `make study`."""

    keep_failed: bool = False
    """Whether cells that failed are published as they are, and not tried again."""
    memcurve: Callable[..., int] = run_memcurve
    is_clean: Callable[[], bool] = is_clean
    outcomes: dict[str, str] = field(default_factory=dict)
    """For each part, what became of it."""
    failed: list[str] = field(default_factory=list)

    def measure(self, parts: Sequence[Part]) -> None:
        """Goes on after a part that fails, but not after an interruption."""
        waiting = [part for part in parts if part.state != "measured"]
        self.outcomes = {part.name: "not reached" if part in waiting else "kept before" for part in parts}
        print(f"To measure: {counted(len(waiting), 'part', 'parts')}, in about {_minutes(waiting)} min.", flush=True)
        # Replacing committed results changes the checkout, after which no further part would be clean.
        replacements: list[Part] = []
        try:
            for part in waiting:
                print(f"\n{part.name} ({part.state}): {part.about}. About {part.minutes} min.", flush=True)
                if self._attempt(self._finish, part):
                    if part.kept.exists():
                        replacements.append(part)
                    else:
                        self._attempt(self._keep, part)
        finally:
            for part in replacements:
                self._attempt(self._keep, part)

    def _attempt(self, step: Callable[[Part], None], part: Part) -> bool:
        try:
            step(part)
        except (InputError, ResultsError, OSError) as error:
            self.outcomes[part.name] = f"FAILED. {error}"
            self.failed.append(part.name)
            print(self.outcomes[part.name], file=sys.stderr, flush=True)
            return False
        return True

    def _finish(self, part: Part) -> None:
        begun = (part.run / MANIFEST).exists() and part.has_plan(_started_plan(part))
        if begun and self._has_ended(part):
            return
        if not self.is_clean():
            raise InputError("The code is not that of a commit. Commit your changes, or measure in a git clone.")
        self._fetch_data(part)
        status = self.memcurve("resume", str(part.run)) if begun else self._start(part)
        if status in (INTERRUPTED, -2):
            self.outcomes[part.name] = "interrupted; `make study` resumes it"
            raise KeyboardInterrupt
        if status == BAD_INPUT or not (part.run / MANIFEST).exists():
            anew = f", or remove {part.run} to start anew" if begun else ""
            raise InputError(f"It did not start. Mend what memcurve said above{anew}.")
        if not self._has_ended(part):
            cells = Bundle(part.run).manifest().cells
            names = ", ".join(dict.fromkeys(cell.system for cell in cells if cell.state not in ("done", "stopped")))
            raise InputError(
                f"{names or 'It'} did not finish; see {part.run}. `make study` tries again, and with KEEP_FAILED=1 "
                "it publishes failed cells as they are."
            )

    def _has_ended(self, part: Part) -> bool:
        manifest = Bundle(part.run).manifest()
        states = {cell.state for cell in manifest.cells}
        # A run also counts as failed where only its reader was cut short.
        failed_in_cells = manifest.state == "failed" and states <= set(ENDED) and bool(states & {"error", "timeout"})
        return manifest.state == "done" or (self.keep_failed and failed_in_cells)

    def _fetch_data(self, part: Part) -> None:
        workload = read_yaml(part.plan, dict[str, Any]).get("workload")
        if workload in DATA_SETS and (status := self.memcurve("data", workload)):
            if status == INTERRUPTED:
                raise KeyboardInterrupt
            raise InputError(f"{workload} could not be downloaded. Put the file at {DATA_SETS[workload].path}.")

    def _start(self, part: Part) -> int:
        if part.run.exists():
            _set_aside(part)
        part.run.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(part.plan, _started_plan(part))
        return self.memcurve("run", str(part.plan), "--out", str(part.run))

    def _keep(self, part: Part) -> None:
        keep(part, part.run, _started_plan(part))
        noisy = sum(row.facts.noisy and row.value is not None for row in Bundle(part.kept).measurements())
        outcome = f"kept; its whole bundle is {_set_aside(part)}"
        if noisy:
            outcome += f". {NOISY.upper()} in {counted(noisy, 'figure', 'figures')}: to measure it again, remove "
            outcome += str(part.kept)
        self.outcomes[part.name] = outcome
        print(f"{part.name}: {outcome}", flush=True)


def _minutes(parts: Sequence[Part]) -> int:
    return sum(part.minutes for part in parts)


def _started_plan(part: Part) -> Path:
    """The plan as it was when the run began."""
    return part.run.with_name(f"{part.name}.yaml")


def _set_aside(part: Part) -> Path:
    """Raw samples are never deleted: a surprising figure is looked into through them."""
    _started_plan(part).unlink(missing_ok=True)
    return part.run.rename(part.run.with_name(f"{part.name}.{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"))
