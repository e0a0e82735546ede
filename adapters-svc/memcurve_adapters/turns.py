"""Which calls to a Memory may overlap, and the threads that make them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from inspect import iscoroutinefunction
from typing import TypeVar

from memcurve_adapters.memory import Memory
from memcurve_adapters.products.loop import finished
from memcurve_contract.wire import Concurrency

Result = TypeVar("Result")

_READS = frozenset({"retrieve", "count", "list", "explain", "receipts", "history", "audit"})
_BESIDE_ITS_AGENT: dict[Concurrency, frozenset[str]] = {
    "reads": _READS,
    "agents": frozenset(),
    "all": _READS | {"store"},
}


def concurrency_of(memory: Memory) -> Concurrency:
    asynchronous = iscoroutinefunction(memory.store) and iscoroutinefunction(memory.retrieve)
    return memory.concurrency or ("all" if asynchronous else "serial")


@dataclass(eq=False)
class _Turn:
    agent: str
    alone: bool
    alone_for_agent: bool
    over: asyncio.Event = field(default_factory=asyncio.Event)

    def excludes(self, other: "_Turn") -> bool:
        if self.alone or other.alone:
            return True
        return self.agent == other.agent and (self.alone_for_agent or other.alone_for_agent)


class Turns:
    """A call waits for the earlier ones that it may not overlap, so none starves and those keep their order.

    The thread that built the memory takes every call that finds it free. Others are started only once calls overlap,
    so one call at a time costs the same time and RAM whatever the memory declares.
    """

    def __init__(self, build: Callable[[], Memory]) -> None:
        self._first = ThreadPoolExecutor(1, "memory")
        self.memory = self._first.submit(build).result()
        self._concurrency = concurrency_of(self.memory)
        self._others = ThreadPoolExecutor(max(self.memory.max_calls - 1, 1), "memory-beside")
        self._places = asyncio.Semaphore(self.memory.max_calls)
        self._first_is_busy = False
        self._turns: list[_Turn] = []

    async def take(self, route: str, agent: str, call: Callable[[], Result]) -> Result:
        if self._concurrency == "serial":
            return await asyncio.get_running_loop().run_in_executor(self._first, call)
        beside = route in _BESIDE_ITS_AGENT[self._concurrency]
        # A size is read from files and tables that all agents share.
        turn = _Turn(agent, route == "snapshot-size" or (self._concurrency == "reads" and not beside), not beside)
        earlier = [other for other in self._turns if turn.excludes(other)]
        self._turns.append(turn)
        try:
            for other in reversed(earlier):
                await other.over.wait()
            async with self._places:
                return await self._on_a_thread(call)
        finally:
            self._turns.remove(turn)
            turn.over.set()

    def close(self) -> Future[None]:
        """Closes the memory once no call is under way."""

        def after_the_others() -> None:
            self._others.shutdown()
            finished(self.memory.close())

        return self._first.submit(after_the_others)

    async def _on_a_thread(self, call: Callable[[], Result]) -> Result:
        run = asyncio.get_running_loop().run_in_executor
        if self._first_is_busy:
            return await run(self._others, call)
        self._first_is_busy = True
        try:
            return await run(self._first, call)
        finally:
            self._first_is_busy = False
