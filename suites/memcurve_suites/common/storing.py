"""Confirming that a system starts empty, storing events in it, and reading its sizes."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import Literal, NamedTuple, Protocol

import orjson

from memcurve_analysis.samples import IngestSample, Moment, ReportedComponent, WriteSample
from memcurve_contract.client import CallError, Client, ConnectionLostError, Timed
from memcurve_contract.wire import Event, RetrieveRequest, StoreReply
from memcurve_suites.api import Advance, Cell, CellFailedError
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.lanes import in_lanes, storing_at_once
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, Stage

Batches = Iterable[tuple[int, list[bytes]]]

WARM_BATCH = 256
_SHORTEST_POLL_S = 0.002
_LONGEST_POLL_S = 1.0
_POLL_SHARE_OF_WAIT = 0.02
_LONG_TEXT = 2000
"""The lowest limit that a product is known to have."""
_IF_TOO_LONG = "The longest event of that call has {:,} characters. If that is too long for it, use --split 2000"
_PROBE = Event(
    id="e0",
    text="My sister keeps her spare greenhouse key under the blue watering can.",
    time=datetime(2024, 1, 15, 9, tzinfo=UTC),
    session="s0",
    source="user",
)


@dataclass(frozen=True, slots=True)
class Wait:
    """How long settling took, and the longest pause between polls."""

    seconds: float
    poll_s: float


class _Written(NamedTuple):
    sample: WriteSample
    error: CallError | None = None


def warm_embeddings(cell: Cell, script: Script, stage: Stage) -> None:
    """Fills the gateway's cache with a stage's new events."""
    with cell.phase("warm", stage.size, stage.new_events) as advance:
        for _, events in script.batches(stage, 0, stage.new_events, WARM_BATCH):
            cell.warm_embeddings([orjson.loads(event)["text"] for event in events])
            advance(len(events))


def store(cell: Cell, stage: int, mode: Literal["batch", "single"], agent: str, events: list[bytes]) -> None:
    """One timed request."""
    _record_write(cell, _write(cell.client, stage, mode, agent, events))


def _store_batches(
    cell: Cell, stage: int, names: Mapping[int, str], lanes: Sequence[Batches], at_once: int, advance: Advance
) -> None:
    def write(batches: Batches, client: Client) -> Iterator[_Written]:
        for history, events in batches:
            yield (written := _write(client, stage, "batch", names[history], events))
            if written.error:
                return

    with in_lanes(cell, [partial(write, batches) for batches in lanes], at_once) as results:
        for written in results:
            _record_write(cell, written)
            advance(written.sample.events)


def _by_agent(script: Script, stage: Stage, stop: int, size: int) -> list[Batches]:
    """The same batches as `script.batches` gives up to `stop`, apart for each agent."""
    starts = accumulate((span.count for span in stage.spans), initial=0)
    return [
        script.batches(replace(stage, spans=[span]), 0, stop - start, size)
        for span, start in zip(stage.spans, starts, strict=False)
        if start < stop
    ]


def _record_write(cell: Cell, written: _Written) -> None:
    """A failure ends the cell, since what the store holds is then unknown."""
    cell.record(written.sample)
    if written.error:
        raise written.error


def _write(client: Client, stage: int, mode: Literal["batch", "single"], agent: str, events: list[bytes]) -> _Written:
    sample = partial(WriteSample, stage=stage, mode=mode, events=len(events))
    try:
        stored = client.store_encoded(agent, events)
        require_stored(stored, len(events))
    except CallError as error:
        longest = max(len(orjson.loads(event)["text"]) for event in events)
        if longest > _LONG_TEXT and not isinstance(error, ConnectionLostError):
            error.args = (f"{str(error).rstrip('.')}. {_IF_TOO_LONG.format(longest)}",)
        return _Written(sample(ms=error.ms, outcome=error.outcome, note=str(error)), error)
    return _Written(sample(ms=stored.ms, system_ms=stored.system_ms))


def require_stored(stored: Timed[StoreReply], sent: int) -> None:
    if stored.reply.stored != sent:
        raise CallError(f"POST /v1/store acknowledged {stored.reply.stored} of {sent} events", stored.ms)


def settle(cell: Cell, agents: Iterable[str], limit_s: float) -> Wait | None:
    """Polls until every agent is settled. None for a system on which acknowledged means searchable."""
    if "settle" not in cell.info.capabilities:
        return None
    start, pause = time.perf_counter(), 0.0
    for agent in agents:
        while not cell.client.settle(agent).reply.settled:
            waited = time.perf_counter() - start
            if waited > limit_s:
                raise CellFailedError(f"it did not settle within {limit_s:g} s (options.settle_timeout_s)", "timeout")
            # The pause grows with the wait, so that it stays a small error on the figure.
            pause = min(max(waited * _POLL_SHARE_OF_WAIT, _SHORTEST_POLL_S), _LONGEST_POLL_S)
            time.sleep(pause)
    return Wait(time.perf_counter() - start, pause)


def consolidate(cell: Cell, agents: Iterable[str]) -> float | None:
    """Seconds of the system's own maintenance. None for a system that has none."""
    if "consolidate" not in cell.info.capabilities:
        return None
    lanes = [partial(_consolidate, agent) for agent in agents]
    with in_lanes(cell, lanes, storing_at_once(cell)) as times:
        return sum(times) / 1000


