"""A memory in somebody else's service: names of the cell's own, waiting with a deadline, and the sweep."""

import os
import re
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.products.hosted.calling import CallDeadline, Deadline, PatientClient
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.variables import UsageError, required
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply

PAGE = 100
_CELL = re.compile("memcurve[0-9a-f]{16}")
_SWEEP_WAIT_S = 120


class HostedMemory(Memory):
    """An agent's history lives in a tenant: a graph, namespace, scope or project, whose name starts with `cell`.

    With MEMCURVE_SWEEP set, starting removes all that has that name. system.yaml must have the parameters `extract`,
    `endpoint`, `wait_s` and `poll_s`.
    """

    max_batch = 20
    """Small, so that a store ends within the lab's timeout under a quota of some calls a minute."""
    max_calls = 10
    """As many as botocore keeps connections for. More would mostly meet the quota."""
    after_clear = "renamed"
    most_hits = 100
    longest_text: int | None = None

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.cell = required("MEMCURVE_CELL", "memcurve and 16 random hex digits, to name all that it creates")
        if not _CELL.fullmatch(self.cell):
            raise UsageError("MEMCURVE_CELL would match what is not this cell's. Give memcurve and 16 hex digits.")
        self.extract, self.endpoint = setup.settings["extract"], setup.settings["endpoint"].rstrip("/")
        self.deadline, self.ids = CallDeadline(setup.settings["wait_s"]), IdMap(setup.data)
        self.http = PatientClient(self.deadline, direct=bool(self.endpoint))
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}
        self._tenants: dict[str, str] = {}
        self._backlogs: dict[str, _Backlog] = {}
        self._numbers, self._creating = count(1), threading.Lock()
        # What a service extracts from an event depends on those before it.
        self.concurrency = "agents" if self.extract else "all"
        self.connect()
        if os.environ.get("MEMCURVE_SWEEP"):
            self._sweep()
        else:
            self.prepare()

    @abstractmethod
    def connect(self) -> None:
        """Builds the SDK's client from the explicit key, and calls nothing."""

    def prepare(self) -> None:
        """Creates what all tenants share."""

    def create(self, name: str) -> str:
        """The service's handle for a new tenant."""
        return name

    @abstractmethod
    def add(self, tenant: str, events: Sequence[Event]) -> None:
        """Stores texts that are neither blank nor too long. Notes their ids in `ids`, and any work in `expect`."""

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        """How many of these jobs are done, counted from the first. Raises if one has failed."""
        return len(jobs)

    @abstractmethod
    def search(self, tenant: str, text: str, k: int) -> list[Hit]: ...

    @abstractmethod
    def page(self, tenant: str, cursor: str | None) -> ListReply: ...

    @abstractmethod
    def empty(self, tenant: str) -> None: ...

    @abstractmethod
    def created(self) -> Iterable[str]:
        """All that the service holds under the cell's name, by the service's own listing."""

    def remove(self, created: str) -> None:
        self.empty(created)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self.deadline.restart()
        if pieces := [piece for event in events for piece in self._pieces(event)]:
            with self._creating:
                if agent not in self._tenants:
                    # Never an earlier name again: some services delete late, or keep what was deleted.
                    self._tenants[agent] = self.create(f"{self.cell}_{next(self._numbers)}")
            self.add(self._tenants[agent], pieces)

    def settle(self, agent: str) -> bool:
        tenant, now = self.tenant(agent), time.monotonic()
        if not tenant or not (backlog := self._backlogs.get(tenant)):
            return True
        # The lab polls every few milliseconds, which would use up the quota.
        if now < backlog.next_poll:
            return False
        if done := self.finished(tenant, backlog.jobs):
            del backlog.jobs[:done]
            backlog.deadline.restart()
        if not backlog.jobs:
            del self._backlogs[tenant]
            return True
        backlog.deadline.pause(0, f"the service to index {len(backlog.jobs)} more")
        backlog.next_poll = time.monotonic() + self.setup.settings["poll_s"]
        return False

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if query.k > self.most_hits:
            raise RefusalError(f"k is {query.k}, and the service gives at most {self.most_hits} hits. Ask for fewer.")
        tenant = self.tenant(agent)
        return self.search(tenant, query.text, query.k) if tenant and query.text.strip() else []

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        return self.page(tenant, cursor) if (tenant := self.tenant(agent)) else ListReply(memories=[])

    def snapshot_size(self, agent: str | None) -> SizeReply:
        # The rest is named so that the id map is never the total of its kind.
        payload = Component(name="the service's payload", kind="payload", where="disk", bytes=None)
        rest = Component(name="the service's other storage", kind="other", where="disk", bytes=None)
        return SizeReply(components=[payload, rest, self.ids.component()])

    def clear(self, agent: str) -> None:
        if tenant := self.tenant(agent):
            self.empty(tenant)
            self.ids.clear(tenant)
            self._backlogs.pop(tenant, None)
            del self._tenants[agent]

    def close(self) -> None:
        self.http.close()
        self.ids.close()

    def tenant(self, agent: str) -> str | None:
        """Also starts the clock of the call in hand."""
        self.deadline.restart()
        return self._tenants.get(agent)

    def expect(self, tenant: str, job: object) -> None:
        """The tenant is not settled until `finished` has counted this job."""
        backlog = self._backlogs.setdefault(tenant, _Backlog(self.deadline.seconds))
        backlog.jobs.append(job)
        backlog.deadline.restart()

    def wait_until(self, done: Callable[[], object], waiting_for: str) -> None:
        while not done():
            self.deadline.pause(self.setup.settings["poll_s"], waiting_for)

    def events_of(self, tenant: str, *memories: str) -> list[str]:
        return list(dict.fromkeys(event for memory in memories for event in self.ids.events(tenant, memory)))

    def _pieces(self, event: Event) -> list[Event]:
        size = self.longest_text or len(event.text) or 1
        texts = (event.text[start : start + size] for start in range(0, len(event.text), size))
        return [event.model_copy(update={"text": text}) for text in texts if text.strip()]

    def _sweep(self) -> None:
        self.deadline.seconds = min(self.deadline.seconds, _SWEEP_WAIT_S)
        self.deadline.restart()
        # Listed first, since removing would shift the pages.
        found = list(self.created())
        if not found and os.environ["MEMCURVE_SWEEP"] == "expected":
            raise UsageError("it was stored with another key, and this one finds nothing. Set a key of that account")
        for created in found:
            self.deadline.restart()
            self.remove(created)


