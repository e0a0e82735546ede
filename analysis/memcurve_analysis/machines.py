"""Which machine measured each cell, and keeping the timings of unlike machines apart."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memcurve_analysis.catalogue import cell_params, metrics_by_name
from memcurve_analysis.formatting import format_bytes
from memcurve_analysis.growth import CANNOT_TELL, GROWTH
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import Measurement, flagged, split_pairs
from memcurve_analysis.metric import Metric
from memcurve_analysis.suites import find_suite

Machine = Mapping[str, str | int]

UNLIKE = "its repeats ran on unlike machines, so each stands alone"
UNTIMED = "the run was untimed: its calls and cells shared the machine"
VARIES = "varies"
"""In a manifest's machine, stands for a fact on which those of its cells differ."""

_HARDWARE = ("cpu", "cores", "ram_bytes", "gpu", "os", "cgroup", "cpu_limit", "ram_limit")
_BOUND_FAMILIES = ("time", "ram", "gpu")
_BOUND_METRICS = ("block_read_bytes", "block_write_bytes", "shared_ram_bytes", "interim_ram_idle_bytes")


def machine_of(manifest: Manifest, cell: CellRecord) -> Machine:
    return cell.machine or manifest.machine


def hardware(machine: Machine) -> dict[str, str | int]:
    """Equal for machines that are alike."""
    facts = {key: machine[key] for key in _HARDWARE if key in machine}
    # What a kernel leaves of the same RAM varies by a few pages from boot to boot.
    if isinstance(ram := facts.get("ram_bytes"), int):
        facts["ram_bytes"] = format_bytes(ram)
    return facts


def kinds_among(machines: Iterable[Machine]) -> list[Machine]:
    """The first of each kind."""
    kinds: dict[tuple[object, ...], Machine] = {}
    for machine in machines:
        kinds.setdefault(tuple(hardware(machine).items()), machine)
    return list(kinds.values())


def machines_of(manifest: Manifest, cells: Iterable[CellRecord] | None = None) -> list[Machine]:
    """The kinds on which the systems of some cells, or of all, were started. The manifest's own if none was."""
    started = (cell for cell in (manifest.cells if cells is None else cells) if cell.info is not None)
    return kinds_among(machine_of(manifest, cell) for cell in started) or [manifest.machine]


def in_common(machines: Sequence[Machine]) -> dict[str, str | int]:
    """One description of them all."""
    first, *others = machines
    facts = [{**machine, **hardware(machine)} for machine in (first, *others)]
    return {key: first[key] if all(one.get(key) == facts[0][key] for one in facts) else VARIES for key in first}


def is_timing(metric: Metric, suite: str) -> bool:
    """Whether it depends on the machine: time, RAM, and all that is seen under load."""
    timed = metric.unit in ("ms", "s") or metric.unit.endswith("/s")
    return (
        timed
        or metric.family in _BOUND_FAMILIES
        or metric.name in _BOUND_METRICS
        or find_suite(suite).scoring.machine_bound
    )


def timing_names(manifest: Manifest) -> set[str]:
    suite = manifest.plan["suite"]
    return {name for name, metric in metrics_by_name(manifest.plan["k"], suite).items() if is_timing(metric, suite)}


def unpooled(manifest: Manifest, rows: Iterable[Measurement]) -> list[Measurement]:
    """The same rows, but with a reason in place of any timing that spans repeats on unlike machines."""
    mixed = {name for name, own in manifest.cells_by_system().items() if len(machines_of(manifest, own)) > 1}
    if not mixed:
        return list(rows)
    suite = manifest.plan["suite"]
    metrics = metrics_by_name(manifest.plan["k"], suite)

    def kept_apart(row: Measurement) -> Measurement:
        if row.repeat is not None or (row.system, cell_params(row.params, suite)) not in mixed:
            return row
        metric = metrics[split_pairs(row.slice).get("curve", row.metric)]
        if not is_timing(metric, suite):
            return row
        gap = replace(row, value=None, low=None, high=None, outcome="not_measurable", facts=flagged(UNLIKE))
        if row.metric == GROWTH:
            return replace(gap, unit=metric.unit, note=f"{CANNOT_TELL}: {UNLIKE}")
        return row if row.value is None else replace(gap, n=0, note=UNLIKE)

    return list(map(kept_apart, rows))
