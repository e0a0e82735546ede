"""Saving one cell's samples as they come, and its figures after each stage."""

import time
from collections.abc import Callable
from typing import Literal

from memcurve.interrupts import shielded
from memcurve_analysis.figures import Subject
from memcurve_analysis.formatting import counted
from memcurve_analysis.measuring import measure_stage, measure_step
from memcurve_analysis.samples import DatabaseServer, Sample, SizeSample, StageSample, StepEnd, WriteSample
from memcurve_analysis.suites import find_suite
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
        self.others_were_going: Callable[[], bool] = lambda: False
        self.finished_stages: set[int] = set()
        self.population: int | None = None
        """In a suite that goes by steps, the agents of the step in hand, which each sample is given."""
        self._events_an_agent = 0
        self._saved_steps: set[tuple[int | None, int]] = set()

    def begin_population(self, events_an_agent: int) -> None:
        self.events, self.population, self._events_an_agent = 0, 0, events_an_agent

    def begin_step(self, stage: int, agents: int) -> None:
        """Saves the figures of the step before, to which no sample can be added any more."""
        with shielded():
            before, self.population = self.population, agents
            if before:
                self.flush()
                samples = self._stored.cell_samples(self._cell)
                self._stored.add_measurements(measure_step(self.subject, stage, before, samples))
                self._saved_steps.add((stage, before))

    def stopped_because(self, failure: Exception) -> str:
        each = self._events_an_agent
        reached = counted(self.events // each, "agent", "agents") if each else f"{self.events:,} events"
        return f"stopped at {reached}, because {failure}"

    def record(self, sample: Sample) -> None:
        if self.population is not None:
            sample.population = self.population
        if isinstance(sample, StageSample | StepEnd):
            sample.beside_run = self.others_were_going()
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
            rows = measure_stage(self.subject, stage, self._stored.cell_samples(self._cell))
            fitted = {one.name for one in find_suite(self.subject.suite).scoring.metrics if one.fitted}
            self._stored.add_measurements(
                [row for row in rows if row.metric in fitted or (row.stage, row.agents) not in self._saved_steps]
            )
