"""The protocol, on one cell."""

from hashlib import sha256

from memcurve_analysis.manifest import StageRecord
from memcurve_suites.common.id_mapping import Disguise
from memcurve_suites.common.inspecting import confirm_fresh
from memcurve_suites.durability.corrections import correct_facts
from memcurve_suites.durability.crashes import CrashTrials
from memcurve_suites.durability.events import KILLED, Diary
from memcurve_suites.durability.options import DurabilityOptions
from memcurve_suites.durability.system import KillableSystem
from memcurve_suites.durability.writers import write_concurrently
from memcurve_suites.scaling.protocol import ScalingOptions


def run_durability(
    system: KillableSystem, stage: int, seed: int, own: DurabilityOptions, options: ScalingOptions
) -> None:
    disguise, salt = Disguise(seed), system.cell.agent_salt
    confirm_fresh(system.cell, disguise.agent(KILLED, salt), disguise.scratch_agent(salt), options.settle_timeout_s)
    crashes = CrashTrials(system, stage, seed, own.kills, options)
    crashes.run()
    if system.can_be_killed:
        # What the kills did to the store must not read as the work of concurrent writers.
        system.start_fresh()
    cell = system.cell
    cell.record(write_concurrently(system, stage, seed, crashes.method, own, options))
    cell.record(correct_facts(cell, stage, seed, crashes.method, own, options))
    for way in ("naive", "safe"):
        cell.record(system.increment(stage, way, own.writers, own.writes))
    cell.finish_stage(stage)


def stage_record(stage: int, seed: int) -> StageRecord:
    """Its fingerprint is that of the events before the first kill. How many follow depends on the system's pace."""
    diary = Diary(seed, KILLED, "")
    events = sha256(b"\n".join(diary.encoded(diary.add_everyday(stage)))).hexdigest()
    return StageRecord(
        stage=stage, events=stage, questions=0, events_sha256=events, questions_sha256=sha256().hexdigest()
    )
