"""Translates the contract's requests into calls on a Memory."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from memcurve_adapters.memory import Memory, Query
from memcurve_contract import auditing, wire

_OPTIONAL_METHODS = {
    "settle": "settle",
    "consolidate": "consolidate",
    "count": "count",
    "list": "list_memories",
    "forget": "forget",
    "explain": "explain_retrieval",
    "receipts": "list_receipts",
    "history": "fact_history",
    "audit": "audit_log",
}
_FLAGS = ("idempotent", "durable", "filter")


class SizeRequest(BaseModel):
    """The query string of snapshot-size."""

    agent: wire.Name | None = None


def describe(name: str, memory: Memory) -> wire.Info:
    """The reply to /v1/info."""
    defined = [
        capability
        for capability, method in _OPTIONAL_METHODS.items()
        if getattr(type(memory), method) is not getattr(Memory, method)
    ]
    return wire.Info(
        contract=wire.CONTRACT_VERSION,
        name=name,
        version=memory.version,
        capabilities=defined + [flag for flag in _FLAGS if getattr(memory, flag)],
        max_batch=memory.max_batch,
        keeps_nothing=memory.keeps_nothing,
        forgets_by_design=memory.forgets_by_design,
        idle_s=memory.idle_s,
        audit_origins=dict(memory.audit_origins) or None,
    )


def _store(memory: Memory, request: wire.StoreRequest) -> wire.StoreReply:
    if request.events:
        memory.store(request.agent, request.events)
    return wire.StoreReply(stored=len(request.events))


def _retrieve(memory: Memory, request: wire.RetrieveRequest) -> wire.RetrieveReply:
    query = Query(request.query, request.k, request.time, request.filter)
    return memory.reply(request.agent, query)


def _explain(memory: Memory, request: wire.RetrieveRequest) -> auditing.ExplainReply:
    query = Query(request.query, request.k, request.time, request.filter)
    return auditing.ExplainReply(candidates=memory.explain_retrieval(request.agent, query))


def _history(memory: Memory, request: auditing.HistoryRequest) -> auditing.HistoryReply:
    return auditing.HistoryReply(versions=memory.fact_history(request.agent, request.event_id))


def _clear(memory: Memory, request: wire.AgentRequest) -> wire.Done:
    memory.clear(request.agent)
    return wire.Done()


def _consolidate(memory: Memory, request: wire.AgentRequest) -> wire.Done:
    memory.consolidate(request.agent)
    return wire.Done()


CALLS: dict[str, Callable[[Memory, Any], BaseModel]] = {
    "store": _store,
    "retrieve": _retrieve,
    "snapshot-size": lambda memory, request: memory.snapshot_size(request.agent),
    "clear": _clear,
    "settle": lambda memory, request: wire.SettleReply(settled=memory.settle(request.agent)),
    "consolidate": _consolidate,
    "count": lambda memory, request: wire.CountReply(count=memory.count(request.agent, request.query, request.filter)),
    "list": lambda memory, request: memory.list_memories(request.agent, request.cursor),
    "forget": lambda memory, request: wire.ForgetReply(forgotten=memory.forget(request.agent, request.event_ids)),
    "explain": _explain,
    "receipts": lambda memory, request: memory.list_receipts(request.agent, request.cursor),
    "history": _history,
    "audit": lambda memory, request: memory.audit_log(request.agent, request.cursor),
}
