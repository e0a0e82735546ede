import math
import mmap
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_contract.wire import Event, Hit

_LAWS: dict[str, Callable[[int], float]] = {
    "constant": lambda events: 1,
    "logarithmic": math.log2,
    "linear": lambda events: events,
    "quadratic": lambda events: events**2,
    "floored": lambda events: max(events, 500),
}
_CHUNK = 2**16


class Ballast(Memory):
    """Reports no sizes, so that all which the lab says of it was seen from outside."""

    keeps_nothing = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._events = Counter[str]()
        self._heap: list[bytes] = []
        self._spike_bytes = setup.settings["spike_bytes"]
        self._shared = _SharedPages(size) if (size := setup.settings["shared_bytes"]) else None

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._events[agent] += len(events)
        if size := self.setup.settings["heap_bytes"]:
            self._heap += (b"x" * size for _ in events)

    def settle(self, agent: str) -> bool:
        if self._past_baseline():
            self._write_file()
            if self._shared:
                self._shared.fill()
        return True

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if self._spike_bytes and self._past_baseline():
            with mmap.mmap(-1, self._spike_bytes, flags=mmap.MAP_PRIVATE) as spike:
                _touch(spike)
                time.sleep(self.setup.settings["spike_s"])
            self._spike_bytes = 0
        mapped, read = self.setup.settings["mapped_bytes"], self.setup.settings["read_bytes"]
        if (mapped or read) and self._past_baseline():
            self._use_file(mapped, read)
        return []

    def clear(self, agent: str) -> None:
        self._events.pop(agent, None)

    def _past_baseline(self) -> bool:
        """The lab stores one event before it reads the baseline."""
        return self._events.total() > 1

    def _use_file(self, mapped: int, read: int) -> None:
        with (self.setup.data / "ballast").open("rb", buffering=0) as file:
            if mapped:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pages:
                    pages[: mapped : mmap.PAGESIZE]
            for start in range(0, read, _CHUNK):
                file.read(min(_CHUNK, read - start))

    def _write_file(self) -> None:
        settings, path = self.setup.settings, self.setup.data / "ballast"
        size = round(settings["disk_bytes"] * _LAWS[settings["law"]](self._events.total()))
        # Anew and at random, since file systems allocate ahead for a file that grows, and some compress.
        path.unlink(missing_ok=True)
        with path.open("wb") as file:
            for start in range(0, size, _CHUNK):
                file.write(os.urandom(min(_CHUNK, size - start)))
            file.truncate(size + settings["hole_bytes"])
            os.fsync(file.fileno())


class _SharedPages:
    """The second process is there from the start, so that its own memory is in the baseline."""

    def __init__(self, size: int) -> None:
        self._pages = mmap.mmap(-1, size, flags=mmap.MAP_SHARED)
        (orders, self._order), (self._replies, reply) = os.pipe(), os.pipe()
        if os.fork() == 0:
            try:
                os.close(self._order)
                while os.read(orders, 1):
                    _touch(self._pages)
                    os.write(reply, b".")
            finally:
                os._exit(0)
        os.close(orders)
        os.close(reply)

    def fill(self) -> None:
        """Returns once both processes have every page mapped."""
        _touch(self._pages)
        os.write(self._order, b".")
        if not os.read(self._replies, 1):
            raise RuntimeError("the second process has ended")


def _touch(pages: mmap.mmap) -> None:
    for offset in range(0, len(pages), mmap.PAGESIZE):
        pages[offset] = 1
