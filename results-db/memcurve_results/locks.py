"""Locks on files."""

import fcntl
from typing import IO, Any


def try_lock(file: IO[Any]) -> bool:
    """Locks it until it is closed, unless another holds its lock."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
