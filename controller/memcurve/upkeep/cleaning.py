"""Freeing what the lab can fetch, build or compute again. Results and data sets are never touched."""

import os
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from memcurve.home import Home, alone_in, hosted_cells
from memcurve.home.private_files import EMBEDDINGS, REPLIES, named
from memcurve.launchers.local import LocalLauncher
from memcurve.launchers.remote import clean_up_abandoned
from memcurve.progress import Progress
from memcurve.upkeep.deletion import unused_uploads
from memcurve_adapters.installing import is_install
from memcurve_analysis.formatting import counted, format_bytes
from memcurve_collector.folders import allocated_bytes
from memcurve_results.locks import try_lock


@dataclass(frozen=True, slots=True)
class Cleaned:
    """What became of one kind of thing."""

    said: str
    complete: bool = True


@dataclass(frozen=True, slots=True)
class Cleaning:
    """One call of `memcurve clean`."""

    home: Home
    progress: Progress
    dry_run: bool = False

    @property
    def kinds(self) -> dict[str, Callable[[], Cleaned]]:
        """Services first, since cleaning them takes their clients' environments."""
        return {
            "services": self.services,
            "installs": self.installs,
            "embeddings": self.embeddings,
            "events": self.events,
            "replies": self.replies,
            "uploads": self.uploads,
            "images": self.images,
        }

    def services(self) -> Cleaned:
        if self.dry_run:
            cells = len(list(hosted_cells.abandoned(self.home)))
            return Cleaned(f"would sweep after {counted(cells, 'cell', 'cells')}")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MEMCURVE_")}
        # Also clears away the folders of dead runs.
        with self.home.occupy(f"clean-{secrets.token_hex(4)}"):
            launcher = LocalLauncher(environment, self.home.installs, self.progress)
            swept = clean_up_abandoned(self.home, launcher, self.progress)
        left = "" if all(swept) else f", and {swept.count(False)} left"
        return Cleaned(f"swept after {counted(sum(swept), 'cell', 'cells')}{left}", all(swept))

    def installs(self) -> Cleaned:
        with alone_in(self.home.installs) as alone:
            if not alone:
                return _IN_USE
            locks = [Path(f"{one}.lock") for one in named(self.home.installs, ".+") if is_install(one)]
            sizes = [size for lock in locks if (size := self._uninstall(lock)) is not None]
        return self._freed(counted(len(sizes), "folder", "folders"), sum(sizes), complete=len(sizes) == len(locks))

    def embeddings(self) -> Cleaned:
        return self._cache(self.home.embedding_cache, EMBEDDINGS)

    def events(self) -> Cleaned:
        size = self.home.event_cache.size()
        if not self.dry_run:
            self.home.event_cache.drop()
        return self._freed("the cache", size)

    def replies(self) -> Cleaned:
        return self._cache(self.home.embedding_cache / "chat", REPLIES)

    def uploads(self) -> Cleaned:
        with self.home.open_database() as database:
            folders = unused_uploads(self.home, database)
        size = allocated_bytes(folders)
        for folder in () if self.dry_run else folders:
            shutil.rmtree(folder)
        return self._freed(f"{len(folders)} that no run names", size)

    def images(self) -> Cleaned:
        # Imported late: the Docker SDK is slow to load.
        from memcurve.containers.engine import EngineError, connect, remove_built_images

        try:
            with connect() as client:
                removed, kept = remove_built_images(client, dry_run=self.dry_run)
        except EngineError as error:
            return Cleaned(f"not looked at. {str(error).partition(':')[0]}")
        verb = "would remove" if self.dry_run else "removed"
        return Cleaned(f"{verb} {len(removed)}" + (f", and kept {len(kept)} that are in use" if kept else ""), not kept)

    def _cache(self, folder: Path, pattern: str) -> Cleaned:
        with alone_in(self.home.embedding_cache.parent) as alone:
            if not alone:
                return _IN_USE
            files = named(folder, pattern)
            size = sum(file.stat().st_size for file in files)
            for file in () if self.dry_run else files:
                file.unlink()
        return self._freed("the cache", size)

    def _uninstall(self, lock: Path) -> int | None:
        """None for one that is being installed."""
        with lock.open("a") as file:
            if not try_lock(file):
                return None
            size = allocated_bytes([folder := lock.with_suffix("")])
            if not self.dry_run:
                # The mark goes first, so that what an interruption leaves is never taken for whole.
                (folder / ".complete").unlink(missing_ok=True)
                shutil.rmtree(folder)
        return size

    def _freed(self, what: str, size: int, *, complete: bool = True) -> Cleaned:
        kept = "" if complete else ", and kept what is being installed"
        return Cleaned(f"{'would remove' if self.dry_run else 'removed'} {what}, {format_bytes(size)}{kept}", complete)


_IN_USE = Cleaned("kept, because a run is going. Try again after it", complete=False)
