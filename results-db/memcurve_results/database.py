"""The results database."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from pydantic import TypeAdapter

from memcurve_analysis.catalogue import cell_params
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.samples import Sample
from memcurve_analysis.suites import find_suite
from memcurve_results import digests, postgresql, schema
from memcurve_results.record import ResultsError

_MIGRATING = threading.Lock()
"""Alembic keeps its context in a global, so two threads cannot use it at once."""


class _NewerSchemaError(Exception):
    """The database is at a revision that this release lacks."""


class Database:
    """All runs of one lab. Opening it brings its schema up to date."""

    def __init__(self, url: str | sa.URL, password: str | None = None) -> None:
        parsed = _parse(url)
        if parsed.get_backend_name() == "postgresql":
            self.engine = postgresql.create_engine(parsed, password)
            place, remedy = postgresql.place(parsed), "Check that its user may create tables and schemas there."
        else:
            self.engine = sa.create_engine(parsed)
            sa.event.listen(self.engine, "connect", _configure_sqlite)
            place, remedy = str(parsed), "Restore it, or choose another MEMCURVE_HOME."
        try:
            _migrate(self.engine)
        except _NewerSchemaError as error:
            self.engine.dispose()
            raise ResultsError(f"{place} was written by a newer memcurve. Upgrade this one.") from error
        except sa.exc.DatabaseError as error:
            self.engine.dispose()
            raise ResultsError(f"{place} cannot be opened: {error.orig}. {remedy}") from error

    @classmethod
    def at(cls, path: Path) -> Self:
        """The SQLite database in a file."""
        return cls(sa.URL.create("sqlite", database=str(path), query={"timeout": "60"}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def describe(self) -> str:
        """Its kind and version, such as `postgresql 18.0`."""
        dialect = self.engine.dialect
        return f"{dialect.name} {'.'.join(map(str, dialect.server_version_info or ()))}"

    def grant_reader(self, role: str, password: str) -> None:
        """Creates or updates a login that can select from the dashboards' views, and do nothing else."""
        if self.engine.dialect.name != "postgresql":
            raise ResultsError("Only PostgreSQL has roles and the dashboards' views. Set MEMCURVE_DATABASE_URL.")
        postgresql.grant_reader(self.engine, role, password)

    def create_run(self, manifest: Manifest) -> "StoredRun":
        with self.engine.begin() as connection:
            _insert_run(connection, manifest)
        return StoredRun(self.engine, manifest.run)

    def import_run(
        self, manifest: Manifest, samples: Mapping[int, Sequence[Sample]], rows: Sequence[Measurement]
    ) -> bool:
        """Stores a whole run, with its samples by cell, or else nothing. False if its id is taken."""
        try:
            with self.engine.begin() as connection:
                _insert_run(connection, manifest)
                for cell, own in samples.items():
                    if own:
                        _insert_samples(connection, manifest.run, cell, own)
                        digests.add_tick(connection, manifest.run, cell, own, manifest.finished)
                _insert_measurements(connection, rows)
        except (sa.exc.StatementError, OverflowError) as error:
            if isinstance(error, sa.exc.IntegrityError) and manifest.run in self.run_ids():
                return False
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise ResultsError(f"The database cannot store run {manifest.run}: {cause}. Nothing was changed.") from None
        return True

    def run_ids(self) -> list[str]:
        with self.engine.connect() as connection:
            return list(connection.scalars(sa.select(schema.runs.c.id).order_by(schema.runs.c.id)))

    def run(self, run_id: str) -> "StoredRun":
        known = self.run_ids()
        if run_id not in known:
            raise ResultsError(f"There is no run {run_id!r}. The latest are: {', '.join(known[-5:]) or 'none'}.")
        return StoredRun(self.engine, run_id)


class Revision(NamedTuple):
    """A cell's new samples of some kinds, and all its rows."""

    cell: CellRecord
    kinds: Collection[str]
    samples: Sequence[Sample]
    rows: Sequence[Measurement]


