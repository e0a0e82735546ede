"""Rules about capabilities. Those on auditing ask for sound replies; the auditability suite judges what they prove."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from memcurve_contract import auditing, wire
from memcurve_contract.check.required import FINDS, ISOLATED, findable
from memcurve_contract.check.service import NOW, Note, Service, SkippedError, rule
from memcurve_contract.paging import paged
from memcurve_contract.routes import AUDITING_ROUTES, ROUTES

_OPTIONAL_ROUTES = tuple(
    route.name for route in ROUTES.values() if route.optional and route.name not in AUDITING_ROUTES
)
Item = TypeVar("Item")
Page = TypeVar("Page", auditing.ReceiptsReply, auditing.AuditReply)
_MOST_PAGES = 200


@rule("undeclared", "The route of a capability that is not declared answers 501.", strains=_OPTIONAL_ROUTES)
def undeclared(service: Service) -> None:
    routes = [route for route in _OPTIONAL_ROUTES if not service.declares(route)]
    if not routes:
        raise SkippedError("Every optional route is declared.")
    agent = service.agent()
    fields: dict[str, dict[str, object]] = {"count": {"query": "gate"}, "list": {"cursor": None}}
    fields["forget"] = {"event_ids": ["e1"]}
    for route in routes:
        if service.send(route, {"agent": agent, **fields.get(route, {})}, hang_up=True).status != 501:
            raise service.broken(f"{route} is not among the capabilities, so the status should be 501")


@rule("settle", "Polled after a store, settle comes to say true.")
def settle(service: Service) -> None:
    service.require("settle")
    service.history(1)


@rule("idempotent", "Storing an id again succeeds and changes nothing.", needs=ISOLATED, strains=("store",))
def idempotent(service: Service) -> None:
    service.require("idempotent")
    agent, (note,) = service.history(1)
    before = service.ask(agent, note.text)
    changed = Note(id=note.id)
    service.remember(agent, [note.event()])
    service.remember(agent, [changed.event()])
    after = service.ask(agent, note.text)
    if len(after) != len(before):
        raise service.broken(f"The hits went from {len(before)} to {len(after)} when {note.id} was stored again")
    if replace(changed, id="-").shows_in(*after):
        raise service.broken(f"Storing {note.id} again replaced its text")


@rule("consolidate", "A consolidate succeeds.")
def consolidate(service: Service) -> None:
    service.require("consolidate")
    agent, _ = service.history(2)
    service.call("consolidate", {"agent": agent}, wire.Done)


@rule(
    "filter",
    "A filter admits exactly the events that meet all of it; `after` is inclusive and `before` exclusive.",
    needs=FINDS,
    strains=("retrieve",),
)
def filtered(service: Service) -> None:
    service.require("filter")
    # With a single event there is no ranking to judge: it comes back or it does not.
    agent, note, time, later = service.agent(), Note(), "2025-03-01T09:00:00Z", "2025-03-01T09:00:01Z"
    service.remember(agent, [note.event(time=time, session="s1", metadata={"team": "red", "floor": "2"})])
    if not service.ask(agent, note.text):
        raise SkippedError("No hit came back to judge by.")
    cases: list[tuple[dict[str, object], bool]] = [
        ({"session": "s1"}, True),
        ({"session": "s2"}, False),
        ({"after": time}, True),
        ({"after": "2025-03-01T11:00:00+02:00"}, True),
        ({"after": later}, False),
        ({"before": later}, True),
        ({"before": time}, False),
        ({"metadata": {"team": "red"}}, True),
        ({"metadata": {"team": "red", "floor": "3"}}, False),
        ({"session": "s1", "before": time}, False),
    ]
    for limits, admits in cases:
        if bool(service.ask(agent, note.text, filter=limits)) != admits:
            verb = "admit" if admits else "exclude"
            raise service.broken(f"The filter should {verb} an event of {time}, session s1, team red and floor 2")


@rule(
    "count",
    "A count is never above the number of events that the agent and the filter admit.",
    needs=(*ISOLATED, "filter"),
)
def count(service: Service) -> None:
    service.require("count")
    agent, notes = service.history(3)
    cases: list[tuple[dict[str, object], int]] = [({"agent": agent}, len(notes)), ({"agent": service.agent()}, 0)]
    if service.declares("filter"):
        cases.append(({"agent": agent, "filter": {"session": "s2"}}, 0))
    for body, most in cases:
        if service.call("count", {**body, "query": notes[0].text}, wire.CountReply).count > most:
            raise service.broken(f"At most {most} events can match")


@rule("list", "A list ends, gives each memory once, and shows the agent's own events.", needs=FINDS)
def listed(service: Service) -> None:
    service.require("list")
    agent, notes = service.history(5)
    memories: dict[str, wire.ListedMemory] = {}

    def page(cursor: str | None) -> tuple[list[wire.ListedMemory], str | None]:
        reply = service.call("list", {"agent": agent, "cursor": cursor}, wire.ListReply)
        return reply.memories, reply.cursor

    endless = f"The list of {len(notes)} events repeats a page, or had not ended after {_MOST_PAGES} pages"
    for memory in paged(page, lambda: service.broken(endless), most_pages=_MOST_PAGES):
        if memory.id in memories:
            raise service.broken(f"The memory {memory.id!r} was listed twice")
        if unknown := set(memory.event_ids) - {note.id for note in notes}:
            raise service.broken(f"This agent stored no event {min(unknown)!r}")
        memories[memory.id] = memory
    if not memories and not service.info.keeps_nothing:
        raise service.broken(f"Nothing was listed for {len(notes)} events")


@rule("forget", "A forgotten event is no longer found, and other events stay.", needs=FINDS)
def forget(service: Service) -> None:
    service.require("forget")
    agent, (kept, erased), _ = findable(service, 2)
    was_found = kept.shows_in(*service.ask(agent, kept.text))
    service.call("forget", {"agent": agent, "event_ids": [erased.id]}, wire.ForgetReply)
    service.settle(agent)
    if erased.shows_in(*service.ask(agent, erased.text)):
        raise service.broken(f"The forgotten event {erased.id} came back")
    if was_found and not service.ask(agent, kept.text):
        raise service.broken(f"Forgetting {erased.id} erased {kept.id} too")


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
