"""Events go in as conversation turns, and the built-in semantic strategy makes records of them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memcurve_adapters.products.hosted.calling import ServiceError, given
from memcurve_contract.wire import Event

from .client import AgentCoreClient

_ROLES = {"user": "USER", "assistant": "ASSISTANT", "tool": "TOOL"}


@dataclass
class _Sighting:
    """A namespace's records, and since when they have been so."""

    records: object = None
    since: float = field(default_factory=time.monotonic)


class Extraction(AgentCoreClient):
    """A record does not say which events it came from, so hits have no ids and nothing can be forgotten."""

    longest_text = 25_000
    """A message may have 100 KB, and a character four bytes."""
    strategies = ({"semanticMemoryStrategy": {"name": "facts", "namespaceTemplates": ["/{actorId}/"]}},)

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        for event in events:
            turn = {"role": _ROLES.get(event.source, "OTHER"), "content": {"text": event.text}}
            reply = self.api.create_event(
                memoryId=self.memory,
                actorId=tenant,
                sessionId=f"s{event.session}",  # It must start with a letter or a digit.
                eventTimestamp=event.time,
                payload=[{"conversational": turn}],
            )
            given(reply.get("event"), "event")
        self.expect(tenant, _Sighting())

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        """The service reports failures alone, so a quiet spell has to stand for the end."""
        failed = self.api.list_memory_extraction_jobs(memoryId=self.memory, filter={"actorId": tenant}).get("jobs")
        if failed:
            raise ServiceError(f"AgentCore's extraction failed: {failed[0].get('failureReason')}")
        last, records = jobs[-1], {(one["memoryRecordId"], one["content"]["text"]) for one in self.records(tenant)}
        if records != last.records:
            last.records, last.since = records, time.monotonic()
            return 0
        return len(jobs) if time.monotonic() - last.since >= self.setup.settings["quiet_s"] else 0
