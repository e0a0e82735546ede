"""Cells that are written from other machines: of a cell's attempts, only the latest can write. PostgreSQL only."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

import sqlalchemy as sa

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_results import schema
from memcurve_results.database import StoredRun, _save_manifest
from memcurve_results.record import ResultsError

_OPEN_STATES = ("waiting", "running")
# A node that is lost in the middle of a transaction would otherwise keep its locks until TCP gave up.
_LONGEST_SILENCE = "SET LOCAL idle_in_transaction_session_timeout = '30s'"


class SupersededError(Exception):
    """The cell was started over elsewhere, or closed."""


class Attempt(StoredRun):
    """One attempt at one cell. Each write checks, under the cell's lock, that no later attempt has begun."""

    def __init__(self, engine: sa.Engine, run_id: str, cell: int) -> None:
        super().__init__(engine, run_id)
        self._cell = cell
        self._number: int | None = None

    def begin(self, machine: dict[str, str | int]) -> Manifest | None:
        """Drops all that earlier attempts left, and shuts them out. None if the cell has ended already."""
        with self._locked(to_edit=True) as (connection, manifest):
            record = self.own(manifest)
            if record.state not in _OPEN_STATES:
                return None
            self._drop_cells(connection, [record])
            record.state, record.machine, record.attempts = "running", machine, record.attempts + 1
            record.info, record.images, record.backends = None, {}, {}
            record.code, record.packages = "", {}
            _save_manifest(connection, manifest)
        self._number = record.attempts
        return manifest

    def close(self) -> bool:
        """Lets no attempt write or begin any more, until the run is resumed. False if the cell has ended already."""
        with self._locked(to_edit=True) as (connection, manifest):
            if self.own(manifest).state not in _OPEN_STATES:
                return False
            self.own(manifest).state = "interrupted"
            _save_manifest(connection, manifest)
        return True

    def own(self, manifest: Manifest) -> CellRecord:
        return next(cell for cell in manifest.cells if cell.number == self._cell)

    def merge(self, shared: Manifest, own: Manifest) -> None:
        """Puts into the manifest that all cells share what this one has changed in its copy."""
        shared.cells = [self.own(own) if cell.number == self._cell else cell for cell in shared.cells]

    def save_manifest(self, manifest: Manifest) -> None:
        with self._while_latest(to_edit=True) as (connection, shared):
            self.merge(shared, manifest)
            _save_manifest(connection, shared)

    @contextmanager
    def _adding(self) -> Iterator[sa.Connection]:
        with self._while_latest(to_edit=False) as (connection, _):
            yield connection

    @contextmanager
    def _while_latest(self, *, to_edit: bool) -> Iterator[tuple[sa.Connection, Manifest]]:
        with self._locked(to_edit=to_edit) as (connection, manifest):
            record = self.own(manifest)
            if (record.state, record.attempts) != ("running", self._number):
                raise SupersededError(f"cell {self._cell} of run {self.id} is no longer this attempt's")
            yield connection, manifest

    @contextmanager
    def _locked(self, *, to_edit: bool) -> Iterator[tuple[sa.Connection, Manifest]]:
        """The manifest is locked only `to_edit` it, so that one cell's samples never wait for another's."""
        key = int.from_bytes(sha256(f"{self.id} {self._cell}".encode()).digest()[:8], signed=True)
        query = sa.select(schema.runs.c.manifest).where(schema.runs.c.id == self.id)
        with self._engine.begin() as connection:
            connection.exec_driver_sql(_LONGEST_SILENCE)
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.literal(key, sa.BigInteger))))
            text = connection.scalar(query.with_for_update(key_share=True) if to_edit else query)
            if text is None:
                raise ResultsError(
                    f"The results database has no run {self.id}. MEMCURVE_DATABASE_URL must name the same server "
                    "from every node."
                )
            yield connection, Manifest.model_validate_json(text)
