from collections import deque
from collections.abc import Sequence
from itertools import islice
from sys import getsizeof

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_contract.wire import Component, Event, Hit, SizeReply

_Window = deque[tuple[str, str]]


class Recent(Memory):
    """Each agent's newest ids and texts, in a window of fixed length."""

    forgets_by_design = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._windows: dict[str, _Window] = {}

    def store(self, agent: str, events: Sequence[Event]) -> None:
        window = self._windows.setdefault(agent, deque(maxlen=self.setup.settings["window"]))
        window.extendleft((event.id, event.text) for event in events)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        newest = islice(self._windows.get(agent, ()), query.k)
        return [Hit(text=text, event_ids=[event_id]) for event_id, text in newest]

    def snapshot_size(self, agent: str | None) -> SizeReply:
        agents = self._windows.keys() if agent is None else self._windows.keys() & {agent}
        held = sum(_window_bytes(self._windows[name]) for name in agents)
        return SizeReply(components=[Component(name="window", kind="payload", where="ram", bytes=held)], agent=agent)

    def clear(self, agent: str) -> None:
        self._windows.pop(agent, None)


def _window_bytes(window: _Window) -> int:
    return getsizeof(window) + sum(getsizeof(entry) + sum(map(getsizeof, entry)) for entry in window)
