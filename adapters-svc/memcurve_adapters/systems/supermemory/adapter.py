from collections.abc import Sequence
from typing import Any

from memcurve_adapters.memory import Setup
from memcurve_adapters.products.hosted.memory import labels
from memcurve_contract.wire import Event

from .client import Extraction, SupermemoryClient, document_of


class Supermemory(SupermemoryClient):
    """A document for each event."""

    def __new__(cls, setup: Setup) -> Any:
        return Extraction(setup) if setup.settings["extract"] else super().__new__(cls)

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        documents = [{"content": one.text, "metadata": labels(one), "date": one.time.isoformat()} for one in events]
        added = self._send(tenant, documents, task_type="superrag")
        self.ids.add(tenant, zip(added, (event.id for event in events), strict=True))

    def _events(self, tenant: str, found: Any) -> list[str]:
        if document := document_of(found):
            return self.events_of(tenant, document)
        return [event] if (event := (found.metadata or {}).get("event_id")) else []
