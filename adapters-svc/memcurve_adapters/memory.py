"""What an adapter implements: the system's own calls, and nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from memcurve_contract.auditing import AuditReply, Candidate, ReceiptsReply, Version
from memcurve_contract.wire import (
    DEFAULT_MAX_BATCH,
    Ability,
    AfterClear,
    Concurrency,
    Event,
    Filter,
    Hit,
    ListReply,
    Origin,
    RetrieveReply,
    SizeReply,
)

Result = TypeVar("Result")
Eventually: TypeAlias = Result | Awaitable[Result]
"""What a method returns, which may be `async def`."""

LISTS_ITS_OWN_ROWS: Mapping[Ability, Origin] = {"inspectability": "native", "provenance": "native"}
"""The `audit_origins` of a system that itself keeps which event each of its memories came from."""


class RefusalError(Exception):
    """The system cannot take this request as it is. The caller gets a 422 with the message, which says why."""


@dataclass(frozen=True)
class Address:
    """Where a back end listens."""

    host: str
    ports: Mapping[str, int]
    """By their names in backend.yaml."""
    password: str = field(default="", repr=False)
    """Made anew for each cell, for a server that takes one."""


@dataclass(frozen=True)
class Setup:
    """What a system starts with."""

    data: Path
    """An existing folder, for all that the system writes."""
    settings: Mapping[str, Any]
    """A checked value for every parameter in system.yaml."""
    models_url: str = ""
    """The model gateway's OpenAI base URL. Set for every system that lists `models`."""
    backends: Mapping[str, Address] = field(default_factory=dict)
    """Those that the system `needs`, all ready."""


@dataclass(frozen=True)
class Query:
    """A question, asked at `time`, for at most `k` hits."""

    text: str
    k: int
    time: datetime
    filter: Filter | None = None


class Memory(ABC):
    """A memory system. The host builds it and calls it on one thread, one call at a time, unless `concurrency` is set.

    Defining an optional method declares its capability. The flags declare those that have no method.
    Any of the methods may be `async def`, and all of those are awaited on one event loop.
    """

    version = "1"
    max_batch = DEFAULT_MAX_BATCH
    idle_s = 0.0
    keeps_nothing = False
    forgets_by_design = False
    idempotent = False
    durable = False
    filter = False
    after_clear: AfterClear | None = None
    """`renamed` where `clear` deletes, but the agent's later calls no longer go to where its history was."""
    concurrency: Concurrency | None = None
    """Which calls are safe side by side, on several threads. Unset, it is `serial`, or `all` if `store` and `retrieve`
    are `async def`.

    `reads`: those that change nothing, while no other kind runs. `agents`: those of different agents. `all`: also one
    agent's stores and reads. Whatever is declared, `settle`, `consolidate`, `forget` and `clear` overlap no call of
    their own agent, and `snapshot_size` and `close` overlap no call at all.
    """
    max_calls = 64
    """The most calls that are under way at once. Others wait, in order of arrival."""
    audit_origins: Mapping[Ability, Origin] = {}
    """Which abilities are the system's own, and which this adapter adds. It earns nothing: the lab tries each."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def store(self, agent: str, events: Sequence[Event]) -> Eventually[None]:
        """Accepts all of the events, of which there is at least one, or raises."""

    @abstractmethod
    def retrieve(self, agent: str, query: Query) -> Eventually[list[Hit]]:
        """Hits, best first. An unknown agent has none."""

    def snapshot_size(self, agent: str | None) -> Eventually[SizeReply]:
        """The bytes held. The reply names the agent only if it counts that agent's bytes alone.

        Unless this is defined, the system gives no account, and only what the lab sees is measured.
        """
        return SizeReply(components=[])

    def clear(self, agent: str) -> Eventually[None]:
        """Erases the agent's history, if it has one.

        Unless this is defined, the host sends that agent's later calls under a new name, and its bytes stay.
        """
        raise NotImplementedError

    def reply(self, agent: str, query: Query) -> Eventually[RetrieveReply]:
        """What the host sends for a retrieve. A system that writes an `answer` of its own overrides this."""
        hits = self.retrieve(agent, query)
        if isinstance(hits, Awaitable):
            # Late, since the lab imports this module, and has no use for asyncio there.
            from memcurve_adapters.products.loop import wait

            hits = wait(hits)
        if hits is None:
            raise TypeError("retrieve returned None. Return a list of Hit, which may be empty")
        return RetrieveReply(hits=hits)

    def settle(self, agent: str) -> Eventually[bool]:
        """Optional. Whether all is searchable, flushed and checkpointed."""
        raise NotImplementedError

    def consolidate(self, agent: str) -> Eventually[None]:
        """Optional. Runs the system's own maintenance."""
        raise NotImplementedError

    def count(self, agent: str, text: str, limits: Filter | None) -> Eventually[int]:
        """Optional. How many events match."""
        raise NotImplementedError

    def list_memories(self, agent: str, cursor: str | None) -> Eventually[ListReply]:
        """Optional, as `list`. One page of what is kept."""
        raise NotImplementedError

    def forget(self, agent: str, event_ids: Sequence[str]) -> Eventually[int]:
        """Optional. Erases these events, and says how many of them were held."""
        raise NotImplementedError

    def explain_retrieval(self, agent: str, query: Query) -> Eventually[list[Candidate]]:
        """Optional, as `explain`. The hits of `retrieve`, then what missed the cut, then what was withheld."""
        raise NotImplementedError

    def list_receipts(self, agent: str, cursor: str | None) -> Eventually[ReceiptsReply]:
        """Optional, as `receipts`. One page of the records of erasures."""
        raise NotImplementedError

    def fact_history(self, agent: str, event_id: str) -> Eventually[list[Version]]:
        """Optional, as `history`. The versions of the fact that this event stated, oldest first."""
        raise NotImplementedError

    def audit_log(self, agent: str, cursor: str | None) -> Eventually[AuditReply]:
        """Optional, as `audit`. One page of the hash chain."""
        raise NotImplementedError

    def close(self) -> Eventually[None]:
        """Releases what the system holds, as the host stops."""
        return None


def give_up(memory: Memory, *methods: str) -> None:
    """Has this one memory no longer declare these optional methods, which follow from its class."""
    lacking = {method: getattr(Memory, method) for method in methods}
    memory.__class__ = type(type(memory).__name__, (type(memory),), lacking)
