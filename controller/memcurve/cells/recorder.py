"""Saving one cell's samples as they come, its spending on chat among them, and its figures after each stage."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from memcurve.interrupts import shielded
from memcurve.models.chat_setup import mark_scripted
from memcurve.models.chats import ChatOutageError, GatewayChat, SpendingCapError
from memcurve.models.gateway import Gateway
from memcurve_analysis.figures import Subject
from memcurve_analysis.formatting import counted
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measuring import measure_stage, measure_step
from memcurve_analysis.samples import (
    Call,
    ChatSample,
    DatabaseServer,
    LedgerPhase,
    MemorySample,
    Sample,
    SizeSample,
    StageSample,
    StepEnd,
    WriteSample,
)
from memcurve_analysis.suites import find_suite
from memcurve_models.chat.settings import Role
from memcurve_models.chat.wire import ChatUsage
from memcurve_models.control import GatewayError
from memcurve_results.database import StoredRun
from memcurve_suites.api import Phase

_FLUSH_EVERY_S = 1.0
_PHASES: dict[Phase, LedgerPhase] = {"ingest": "ingest", "write": "ingest", "query": "retrieve"}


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
        self.started_for: int | None = None
        """The stage in hand, where the system starts afresh for each."""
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
        if not sample.stage:
            sample.started_for = self.started_for
        if isinstance(sample, StageSample | StepEnd):
            sample.beside_run = self.others_were_going()
        if not self.subject.timed and isinstance(sample, Call):
            # As a control's, so that no surface can take it for a measurement.
            sample.ms, sample.system_ms = 0, None
        # A budget still holds RAM to its limit.
        if self.subject.timed or not isinstance(sample, MemorySample):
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


class CellLedger:
    """A system's call belongs to the phase in which it ends.

    A system may hide a call that the gateway could not serve, and would then be blamed for what it failed to
    remember. So an outage or the cap ends the cell, whatever the system made of it.
    """

    def __init__(self, gateway: Gateway, manifest: Manifest, cell: CellRecord, recorder: Recorder) -> None:
        self._gateway, self._cell, self._recorder = gateway, cell, recorder
        self._account, self._models = f"{manifest.run}-{cell.number}", manifest.chat_models
        self._own_chats: list[GatewayChat] = []
        self._outside_phases = ChatUsage()
        self._concurrency: int | None = None
        """The most in the last account that had calls."""
        self._loss: Exception | None = None
        self.system_has_called = False
        recorder.before_stage_ends = self._close_stage

    def chat(self, role: Role, phase: LedgerPhase) -> GatewayChat | None:
        if role not in self._models:
            return None
        self._own_chats.append(GatewayChat(self._gateway, role, self._account, phase))
        return self._own_chats[-1]

    @contextmanager
    def phase(self, name: Phase, stage: int, served: int) -> Iterator[None]:
        if name not in _PHASES or "chat" not in self._models:
            yield
            return
        self.check()
        try:
            yield
        finally:
            self._record_system(stage, _PHASES[name], served, self._take())
        self.check()

    def check(self) -> None:
        """Raises ChatOutageError or SpendingCapError if any of the system's calls was lost to either."""
        self._outside_phases += self._take()
        if self._loss:
            raise self._loss

    def _close_stage(self, stage: int, *, whole: bool) -> None:
        with suppress(*(() if whole else (ChatOutageError, SpendingCapError))):
            self.check()
        if self._outside_phases != ChatUsage():
            self._record_system(stage, "other", 0, self._outside_phases)
            self._outside_phases = ChatUsage()
        for chat in self._own_chats:
            if chat.usage() != ChatUsage():
                self._record(chat.take_sample(stage))

    def _take(self) -> ChatUsage:
        if "chat" not in self._models:
            return ChatUsage()
        try:
            account = self._gateway.control.chat.take_account(self._account)
        except GatewayError as error:
            self._loss = self._loss or ChatOutageError(str(error))
            return ChatUsage()
        if account.usage.capped:
            self._loss = SpendingCapError(f"{account.reason}.")
        elif account.usage.failed:
            self._loss = self._loss or ChatOutageError(f"{account.reason}.")
        if account.usage.requests or account.usage.cached.calls:
            self.system_has_called = self._models["chat"].called_by_systems = True
        self._concurrency = account.concurrency or self._concurrency
        return account.usage

    def _record_system(self, stage: int, phase: LedgerPhase, served: int, usage: ChatUsage) -> None:
        scripted = self._models["chat"].scripted
        sample = ChatSample(stage=stage, phase=phase, served=served, scripted=scripted, **usage.model_dump())
        sample.replayed = usage.cached.calls > 0
        sample.concurrency = self._concurrency if usage.paid.calls else None
        self._record(sample)

    def _record(self, sample: ChatSample) -> None:
        if sample.scripted and sample.paid.calls + sample.cached.calls:
            mark_scripted(self._cell)
        self._recorder.record(sample)
