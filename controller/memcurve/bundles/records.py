"""Finding a run by its bundle, a folder or a zip archive, or by its id, and one system's part of it."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from memcurve.errors import InputError, suggest
from memcurve.home import Home
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement, split_pairs
from memcurve_analysis.samples import Sample
from memcurve_report.markup import one_line
from memcurve_results.archive import bundle_folder
from memcurve_results.bundle import Bundle, ensure_sealed, holds_run
from memcurve_results.privacy import as_published
from memcurve_results.record import RunRecord

Configuration = tuple[str, str]
"""A system's name and its params."""


def is_folder(run: str) -> bool:
    return Path(run).exists() or "/" in run


def open_record(run: str, stack: ExitStack, home: Home | None = None) -> RunRecord:
    """As it may be shown: without text, where its plan says so. A changed or unsealed bundle is refused."""
    if is_folder(run):
        bundle = Bundle(folder := stack.enter_context(bundle_folder(Path(run))))
        ensure_sealed(folder)
        return as_published(bundle)
    return as_published(stack.enter_context((home or Home.from_environment()).open_database()).run(run))


def bundle_of(manifest: Manifest, home: Home) -> Path | None:
    """Where a run of this lab has its bundle, if it is still there."""
    places = filter(None, (manifest.plan.get("out"), home.bundle(manifest.run)))
    return next((Path(place) for place in places if holds_run(Path(place), manifest.run)), None)


def spelled(system: Configuration) -> str:
    return ":".join(filter(None, system))


def configurations(manifest: Manifest, name: str = "") -> list[Configuration]:
    """Those of a run's systems that a name stands for, or all."""
    systems = {(cell.system, cell.params): cell.label for cell in manifest.cells}
    chosen = [one for one, label in systems.items() if name in ("", one[0], spelled(one), series_label(*one), label)]
    if not chosen:
        raise InputError(one_line(f"Run {manifest.run} has no system {name!r}. {suggest(name, map(spelled, systems))}"))
    return chosen


class Part:
    """A run's record, less all but one system's cells."""

    def __init__(self, record: RunRecord, system: str) -> None:
        self._record, self._whole = record, record.manifest()
        self._chosen = configurations(self._whole, system)

    def manifest(self) -> Manifest:
        cells = [cell for cell in self._whole.cells if (cell.system, cell.params) in self._chosen]
        return self._whole.model_copy(update={"cells": cells})

    def measurements(self) -> list[Measurement]:
        rows = self._record.measurements()
        own = {key for key in {(row.system, row.params) for row in rows} if self._owner(*key) in self._chosen}
        return [row for row in rows if (row.system, row.params) in own]

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        numbers = {cell.number for cell in self.manifest().cells}
        return ((number, sample) for number, sample in self._record.samples(kind) if number in numbers)

    def _owner(self, system: str, params: str) -> Configuration:
        """A row's params are its cell's, and may add to them."""
        pairs = split_pairs(params).items()
        own = (cell.params for cell in self._whole.cells if cell.system == system)
        return system, max((one for one in own if split_pairs(one).items() <= pairs), key=len, default=params)
