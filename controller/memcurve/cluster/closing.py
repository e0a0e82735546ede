"""Ending a run's cells on the lab's side, when no node will."""

from collections.abc import Mapping, Sequence
from functools import partial

import sqlalchemy as sa

from memcurve.cells.cell_runner import INTERRUPTED, CellRunner
from memcurve.cells.recorder import Recorder
from memcurve_analysis.machines import in_common, machine_of
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.recomputing import subject_of
from memcurve_analysis.samples import Sample, StageSample, WriteSample
from memcurve_results.attempts import Attempt
from memcurve_suites.api import CellFailedError


def name_machines(manifest: Manifest) -> None:
    """Makes the manifest's machine that of its cells. One that was measured here keeps this machine as its own."""
    for cell in manifest.cells:
        if cell.info is not None:
            cell.machine = dict(machine_of(manifest, cell))
    if machines := [cell.machine for cell in manifest.cells if cell.machine]:
        manifest.machine = in_common(machines)


def close_cells(runner: CellRunner, engine: sa.Engine, failures: Mapping[int, CellFailedError]) -> None:
    """Shuts out every node, and brings the runner's manifest up to date with what they wrote."""
    manifest = runner.manifest
    closed = [cell.number for cell in manifest.cells if Attempt(engine, manifest.run, cell.number).close()]
    for name, value in runner.stored.manifest():
        setattr(manifest, name, value)
    for record in manifest.cells:
        if record.number in closed:
            _write_off(runner, record, failures.get(record.number, INTERRUPTED))
    name_machines(manifest)
    runner.stored.save_manifest(manifest)


def _write_off(runner: CellRunner, record: CellRecord, why: CellFailedError) -> None:
    """Its finished stages are kept, and scored again, since the node may have ended before it saved their figures."""
    samples = list(runner.stored.cell_samples(record.number))
    finished = [sample.stage for sample in samples if isinstance(sample, StageSample)]
    subject = subject_of(runner.manifest, record)
    runner.stored.revise(record, (), (), [row for stage in finished for row in measure_stage(subject, stage, samples)])
    runner.take_over(record, why, partial(_catch_up, runner, finished, samples))


def _catch_up(runner: CellRunner, finished: Sequence[int], samples: Sequence[Sample], recorder: Recorder) -> None:
    """To where the node's own recorder stood."""
    recorder.finished_stages = set(finished)
    if runner.plan.outline.fresh_stages:
        samples = [sample for sample in samples if sample.stage and sample.stage not in finished]
    if runner.plan.outline.agents and samples:
        recorder.begin_population(samples[-1].stage)
        recorder.population = samples[-1].population
    recorder.events = sum(one.events for one in samples if isinstance(one, WriteSample) and one.outcome == "ok")
