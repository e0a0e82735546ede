"""Saving one cell's samples as they come, and its figures after each stage."""

import time
from collections.abc import Callable
from typing import Literal

from memcurve.interrupts import shielded
from memcurve_analysis.figures import Subject, measure_stage
from memcurve_analysis.manifest import DatabaseServer
from memcurve_analysis.samples import Sample, SizeSample, StageSample, WriteSample
from memcurve_results.database import StoredRun

_FLUSH_EVERY_S = 1.0


class Recorder:
    """Figures are computed from what the database holds, never from anything that it does not."""

    def __init__(self, stored: StoredRun, cell: int, subject: Subject, agents: int) -> None:
        self._stored, self._cell, self._agents = stored, cell, agents
        self._waiting: list[Sample] = []
        self._flushed_at = time.monotonic()
        self.subject = subject
        self.events = 0
        self.database: DatabaseServer | None = None
        self.on_sample: Callable[[Sample], None] = lambda sample: None
        self.before_stage_ends: Callable[..., None] = lambda stage, whole: None
        self.finished_stages: set[int] = set()

    def record(self, sample: Sample) -> None:
        self._waiting.append(sample)
        self.on_sample(sample)
        if isinstance(sample, WriteSample) and sample.outcome == "ok":
            self.events += sample.events
        elif isinstance(sample, SizeSample) and sample.database and sample.database.server:
            self.database = sample.database.server
        if time.monotonic() - self._flushed_at > _FLUSH_EVERY_S:
            self.flush()

    def flush(self) -> None:
        with shielded():
            self._stored.add_samples(self._cell, self._waiting)
            self._waiting, self._flushed_at = [], time.monotonic()

    def finish_stage(
        self, stage: int, outcome: Literal["ok", "error", "timeout", "stopped"] = "ok", note: str = ""
    ) -> None:
        with shielded():
            self.before_stage_ends(stage, whole=outcome == "ok")
            self.finished_stages.add(stage)
            self.record(StageSample(stage=stage, agents=self._agents, events=self.events, outcome=outcome, note=note))
            self.flush()
            self._stored.add_measurements(measure_stage(self.subject, stage, self._stored.cell_samples(self._cell)))
