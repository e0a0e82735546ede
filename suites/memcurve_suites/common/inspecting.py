"""Looking at a system between phases: that it starts empty and working, and what it holds."""

from datetime import UTC, datetime

from memcurve_analysis.samples import Moment, ReportedComponent
from memcurve_contract.client import CallError
from memcurve_contract.wire import Event, RetrieveRequest
from memcurve_suites.api import Cell, CellFailedError
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.writing import settle

_PROBE = Event(
    id="e0",
    text="My sister keeps her spare greenhouse key under the blue watering can.",
    time=datetime(2024, 1, 15, 9, tzinfo=UTC),
    session="s0",
    source="user",
)


def confirm_fresh(cell: Cell, ids: IdMapping, settle_limit_s: float, *, may_leak: bool = False) -> None:
    """Fails the cell unless it is empty and finds what it stores, so that a broken set-up never reads as low recall."""
    agent, scratch_agent = ids.agent(0, cell.agent_salt), ids.scratch_agent(cell.agent_salt)
    if _finds_probe(cell, agent) or _finds_probe(cell, scratch_agent):
        raise CellFailedError("it returned hits for an agent that had stored nothing")
    cell.client.store(scratch_agent, [_PROBE])
    settle(cell, [scratch_agent], settle_limit_s)
    if not _finds_probe(cell, scratch_agent) and not cell.info.keeps_nothing:
        raise CellFailedError(
            "it did not find a stored event by its own text (a system that indexes later must declare `settle`)"
        )
    if not may_leak and _finds_probe(cell, agent):
        raise CellFailedError("it returned another agent's event to an agent that had stored nothing")
    cell.client.clear(scratch_agent)
    settle(cell, [scratch_agent], settle_limit_s)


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


def _finds_probe(cell: Cell, agent: str) -> bool:
    request = RetrieveRequest(agent=agent, query=_PROBE.text, k=1, time=_PROBE.time)
    return bool(cell.client.retrieve(request).reply.hits)
