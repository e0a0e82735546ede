"""The queue of runs that were posted to a server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from memcurve_analysis.manifest import Manifest, RunState
from memcurve_results import schema
from memcurve_results.locks import try_lock

_TURN_LOCK = int.from_bytes(b"mc-queue", "big")

jobs = sa.Table(
    "queue",
    schema.METADATA,
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("run", sa.Text, nullable=False, unique=True),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("state", "submitted", "plan", "reason")),
    sa.Column("systems", sa.JSON, nullable=False),
    sa.Column("progress", sa.JSON),
    *(sa.Column(name, sa.Boolean, nullable=False) for name in ("cancelling", "bad_input")),
)


class Job(BaseModel):
    """A posted run. It has a manifest only once its workload has been read."""

    run: str
    state: RunState
    submitted: datetime
    systems: list[str]
    progress: dict[str, Any] | None
    cancelling: bool
    reason: str
    """Why it failed, where no cell says so."""
    bad_input: bool


class Queue:
    """Shared by every server on one database."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def add(self, run: str, plan: str, systems: Sequence[str]) -> None:
        values = {"run": run, "plan": plan, "systems": list(systems), "submitted": datetime.now(UTC).isoformat()}
        with self._engine.begin() as connection:
            connection.execute(
                jobs.insert().values(state="queued", reason="", cancelling=False, bad_input=False, **values)
            )

    def job(self, run: str) -> Job | None:
        return next(iter(self._jobs(jobs.c.run == run)), None)

    def unfinished(self) -> list[Job]:
        """In the order in which they were posted."""
        return self._jobs(jobs.c.state.in_(("queued", "running")))

    def run_ids(self) -> list[str]:
        """Of every run, posted or made on the command line, oldest first."""
        with self._engine.connect() as connection:
            return sorted(connection.scalars(sa.union(sa.select(jobs.c.run), sa.select(schema.runs.c.id))))

    def look_up(self, runs: Sequence[str]) -> list[tuple[Job | None, Manifest | None]]:
        """What there is of each known run."""
        # Jobs are read first: one that has ended then never comes with a manifest from before its end.
        posted = {job.run: job for job in self._jobs(jobs.c.run.in_(runs))}
        query = sa.select(schema.runs.c.id, schema.runs.c.manifest).where(schema.runs.c.id.in_(runs))
        with self._engine.connect() as connection:
            manifests = {run: Manifest.model_validate_json(text) for run, text in connection.execute(query)}
        return [(posted.get(run), manifests.get(run)) for run in runs if run in posted or run in manifests]

    def count_measurements(self, run: str) -> int:
        with self._engine.connect() as connection:
            return connection.execute(sa.select(sa.func.count()).where(schema.measurements.c.run == run)).scalar_one()

    def claim(self, run: str) -> str | None:
        """Marks a queued run as running and hands over its plan, to one caller only."""
        with self._engine.connect() as connection:
            plan: str | None = connection.scalar(sa.select(jobs.c.plan).where(jobs.c.run == run))
        # A plan's `env` may hold keys, so it is kept no longer than it must be.
        return plan if self._update(run, ["queued"], state="running", plan="") else None

    def requeue(self, run: str) -> bool:
        """Queues a failed or cancelled run again, with no plan, which tells its worker to resume it."""
        return self._update(run, ["failed", "cancelled"], state="queued", reason="", cancelling=False, bad_input=False)

    def save_progress(self, run: str, progress: dict[str, Any]) -> None:
        self._update(run, ["running"], progress=progress)

    def cancel(self, run: str) -> None:
        """Ends a queued run at once. A running one is flagged, for the server that runs it to stop."""
        self._update(run, ["queued"], state="cancelled", plan="")
        self._update(run, ["running"], cancelling=True)

    def finish(self, run: str, state: RunState, reason: str = "", *, bad_input: bool = False) -> None:
        storable = reason.replace("\0", "").encode(errors="replace").decode()
        self._update(run, ["queued", "running"], state=state, reason=storable, bad_input=bad_input, plan="")

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether the caller got the right to run a job. One process has it at a time, and loses it when it dies."""
        if self._engine.dialect.name == "sqlite":
            with Path(f"{self._engine.url.database}.turn").open("a") as file:
                yield try_lock(file)
            return
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            try:
                yield bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_TURN_LOCK))))
            finally:
                # Closing the session frees the lock, and works even where the database has gone away.
                connection.invalidate()

    def _jobs(self, condition: sa.ColumnElement[bool]) -> list[Job]:
        query = sa.select(*(jobs.c[name] for name in Job.model_fields)).where(condition).order_by(jobs.c.number)
        with self._engine.connect() as connection:
            return [Job.model_validate(dict(row)) for row in connection.execute(query).mappings()]

    def _update(self, run: str, states: Sequence[RunState], **values: object) -> bool:
        with self._engine.begin() as connection:
            update = jobs.update().where(jobs.c.run == run, jobs.c.state.in_(states)).values(**values)
            return connection.execute(update).rowcount > 0
