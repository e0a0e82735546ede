"""Rules about the routes for auditing. They ask for sound replies; the auditability suite judges what those prove."""

from collections.abc import Callable
from typing import TypeVar

from memcurve_contract import auditing, wire
from memcurve_contract.check.required import FINDS
from memcurve_contract.check.rule import rule
from memcurve_contract.check.service import NOW, Service
from memcurve_contract.paging import paged

Item = TypeVar("Item")
Page = TypeVar("Page", auditing.ReceiptsReply, auditing.AuditReply)
_MOST_PAGES = 200


@rule("explain", "An explanation marks as returned the hits that retrieve gives, in their order.", needs=FINDS)
def explain(service: Service) -> None:
    service.require("explain")
    agent, notes = service.history(3)
    hits = service.ask(agent, notes[0].text, k=2)
    body = {"agent": agent, "query": notes[0].text, "k": 2, "time": NOW}
    candidates = service.call("explain", body, auditing.ExplainReply).candidates
    if [one.text for one in candidates if one.returned] != [hit.text for hit in hits]:
        raise service.broken(f"Retrieve gave {[hit.text for hit in hits]}")


@rule("receipts", "The list of receipts ends, and names a forgotten event and no other.", needs=(*FINDS, "forget"))
def receipts(service: Service) -> None:
    service.require("receipts")
    agent, (_, erased) = service.history(2)
    expected = set()
    if service.declares("forget"):
        service.call("forget", {"agent": agent, "event_ids": [erased.id]}, wire.ForgetReply)
        service.settle(agent)
        expected.add(erased.id)
    found = _all(service, "receipts", agent, auditing.ReceiptsReply, lambda page: page.receipts)
    if {event_id for receipt in found for event_id in receipt.event_ids} != expected:
        raise service.broken(f"The events that were forgotten are {sorted(expected)}")


@rule("history", "A history names only the agent's own events, and an unknown event has none.", needs=FINDS)
def history(service: Service) -> None:
    service.require("history")
    agent, notes = service.history(2)
    reply = service.call("history", {"agent": agent, "event_id": notes[0].id}, auditing.HistoryReply)
    named = {event_id for version in reply.versions for event_id in version.event_ids}
    if unknown := named - {note.id for note in notes}:
        raise service.broken(f"This agent stored no event {min(unknown)!r}")
    if service.call("history", {"agent": agent, "event_id": "unknown"}, auditing.HistoryReply).versions:
        raise service.broken("This agent stored no event 'unknown'")


@rule("audit", "The log ends, is not empty after a store, and its hashes form a chain.", needs=FINDS)
def audit(service: Service) -> None:
    service.require("audit")
    agent, notes = service.history(3)
    entries = _all(service, "audit", agent, auditing.AuditReply, lambda page: page.entries)
    if not entries:
        raise service.broken(f"Nothing was logged for {len(notes)} events")
    if (index := auditing.first_broken_link(entries)) is not None:
        raise service.broken(f"Entry {index + 1} has the wrong hash, or its record lacks the hash before it")


def _all(
    service: Service, route: str, agent: str, shape: type[Page], items: Callable[[Page], list[Item]]
) -> list[Item]:
    def page(cursor: str | None) -> tuple[list[Item], str | None]:
        reply = service.call(route, {"agent": agent, "cursor": cursor}, shape)
        return items(reply), reply.cursor

    endless = f"It repeats a page, or had not ended after {_MOST_PAGES} pages"
    return list(paged(page, lambda: service.broken(endless), most_pages=_MOST_PAGES))
