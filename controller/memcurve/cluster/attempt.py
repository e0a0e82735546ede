"""One attempt at a cell, on a node: `python -m memcurve.cluster.attempt SCRATCH`.

It catches no signal. An attempt that is stopped must leave its cell open, for another attempt or for the lab to close.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import sqlalchemy as sa

from memcurve.cells.cell_runner import CellRunner
from memcurve.cluster.order import INPUTS, ORDER, REPORT, AttemptReport, Order
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.launchers.instruments import open_instruments
from memcurve.machine import describe_machine
from memcurve.models.chat_setup import start_chats
from memcurve.models.gateway import Gateway, embedder_record
from memcurve.plans.candidates import Candidate, resolve_candidates
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.manifest import Manifest
from memcurve_models.chat.settings import Role
from memcurve_models.chat.wire import ChatSelection, Choice
from memcurve_models.settings import ModelUnavailable
from memcurve_results.attempts import Attempt, SupersededError
from memcurve_results.database import Database
from memcurve_results.record import ResultsError
from memcurve_workloads.model import WorkloadError


class _Warnings(Progress):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


class _NodeRun(Attempt):
    """It also shares what the node's own gateway has seen."""

    def __init__(self, engine: sa.Engine, order: Order, gateway: Gateway) -> None:
        super().__init__(engine, order.run, order.cell)
        self._gateway = gateway
        # A node's gateway keeps a cell's total in its home, over all attempts there.
        self._node = sha256(f"{socket.gethostname()} {Home.from_environment().root}".encode()).hexdigest()[:12]

    def merge(self, shared: Manifest, own: Manifest) -> None:
        spent = self.own(shared).node_spending | ({self._node: own.chat_spending} if own.chat_spending else {})
        super().merge(shared, own.model_copy(deep=True))
        self.own(shared).node_spending = spent
        shared.reranker = shared.reranker or own.reranker
        shared.reader = own.reader or shared.reader
        for role, model in own.chat_models.items():
            shared.chat_models[role].called_by_systems |= model.called_by_systems
        if self.own(own).state != "running":
            shared.embedder = embedder_record(self._gateway) or shared.embedder


def attempt(order: Order, scratch: Path, progress: Progress) -> None:
    plan = Plan.model_validate(order.plan, context={"folder": scratch / INPUTS})
    with (
        Database(order.database_url) as database,
        open_instruments(
            plan, Home.from_environment(), scratch.name, progress, labelled_only=False, resumed=False
        ) as instruments,
    ):
        stored = _NodeRun(database.engine, order, instruments.gateway)
        if not (manifest := stored.begin(describe_machine())):
            return
        record = stored.own(manifest)
        # So that this copy's total is this cell's alone, on this node.
        manifest.chat_spending = None
        for cell in manifest.cells:
            cell.node_spending = {}
        candidates = resolve_candidates(plan, lambda _: f"run {order.run}")
        candidate = next(one for one in candidates if (one.entry.name, one.params) == (record.system, record.params))
        script, workload, _ = prepare_inputs(plan, scratch, progress)
        if workload.stages != manifest.workload.stages:
            raise InputError("its events or questions have other fingerprints than the run's. Did a file change?")
        _start_models(plan, candidate, instruments.gateway, manifest, f"{order.run}-{order.cell}")
        CellRunner(
            plan=plan,
            script=script,
            manifest=manifest,
            stored=stored,
            instruments=instruments,
            scratch=scratch,
            progress=progress,
            unready=instruments.prepare(plan, [candidate], Progress()),
        ).run(record, candidate)


def _start_models(plan: Plan, candidate: Candidate, gateway: Gateway, manifest: Manifest, account: str) -> None:
    """Raises InputError unless they are the run's own."""
    if candidate.needs_embeddings:
        # Its absence is written down as the cell's failure, as on one machine.
        with suppress(ModelUnavailable):
            gateway.start()
        theirs, own = manifest.embedder, embedder_record(gateway)
        if theirs and own and not theirs.is_same_model(own):
            raise InputError(f"its embedding model {own.name} is not the run's. Give every node the same files.")
    called: list[Role] = ["chat"] if candidate.needs_chat else []
    if not plan.chosen_suite.scoring.tasks:
        called.append("reader")
    for role, model in start_chats(gateway, plan.models, account, Progress(), called).items():
        if model.identity != manifest.chat_models[role].identity:
            raise InputError(f"its {role} model {model.name} is not the run's. Give every node the same files.")
    if "chat" in plan.models.chats and "chat" not in called:
        # A system may call it without having said so. It is then loaded on that call.
        chosen = {role: one for role, one in plan.models.chats.items() if role in (*called, "chat")}
        choices = {role: Choice(settings=one, key=os.environ.get(one.key_env or "")) for role, one in chosen.items()}
        gateway.serve()
        gateway.control.chat.select(ChatSelection(run=account, models=choices))


def main(scratch: Path) -> None:
    # Ray blocks Ctrl-C in its workers, and a system must not inherit that.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    order, progress = Order.model_validate_json((scratch / ORDER).read_text()), _Warnings()
    (scratch / ORDER).unlink()
    try:
        attempt(order, scratch, progress)
        report = AttemptReport(warnings=progress.messages)
    except SupersededError as error:
        report = AttemptReport(outcome="lost", reason=str(error))
    except (InputError, WorkloadError, ModelUnavailable) as error:
        report = AttemptReport(outcome="unfit", reason=str(error))
    except (ResultsError, OSError) as error:
        report = AttemptReport(outcome="failed", reason=str(error))
    (scratch / REPORT).write_text(report.model_dump_json())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
