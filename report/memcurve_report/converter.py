"""Calls to vl-convert, which takes half a second to start and then holds 150 MB.

Within `aside`, a process of its own makes them, while this one goes on. This file is also that process's program.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any

_LIBRARY = "vl_convert"
_ASIDE: ContextVar[tuple[ThreadPoolExecutor, "subprocess.Popen[bytes]"] | None] = ContextVar("aside", default=None)


def convert(function: str, *arguments: object, **keys: object) -> Any:
    return getattr(import_module(_LIBRARY), function)(*arguments, **keys)


def begin(function: str, *arguments: object, **keys: object) -> Callable[[], str]:
    """For a function that gives text. Call the result to wait for it."""
    here = partial(convert, function, *arguments, **keys)
    if not (helper := _ASIDE.get()):
        return partial(str, here())
    reply = helper[0].submit(_ask, helper[1], json.dumps([function, arguments, keys]).encode())
    # Whatever went wrong there will either not recur here, or be raised where it can be seen.
    return lambda: reply.result() or str(here())


@contextmanager
def aside() -> Iterator[None]:
    """Starts the process at once, so enter this early. It is of no use where the library is loaded already."""
    process = None
    if _LIBRARY not in sys.modules and not _ASIDE.get():
        command, pipe = [sys.executable, "-P", __file__], subprocess.PIPE
        with suppress(OSError):
            # In a session of its own, since a report is drawn also after Ctrl-C. It ends when its input does.
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
    if not process:
        yield
        return
    token = _ASIDE.set((thread := ThreadPoolExecutor(1, "converter"), process))
    try:
        yield
    finally:
        _ASIDE.reset(token)
        process.kill()
        thread.shutdown()
        with suppress(BrokenPipeError), process:
            pass


def _ask(process: "subprocess.Popen[bytes]", request: bytes) -> str:
    assert process.stdin and process.stdout
    with suppress(OSError, ValueError):
        process.stdin.write(request + b"\n")
        process.stdin.flush()
        return str(json.loads(process.stdout.readline()))
    return ""


if __name__ == "__main__":
    convert("vegalite_to_svg", {"data": {"values": []}, "mark": "point"}, allowed_base_urls=[])
    for _function, _arguments, _keys in map(json.loads, sys.stdin.buffer):
        print(json.dumps(convert(_function, *_arguments, **_keys)), flush=True)
