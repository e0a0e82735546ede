"""Suites that are made of scenarios: a fresh start of the system for each size of the background."""

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from memcurve.cells.cell import LiveCell
from memcurve.cells.data_files import texts_in_files
from memcurve.cells.session import Session
from memcurve.launchers.base import Launched
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.formatting import counted
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.api import PlanEndsError
from memcurve_suites.base import Suite
from memcurve_suites.common.scenarios.engine import Engine
from memcurve_suites.common.scenarios.script import ScenarioScript, prepare_scenarios
from memcurve_suites.common.scenarios.steps import Handler
from memcurve_suites.common.scenarios.system import NotMeasurableError
from memcurve_suites.common.script import Script
from memcurve_workloads.scenarios.loading import load_scenarios
from memcurve_workloads.scenarios.model import Scenario
from memcurve_workloads.scenarios.steps import Step

Handlers = Callable[[Session], Mapping[type, Handler]]

_IMPORTED = "This run has imported scenarios, and so enters no ranking."


def scenario_suite(steps: Mapping[str, type[Step]] | None = None, handlers: Handlers = lambda _: {}) -> Suite:
    """Its scenarios are the folder of its name. It may bring kinds of step, and for each cell what performs them."""
    return Suite(partial(_prepare, steps), partial(_measure, handlers))


class _System:
    """Implements `ScenarioSystem`."""

    cell: LiveCell

    def __init__(self, session: Session, stack: ExitStack) -> None:
        self._session = session
        launched = stack.enter_context(session.launch())
        self._attachment = stack.enter_context(ExitStack())
        self._attach(launched)

    @property
    def can_restart(self) -> bool:
        return self._launched.revival is not None

    def restart(self) -> None:
        revival = self._launched.revival
        assert revival
        self._attachment.close()
        revival.kill()
        self._attach(revival.restart())

    def on_disk(self, texts: Collection[str]) -> set[str]:
        watch = self._launched.watch
        paths = [*watch.paths, *(path for service in watch.services for path in service.paths)]
        # A database that no folder holds is as much out of sight as a container's volume.
        if not paths or watch.spoiled or watch.containers or (watch.database and not watch.services):
            raise NotMeasurableError("the lab cannot read all of its files")
        try:
            return texts_in_files(paths, texts)
        except OSError as error:
            raise NotMeasurableError(f"the lab cannot read all of its files: {error.strerror}") from error

    def _attach(self, launched: Launched) -> None:
        self._launched = launched
        self.cell = self._attachment.enter_context(self._session.attach(launched))


def _prepare(
    steps: Mapping[str, type[Step]] | None, plan: Plan, scratch: Path, progress: Progress
) -> tuple[Script, WorkloadRecord, list[str]]:
    scenarios, sizes = load_scenarios(plan.suite, plan.scenarios, plan.seed, steps), plan.stages or []
    with progress.task("preparing", max(sizes, default=0), "events") as advance:
        script = prepare_scenarios(scenarios, sizes, plan.seed, scratch / "events.jsonl", advance)
    record = WorkloadRecord(
        name=_workload_name(plan, scenarios),
        kind="scenarios",
        agents=1,
        details={"scenarios": len(scenarios), "seed": plan.seed},
        stages=[stage.record for stage in script.stages],
    )
    notes = [_IMPORTED] if record.name == "imported" else []
    notes += (warning for scenario in scenarios for warning in scenario.warnings)
    notes += (f"{one.name} looks for {term!r}, which the background has too." for one, term in script.overlaps())
    if sizes and (alone := sum(scenario.alone for scenario in scenarios)):
        notes.append(f"{counted(alone, 'scenario needs', 'scenarios each need')} a copy of the background.")
    return script, record, notes


def _workload_name(plan: Plan, scenarios: Sequence[Scenario]) -> str:
    """Only `built-in` is the whole of a suite, and so fit for a ranking."""
    if any(scenario.format != "memcurve" for scenario in scenarios):
        return "imported"
    if not plan.scenarios:
        return "built-in"
    return "selection" if all(scenario.built_in for scenario in scenarios) else "own"


def _measure(handlers: Handlers, session: Session, script: Script) -> None:
    assert isinstance(script, ScenarioScript)
    plan, until = session.plan, session.request.candidate.entry.until
    engine = Engine(script, plan.k, plan.options, session.reader(), handlers(session))
    for stage in script.stages:
        if until and stage.size > until:
            raise PlanEndsError
        session.recorder.events = 0
        with ExitStack() as stack:
            engine.run(_System(session, stack), stage.size)
        shutil.rmtree(session.request.folder, ignore_errors=True)
