"""What is asked for, and what runs measured of each system. Unlike runs are refused or flagged, and never pooled."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Literal

from memcurve_analysis.comparison.protocol import world_version
from memcurve_analysis.formatting import series_label
from memcurve_analysis.machines import Machine, hardware, machine_of
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.projection.curves import ProjectionError
from memcurve_analysis.suites import SuiteError, find_suite

SECONDS_A_MONTH = 30 * 24 * 3600

RunRows = tuple[Manifest, Sequence[Measurement]]
_Conditions = Mapping[str, object]

Kind = Literal["events", "agents", "rates"]
"""What a run tells a projection: sizes along either axis, or the highest rates."""
PASSED_RATE = "max_rate_per_s"


@dataclass(frozen=True, slots=True, kw_only=True)
class Demand:
    """The deployment to size."""

    agents: int
    events: int
    """Of each agent."""
    writes_per_s: float = 0
    queries_per_s: float = 0
    """Both over all agents."""
    machine_ram_bytes: int | None = None
    """That of the machine measured, unless set."""
    machine_disk_bytes: int | None = None
    """Unless set, a machine gets the disk that it needs."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prices:
    """In any one currency. What has no price is left out of the cost, and named."""

    machine_month: float | None = None
    disk_gb_month: float | None = None
    embedding_million: float | None = None
    chat_input_million: float | None = None
    chat_output_million: float | None = None
    context_million: float | None = None
    """What the agent's own model charges for reading the hits."""


@dataclass(frozen=True, slots=True)
class Source:
    """One cell, with its run."""

    manifest: Manifest
    cell: CellRecord

    @property
    def suite(self) -> str:
        return str(self.manifest.plan["suite"])

    @property
    def machine(self) -> Machine:
        return machine_of(self.manifest, self.cell)


@dataclass(frozen=True, slots=True)
class Evidence:
    """One system in one configuration."""

    system: str
    params: str
    sources: list[Source] = field(default_factory=list)
    rows: list[Measurement] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """How its runs differ, where that does not forbid joining them."""

    @property
    def label(self) -> str:
        return series_label(self.system, self.params)

    def of(self, kind: Kind, *metrics: str, slice: str = ALL) -> list[Measurement]:
        """The values of single repeats."""
        return [
            row
            for row in self.rows
            if row.metric in metrics and row.slice == slice and kind_of(row.suite) == kind
            if row.repeat and row.stage and row.value is not None
        ]

    def of_sizes(self, *metrics: str) -> list[Measurement]:
        """Along both axes."""
        return self.of("events", *metrics) + self.of("agents", *metrics)

    def keeping(self, wanted: Callable[[Measurement], bool]) -> "Evidence":
        return replace(self, rows=[row for row in self.rows if wanted(row)])


@cache
def kind_of(suite: str) -> Kind | None:
    try:
        scoring = find_suite(suite).scoring
    except SuiteError:
        return None
    if scoring.has_metric(PASSED_RATE):
        return "rates"
    axis = scoring.axis
    return axis if axis in ("events", "agents") and scoring.has_metric("disk_without_logs_bytes") else None


def events_each(row: Measurement) -> float:
    """An agent's events. A file's histories differ in length, so for them this is the mean."""
    return row.events / max(row.agents, 1) if kind_of(row.suite) == "events" else row.stage or 0


def readings(rows: Iterable[Measurement], size: Callable[[Measurement], float]) -> dict[float, dict[Hashable, float]]:
    """By size and repeat. Of several metrics, the highest counts."""
    found: dict[float, dict[Hashable, float]] = defaultdict(dict)
    for row in rows:
        if size(row) > 0:
            values, repeat = found[size(row)], (row.run, row.repeat)
            values[repeat] = max(values.get(repeat, 0), row.value or 0)
    return dict(found)


def gather(runs: Iterable[RunRows]) -> list[Evidence]:
    """Joins runs by system and params. A run that is given twice counts once."""
    systems: dict[tuple[str, str], Evidence] = {}
    for manifest, rows in {manifest.run: (manifest, rows) for manifest, rows in runs}.values():
        if not kind_of(suite := manifest.plan["suite"]):
            raise ProjectionError(
                f"Run {manifest.run} is of the {suite} suite, which fits no law. Give scaling, agents or load runs."
            )
        for cell in (cell for cell in manifest.cells if not cell.control):
            key = cell.system, cell.params
            systems.setdefault(key, Evidence(*key)).sources.append(Source(manifest, cell))
        for row in rows:
            if evidence := systems.get((row.system, row.params)):
                evidence.rows.append(row)
    if not systems:
        raise ProjectionError("These runs measured no system, only controls. Give a run of a memory system.")
    for evidence in systems.values():
        evidence.flags.extend(dict.fromkeys(_flags(evidence)))
    return list(systems.values())


def _flags(evidence: Evidence) -> Iterator[str]:
    for place, later in enumerate(evidence.sources):
        for earlier in evidence.sources[:place]:
            runs = earlier.manifest.run, later.manifest.run
            protocol = partial(_protocol, first=earlier.manifest)
            binding: list[Callable[[Source], _Conditions]] = (
                [protocol, _machine] if earlier.suite == later.suite else [protocol]
            )
            for facts in binding:
                if difference := _difference(facts(earlier), facts(later), runs):
                    remedy = "Leave one out, or measure both alike" if runs[0] != runs[1] else "Measure on like nodes"
                    raise ProjectionError(f"{evidence.label}: {difference}, so they cannot be joined. {remedy}.")
            for facts in (_machine, _lesser):
                if difference := _difference(facts(earlier), facts(later), runs):
                    yield f"Its runs are unlike: {difference}."


def _difference(a: _Conditions, b: _Conditions, runs: tuple[str, str]) -> str:
    # What one run lacks did not bear on it, such as a setting of a later version.
    for what in (what for what in a if what in b and a[what] != b[what]):
        first, second = (json.dumps(facts[what], default=str) for facts in (a, b))
        return f"{what} is {first} in run {runs[0]} and {second} in run {runs[1]}"
    return ""


def _protocol(source: Source, first: Manifest) -> _Conditions:
    manifest, cell = source.manifest, source.cell
    facts: dict[str, object] = {f"the setting {name}": value for name, value in cell.settings.items()}
    facts |= {f"the settings of {name}": settings for name, settings in cell.parts.items()}
    facts["the workload"] = str(manifest.plan.get("workload")).rpartition("/")[2]
    facts |= world_version(manifest)
    facts["the share of Portuguese"] = manifest.plan.get("options", {}).get("portuguese_share", 0)
    if kind_of(source.suite) == "events":
        facts["the number of agents"] = manifest.workload.agents
    if manifest.embedder:
        facts["the embedder"] = f"{manifest.embedder.name} ({manifest.embedder.identity_beside(first.embedder)[:12]})"
    if (chat := manifest.chat_models.get("chat")) and chat.called_by_systems:
        facts["the chat model"] = chat.name
    return facts


def _machine(source: Source) -> _Conditions:
    # A cell that never started has only its driver's machine, and no figure.
    if source.cell.info is None:
        return {}
    facts: dict[str, object] = {f"the machine's {key}": value for key, value in hardware(source.machine).items()}
    limits = source.manifest.plan.get("limits") or {}
    return facts | {"the launcher": source.cell.launcher, **{f"limits.{key}": limits[key] for key in limits}}


def _lesser(source: Source) -> _Conditions:
    info = source.cell.info or {}
    return {"k": source.manifest.plan["k"]} | ({"the system's version": info["version"]} if "version" in info else {})
