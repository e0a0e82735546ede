"""The protocol, on one cell."""

from memcurve_suites.api import Lab, Preparation, Prepared
from memcurve_suites.common.inspecting import confirm_fresh
from memcurve_suites.common.script import Script, own_events
from memcurve_suites.durability.corrections import correct_facts
from memcurve_suites.durability.crashes import CrashTrials
from memcurve_suites.durability.events import KILLED, Diary
from memcurve_suites.durability.options import DurabilityOptions
from memcurve_suites.durability.samples import Increments
from memcurve_suites.durability.writers import write_concurrently

_EVENTS_BEFORE_KILLS = 1000
_PROCESS_DEATH = (
    "These trials test process death, not power loss: what a killed process has handed to the kernel still reaches "
    "the disk, so a system that never syncs can pass them."
)


def prepare(preparation: Preparation[DurabilityOptions]) -> Prepared:
    """The fingerprint is that of the events before the first kill. How many follow depends on the system's pace."""
    plan, diary = preparation.plan, Diary(preparation.plan.seed, KILLED, "")
    events = diary.encoded(diary.add_everyday(plan.stages[0] if plan.stages else _EVENTS_BEFORE_KILLS))
    return Prepared(*own_events(events, plan.seed, preparation.spool), [_PROCESS_DEATH])


def run(lab: Lab[DurabilityOptions], script: Script) -> None:
    stage, seed, own, options = script.stages[0].size, lab.plan.seed, lab.plan.own, lab.plan.options
    confirm_fresh(lab.start(), script.id_mapping, options.settle_timeout_s)
    crashes = CrashTrials(lab, stage, seed, own.kills, options)
    crashes.run()
    if lab.can_be_killed:
        # What the kills did to the store must not read as the work of concurrent writers.
        lab.start()
    cell = lab.cell
    cell.record(write_concurrently(lab, stage, seed, crashes.method, own, options))
    cell.record(correct_facts(cell, stage, seed, crashes.method, own, options))
    for way in ("naive", "safe"):
        cell.record(Increments(stage=stage, way=way, **lab.increment(way, own.writers, own.writes)))
    cell.finish_stage(stage)