def _consolidate(agent: str, client: Client) -> list[float]:
    return [client.consolidate(agent).ms]


def store_stage(cell: Cell, script: Script, stage: Stage, options: CommonOptions) -> None:
    """Stores a stage's new events in bulk, and returns once they can be found. For a suite that does not time it."""
    if cell.uses_embeddings():
        warm_embeddings(cell, script, stage)
    agents = {span.history: script.id_mapping.agent(span.history, cell.agent_salt) for span in stage.spans}
    with cell.phase("ingest", stage.size, stage.new_events) as advance:
        total, each, at_once = stage.new_events, min(options.batch, cell.info.max_batch), storing_at_once(cell)
        lanes = _by_agent(script, stage, total, each) if at_once > 1 else [script.batches(stage, 0, total, each)]
        _store_batches(cell, stage.size, agents, lanes, at_once, advance)
        settle(cell, agents.values(), options.settle_timeout_s)
        consolidate(cell, agents.values())
        settle(cell, agents.values(), options.settle_timeout_s)


class Pauses(Protocol):
    """Work between a stage's batches, off the ingest clock. Only for a stage of one history."""

    def marks(self, stage: Stage) -> Sequence[int]:
        """After how many of its new events."""

    def read(self, stage: Stage, stored: int, *, at_stage: bool) -> None:
        """At a mark, or `at_stage` after the last batch. The system has settled."""


