"""Calling a product that is a command-line program."""

import errno
import subprocess
from collections.abc import Sequence
from pathlib import Path

from memcurve_adapters.memory import RefusalError


class ProgramError(Exception):
    """The program failed. The message ends with its own words."""


def run_program(words: Sequence[str], cwd: Path, refusals: Sequence[str] = ()) -> str:
    """What it printed. A failure that says one of `refusals` is the product declining its input."""
    name = Path(words[0]).name
    if any("\0" in word for word in words):
        raise RefusalError(f"{name} takes text as an argument, which cannot hold a NUL character.")
    try:
        done = subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise RefusalError(f"{name} takes text as an argument, and this is too long for one.") from None
        raise
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-1000:]
        if any(refusal in said for refusal in refusals):
            raise RefusalError(f"{name} says: {said}")
        raise ProgramError(f"{name} exited with status {done.returncode}: {said}")
    return done.stdout.decode()
