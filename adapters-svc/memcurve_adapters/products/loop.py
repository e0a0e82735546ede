"""Calling an asynchronous product from the host's threads."""

import asyncio
import threading
from collections.abc import Awaitable
from functools import cache
from inspect import isawaitable
from typing import TypeVar

Result = TypeVar("Result")
_STARTING = threading.Lock()


def wait(work: Awaitable[Result]) -> Result:
    """Awaits `work` on the process's one product loop, and gives its result or raises its error."""

    async def awaited() -> Result:
        return await work

    return asyncio.run_coroutine_threadsafe(awaited(), _loop()).result()


def finished(returned: Result | Awaitable[Result]) -> Result:
    """The result of a method that may be `async def`."""
    return wait(returned) if isawaitable(returned) else returned


def _loop() -> asyncio.AbstractEventLoop:
    # `cache` alone would let two first calls start a loop each.
    with _STARTING:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    """Clients bind themselves to a loop, and a product's background tasks must go on between calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="product", daemon=True).start()
    return loop