class ForgettingMemory(HostedMemory):
    """For a service that says what it made of each event, and can delete that."""

    @abstractmethod
    def delete(self, tenant: str, memories: Sequence[str]) -> None:
        """At most a page of them, by the service's ids."""

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if not (tenant := self.settled_tenant(agent)):
            return 0
        return self.ids.forget_in_batches(tenant, event_ids, lambda memories: self.delete(tenant, memories), PAGE)

    def settled_tenant(self, agent: str) -> str | None:
        """What is still being indexed could appear after its deletion."""
        if tenant := self.tenant(agent):
            self.wait_until(lambda: self.settle(agent), "the service to finish indexing")
        return tenant


class _Backlog:
    """A tenant's unfinished work. Its deadline starts again whenever a job is added or done."""

    def __init__(self, wait_s: float) -> None:
        self.jobs: list[Any] = []
        self.deadline, self.next_poll = Deadline(wait_s), 0.0


def labels(event: Event) -> dict[str, str]:
    """What goes into the service's metadata."""
    return {"event_id": event.id, "source": event.source, "session": event.session, "time": event.time.isoformat()}


def listed(memory: str, text: str, event_ids: list[str], metadata: Mapping[str, Any] | None = None) -> ListedMemory:
    """With as much of `labels` as the service gives back."""
    origin = {name: metadata.get(name) for name in ("source", "session", "time")} if metadata else {}
    return ListedMemory(id=memory, text=text, event_ids=event_ids, **origin)
