"""Refusing a plan that cannot fit the disk, before its spool is written.

Each term of the disk that it needs errs low, so that a plan which would fit is not refused.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memcurve.choosing.gap_plans import suite_for
from memcurve.home import Home, free_disk, in_stack
from memcurve.home.free_disk import LEAST_LINE_BYTES
from memcurve.home.private_files import RUN_ID
from memcurve.launchers.instruments import launcher_name
from memcurve.plans.candidates import Candidate
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.projection.evidence import Evidence, RunRows
from memcurve_analysis.projection.sizes import Surface
from memcurve_models.settings import EmbedderSettings
from memcurve_suites.api import SYNTHETIC
from memcurve_suites.common.script import Script

LEAST_SYNTHETIC_LINE_BYTES = 190
LEAST_SYNTHETIC_TEXT_BYTES = 60
LEAST_DISTINCT_SHARE = 0.5
"""Of synthetic events' texts. The embedding cache holds each text once."""

_DEFAULT_VECTOR_BYTES = 384 * 4
_LEAST_WRITE_SAMPLE_BYTES = 100

_RUNS_TO_SEARCH = 50
_AMPLE_BYTES, _AMPLE_BYTES_AN_EVENT = 10**9, 10**5
"""With this much free, earlier runs are not even read, so that a small run starts at once."""


@dataclass(frozen=True, slots=True)
class Start:
    """What a system is given between one start and its end."""

    agents: int | None
    """None where the workload decides, as outside the agents suite."""
    stage: int
    events: int


Measured = Callable[[Candidate, Start], tuple[float, str]]
"""What a system surely takes by earlier runs, and the run."""


def planned_starts(plan: Plan) -> list[Start]:
    """The sizes that are known before the workload is read. A suite that writes its own few events has none."""
    if (outline := plan.outline).agents:
        return [Start(agents, length, agents * length) for length in outline.lengths for agents in outline.agents]
    if outline.replays and (plan.workload == SYNTHETIC or plan.options.filler):
        return [Start(None, stage, stage) for stage in plan.stages or plan.chosen_suite.stages]
    return []


def least_spool(plan: Plan, starts: Sequence[Start]) -> dict[str, float]:
    """It holds every stage, however early the systems stop. In the agents suite, each length has events of its own."""
    largest = {start.agents and start.stage: start.events for start in sorted(starts, key=lambda one: one.events)}
    events = sum(largest.values())
    line = LEAST_SYNTHETIC_LINE_BYTES if plan.workload == SYNTHETIC else LEAST_LINE_BYTES
    return {f"the spool of {events:,} events": events * line}


def least_beside_spool(
    plan: Plan, candidates: Sequence[Candidate], starts: Sequence[Start], home: Home, measured: Measured
) -> dict[str, float]:
    """At the fullest moment, which is in one cell or as the bundle is written: each cell frees its data."""
    # A cell that has a budget of time or RAM may be stopped before it has stored anything.
    if plan.cluster or plan.budget.time_s or plan.budget.ram:
        return {}
    moments, cache, writes = [], 0.0, 0
    for candidate in (one for one in candidates if not (one.entry.control or one.entry.optional)):
        until = candidate.entry.until
        reached = [start for start in starts if until is None or (start.agents or start.stage) <= until]
        if not reached:
            continue
        largest = max(reached, key=lambda start: start.events)
        size, basis = _cell(plan, candidate, largest, measured)
        sure_events = 0 if plan.budget.disk else largest.events
        own_cache = _cache(plan, candidate, sure_events, home)
        label = f"{series_label(candidate.entry.name, candidate.params)} by {basis}"
        moments.append({"the embedding cache": own_cache, label: min(size, plan.budget.disk or size)})
        cache, writes = max(cache, own_cache), writes + plan.repeats * (sure_events // plan.options.batch)
    results = writes * _LEAST_WRITE_SAMPLE_BYTES if _on_the_same_disk(plan.out or home.root, home) else 0
    moments.append({"the embedding cache": cache, "the results": results})
    return max(moments, key=lambda parts: sum(parts.values()))


def _cell(plan: Plan, candidate: Candidate, start: Start, measured: Measured) -> tuple[float, str]:
    """Containers keep their volumes where the engine does, and a service its data wherever it is."""
    members = candidate.parts or [candidate]
    here = [one for one in members if launcher_name(plan, one.entry) == "local" and not one.outside_hosts]
    # A system that names its storage family keeps every event's text in it.
    keepers = sum(bool(one.manifest and one.manifest.family) for one in here)
    declared = keepers * start.events * LEAST_SYNTHETIC_TEXT_BYTES * (plan.workload == SYNTHETIC)
    seen, run = measured(candidate, start) if len(here) == len(members) else (0, "")
    return (seen, f"what it took in run {run}") if seen > declared else (declared, "its events' text alone")


def _cache(plan: Plan, candidate: Candidate, events: int, home: Home) -> float:
    """Only the default model's vectors are known beforehand, and any that are cached may be these very ones."""
    known = plan.workload == SYNTHETIC and plan.models.embedder == EmbedderSettings()
    if not (known and candidate.needs_embeddings) or in_stack() or not _on_the_same_disk(home.embedding_cache, home):
        return 0
    cached = sum(file.stat().st_size for file in home.embedding_cache.glob("*.sqlite"))
    return max(events * LEAST_DISTINCT_SHARE * _DEFAULT_VECTOR_BYTES - cached, 0)


def _on_the_same_disk(path: Path, home: Home) -> bool:
    devices = {next(one for one in (at, *at.parents) if one.exists()).stat().st_dev for at in (path, home.scratch(""))}
    return len(devices) == 1


def prepare_if_it_fits(
    plan: Plan, candidates: Sequence[Candidate], home: Home, scratch: Path, progress: Progress
) -> tuple[Script, WorkloadRecord, list[str]]:
    """The suite's own `prepare`. A file's length is known only after that, so its cells are judged then."""
    if starts := planned_starts(plan):
        _refuse(plan, candidates, home, starts, least_spool(plan, starts))
    # A dry run is no run that could be deleted, so it leaves no text behind.
    events = home.event_cache if re.fullmatch(RUN_ID, scratch.name) else None
    script, workload, notes = prepare_inputs(plan, scratch, progress, events)
    if not starts and plan.outline.replays:
        _refuse(plan, candidates, home, [Start(None, one.stage, one.events) for one in workload.stages], {})
    return script, workload, notes


def _refuse(
    plan: Plan, candidates: Sequence[Candidate], home: Home, starts: Sequence[Start], spool: dict[str, float]
) -> None:
    folder = home.scratch("")
    ample = free_disk.free_bytes(folder) > _AMPLE_BYTES + _AMPLE_BYTES_AN_EVENT * max(start.events for start in starts)
    measured: Measured = (lambda *_: (0, "")) if ample else _by_earlier_runs(plan, home)
    free_disk.refuse_without_room(folder, spool | least_beside_spool(plan, candidates, starts, home, measured))


def _by_earlier_runs(plan: Plan, home: Home) -> Measured:
    """From the lab's runs of the same workload and embedder, and of the system with the same settings."""
    asked, suite = plan.model_dump(mode="json"), suite_for("agents" if plan.outline.agents else "events")

    @cache
    def runs() -> list[RunRows]:
        with home.open_database() as database:
            latest = (database.run(run) for run in sorted(database.run_ids(), reverse=True)[:_RUNS_TO_SEARCH])
            return [
                (manifest, [row for row in run.measurements() if row.metric == "disk_without_logs_bytes"])
                for run in latest
                if (manifest := run.manifest()).plan["suite"] == suite.name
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
