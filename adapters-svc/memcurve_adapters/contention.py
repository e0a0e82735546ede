"""Lost updates: processes that read, change and write one counter at once, on each storage family.

The naive and the safe increment differ in `guard` alone, and nothing pauses a process between a read and its write.
`python -m memcurve_adapters.contention FAMILY naive|safe PROCESSES EACH`, with a system's variables, prints JSON.
"""

import fcntl
import json
import multiprocessing
import os
import sqlite3
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import pairwise
from multiprocessing.synchronize import Barrier
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from memcurve_adapters.variables import addresses, data_folder

_BUSY_TIMEOUT_S = 60

_START_TIMEOUT_S = 120
_start: Barrier


class Counter(ABC):
    """One process's connection to it. Every write is whole, and synced to the disk."""

    @abstractmethod
    def __init__(self, folder: Path) -> None: ...

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def read(self) -> int: ...

    @abstractmethod
    def write(self, value: int) -> None: ...

    @abstractmethod
    def guard(self) -> AbstractContextManager[object]:
        """The family's own way to keep others out between a read and its write."""

    def drop(self) -> None:  # noqa: B027 - files go with their folder
        """Leaves the system's storage as it was."""

    def close(self) -> None:  # noqa: B027 - a file is opened for each use
        """Ends the connection."""

    def increment(self, *, safely: bool) -> None:
        with self.guard() if safely else nullcontext():
            self.write(self.read() + 1)


class FileCounter(Counter):
    def __init__(self, folder: Path) -> None:
        self._path = folder / "counter"

    def create(self) -> None:
        self.write(0)

    def read(self) -> int:
        return int(self._path.read_text())

    def write(self, value: int) -> None:
        draft = self._path.with_suffix(f".{os.getpid()}")
        with draft.open("w") as file:
            file.write(str(value))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)

    @contextmanager
    def guard(self) -> Iterator[None]:
        with self._path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


class SqliteCounter(Counter):
    def __init__(self, folder: Path) -> None:
        self._db = sqlite3.connect(folder / "counter.db", timeout=_BUSY_TIMEOUT_S, isolation_level=None)
        self._db.execute("PRAGMA synchronous = FULL")

    def create(self) -> None:
        self._db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE counter AS SELECT 0 AS value")

    def read(self) -> int:
        return int(self._db.execute("SELECT value FROM counter").fetchall()[0][0])

    def write(self, value: int) -> None:
        self._db.execute("UPDATE counter SET value = ?", (value,))

    @contextmanager
    def guard(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._db.close()


class PostgresCounter(Counter):
    """In the system's back end `postgres`."""

    def __init__(self, folder: Path) -> None:
        import psycopg  # Only the environments of this family have it.

        server = addresses(["postgres"])["postgres"]
        login = {"user": "memcurve", "dbname": "memcurve", "password": server.password}
        address = psycopg.conninfo.make_conninfo("", host=server.host, port=server.ports["sql"], **login)
        self._db = psycopg.connect(address, autocommit=True)

    def create(self) -> None:
        self._db.execute("CREATE TABLE memcurve_counter AS SELECT 0 AS value")

    def read(self) -> int:
        return int(self._db.execute("SELECT value FROM memcurve_counter").fetchall()[0][0])

    def write(self, value: int) -> None:
        self._db.execute("UPDATE memcurve_counter SET value = %s", (value,))

    @contextmanager
    def guard(self) -> Iterator[None]:
        with self._db.transaction():
            self._db.execute("SELECT FROM memcurve_counter FOR UPDATE")
            yield

    def drop(self) -> None:
        self._db.execute("DROP TABLE memcurve_counter")

    def close(self) -> None:
        self._db.close()


COUNTERS: dict[str, type[Counter]] = {"files": FileCounter, "sqlite": SqliteCounter, "postgresql": PostgresCounter}


class _Stint(NamedTuple):
    began: float
    ended: float
    completed: int


def race(family: str, data: Path, processes: int, each: int, *, safely: bool) -> dict[str, object]:
    context = multiprocessing.get_context("fork")
    with TemporaryDirectory(prefix="counter-", dir=data) as name:
        # A connection must not be carried through a fork.
        with closing(COUNTERS[family](Path(name))) as counter:
            counter.create()
        with ProcessPoolExecutor(processes, context, _share, (context.Barrier(processes),)) as pool:
            working = [pool.submit(_work, family, Path(name), each, safely) for _ in range(processes)]
            stints = sorted(future.result() for future in working)
        with closing(COUNTERS[family](Path(name))) as counter:
            value = counter.read()
            counter.drop()
    completed = [stint.completed for stint in stints]
    return {
        "completed": completed,
        "failed": processes * each - sum(completed),
        "counter": value,
        "overlapped": any(later.began < earlier.ended for earlier, later in pairwise(stints)),
    }


def _share(start: Barrier) -> None:
    global _start
    _start = start


def _work(family: str, folder: Path, each: int, safely: bool) -> _Stint:
    counter, completed = COUNTERS[family](folder), 0
    _start.wait(_START_TIMEOUT_S)
    began = time.monotonic()
    for _ in range(each):
        try:
            counter.increment(safely=safely)
        except Exception:
            continue  # An increment that is refused is not lost, and is counted apart.
        completed += 1
    return _Stint(began, time.monotonic(), completed)


if __name__ == "__main__":
    family, way, processes, each = sys.argv[1:]
    print(json.dumps(race(family, data_folder(), int(processes), int(each), safely=way == "safe")))
