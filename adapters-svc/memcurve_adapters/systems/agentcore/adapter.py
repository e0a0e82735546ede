from collections.abc import Sequence
from typing import Any

from memcurve_adapters.memory import Setup
from memcurve_adapters.products.hosted.memory import PAGE, ForgettingMemory, labels
from memcurve_contract.wire import Event

from .client import AgentCoreClient, Extraction, succeeded


class AgentCore(AgentCoreClient, ForgettingMemory):
    """A record for each event."""

    max_batch = PAGE
    longest_text = 16_000

    def __new__(cls, setup: Setup) -> Any:
        return Extraction(setup) if setup.settings["extract"] else super().__new__(cls)

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        for start in range(0, len(events), PAGE):
            batch = events[start : start + PAGE]
            records = [
                {
                    "requestIdentifier": str(place),
                    "namespaces": [f"/{tenant}/"],
                    "content": {"text": event.text},
                    "timestamp": event.time,
                    "metadata": {name: {"stringValue": value} for name, value in labels(event).items()},
                }
                for place, event in enumerate(batch)
            ]
            made = succeeded(self.api.batch_create_memory_records(memoryId=self.memory, records=records), len(batch))
            self.ids.add(tenant, [(one["memoryRecordId"], batch[int(one["requestIdentifier"])].id) for one in made])
            newest = max(made, key=lambda one: int(one["requestIdentifier"]))
            self.expect(tenant, (newest["memoryRecordId"], batch[-1].text))

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        """Nothing says when a record is indexed, so the newest is searched for."""
        newest, text = jobs[-1]
        found = self.nearest(tenant, text, PAGE)
        crowded_out = sum(record["content"]["text"] == text for record in found) == PAGE
        return len(jobs) if crowded_out or any(record["memoryRecordId"] == newest for record in found) else 0
