"""Suites that are made of scenarios: a fresh start of the system for each size of the background."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from memcurve_analysis.formatting import counted
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.api import Lab, Outline, PlanFault, Preparation, Prepared, SuitePlan
from memcurve_suites.common.scenarios.engine import Engine
from memcurve_suites.common.scenarios.script import ScenarioScript, prepare_scenarios
from memcurve_suites.common.scenarios.steps import Handler
from memcurve_suites.common.script import Script
from memcurve_workloads.scenarios.loading import load_scenarios
from memcurve_workloads.scenarios.model import Scenario
from memcurve_workloads.scenarios.steps import Step

_IMPORTED = "This run has imported scenarios, and so enters no ranking."


def check_scenarios(plan: SuitePlan[Any]) -> Iterator[PlanFault]:
    own_events = "scenarios bring their own events and questions. Remove it, or name files with --scenario."
    yield from plan.refuse(own_events, "workload", "queries")
    for index, entry in enumerate(plan.systems):
        if entry.until and not (plan.stages and entry.until >= plan.stages[0]):
            yield ["systems", index, "until"], "no background is as small as this. Remove it, or give stages."


def outline_of_scenarios(own: object) -> Outline:
    return Outline(fresh_stages=True)


def load_and_prepare(folder: Path, steps: Mapping[str, type[Step]], preparation: Preparation[Any]) -> Prepared:
    """`folder` has the suite's built-in scenarios, and `steps` are its own kinds of step."""
    plan = preparation.plan
    scenarios, sizes = load_scenarios(folder, plan.scenarios, plan.seed, steps), plan.stages or []
    with preparation.task("preparing", max(sizes, default=0), "events") as advance:
        script = prepare_scenarios(scenarios, sizes, plan.seed, preparation.spool, advance)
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
    return Prepared(script, record, notes)


def _workload_name(plan: SuitePlan[Any], scenarios: Sequence[Scenario]) -> str:
    """Only `built-in` is the whole of a suite, and so fit for a ranking."""
    if any(scenario.format != "memcurve" for scenario in scenarios):
        return "imported"
    if not plan.scenarios:
        return "built-in"
    return "selection" if all(scenario.built_in for scenario in scenarios) else "own"


def play_scenarios(lab: Lab[Any], script: Script, handlers: Mapping[type, Handler] | None = None) -> None:
    """`handlers` perform the suite's own kinds of step."""
    assert isinstance(script, ScenarioScript)
    engine = Engine(script, lab.plan.k, lab.plan.options, lab.reader(), handlers or {})
    for stage in script.stages:
        lab.start()
        engine.run(lab, stage.size)
