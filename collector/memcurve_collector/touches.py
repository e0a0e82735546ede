"""The pages of a system's files that it uses while it is asked. `page_marks.py` does the counting."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from memcurve_analysis.samples import TouchedFiles

# Each file is mapped twice, and a process may have 65,530 mappings.
_MOST_FILES = 20_000


class UnseenError(Exception):
    """Says why a system's files or processes cannot be listed."""


class OwnFile(NamedTuple):
    """A file of the system's."""

    part: str
    """Its container or service, or empty."""
    bytes: int


Look = Callable[[], tuple[Mapping[str, OwnFile], Sequence[int]]]
"""Gives the system's files by their paths, and its processes. Raises UnseenError."""


class Touches:
    """From its making until `end`."""

    def __init__(self, look: Look) -> None:
        self._look, self._note = look, ""
        self._counter: subprocess.Popen[str] | None = None
        try:
            if sys.platform != "linux":
                raise UnseenError("only Linux shows which pages of a file are used")
            self._files, pids = look()
            self._weights = _weights(self._files)
            program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("page_marks.py"))]
            pipe = subprocess.PIPE
            self._counter = subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True, start_new_session=True)
            self._ask(self._weights, pids)
        except UnseenError as error:
            self._note = str(error)
        except OSError as error:
            self._note = f"the collector cannot start its process that counts pages ({error.strerror})"

    def end(self) -> TouchedFiles:
        try:
            if self._note:
                raise UnseenError(self._note)
            files, pids = self._look()
            weights = {path: weight for path, weight in self._weights.items() if path in files}
            weights |= _weights({path: file for path, file in files.items() if path not in self._files})
            touched = self._ask(weights, pids)["touched"]
        except UnseenError as error:
            return TouchedFiles(note=str(error))
        finally:
            self.close()
        parts = Counter[str]()
        for path, size in touched.items():
            parts[files[path].part] += round(size * weights[path])
        return TouchedFiles(
            touched_bytes=parts.total(),
            file_bytes=sum(file.bytes for file in files.values()),
            parts={name: size for name, size in parts.items() if name},
            sampled=any(weight > 1 for weight in weights.values()),
        )

    def close(self) -> None:
        if counter := self._counter:
            self._counter = None
            with suppress(BrokenPipeError), counter:
                counter.kill()

    def _ask(self, paths: Mapping[str, float], pids: Sequence[int]) -> dict[str, Any]:
        assert self._counter and self._counter.stdin and self._counter.stdout
        try:
            print(json.dumps([list(paths), pids]), file=self._counter.stdin, flush=True)
            reply: dict[str, Any] = json.loads(self._counter.stdout.readline())
        except (OSError, ValueError):
            raise UnseenError("the collector's process that counts pages has ended") from None
        if "note" in reply:
            raise UnseenError(reply["note"])
        return reply


def own_files(found: Mapping[str, Mapping[str, os.stat_result]]) -> dict[str, OwnFile]:
    """Each part's files that hold anything, each inode once."""
    first: dict[tuple[int, int], tuple[str, OwnFile]] = {}
    for part, files in found.items():
        for path, status in files.items():
            first.setdefault((status.st_dev, status.st_ino), (path, OwnFile(part, status.st_size)))
    return {path: file for path, file in first.values() if file.bytes}


def _weights(files: Mapping[str, OwnFile]) -> dict[str, float]:
    """The files to watch, and for how many each stands: of too many, the largest and a random sample of the rest."""
    if len(files) <= _MOST_FILES:
        return dict.fromkeys(files, 1)
    by_size, half = sorted(files, key=lambda path: -files[path].bytes), _MOST_FILES // 2
    rest = by_size[half:]
    return dict.fromkeys(by_size[:half], 1.0) | dict.fromkeys(Random(0).sample(rest, half), len(rest) / half)