class StoredRun:
    """One run in the database: a `RunRecord` that can also be written."""

    def __init__(self, engine: sa.Engine, run_id: str) -> None:
        self._engine = engine
        self.id = run_id

    def manifest(self) -> Manifest:
        with self._engine.connect() as connection:
            return digests.stored_manifest(connection, self.id)

    def measurements(self) -> list[Measurement]:
        with self._engine.connect() as connection:
            return digests.stored_rows(connection, self.id)

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        return self._samples(schema.samples.c.kind == kind)

    def cell_samples(self, cell: int) -> Iterator[Sample]:
        return (sample for _, sample in self._samples(schema.samples.c.cell == cell))

    def save_manifest(self, manifest: Manifest) -> None:
        with self._engine.begin() as connection:
            _save_manifest(connection, manifest)

    def add_samples(self, cell: int, samples: Sequence[Sample]) -> None:
        if samples:
            with self._adding() as connection:
                _insert_samples(connection, self.id, cell, samples)
                digests.add_tick(connection, self.id, cell, samples)

    def add_measurements(self, rows: Sequence[Measurement]) -> None:
        with self._adding() as connection:
            _insert_measurements(connection, rows)

    def reopen(self, manifest: Manifest, restarting: Sequence[CellRecord]) -> None:
        """Drops, all at once, what the restarting cells left and every figure that spans stages or repeats."""
        with self._engine.begin() as connection:
            self._drop_cells(connection, restarting)
            _save_manifest(connection, manifest)

    def revise(self, revisions: Sequence[Revision], manifest: Manifest | None = None) -> None:
        """Replaces, all or none, cells' samples of some kinds and all their rows. Drops figures across cells."""
        table = schema.samples
        with self._engine.begin() as connection:
            for cell, kinds, samples, rows in revisions:
                self._drop_rows(connection, [cell])
                own = table.c.run == self.id, table.c.cell == cell.number
                connection.execute(table.delete().where(*own, table.c.kind.in_(kinds)))
                if replacing := [sample for sample in samples if sample.kind in kinds]:
                    _insert_samples(connection, self.id, cell.number, replacing)
                _insert_measurements(connection, rows)
            if manifest:
                _save_manifest(connection, manifest)

    def _adding(self) -> AbstractContextManager[sa.Connection]:
        """The transaction in which samples or rows are added."""
        return self._engine.begin()

    def _drop_cells(self, connection: sa.Connection, cells: Sequence[CellRecord]) -> None:
        self._drop_rows(connection, cells)
        numbers = [cell.number for cell in cells]
        for table in (schema.samples, schema.ticks):
            connection.execute(table.delete().where(table.c.run == self.id, table.c.cell.in_(numbers)))

    def _drop_rows(self, connection: sa.Connection, of_cells: Sequence[CellRecord]) -> None:
        cells = {(cell.system, cell.params, cell.repeat) for cell in of_cells}
        for table in (schema.measurements, schema.figures, schema.judged):
            rows = table.c
            connection.execute(table.delete().where(rows.run == self.id, rows.repeat.is_(None) | rows.stage.is_(None)))
            keys = sa.select(rows.suite, rows.system, rows.params, rows.repeat).where(rows.run == self.id).distinct()
            for suite, system, params, repeat in connection.execute(keys).all():
                if (system, cell_params(params, suite), repeat) in cells:
                    same = rows.run == self.id, rows.system == system, rows.params == params, rows.repeat == repeat
                    connection.execute(table.delete().where(*same))

    @cached_property
    def _parser(self) -> TypeAdapter[Sample]:
        return find_suite(self.manifest().plan["suite"]).scoring.parser

    def _samples(self, condition: sa.ColumnElement[bool]) -> Iterator[tuple[int, Sample]]:
        table, parser = schema.samples, self._parser
        query = sa.select(table.c.cell, table.c.data).where(table.c.run == self.id, condition).order_by(table.c.id)
        with self._engine.connect() as connection:
            for cell, data in connection.execute(query.execution_options(yield_per=200)):
                yield cell, parser.validate_json(data)


def _insert_run(connection: sa.Connection, manifest: Manifest) -> None:
    connection.execute(schema.runs.insert().values(id=manifest.run, manifest=manifest.model_dump_json()))
    digests.save_manifest(connection, manifest)


def _insert_samples(connection: sa.Connection, run: str, cell: int, samples: Sequence[Sample]) -> None:
    rows = [{"run": run, "cell": cell, "kind": s.kind, "data": s.model_dump_json()} for s in samples]
    connection.execute(schema.samples.insert(), rows)


def _insert_measurements(connection: sa.Connection, rows: Sequence[Measurement]) -> None:
    if values := [row.columns() for row in rows]:
        connection.execute(schema.measurements.insert(), values)
        digests.add_measurements(connection, rows)


def _save_manifest(connection: sa.Connection, manifest: Manifest) -> None:
    update = schema.runs.update().where(schema.runs.c.id == manifest.run)
    connection.execute(update.values(manifest=manifest.model_dump_json()))
    digests.save_manifest(connection, manifest)


def _parse(url: str | sa.URL) -> sa.URL:
    # Neither the text nor the parser's complaint is shown, as both may hold a password.
    with suppress(sa.exc.ArgumentError, ValueError):
        parsed = sa.make_url(url)
        backend = parsed.get_backend_name()
        # An @ in a password leaves the rest of that password in the host or the name.
        if backend == "sqlite" or (backend == "postgresql" and "@" not in f"{parsed.host}{parsed.database}"):
            return parsed
    raise ResultsError(
        "The results database's URL cannot be read. Write it as postgresql://USER@HOST:PORT/NAME, "
        "with the password in the file that MEMCURVE_DATABASE_PASSWORD_FILE names."
    )


def _configure_sqlite(connection: Any, _: object) -> None:
    # With WAL and NORMAL a commit survives a killed process without an fsync, which would disturb the system's disk.
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _migrate(engine: sa.Engine) -> None:
    with _MIGRATING, engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            # Makes the upgrade atomic, and keeps two runs from both making it.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            postgresql.lock_schema(connection)
        if _revision(connection) != _newest_revision():
            _upgrade(connection)
            digests.rebuild(connection)


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _newest_revision() -> str:
    """Each migration's file is named rREVISION_what."""
    return max(path.name[1:5] for path in (Path(__file__).parent / "migrations/versions").glob("r[0-9]*.py"))


def _upgrade(connection: sa.Connection) -> None:
    # Slow to import, and seldom needed.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "memcurve_results:migrations")
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise _NewerSchemaError from error
