import time
from collections.abc import Sequence

from memcurve_adapters.memory import Memory, Query
from memcurve_contract.wire import Event, Hit


class Stalling(Memory):
    """Answers at once, but for one query."""

    keeps_nothing = True
    _queries = 0

    def store(self, agent: str, events: Sequence[Event]) -> None:
        pass

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        self._queries += 1
        if self._queries == self.setup.settings["query"]:
            time.sleep(self.setup.settings["stall_s"])
        return []

    def clear(self, agent: str) -> None:
        pass
