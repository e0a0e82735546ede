"""Memstate's own models split each event into facts, and choose their keypaths."""

from collections.abc import Sequence
from typing import Any

from memcurve_adapters.products.hosted.calling import ServiceError, given
from memcurve_adapters.products.hosted.memory import PAGE
from memcurve_contract.wire import Event

from .client import MemstateClient


class Extraction(MemstateClient):
    """A fact does not say which event it came from, so hits have no ids and nothing can be forgotten."""

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        for event in events:
            reply = self.post("/memories/remember", project_id=tenant, content=event.text)
            if "job_id" in reply:
                self.expect(tenant, reply["job_id"])
            else:  # A server without a queue does the work at once.
                given(reply.get("ingestion_id"), "job")

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        for place, job in enumerate(jobs[:PAGE]):
            reply = self.get(f"/jobs/{job}")
            if given(reply.get("status"), "status") in ("failed", "error"):
                raise ServiceError(f"Memstate's extraction failed: {reply.get('error')}")
            if reply["status"] not in ("complete", "completed"):
                return place
        return len(jobs[:PAGE])
