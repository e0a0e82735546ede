"""Telling apart the machines of a run that had several kinds."""

from collections.abc import Iterable, Iterator

from memcurve_analysis.machines import hardware, machines_of, timing_names
from memcurve_analysis.manifest import CellRecord, Manifest


class MachineNames:
    """Each is named by the facts in which it differs from the others."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        kinds = [hardware(machine) for machine in machines_of(manifest)]
        self.several = len(kinds) > 1
        self._differing = [key for key in kinds[0] if any(kind.get(key) != kinds[0][key] for kind in kinds)]
        self._timings = timing_names(manifest) if self.several else set()

    def remarks(self, metric: str, cells: Iterable[CellRecord]) -> Iterator[str]:
        """For a figure of these cells. There are none unless the machine bears on it."""
        if metric in self._timings:
            for facts in map(hardware, machines_of(self._manifest, cells)):
                named = (f"{key.removesuffix('_bytes').replace('_', ' ')} {facts.get(key)}" for key in self._differing)
                yield f"On the machine with {', '.join(named)}"
