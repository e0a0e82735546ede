"""`memcurve calibrate`: an ordinary run of the planted systems for each suite that has any, and what it prints."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from memcurve.calibration.cases import FLOOR, QUERY_MS, SYSTEMS, Calibrated, Expectation, PlanKeys, notes_plan
from memcurve.errors import CutShortError
from memcurve.home import Home
from memcurve.home.event_cache import EventCache
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.inputs import FILLED_IN
from memcurve.plans.kept import drop_plan
from memcurve.plans.plan import Plan
from memcurve.running.run import new_run_id, run_plan
from memcurve.terminal import TerminalProgress, plain_console
from memcurve_analysis.formatting import printable
from memcurve_analysis.manifest import CellRecord
from memcurve_analysis.measurements import Measurement
from memcurve_results.database import Database
from memcurve_suites.api import Advance

_STYLES = {"held": None, "off": "bold red", "not measurable": "yellow"}


@dataclass(frozen=True, slots=True)
class _ScratchHome(Home):
    """The lab's own disk and locks, so that no run removes another's files, but not its database or events."""

    folder: Path

    def open_database(self) -> Database:
        return Database.at(self.folder / "results.sqlite")

    @property
    def event_cache(self) -> EventCache:
        return EventCache(self.folder / "events")


class _Pacing(TerminalProgress):
    """Names the cells but not their many short stages, and pauses between the questions to the floor's system."""

    _system = ""

    def cell_started(self, cell: CellRecord, of: int) -> None:
        super().cell_started(cell, of)
        self._system = cell.system

    def warn(self, message: str) -> None:
        # What was filled in for the lab's own input is no news to the user.
        if not message.startswith(FILLED_IN):
            super().warn(message)

    @contextmanager
    def task(self, label: str, steps: int | None, unit: str) -> Iterator[Advance]:
        # Any code runs slower after a pause, so calls made back to back would give a floor that is too low.
        paced = self._system == FLOOR and unit == "queries"
        yield lambda steps: time.sleep(QUERY_MS / 1000) if paced else None


def calibrate(checks: Sequence[Expectation], launcher: str, out: Path | None) -> list[Calibrated]:
    """Measures the systems that the checks name. Bundles are kept only if `out` is given.

    That of the notes is `out` itself, and each other's is a folder in it, named after its suite.
    """
    plans = dict.fromkeys(check.plan for check in checks)
    rows = {plan: _measure(plan, [one for one in checks if one.plan is plan], launcher, out) for plan in plans}
    return [check.judge(rows[check.plan]) for check in checks]


def _measure(
    plan_keys: PlanKeys, checks: Sequence[Expectation], launcher: str, out: Path | None
) -> Sequence[Measurement]:
    planted = files("memcurve_adapters") / "planted"
    needed = {system for check in checks for system in (check.system, check.beside)}
    with TemporaryDirectory(prefix="memcurve-calibration-") as name:
        folder = Path(name)
        keys = plan_keys(folder)
        if out and plan_keys is not notes_plan:
            out /= str(keys["suite"])
        keys |= {
            "systems": [
                {"name": system, "use": str(planted / use), "params": params}
                for system, (use, params) in SYSTEMS.items()
                if system in needed
            ],
            "launcher": launcher,
            "out": out or folder / "bundle",
        }
        plan, run = Plan.model_validate(keys), new_run_id()
        home = _ScratchHome(Home.from_environment().root, folder)
        try:
            result = run_plan(plan, resolve_candidates(plan, lambda _: str(planted)), home, _Pacing(), run_id=run)
        except CutShortError as error:
            # Its own message offers to resume, and nothing is kept to resume from.
            raise CutShortError(f"The calibration was cut short: {error.__cause__}") from error
        finally:
            drop_plan(home, run)
    if result.manifest.state == "cancelled":
        raise KeyboardInterrupt
    return result.measurements


def print_calibration(results: Sequence[Calibrated], left_out: int) -> None:
    console = plain_console()
    width = max(len(result.check.name) for result in results)

    def line(name: str, planted: str, measured: str, tolerance: str, verdict: str) -> str:
        return f"{name:{width}}{planted:>15}{measured:>15}{tolerance:>13}  {verdict}"

    console.print("\n" + line("", "planted", "measured", "within", "").rstrip(), style="bold")
    for result in results:
        check = result.check
        planted, measured = (_text(value, check.unit) for value in (check.planted, result.measured))
        tolerance = _text(check.tolerance, check.unit) if check.tolerance else "exact"
        verdict = "OFF" if result.verdict == "off" else result.verdict
        console.print(line(check.name, planted, measured, tolerance, verdict), style=_STYLES[result.verdict])
        if result.note:
            console.print(f"  {printable(result.note)}")
    counts = Counter(result.verdict for result in results)
    timings = f" {left_out} timings were left out." if left_out else ""
    console.print(f"\n{counts['held']} held, {counts['off']} off, {counts['not measurable']} not measurable.{timings}")
    if any(result.verdict == "off" and result.check.is_timing for result in results):
        console.print("Timings need a quiet machine. Stop other work, and calibrate again.")


def _text(value: float | str | None, unit: str) -> str:
    """With more digits than a report gives, as 1% must show."""
    if value is None or isinstance(value, str):
        return value or "-"
    if unit == "bytes":
        return f"{value:,.0f} B"
    return f"{value:.3f} {unit}" if unit in ("ms", "s") else f"{value:.4g}"
