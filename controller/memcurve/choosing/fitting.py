"""Refusing a plan that cannot fit the disk, before its spool is written."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from memcurve.choosing import room
from memcurve.choosing.least_disk import Measured, Start, least_beside_spool, least_spool, planned_starts
from memcurve.home import Home
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.inputs import prepare_inputs
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.projection.evidence import Evidence, RunRows
from memcurve_analysis.projection.sizes import Surface
from memcurve_analysis.suites import DEFAULT_SUITE
from memcurve_suites.common.script import Script

_RUNS_TO_SEARCH = 50
_AMPLE_BYTES, _AMPLE_BYTES_AN_EVENT = 10**9, 10**5
"""With this much free, earlier runs are not even read, so that a small run starts at once."""


def prepare_if_it_fits(
    plan: Plan, candidates: Sequence[Candidate], home: Home, scratch: Path, progress: Progress
) -> tuple[Script, WorkloadRecord, list[str]]:
    """The suite's own `prepare`. A file's length is known only after that, so its cells are judged then."""
    if starts := planned_starts(plan):
        _refuse(plan, candidates, home, starts, least_spool(plan, starts))
    script, workload, notes = prepare_inputs(plan, scratch, progress)
    if not starts and plan.outline.replays:
        _refuse(plan, candidates, home, [Start(None, one.stage, one.events) for one in workload.stages], {})
    return script, workload, notes


def _refuse(
    plan: Plan, candidates: Sequence[Candidate], home: Home, starts: Sequence[Start], spool: dict[str, float]
) -> None:
    folder = home.scratch("")
    ample = room.free_bytes(folder) > _AMPLE_BYTES + _AMPLE_BYTES_AN_EVENT * max(start.events for start in starts)
    measured: Measured = (lambda *_: (0, "")) if ample else _by_earlier_runs(plan, home)
    room.refuse_without_room(folder, spool | least_beside_spool(plan, candidates, starts, home, measured))


def _by_earlier_runs(plan: Plan, home: Home) -> Measured:
    """From the lab's runs of the same workload and embedder, and of the system with the same settings."""
    asked = plan.model_dump(mode="json")

    @cache
    def runs() -> list[RunRows]:
        with home.open_database() as database:
            latest = (database.run(run) for run in sorted(database.run_ids(), reverse=True)[:_RUNS_TO_SEARCH])
            return [
                (manifest, [row for row in run.measurements() if row.metric == "disk_without_logs_bytes"])
                for run in latest
                if (manifest := run.manifest()).plan["suite"] == (plan.suite if plan.outline.agents else DEFAULT_SUITE)
                and manifest.plan.get("workload") == asked["workload"]
                and manifest.plan.get("models", {}).get("embedder") == asked["models"]["embedder"]
            ]

    def measured(candidate: Candidate, start: Start) -> tuple[float, str]:
        # A cell that stopped may have met a limit of the system's, and so may the next.
        own = (candidate.entry.name, candidate.params, dict(candidate.settings), "local", "done")
        found = [
            (_surely_takes(candidate, rows, start), manifest.run)
            for manifest, rows in runs()
            if own in [(one.system, one.params, one.settings, one.launcher, one.state) for one in manifest.cells]
        ]
        # The latest that can tell, as the system may have changed since the others.
        return next((one for one in found if one[0]), (0, ""))

    return measured


def _surely_takes(candidate: Candidate, rows: Sequence[Measurement], start: Start) -> float:
    key = candidate.entry.name, candidate.params
    seen = [row for row in rows if (row.system, row.params) == key and row.source == "measured"]
    disk = Surface(Evidence(*key, rows=seen), "disk")
    if start.agents is None:
        return disk.by_events.surely_reaches(start.events / max(disk.scaling_agents, 1))
    shorter = (curve for events, curve in disk.by_agents.items() if events <= start.stage)
    return max((curve.surely_reaches(start.agents) for curve in shorter), default=0)
