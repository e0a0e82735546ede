"""The controller's Prometheus series, read from the database at each scrape."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Protocol, get_args

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memcurve.remote.status import RunStatus, describe
from memcurve.server.lab import Lab
from memcurve_analysis.manifest import RunState


class GpuChoice(Protocol):
    """The device that the lab uses, or `none` and why."""

    @property
    def device(self) -> str: ...

    @property
    def reason(self) -> str: ...


def metrics_registry(lab: Lab, gpu: Callable[[], GpuChoice]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_LabSeries(lab, gpu))
    ProcessCollector(registry=registry)
    return registry


class _LabSeries(Collector):
    def __init__(self, lab: Lab, gpu: Callable[[], GpuChoice]) -> None:
        self._lab, self._gpu = lab, gpu
        self._ended: dict[str, RunState] = {}

    def collect(self) -> Iterator[GaugeMetricFamily]:
        counts, going = self._runs()
        runs = GaugeMetricFamily("memcurve_runs", "Runs in each state.", labels=["state"])
        for state in get_args(RunState):
            runs.add_metric([state], counts[state])
        ratio = GaugeMetricFamily("memcurve_run_progress_ratio", "How far a running run has come.", labels=["run"])
        stored = GaugeMetricFamily(
            "memcurve_events_stored", "Events stored in the cell in hand.", labels=["run", "system", "params", "repeat"]
        )
        for run in going:
            ratio.add_metric([run.id], run.progress.ratio)
            for cell in run.cells:
                if cell.number == run.progress.cell:
                    stored.add_metric([run.id, cell.system, cell.params, str(cell.repeat)], run.progress.events_stored)
        gpu = GaugeMetricFamily("memcurve_lab_gpu_info", "The GPU, or why there is none.", labels=["device", "reason"])
        choice = self._gpu()
        gpu.add_metric([choice.device, choice.reason], 1)
        yield from (runs, ratio, stored, gpu)

    def _runs(self) -> tuple[Counter[RunState], list[RunStatus]]:
        """Reads the manifest of a run that has ended only once, so that a scrape stays cheap in an old lab."""
        queue = self._lab.queue
        known = queue.run_ids()
        settled = set(self._ended) - {job.run for job in queue.unfinished()}
        fresh = [describe(*found) for found in queue.look_up([run for run in known if run not in settled])]
        states = {run: self._ended[run] for run in known if run in settled} | {run.id: run.state for run in fresh}
        self._ended = {run: state for run, state in states.items() if state not in ("queued", "running")}
        return Counter(states.values()), [run for run in fresh if run.state == "running"]
