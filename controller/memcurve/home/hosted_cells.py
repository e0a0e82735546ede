"""The cells that may have left something in a hosted service. An entry outlives its cell's folder, and a crash."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from memcurve.home import Home
from memcurve.home.private_files import named, write_private
from memcurve_results.locks import try_lock


class Entry(BaseModel):
    """All that is needed to remove it, but the key."""

    cell: str
    """What the name of everything that it created starts with."""
    use: str
    settings: dict[str, object]
    key_digest: str

    def has_key(self, keys: Mapping[str, str]) -> bool:
        return self.key_digest == _digest(self.cell, keys)


@contextmanager
def noted(home: Home, use: str, settings: Mapping[str, object], keys: Mapping[str, str]) -> Iterator[Entry]:
    """A new entry, on disk before anything is created. It is locked while the block lasts, and stays afterwards."""
    cell = f"memcurve{secrets.token_hex(8)}"
    entry = Entry(cell=cell, use=use, settings=dict(settings), key_digest=_digest(cell, keys))
    path = path_of(home, cell)
    write_private(draft := path.with_suffix(".draft"), "")
    with draft.open("w") as file:
        # Locked before it has its name, so that no other run takes it for a dead cell's.
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(entry.model_dump_json())
        file.flush()
        os.fsync(file.fileno())
        draft.rename(path)
        yield entry


def abandoned(home: Home) -> Iterator[Path]:
    """The entries of cells that have ended. Each is locked until the next is asked for."""
    for path in named(path_of(home, "any").parent, r"memcurve[0-9a-f]{16}\.json"):
        with suppress(FileNotFoundError), path.open() as file:
            if try_lock(file) and path.exists():
                yield path


def path_of(home: Home, cell: str) -> Path:
    return home.root / "hosted" / f"{cell}.json"


def _digest(cell: str, keys: Mapping[str, str]) -> str:
    return sha256(json.dumps([cell, dict(keys)], sort_keys=True).encode()).hexdigest()
