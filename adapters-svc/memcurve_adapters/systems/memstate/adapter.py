from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from memcurve_adapters.memory import Setup
from memcurve_adapters.products.hosted.calling import given
from memcurve_adapters.products.hosted.memory import ForgettingMemory
from memcurve_contract.wire import Event

from .client import Extraction, MemstateClient


class Memstate(MemstateClient, ForgettingMemory):
    """A keypath for each event."""

    def __new__(cls, setup: Setup) -> Any:
        return Extraction(setup) if setup.settings["extract"] else super().__new__(cls)

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        for event in events:
            # Not the event's id: keypaths have no capitals or hyphens, and a second write to one replaces the first.
            leaf = f"e{uuid4().hex[:16]}"
            reply = self.post("/memories/store", project_id=tenant, keypath=f"events.{leaf}", content=event.text)
            given(reply.get("memory_id") or reply.get("id"), "memory")
            self.ids.add(tenant, [(leaf, event.id)])

    def delete(self, tenant: str, memories: Sequence[str]) -> None:
        for leaf in memories:
            self.post("/memories/delete", project_id=tenant, keypath=f"events.{leaf}", recursive=False)
