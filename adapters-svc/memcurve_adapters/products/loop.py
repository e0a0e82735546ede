"""Calling an asynchronous product from the host's thread."""

import asyncio
import threading
from collections.abc import Awaitable
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")


def wait(work: Awaitable[Result]) -> Result:
    """Awaits `work` on the process's one product loop, and gives its result or raises its error."""

    async def awaited() -> Result:
        return await work

    return asyncio.run_coroutine_threadsafe(awaited(), _loop()).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Clients bind themselves to a loop, and a product's background tasks must go on between calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="product", daemon=True).start()
    return loop
