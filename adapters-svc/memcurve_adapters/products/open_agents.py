"""For a product with an index or a table for each agent, of which only so many can stay open."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Opened = TypeVar("Opened")


class OpenAgents(Generic[Opened]):
    """Those used last. A reader on another thread may go on with one that was released."""

    def __init__(
        self, most: int, open_one: Callable[[str], Opened], release: Callable[[Opened], None] = lambda _: None
    ) -> None:
        self._most, self._open_one, self._release = most, open_one, release
        self._held: OrderedDict[str, Opened] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, agent: str) -> Opened:
        with self._lock:
            if agent not in self._held:
                if len(self._held) >= self._most:
                    self._release(self._held.popitem(last=False)[1])
                self._held[agent] = self._open_one(agent)
            self._held.move_to_end(agent)
            return self._held[agent]

    def drop(self, agent: str) -> None:
        with self._lock:
            if agent in self._held:
                self._release(self._held.pop(agent))
