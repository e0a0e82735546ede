from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Setup
from memcurve_adapters.products.servers import NotFoundError
from memcurve_contract.wire import Event

from .client import Extraction, HindsightClient


class Hindsight(HindsightClient):
    """An event is a document, kept as it is."""

    audit_origins = LISTS_ITS_OWN_ROWS

    def __new__(cls, setup: Setup) -> Any:
        return Extraction(setup) if setup.settings["extract"] else super().__new__(cls)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        items = [
            {"document_id": one.id, "content": one.text, "timestamp": one.time.isoformat(), "context": one.source}
            for one in events
        ]
        self._bank(agent, "POST", "/memories", {"items": items})

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        forgotten = 0
        for event in event_ids:
            with suppress(NotFoundError):
                self._bank(agent, "DELETE", f"/documents/{event}")
                forgotten += 1
        return forgotten

    def _origin(self, agent: str, facts: list[dict[str, Any]]) -> dict[str, Any]:
        (one,) = facts
        return {"event_ids": [one["document_id"]], "source": one.get("context"), "time": one.get("mentioned_at")}
