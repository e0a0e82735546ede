"""The auditability suite: a system whose own account is tried, and whose files are edited while it is down."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from memcurve.cells.data_files import overwrite
from memcurve.cells.session import Session
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.auditability.facts import HISTORIES
from memcurve_suites.auditability.figures import SCORING
from memcurve_suites.auditability.protocol import run_auditability, stage_record
from memcurve_suites.auditability.views import VIEWS
from memcurve_suites.base import Suite
from memcurve_suites.common.id_mapping import Disguise
from memcurve_suites.common.script import Script, Stage
from memcurve_suites.durability.suite import RestartableSystem

_EARNED = "An ability is earned by behaviour that the lab checks. Its origin is what the system's adapter declares."


class _EditableSystem(RestartableSystem):
    """Implements `AuditedSystem`."""

    @property
    def can_be_edited(self) -> bool:
        return self.can_be_killed and bool(self._folders()) and not self._launched.watch.containers

    def edit(self, old: bytes, new: bytes) -> int:
        return overwrite(self._folders(), old, new)

    def _folders(self) -> list[Path]:
        """Only those that the lab made for this cell."""
        watch, own = self._launched.watch, self._session.request.folder.resolve()
        watched = [*watch.paths, *(path for service in watch.services for path in service.paths)]
        return [path for path in watched if path.resolve().is_relative_to(own)]


def _prepare(plan: Plan, scratch: Path, progress: Progress) -> tuple[Script, WorkloadRecord, list[str]]:
    record = stage_record(plan.seed)
    script = Script(scratch / "events.jsonl", Disguise(plan.seed), 1, [Stage(record, [], [], [])])
    return script, WorkloadRecord(name="synthetic", kind="synthetic", agents=1, stages=[record]), [_EARNED]


def _measure(session: Session, script: Script) -> None:
    with ExitStack() as stack:
        run_auditability(_EditableSystem(session, stack), session.plan.seed, session.plan.options.settle_timeout_s)


SUITE = replace(Suite(_prepare, _measure, agents=len(HISTORIES)), name="auditability", scoring=SCORING, views=VIEWS)
