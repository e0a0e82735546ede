"""Keeping `memcurve clean` and runs apart: runs share a lock on each cache, and cleaning takes it alone."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memcurve.home.private_files import private_folder

_LOCK = ".in-use"


@contextmanager
def using(*folders: Path) -> Iterator[None]:
    """Waits for a cleaning that has begun."""
    with ExitStack() as held:
        for folder in folders:
            # A cache that this user cannot write, this user does not clean.
            with suppress(OSError):
                private_folder(folder)
                fcntl.flock(held.enter_context((folder / _LOCK).open("a")), fcntl.LOCK_SH)
        yield


@contextmanager
def alone_in(folder: Path) -> Iterator[bool]:
    """False if a run uses the folder. Otherwise none starts to until the block ends."""
    private_folder(folder)
    with (folder / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            alone = True
        except BlockingIOError:
            alone = False
        yield alone
