import os
from collections.abc import Sequence

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_contract.wire import Event, Hit


class Tenement(Memory):
    """Reports no sizes, so that all which the lab says of it was seen from outside."""

    keeps_nothing = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._held: dict[str, bytes] = {}
        self._take("shared.bin", setup.settings["shared_bytes"])

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if agent not in self._held:
            self._take(agent, self.setup.settings["agent_bytes"])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        return []

    def clear(self, agent: str) -> None:
        if self._held.pop(agent, None) is not None:
            (self.setup.data / agent).unlink()

    def _take(self, name: str, size: int) -> None:
        # At random, since some file systems compress.
        self._held[name] = os.urandom(size)
        with (self.setup.data / name).open("wb") as file:
            file.write(self._held[name])
            os.fsync(file.fileno())
