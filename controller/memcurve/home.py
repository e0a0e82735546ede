"""Where a lab keeps its files."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from memcurve.caches import using
from memcurve.errors import InputError
from memcurve_results.database import Database

_LOCK = "lock"


def in_stack() -> bool:
    """Whether this is the controller of docker-compose.yml."""
    return bool(os.environ.get("MEMCURVE_LAB_TOKEN_FILE"))


@dataclass(frozen=True, slots=True)
class Home:
    """The folder that MEMCURVE_HOME names."""

    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        root = Path(os.environ.get("MEMCURVE_HOME") or "~/.memcurve").expanduser().absolute()
        try:
            root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{root}: {error.strerror}. Set MEMCURVE_HOME to a folder that you can write.") from error
        return cls(root)

    def open_database(self) -> Database:
        """The one that MEMCURVE_DATABASE_URL names, or else a SQLite file here."""
        if url := os.environ.get("MEMCURVE_DATABASE_URL"):
            secret = os.environ.get("MEMCURVE_DATABASE_PASSWORD_FILE")
            return Database(url, Path(secret).read_text().strip() if secret else None)
        return Database.at(self.root / "results.sqlite")

    @property
    def embedding_cache(self) -> Path:
        return self.root / "cache" / "embeddings"

    @property
    def installs(self) -> Path:
        """Systems' environments and back ends' programs. MEMCURVE_INSTALLS lets several labs share them."""
        return Path(os.environ.get("MEMCURVE_INSTALLS") or self.root / "cache" / "installs").expanduser().absolute()

    def scratch(self, run: str) -> Path:
        """Holds the spool and the cells' data while a run lasts."""
        return self.root / "scratch" / run

    @contextmanager
    def occupy(self, run: str) -> Iterator[Path]:
        """A run's scratch folder, locked for as long as its process lives. Clears away those of dead runs."""
        folder = self.scratch(run)
        folder.parent.mkdir(exist_ok=True)
        with (self.root / "scratch.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            for other in folder.parent.iterdir():
                if not self.is_running(other.name):
                    shutil.rmtree(other, ignore_errors=True)
            if self.is_running(run):
                raise InputError(f"Run {run} is going on in another process. Wait for it, or stop it.")
            folder.mkdir(exist_ok=True)
            lock = (folder / _LOCK).open("w")
            fcntl.flock(lock, fcntl.LOCK_EX)
        with lock, using(self.installs, self.embedding_cache.parent):
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def turn(self, on_wait: Callable[[str], None]) -> Iterator[None]:
        """Waits until no other process has it. The Compose stack has one gateway, and each run sets its models."""
        with (self.root / "turn.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait("Another run is using the model gateway. Waiting for it to end.")
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def is_running(self, run: str) -> bool:
        try:
            with (self.scratch(run) / _LOCK).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except (FileNotFoundError, NotADirectoryError):
            pass
        return False

    def bundle(self, run: str) -> Path:
        """Receives the bundle of a run that has no --out."""
        return self.root / "runs" / run
