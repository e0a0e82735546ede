"""Noticing another run in the same home. It shares the cores, the disk and the pages of libraries with this one."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memcurve.home import Home

_LOCK = "measuring"


@contextmanager
def measuring(home: Home, run: str) -> Iterator[Callable[[], bool]]:
    """For a run that has its scratch folder. Gives a test of whether another has been going since the last test."""
    own = home.scratch(run) / _LOCK
    with own.open("w") as lock, (home.root / ".runs-begun").open("ab", buffering=0) as tally:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # A byte for each run tells of one that began and ended between two tests.
        tally.write(b".")

        def look() -> tuple[int, bool]:
            begun = os.fstat(tally.fileno()).st_size
            return begun, any(_is_held(path) for path in home.scratch("").glob(f"*/{_LOCK}") if path != own)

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