def timed_ingest(
    cell: Cell,
    script: Script,
    stage: Stage,
    options: CommonOptions,
    *,
    new_agents: bool = False,
    text_before: int = 0,
    pauses: Pauses | None = None,
) -> IngestSample:
    """Stores a stage's new events in bulk, and the last few singly.

    With `new_agents`, each span is a whole history, and an agent is settled only after work that concerned it.
    """
    size, total, limit_s = stage.size, stage.new_events, options.settle_timeout_s
    batched, each = max(total - options.single_writes, 0), min(options.batch, cell.info.max_batch)
    names = {span.history: script.id_mapping.agent(span.history, cell.agent_salt) for span in stage.spans}
    agents = list(names.values())
    in_batches = agents[: (batched + size - 1) // size] if new_agents else agents
    in_singles = agents[batched // size :] if new_agents else agents
    batches = script.batches(stage, 0, batched, each)
    marks = sorted(
        {end for mark in (pauses.marks(stage) if pauses else ()) if (end := -(-mark // each) * each) < batched}
    )
    batched_s, start, at_rest, after_batches = 0.0, 0.0, True, None
    for begin, end in pairwise([0, *marks, batched]):
        with cell.phase("ingest", size, end - begin) as advance:
            # The clock stops only for a system that has nothing left to do, or its backlog would get free time.
            start = time.perf_counter() if at_rest else start
            at_once, due = storing_at_once(cell), islice(batches, (end - begin) // each if end < batched else None)
            lanes = _by_agent(script, stage, batched, each) if at_once > 1 and not marks else [due]
            _store_batches(cell, size, names, lanes, at_once, advance)
            if end < batched:
                at_rest = at_rest and (
                    "settle" not in cell.info.capabilities or cell.client.settle(agents[0]).reply.settled
                )
            else:
                # Settled here too, or a backlog would drain unseen behind the single writes and slow them.
                after_batches, at_rest = settle(cell, in_batches, limit_s), True
            batched_s += (time.perf_counter() - start) * at_rest
        if pauses and at_rest:
            pauses.read(stage, end, at_stage=end == batched)
    with cell.phase("write", size, total - batched) as advance:
        for history, events in script.batches(stage, batched, total, 1):
            store(cell, size, "single", names[history], events)
            advance(1)
        consolidate_s = consolidate(cell, agents)
        after_singles = settle(cell, in_singles if consolidate_s is None else agents, limit_s)
    waits = [wait for wait in (after_batches, after_singles) if wait]
    sample = IngestSample(
        stage=size,
        batched_events=batched,
        batched_s=batched_s,
        settle_s=max((wait.seconds for wait in waits), default=None),
        settle_poll_s=max((wait.poll_s for wait in waits), default=0),
        consolidate_s=consolidate_s,
        text_bytes=text_before + script.text_bytes(stage),
    )
    cell.record(sample)
    return sample


def confirm_fresh(cell: Cell, ids: IdMapping, settle_limit_s: float, *, may_leak: bool = False) -> None:
    """Fails the cell unless it is empty and finds what it stores, so that a broken set-up never reads as low recall."""
    agent, scratch_agent = ids.agent(0, cell.agent_salt), ids.scratch_agent(cell.agent_salt)
    if _finds_probe(cell, agent) or _finds_probe(cell, scratch_agent):
        raise CellFailedError("it returned hits for an agent that had stored nothing")
    confirm_finds(cell, scratch_agent, _PROBE, settle_limit_s)
    if not may_leak and _finds_probe(cell, agent):
        raise CellFailedError("it returned another agent's event to an agent that had stored nothing")
    cell.client.clear(scratch_agent)
    settle(cell, [scratch_agent], settle_limit_s)


def confirm_finds(cell: Cell, agent: str, event: Event, settle_limit_s: float) -> None:
    """Stores an event, and fails the cell unless its own text finds it."""
    cell.client.store(agent, [event])
    settle(cell, [agent], settle_limit_s)
    if not _finds_probe(cell, agent, event) and not cell.info.keeps_nothing:
        raise CellFailedError(
            "it did not find a stored event by its own text (a system that indexes later must declare `settle`)"
        )


def rest(cell: Cell, stage: int, options: CommonOptions) -> None:
    """Within an `idle` phase."""
    if options.idle_s is None:
        cell.rest_until_steady(stage)
    else:
        time.sleep(max(options.idle_s, cell.info.idle_s))


def record_sizes(cell: Cell, stage: int, moment: Moment) -> None:
    # RAM first: working out its sizes may cost the system memory.
    cell.record_memory(stage, moment)
    record_storage(cell, stage, moment)


def record_storage(cell: Cell, stage: int, moment: Moment) -> None:
    try:
        reply = cell.client.snapshot_size().reply
    except CallError as error:
        cell.ensure_alive(error)
        cell.record_size(stage, moment, None, str(error))
    else:
        components = [ReportedComponent.model_validate(part, from_attributes=True) for part in reply.components]
        cell.record_size(stage, moment, components, "")


def _finds_probe(cell: Cell, agent: str, event: Event = _PROBE) -> bool:
    request = RetrieveRequest(agent=agent, query=event.text, k=1, time=event.time)
    return bool(cell.client.retrieve(request).reply.hits)
