"""Spools that earlier runs prepared, kept by the fingerprint of all that went into them.

An entry is a folder that appears whole and never changes. A run links to its spool, so any entry may go at any time.
"""

import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path

from memcurve.home.free_disk import free_bytes
from memcurve.home.private_files import named, private_folder

MOST_BYTES = 2 * 10**9
_SHARE_OF_FREE_DISK = 0.1
_SPOOL, _FACTS, _SUMS = "events.jsonl", "facts.pickle", "sha256"
OF_FILES, GENERATED = "file", "generated"
"""How a key ends."""


@dataclass(frozen=True, slots=True)
class EventCache:
    """Whatever goes wrong with it is a miss."""

    folder: Path

    def take(self, key: str, spool: Path) -> object:
        """What was kept with the events, which are then at `spool`. None for a miss."""
        entry = self.folder / key
        try:
            # Loading a pickle runs code, so no other account may have written it.
            status = entry.lstat()
            if status.st_uid != os.geteuid() or status.st_mode & 0o077:
                return None
            facts = (entry / _FACTS).read_bytes()
            spool.hardlink_to(entry / _SPOOL)
            if (entry / _SUMS).read_bytes() == _sums(key, spool, facts):
                os.utime(entry)
                return pickle.loads(facts)
        except OSError:
            pass
        spool.unlink(missing_ok=True)
        shutil.rmtree(entry, ignore_errors=True)
        return None

    def keep(self, key: str, spool: Path, facts: object) -> None:
        """Makes room by dropping what was used longest ago."""
        # Beside the spool, so that what a kill leaves goes with the run's scratch folder.
        draft, pickled = spool.with_name(key), pickle.dumps(facts)
        with suppress(OSError):
            room = min(MOST_BYTES, _SHARE_OF_FREE_DISK * free_bytes(private_folder(self.folder)))
            if (room := room - spool.stat().st_size - len(pickled)) < 0:
                return
            for entry in sorted(self.entries(), key=os.path.getmtime, reverse=True):
                if (room := room - _bytes(entry)) < 0:
                    shutil.rmtree(entry)
            (private_folder(draft) / _SPOOL).hardlink_to(spool)
            (draft / _FACTS).write_bytes(pickled)
            (draft / _SUMS).write_bytes(_sums(key, spool, pickled))
            for file in draft.iterdir():
                file.chmod(0o600)
            draft.rename(self.folder / key)

    def entries(self, kind: str = f"{OF_FILES}|{GENERATED}") -> list[Path]:
        return named(self.folder, rf"[0-9a-f]{{64}}\.({kind})")

    def size(self) -> int:
        return sum(map(_bytes, self.entries()))

    def drop(self, kind: str = f"{OF_FILES}|{GENERATED}") -> None:
        for entry in self.entries(kind):
            with suppress(FileNotFoundError):
                shutil.rmtree(entry)


def digests(path: Path) -> Iterator[tuple[str, str]]:
    """Of a file, or of each one in a folder. Raises OSError for what cannot be read twice, such as a pipe."""
    if path.is_dir():
        for inner in sorted(path.iterdir()):
            if inner.name != "__pycache__":
                yield from digests(inner)
        return
    if not path.is_file():
        raise OSError(f"{path} is no plain file")
    with path.open("rb") as file:
        yield str(path), file_digest(file, "sha256").hexdigest()


def _sums(key: str, spool: Path, facts: bytes) -> bytes:
    ((_, events),) = digests(spool)
    return f"{key} {events} {sha256(facts).hexdigest()}\n".encode()


def _bytes(entry: Path) -> int:
    with suppress(FileNotFoundError):
        return sum(file.stat().st_size for file in entry.iterdir())
    return 0
