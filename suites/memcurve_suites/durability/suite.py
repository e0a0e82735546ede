"""The durability suite: a system that is killed and started again within one cell."""

import json
import shutil
import time
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal

from memcurve.cells.cell import LiveCell
from memcurve.cells.session import Session
from memcurve.launchers.base import Launched
from memcurve.launchers.clients import key_masker
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_contract.client import Client
from memcurve_suites.api import Advance, CellFailedError
from memcurve_suites.base import Suite
from memcurve_suites.common.id_mapping import Disguise
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.durability.events import HISTORIES
from memcurve_suites.durability.figures import SCORING
from memcurve_suites.durability.protocol import run_durability, stage_record
from memcurve_suites.durability.samples import Increments
from memcurve_suites.durability.views import VIEWS

_EVENTS_BEFORE_KILLS = 1000
_PROCESS_DEATH = (
    "These trials test process death, not power loss: what a killed process has handed to the kernel still reaches "
    "the disk, so a system that never syncs can pass them."
)


class RestartableSystem:
    """Implements `KillableSystem`."""

    cell: LiveCell
    _launched: Launched

    def __init__(self, session: Session, stack: ExitStack) -> None:
        self._session = session
        self._launch, self._attachment = stack.enter_context(ExitStack()), stack.enter_context(ExitStack())
        self._start()

    @property
    def can_be_killed(self) -> bool:
        return self._launched.revival is not None

    def kill(self) -> None:
        assert self._launched.revival
        self._launched.revival.kill()

    def restart(self) -> float:
        assert self._launched.revival
        session = self._session
        self._attachment.close()
        start = time.monotonic()
        try:
            self._launched = self._launched.revival.restart()
            self.cell = self._attachment.enter_context(session.attach(self._launched))
        except CellFailedError as failure:
            # The cell goes on, so the log is this trial's and not the cell's.
            said = key_masker(session.request.candidate)(f"{failure}\n{session.record.log_tail}").strip().splitlines()
            session.record.log_tail = ""
            raise CellFailedError(" … ".join(dict.fromkeys((said[0], said[-1]))), failure.outcome) from failure
        return session.ready_at - start

    def start_fresh(self) -> None:
        self._attachment.close()
        self._launch.close()
        if (folder := self._session.request.folder).exists():
            shutil.rmtree(folder)
        self._start()

    def connect(self) -> Client:
        return self._session.connect(self._launched)

    def increment(self, stage: int, way: Literal["naive", "safe"], processes: int, each: int) -> Increments:
        manifest, run_module = self._session.request.candidate.manifest, self._launched.run_module
        if not (manifest and manifest.family and run_module):
            return Increments(stage=stage, way=way, family=None)
        arguments = ["memcurve_adapters.contention", manifest.family, way, str(processes), str(each)]
        said = run_module(arguments, self._session.plan.options.timeout_s)
        return Increments(stage=stage, way=way, family=manifest.family, **json.loads(said))

    def task(self, label: str, steps: int, unit: str) -> AbstractContextManager[Advance]:
        return self._session.progress.task(label, steps, unit)

    def _start(self) -> None:
        self._launched = self._launch.enter_context(self._session.launch())
        self.cell = self._attachment.enter_context(self._session.attach(self._launched))


def _prepare(plan: Plan, scratch: Path, progress: Progress) -> tuple[Script, WorkloadRecord, list[str]]:
    record = stage_record(plan.stages[0] if plan.stages else _EVENTS_BEFORE_KILLS, plan.seed)
    script = Script(scratch / "events.jsonl", Disguise(plan.seed), 1, [Stage(record, [], [], [])])
    return script, WorkloadRecord(name="synthetic", kind="synthetic", agents=1, stages=[record]), [_PROCESS_DEATH]


def _measure(session: Session, script: Script) -> None:
    plan = session.plan
    assert plan.options.durability
    with ExitStack() as stack:
        run_durability(
            RestartableSystem(session, stack), script.stages[0].size, plan.seed, plan.options.durability, plan.options
        )


SUITE = replace(Suite(_prepare, _measure, agents=len(HISTORIES)), name="durability", scoring=SCORING, views=VIEWS)
