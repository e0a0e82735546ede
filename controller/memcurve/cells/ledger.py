"""One cell's spending on chat, from the gateway's meter to its samples."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memcurve.cells.recorder import Recorder
from memcurve.models.chat_setup import mark_scripted
from memcurve.models.chats import ChatOutageError, GatewayChat, SpendingCapError
from memcurve.models.gateway import Gateway
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import ChatSample, LedgerPhase
from memcurve_models.chat.settings import Role
from memcurve_models.chat.wire import ChatUsage
from memcurve_models.control import GatewayError
from memcurve_suites.api import Phase

_PHASES: dict[Phase, LedgerPhase] = {"ingest": "ingest", "write": "ingest", "query": "retrieve"}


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
        if account.usage.requests:
            self.system_has_called = self._models["chat"].called_by_systems = True
        return account.usage

    def _record_system(self, stage: int, phase: LedgerPhase, served: int, usage: ChatUsage) -> None:
        scripted = self._models["chat"].scripted
        self._record(ChatSample(stage=stage, phase=phase, served=served, scripted=scripted, **usage.model_dump()))

    def _record(self, sample: ChatSample) -> None:
        if sample.scripted and sample.paid.calls + sample.cached.calls:
            mark_scripted(self._cell)
        self._recorder.record(sample)
