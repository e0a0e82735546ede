"""AgentCore's two clients, the memory resource that a cell's agents share, and its extraction of records."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import boto3
from botocore.config import Config

from memcurve_adapters.products.hosted.calling import CALL_TIMEOUT_S, ServiceError, every, given, key
from memcurve_adapters.products.hosted.memory import PAGE, HostedMemory, listed
from memcurve_adapters.variables import UsageError, drop_variables
from memcurve_contract.wire import Event, Hit, ListReply

_LONGEST_QUERY = 10_000
_FEWEST_DAYS = 7  # botocore's model allows 3, but its text says 7.

_ROLES = {"user": "USER", "assistant": "ASSISTANT", "tool": "TOOL"}


class AgentCoreClient(HostedMemory):
    """A namespace for each agent."""

    version = "boto3 1.45.8"
    strategies: Sequence[dict[str, Any]] = ()

    def connect(self) -> None:
        parts = key("MEMCURVE_AWS_KEY").split(":", 2)
        if len(parts) < 2 or not all(parts):
            raise UsageError("MEMCURVE_AWS_KEY is malformed. Give KEY_ID:SECRET or KEY_ID:SECRET:SESSION_TOKEN.")
        # Otherwise botocore also reads profiles and endpoints, and may ask the machine's metadata server.
        drop_variables("AWS_")
        os.environ.update(
            AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull
        )
        session = boto3.Session(*parts, region_name=self.setup.settings["region"])
        retries = {"mode": "standard", "total_max_attempts": 10}
        config = Config(retries=retries, read_timeout=CALL_TIMEOUT_S, proxies={} if self.endpoint else None)
        self.api, self._control = (
            session.client(name, endpoint_url=self.endpoint or None, config=config)
            for name in ("bedrock-agentcore", "bedrock-agentcore-control")
        )

    def prepare(self) -> None:
        strategies = {"memoryStrategies": self.strategies} if self.strategies else {}
        made = self._control.create_memory(name=self.cell, eventExpiryDuration=_FEWEST_DAYS, **strategies)
        self.memory = given(made.get("memory"), "memory")["id"]
        # The SDK's waiter gives up after two minutes.
        self.wait_until(self._is_active, "the memory to become active")

    def search(self, tenant: str, text: str, k: int) -> list[Hit]:
        return [
            Hit(text=one["content"]["text"], event_ids=self._events(tenant, one), score=one.get("score"))
            for one in self.nearest(tenant, text, k)
        ]

    def nearest(self, tenant: str, text: str, k: int) -> list[dict[str, Any]]:
        asked = {"searchCriteria": {"searchQuery": text[:_LONGEST_QUERY], "topK": k}}
        found = every(lambda cursor: self._records(self.api.retrieve_memory_records, tenant, cursor, **asked))
        return list(islice(found, k))

    def page(self, tenant: str, cursor: str | None) -> ListReply:
        records, cursor = self._records(self.api.list_memory_records, tenant, cursor)
        memories = []
        for one in records:
            metadata = {name: value.get("stringValue") for name, value in one.get("metadata", {}).items()}
            memories.append(listed(one["memoryRecordId"], one["content"]["text"], self._events(tenant, one), metadata))
        return ListReply(memories=memories, cursor=cursor)

    def records(self, tenant: str) -> list[dict[str, Any]]:
        return list(every(lambda cursor: self._records(self.api.list_memory_records, tenant, cursor)))

    def delete(self, tenant: str, memories: Sequence[str]) -> None:
        records = [{"memoryRecordId": memory} for memory in memories]
        succeeded(self.api.batch_delete_memory_records(memoryId=self.memory, records=records), len(records))

    def empty(self, tenant: str) -> None:
        memories = [record["memoryRecordId"] for record in self.records(tenant)]
        for start in range(0, len(memories), PAGE):
            self.delete(tenant, memories[start : start + PAGE])

    def created(self) -> Iterator[str]:
        for page in self._control.get_paginator("list_memories").paginate(maxResults=PAGE):
            for memory in given(page.get("memories"), "memories"):
                if memory["id"].startswith(f"{self.cell}-") and memory["status"] != "DELETING":
                    yield memory["id"]

    def remove(self, created: str) -> None:
        self._control.delete_memory(memoryId=created)

    def _is_active(self) -> bool:
        memory = self._control.get_memory(memoryId=self.memory)["memory"]
        if memory["status"] == "FAILED":
            raise ServiceError(f"AgentCore could not create the memory: {memory.get('failureReason')}")
        return bool(memory["status"] == "ACTIVE")

    def _records(self, call: Any, tenant: str, cursor: str | None, **more: Any) -> tuple[list[Any], str | None]:
        more |= {"nextToken": cursor} if cursor else {}
        reply = call(memoryId=self.memory, namespace=f"/{tenant}/", maxResults=PAGE, **more)
        return given(reply.get("memoryRecordSummaries"), "records"), reply.get("nextToken")

    def _events(self, tenant: str, record: dict[str, Any]) -> list[str]:
        return self.events_of(tenant, record["memoryRecordId"])


def succeeded(reply: dict[str, Any], sent: int) -> list[dict[str, Any]]:
    """A batch answers 2xx also where some of it failed."""
    done: list[dict[str, Any]] = reply.get("successfulRecords", [])
    if len(done) != sent:
        reasons = {record.get("errorMessage") for record in reply.get("failedRecords", [])}
        raise ServiceError(f"AgentCore took {len(done)} of {sent} records: {reasons or 'it gives no reason'}")
    return done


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
