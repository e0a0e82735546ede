"""A run as it may be handed to others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isclose
from operator import attrgetter

from memcurve_analysis.manifest import SCORING, Manifest
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.measuring import measure_stage, subject_of
from memcurve_analysis.places import spanning_rows
from memcurve_analysis.redaction.manifest import manifest_rules, packaged_systems
from memcurve_analysis.redaction.rules import redact
from memcurve_analysis.redaction.samples import numbered_components, pass_rules, sample_rules
from memcurve_analysis.samples import Sample, StageSample
from memcurve_analysis.suites import find_suite
from memcurve_results.bundle import samples_by_cell
from memcurve_results.record import ResultsError, RunRecord


def as_published(record: RunRecord) -> RunRecord:
    """The record itself, unless its plan has `no_text`: then a view with none of the user's text."""
    return _WithoutText(record) if _must_redact(record.manifest()) else record


def published_manifest(manifest: Manifest) -> Manifest:
    """The same for a manifest alone."""
    return redact(manifest, manifest_rules(manifest)) if _must_redact(manifest) else manifest


def _must_redact(manifest: Manifest) -> bool:
    return bool(manifest.plan.get("no_text")) and not manifest.text_left_out


def _ensure_unchanged(stored: Iterable[Measurement], rescored: Iterable[Measurement]) -> None:
    """A suite whose figure rests on text that it keeps no stand-in for would publish a wrong one."""
    key = attrgetter("system", "params", "repeat", "stage", "agents", "slice", "metric")
    values = {key(row): row.value for row in stored}
    for row in rescored:
        before = values.get(key(row))
        if (
            row.slice == ALL
            and before is not None
            and (row.value is None or not isclose(row.value, before, abs_tol=1e-9))
        ):
            raise ResultsError(
                f"{row.metric} of the suite {row.suite} rests on text, which --no-text leaves out. "
                "Have its samples hold the outcome as a number or a flag, or leave out --no-text, and start a new run."
            )


class _WithoutText:
    def __init__(self, record: RunRecord) -> None:
        self._record = record
        self._rows: list[Measurement] | None = None

    def manifest(self) -> Manifest:
        return published_manifest(self._record.manifest())

    def measurements(self) -> list[Measurement]:
        """Scored anew, since notes and slices quote the samples, and must quote those that are published."""
        if self._rows is None:
            manifest, by_cell = self.manifest(), samples_by_cell(self)
            rows, stored = list(_stage_rows(manifest, by_cell)), self._record.measurements()
            if manifest.scoring == SCORING:
                _ensure_unchanged(stored, rows)
            if any(row.repeat is None or row.stage is None for row in stored):
                rows += spanning_rows(manifest, rows, self.samples("query"), by_cell.__getitem__)
            self._rows = rows
        return list(self._rows)

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        manifest = self._record.manifest()
        packaged = packaged_systems(manifest)
        own_cells = {cell.number for cell in manifest.cells if cell.system in packaged}
        rules = {
            **sample_rules(manifest.workload.kind),
            **pass_rules(manifest),
            **find_suite(manifest.plan["suite"]).scoring.redaction,
        }
        outside = {**rules, **numbered_components()}
        for number, sample in self._record.samples(kind):
            yield number, redact(sample, rules if number in own_cells else outside)


def _stage_rows(manifest: Manifest, by_cell: Mapping[int, Sequence[Sample]]) -> Iterator[Measurement]:
    for cell in manifest.cells:
        samples = by_cell[cell.number]
        for end in samples:
            if isinstance(end, StageSample):
                yield from measure_stage(subject_of(manifest, cell), end.stage, samples)
