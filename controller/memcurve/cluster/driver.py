"""Handing a run's cells to Ray, which places them and tries again when a node is lost, and following them."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import ray
import sqlalchemy as sa
from ray.exceptions import RayError, RayTaskError

from memcurve.cells.cell_runner import INTERRUPTED, CellRunner
from memcurve.cells.recorder import Recorder
from memcurve.cluster.connection import connected, lost_among, measuring_nodes, probe
from memcurve.cluster.nodes import RESOURCE, CellResources, refuse_shared_machines, refuse_unfit, request_of, versions
from memcurve.cluster.order import AttemptReport, Order, PortablePlan, named_keys
from memcurve.cluster.tasks import LostError, measure_cell
from memcurve.errors import CutShortError, InputError
from memcurve.interrupts import shielded
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.machines import in_common, kinds_among, machine_of
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measuring import measure_stage, subject_of
from memcurve_analysis.samples import Sample, StageSample, WriteSample
from memcurve_results.attempts import Attempt
from memcurve_results.database import Database, Revision
from memcurve_suites.api import CellFailedError

RETRIES = 3
REPLACEMENT_S = 300
"""How long cells wait for a new node, once the last that could take them is lost."""

_LOOK_EVERY_S = 1
_CANCEL_S = 30
_UNLIKE_NODES = (
    "The nodes are not all alike. Time and RAM will be given for each repeat alone wherever a system's repeats fall "
    "on unlike machines. Let only nodes of one kind measure, to have means and laws of those too."
)


@dataclass(frozen=True, slots=True)
class Cluster:
    """One that has been joined, and can run the plan."""

    portable: PortablePlan
    requests: Mapping[tuple[str, str], CellResources]
    versions: dict[str, str]
    database_url: str
    keys: dict[str, str]

    def __repr__(self) -> str:
        return "Cluster(…)"

    def measure(self, runner: CellRunner) -> None:
        """Returns or raises only once no node can write any more, and every cell has its rows."""
        manifest = runner.manifest
        name_machines(manifest)
        runner.stored.save_manifest(manifest)
        tasks = _Tasks(runner, self.requests)
        try:
            files, pieces = self.portable.send(ray.put)
            for record in (cell for cell in manifest.cells if cell.state == "waiting"):
                order = Order(
                    run=manifest.run,
                    cell=record.number,
                    versions=self.versions,
                    plan=self.portable.plan,
                    files=files,
                    database_url=self.database_url,
                    keys=self.keys,
                )
                tasks.submit(record, order, pieces)
            tasks.follow()
        finally:
            with shielded():
                tasks.cancel()
                with Database(self.database_url) as database:
                    close_cells(runner, database.engine, tasks.failures)


@contextmanager
def join(plan: Plan, candidates: Sequence[Candidate], database_url: str, progress: Progress) -> Iterator[Cluster]:
    """Raises InputError unless the cluster can run every cell."""
    assert plan.cluster
    portable, own = PortablePlan(plan), versions()
    with connected(plan.cluster):
        # Ray lists a dead node as alive until it has missed several heartbeats.
        while True:
            refuse_unfit(nodes := measuring_nodes())
            requests = {(one.entry.name, one.params): request_of(plan, one, nodes) for one in candidates}
            with progress.task("checking the nodes", None, ""):
                machines = probe(nodes, own, database_url)
            if not (lost := lost_among(nodes)):
                break
            for node in lost:
                progress.warn(f"Node {node.name} is lost, and is left out.")
        refuse_shared_machines(nodes)
        if busy := len(nodes) - len(machines):
            progress.warn(
                f"Of {len(nodes)} nodes, {busy} are busy with another run. Cells take them as they come free."
            )
        if len(kinds_among(machines)) > 1:
            progress.warn(_UNLIKE_NODES)
        yield Cluster(portable, requests, own, database_url, named_keys(plan, candidates))


class _Tasks:
    def __init__(self, runner: CellRunner, requests: Mapping[tuple[str, str], CellResources]) -> None:
        self._runner, self._requests = runner, requests
        self._remote: Any = ray.remote(measure_cell)
        self._pending: dict[Any, CellRecord] = {}
        self._told = {cell.number: cell.attempts for cell in runner.manifest.cells}
        self._last_feasible: dict[int, float] = {}
        self.failures: dict[int, CellFailedError] = {}

    def submit(self, record: CellRecord, order: Order, pieces: list[Any]) -> None:
        request = self._requests[record.system, record.params]
        task = self._remote.options(
            num_cpus=request.cpus,
            num_gpus=request.gpus,
            resources={RESOURCE: 1},
            max_retries=RETRIES,
            retry_exceptions=[LostError],
        )
        self._pending[task.remote(order.model_dump_json(), pieces)] = record
        self._last_feasible[record.number] = time.monotonic()

    def follow(self) -> None:
        while self._pending:
            with shielded():
                ended, _ = ray.wait(list(self._pending), timeout=_LOOK_EVERY_S)
            cells = {cell.number: cell for cell in self._runner.stored.manifest().cells}
            for record in self._pending.values():
                self._tell_of_start(record, cells[record.number])
            for task in ended:
                self._take(task, cells[self._pending.pop(task).number])
            self._give_up_on_stranded()

    def cancel(self) -> None:
        for task in self._pending:
            ray.cancel(task)
        if self._pending:
            ray.wait(list(self._pending), num_returns=len(self._pending), timeout=_CANCEL_S)

    def _tell_of_start(self, submitted: CellRecord, now: CellRecord) -> None:
        if now.attempts > self._told[now.number]:
            self._told[now.number] = now.attempts
            self._runner.progress.cell_started(now, len(self._told))
            if now.attempts > submitted.attempts + 1:
                self._runner.progress.warn("Its earlier attempt was lost, so it starts over.")
            self._runner.progress.cell_ended(submitted)

    def _take(self, task: Any, record: CellRecord) -> None:
        progress, run = self._runner.progress, self._runner.manifest.run
        resume = f"Finished cells are kept. Mend that, then run: memcurve resume {run}"
        try:
            report = AttemptReport.model_validate_json(ray.get(task))
        except RayError as error:
            said = str(error.cause if isinstance(error, RayTaskError) else error).strip().partition("\n")[0]
            self.failures[record.number] = CellFailedError(f"the cluster could not finish it: {said}")
            return
        if report.outcome == "unfit":
            raise InputError(f"Node {report.node} cannot measure: {report.reason.rstrip('.')}. {resume}")
        if report.outcome == "failed":
            raise CutShortError(f"Run {run} was cut short on node {report.node}: {report.reason}\n{resume}")
        if report.warnings or record.note:
            progress.cell_started(record, len(self._told))
        for warning in report.warnings:
            progress.warn(warning)
        progress.cell_ended(record)

    def _give_up_on_stranded(self) -> None:
        """Ray would keep them waiting for ever."""
        nodes, now = measuring_nodes(), time.monotonic()
        for task, record in list(self._pending.items()):
            if any(map(self._requests[record.system, record.params].fits, nodes)):
                self._last_feasible[record.number] = now
            elif now - self._last_feasible[record.number] > REPLACEMENT_S:
                ray.cancel(task)
                del self._pending[task]
                self.failures[record.number] = CellFailedError("the cluster has lost every node that could run it")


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
    rows = [row for stage in finished for row in measure_stage(subject, stage, samples)]
    runner.stored.revise([Revision(record, (), (), rows)])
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
