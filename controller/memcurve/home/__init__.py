"""Where a lab keeps its files, and the locks by which its runs and `memcurve clean` keep out of each other's way."""

import fcntl
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from memcurve.errors import InputError
from memcurve.home.event_cache import EventCache
from memcurve.home.private_files import SCRATCH, close_home, close_to_others, private_folder, write_private
from memcurve_results.locks import try_lock
from memcurve_results.record import ResultsError

if TYPE_CHECKING:
    from memcurve_results.database import Database

_LOCK = "lock"

_CACHE_LOCK = ".in-use"
_MEASURING_LOCK = "measuring"


def in_stack() -> bool:
    """Whether this is the controller of docker-compose.yml."""
    return bool(os.environ.get("MEMCURVE_LAB_TOKEN_FILE"))


@dataclass(frozen=True, slots=True)
class Home:
    """The folder that MEMCURVE_HOME names."""

    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        named_root = os.environ.get("MEMCURVE_HOME")
        root = Path(named_root or "~/.memcurve").expanduser().absolute()
        try:
            root.parent.mkdir(parents=True, exist_ok=True)
            private_folder(root)
        except OSError as error:
            raise InputError(f"{root}: {error.strerror}. Set MEMCURVE_HOME to a folder that you can write.") from error
        # Any other folder may be one that its user shares on purpose.
        if not named_root or root == Path(os.environ.get("HOME", ""), ".memcurve"):
            close_to_others([root])
        close_home(root)
        return cls(root)

    def open_database(self) -> "Database":
        """The one that MEMCURVE_DATABASE_URL names, or else a SQLite file here."""
        from memcurve_results.database import Database  # Slow to import, and what reads a bundle does without it.

        if url := os.environ.get("MEMCURVE_DATABASE_URL"):
            secret = os.environ.get("MEMCURVE_DATABASE_PASSWORD_FILE")
            return Database(url, Path(secret).read_text().strip() if secret else None)
        path = self.root / "results.sqlite"
        _refuse_foreign_database(path)
        # SQLite gives its other files the mode of this one. A file that cannot be made is SQLite's to report.
        with suppress(OSError):
            path.touch(0o600, exist_ok=False)
        return Database.at(path)

    @property
    def embedding_cache(self) -> Path:
        return self.root / "cache" / "embeddings"

    @property
    def event_cache(self) -> EventCache:
        return EventCache(self.root / "cache" / "events")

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
        private_folder(folder.parent)
        with (self.root / "scratch.lock").open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            for other in folder.parent.iterdir():
                if _is_scratch(other) and not self.is_running(other.name):
                    _remove_scratch(other)
            if self.is_running(run):
                raise InputError(f"Run {run} is going on in another process. Wait for it, or stop it.")
            if folder.is_symlink() or (folder.exists() and not _is_scratch(folder) and any(folder.iterdir())):
                raise InputError(f"{folder} is needed for run {run}, and the lab did not make it. Move it away.")
            write_private(folder / _LOCK, _mark(folder))
            lock = (folder / _LOCK).open("a")
            fcntl.flock(lock, fcntl.LOCK_EX)
        with lock, using(self.installs, self.embedding_cache.parent):
            try:
                private_folder(self.embedding_cache)
                yield folder
            finally:
                self.clear_scratch(run)
                # A cache folder that was there before is not private, so the files that the run added must be.
                close_home(self.root)

    def clear_scratch(self, run: str) -> None:
        if _is_scratch(self.scratch(run)):
            _remove_scratch(self.scratch(run))

    @contextmanager
    def turn(self, on_wait: Callable[[str], None]) -> Iterator[None]:
        """Waits until no other process has it. The Compose stack has one gateway, and each run sets its models."""
        with (self.root / "turn.lock").open("a") as lock:
            if not try_lock(lock):
                on_wait("Another run is using the model gateway. Waiting for it to end.")
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def is_running(self, run: str) -> bool:
        return _is_held(self.scratch(run) / _LOCK)

    def bundle(self, run: str) -> Path:
        """Receives the bundle of a run that has no --out."""
        return self.root / "runs" / run

    def make_room(self, run: str, out: Path) -> None:
        """A bundle in the home is private. One at a user's --out gets the modes of their other files."""
        if out == self.bundle(run):
            private_folder(out)


def _refuse_foreign_database(path: Path) -> None:
    """Opening it would add the lab's tables."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if tables and "alembic_version" not in tables:
            raise ResultsError(f"{path} is not the lab's database. Move it, or choose another MEMCURVE_HOME.")


def _mark(folder: Path) -> str:
    """It holds the name, so that a copy which a user made to keep is not taken for the lab's."""
    return f"memcurve's scratch folder {folder.name}\n"


def _is_scratch(folder: Path) -> bool:
    if folder.is_symlink():
        return False
    try:
        # The first release left its locks empty, as does a kill before the mark is written.
        if not (size := (folder / _LOCK).stat().st_size):
            return bool(re.fullmatch(SCRATCH, folder.name))
        return size == len(mark := os.fsencode(_mark(folder))) and (folder / _LOCK).read_bytes() == mark
    except OSError:
        return False


def _remove_scratch(folder: Path) -> None:
    """The mark goes last, so that what an interruption leaves is still known."""
    with suppress(OSError):
        for path in set(folder.iterdir()) - {folder / _LOCK}:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()
        if list(folder.iterdir()) == [folder / _LOCK]:
            (folder / _LOCK).unlink()
            folder.rmdir()


@contextmanager
def using(*folders: Path) -> Iterator[None]:
    """Runs share a lock on each cache, which cleaning takes alone. Waits for a cleaning that has begun."""
    with ExitStack() as held:
        for folder in folders:
            # A cache that this user cannot write, this user does not clean.
            with suppress(OSError):
                private_folder(folder)
                fcntl.flock(held.enter_context((folder / _CACHE_LOCK).open("a")), fcntl.LOCK_SH)
        yield


@contextmanager
def alone_in(folder: Path) -> Iterator[bool]:
    """False if a run uses the folder. Otherwise none starts to until the block ends."""
    private_folder(folder)
    with (folder / _CACHE_LOCK).open("a") as lock:
        yield try_lock(lock)


@contextmanager
def measuring(home: Home, run: str) -> Iterator[Callable[[], bool]]:
    """For a run that has its scratch folder. Gives a test of whether another has been going since the last test.

    Another run shares the cores, the disk and the pages of libraries with this one.
    """
    own = home.scratch(run) / _MEASURING_LOCK
    with own.open("w") as lock, (home.root / ".runs-begun").open("ab", buffering=0) as tally:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # A byte for each run tells of one that began and ended between two tests.
        tally.write(b".")

        def look() -> tuple[int, bool]:
            begun = os.fstat(tally.fileno()).st_size
            return begun, any(_is_held(path) for path in home.scratch("").glob(f"*/{_MEASURING_LOCK}") if path != own)

        last = look()

        def others_were_going() -> bool:
            nonlocal last
            (begun, going), last = last, look()
            return going or last != (begun, False)

        yield others_were_going


def _is_held(path: Path) -> bool:
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
