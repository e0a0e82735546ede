"""AtMem's records and audit trail, in the contract's words. It pages none of them."""

from typing import Any

from atmem.core.canonical import canonical_json

from memcurve_contract.auditing import Candidate, Entry, Receipt, Version
from memcurve_contract.wire import ListedMemory, Status

_SOURCES = {"user_message": "user", "tool_output": "tool", "webpage": "web"}
_STATUSES: dict[str, Status] = {"active": "current", "superseded": "superseded", "quarantined": "quarantined"}
_UNHASHED = ("sequence", "event_hash")


def content(record: dict[str, Any]) -> dict[str, Any]:
    return {"text": record["content"], "event_ids": [record["source_turn_id"]]}


def records(memory: Any, agent: str) -> list[dict[str, Any]]:
    """All but the erased, oldest first."""
    return [one for one in memory.list(agent, include_inactive=True) if one["status"] in _STATUSES]


def listed(record: dict[str, Any]) -> ListedMemory:
    origin = {"source": _SOURCES[record["source_type"]], "session": record["source_session_id"]}
    return ListedMemory(id=record["id"], status=_STATUSES[record["status"]], **origin, **content(record))


def last_candidates(memory: Any, agent: str) -> list[Candidate]:
    return [
        Candidate(
            score=one["score"], returned=one["returned"], **content(memory.store.get_record(agent, one["record_id"]))
        )
        for one in memory.get_retrieval_log(agent)[-1]["candidates"]
    ]


def versions(memory: Any, agent: str, event_id: str) -> list[Version]:
    """A record supersedes those with its fact key. One without a key is its fact's only version."""
    held = [one for one in records(memory, agent) if one["status"] != "quarantined"]
    facts = {one["fact_key"] or one["id"] for one in held if one["source_turn_id"] == event_id}
    chain = [one for one in held if (one["fact_key"] or one["id"]) in facts]
    return [Version(current=one["status"] == "active", **content(one)) for one in chain]


def receipts(memory: Any, agent: str) -> list[Receipt]:
    log = memory.store.list_audit_events(agent)
    turns = {one["record_id"]: one["turn_id"] for one in log if one["event_type"].startswith("memory.record_")}
    return [
        Receipt(
            id=one["event_id"],
            event_ids=[turns[record] for record in one["payload"]["purged_record_ids"]],
            time=one["created_at"],
        )
        for one in log
        if one["event_type"] == "memory.forget"
    ]


def entries(memory: Any, agent: str) -> list[Entry]:
    return [
        Entry(record=canonical_json({key: one[key] for key in one if key not in _UNHASHED}), hash=one["event_hash"])
        for one in memory.store.list_audit_events(agent)
    ]
