"""Rules about the required routes. Those on errors and headers are judged on every reply that the others drew."""

import re
from dataclasses import replace
from typing import get_args

from pydantic import ValidationError

from memcurve_contract import wire
from memcurve_contract.check.service import BrokenError, Note, Service, SkippedError, rule
from memcurve_contract.retrying import retry_after_s
from memcurve_contract.routes import PROBLEM_TYPE

ISOLATED = ("isolation",)
FINDS = ("isolation", "store-then-find", "keeps-nothing")
_SYSTEM_METRIC = re.compile(r"(?:^|,)\s*system\b(?![-.])([^,]*)")
_DURATION = re.compile(r';\s*dur\s*=\s*"?(\d+\.?\d*(?:[eE][-+]?\d+)?)"?\s*(?:;|$)')
_CLOCK_TICK_MS = 20


def findable(service: Service, length: int = 1) -> tuple[str, list[Note], list[wire.Hit]]:
    """A new agent, its notes, and the hits for the last note's text. Skips the rule if there are none."""
    agent, notes = service.history(length)
    if hits := service.ask(agent, notes[-1].text):
        return agent, notes, hits
    raise SkippedError("No hit came back to judge by.")


@rule("info", "`GET /v1/info` gives `contract` 1, a name and a version.")
def info(service: Service) -> None:
    service.info = service.call("info", None, wire.Info)
    if service.info.contract != wire.CONTRACT_VERSION:
        raise service.broken(f"This check is for contract {wire.CONTRACT_VERSION}")


@rule("store", "A store succeeds, and `stored` is the number of events sent.")
def store(service: Service) -> None:
    events = [Note().event() for _ in range(min(2, service.info.max_batch))]
    if service.store(service.agent(), events) != len(events):
        raise service.broken(f"`stored` should be {len(events)}")


@rule("retrieve", "A retrieve succeeds, with a list of hits.")
def retrieve(service: Service) -> None:
    agent, (note,) = service.history(1)
    service.ask(agent, note.text)


@rule("snapshot-size", "A snapshot-size succeeds, with components of known kinds and places.")
def snapshot_size(service: Service) -> None:
    service.size()
    service.size(service.history(1)[0])


@rule("clear", "A clear succeeds.")
def clear(service: Service) -> None:
    service.clear(service.history(1)[0])


@rule("isolation", "No agent sees another's events, however alike their names are.")
def isolation(service: Service) -> None:
    notes = {agent: Note() for agent in service.agents("", "a", "A", "-a", "_a")}
    for agent, note in notes.items():
        service.remember(agent, [note.event()])
    for agent in notes:
        for asked in notes.values():
            hits = service.ask(agent, asked.text)
            for owner, note in notes.items():
                if owner != agent and note.shows_in(*hits):
                    raise service.broken(f"{agent} was given the event {note.id} of {owner}")


@rule("store-then-find", "An agent's one event, once settled and asked for by its own text, gives a hit.")
def store_then_find(service: Service) -> None:
    if service.info.keeps_nothing:
        raise SkippedError("The service declares keeps_nothing.")
    agent, (note,) = service.history(1)
    if not service.ask(agent, note.text):
        raise service.broken("The event just stored gave no hit")


@rule("keeps-nothing", "A service that declares `keeps_nothing` gives no hits.")
def keeps_nothing(service: Service) -> None:
    if not service.info.keeps_nothing:
        raise SkippedError("The service does not declare keeps_nothing.")
    agent, (note,) = service.history(1)
    if service.ask(agent, note.text):
        raise service.broken("It gave a hit")


@rule(
    "unknown-agent",
    "An agent that has stored nothing is empty, and no error.",
    needs=(*ISOLATED, "store"),
    strains=("retrieve", "snapshot-size", "settle", "clear"),
)
def unknown_agent(service: Service) -> None:
    if service.ask(service.agent(), Note().text):
        raise service.broken("An agent with no events was given a hit")
    service.size(service.agent())
    service.settle(service.agent())
    service.clear(service.agent())


@rule("same-id", "Two agents can each have an event with the same id.", needs=FINDS, strains=("store",))
def same_id(service: Service) -> None:
    first, (note,), _ = findable(service)
    second, namesake = service.agent(), Note(id=note.id)
    service.remember(second, [namesake.event()])
    for agent, own, other in (first, note, namesake), (second, namesake, note):
        hits = service.ask(agent, own.text)
        if not hits or replace(other, id="-").shows_in(*hits):
            raise service.broken(f"{agent} lost its event {own.id} to another agent's of that id")


@rule("k", "A retrieve gives at most `k` hits.")
def at_most_k(service: Service) -> None:
    agent, notes, _ = findable(service, 5)
    for k in (1, 3):
        if len(hits := service.ask(agent, notes[-1].text, k=k)) > k:
            raise service.broken(f"{len(hits)} hits came back for k = {k}")


@rule("hit-ids", "Any `event_ids` in a hit are ids that its agent stored.", needs=ISOLATED)
def hit_ids(service: Service) -> None:
    _, notes, hits = findable(service, 3)
    named = {event_id for hit in hits for event_id in hit.event_ids}
    if not named:
        raise SkippedError("The service gives no event_ids, so recall and the other id metrics cannot be measured.")
    if unknown := named - {note.id for note in notes}:
        raise service.broken(f"No event {min(unknown)!r} was stored")


@rule("hit-text", "Hits carry text, which may be rewritten.")
def hit_text(service: Service) -> None:
    _, _, hits = findable(service)
    if not any(hit.text.strip() for hit in hits):
        raise service.broken("No hit has `text`")


@rule("time", "A retrieve's `time` is no cut-off: a later event is still found.", needs=FINDS)
def time_is_no_cut_off(service: Service) -> None:
    agent, (note,), _ = findable(service)
    if not service.ask(agent, note.text, time="2025-03-01T08:00:00Z"):
        raise service.broken("An event was found from after its time, but not from an hour before it")


@rule("clear-empties", "Once clear has answered, the agent has no hits.", needs=(*FINDS, "unknown-agent"))
def clear_empties(service: Service) -> None:
    agent, (note,), _ = findable(service)
    service.clear(agent)
    if service.ask(agent, note.text):
        raise service.broken("A cleared agent was given a hit")


@rule("clear-reuse", "A cleared agent can store the same ids again.", needs=(*FINDS, "clear-empties"))
def clear_reuse(service: Service) -> None:
    agent, (note,), _ = findable(service)
    service.clear(agent)
    service.remember(agent, [note.event()])
    if not service.ask(agent, note.text):
        raise service.broken("An event stored, cleared and stored again gave no hit")


@rule("clear-only-one", "Clearing one agent leaves the others alone.", needs=FINDS)
def clear_only_one(service: Service) -> None:
    notes = {agent: Note() for agent in service.agents("_a", "", "_ab", "_a-b", "-a", "_A")}
    for agent, note in notes.items():
        service.remember(agent, [note.event()])
    cleared, *others = notes
    found = [agent for agent in others if service.ask(agent, notes[agent].text)]
    if not found:
        raise SkippedError("No hit came back to judge by.")
    service.clear(cleared)
    for agent in found:
        if not service.ask(agent, notes[agent].text):
            raise service.broken(f"Clearing {cleared} emptied {agent}")


@rule(
    "size-scope",
    "A size reply names an agent only if asked about it, and then leaves other agents' bytes out.",
    needs=(*ISOLATED, "unknown-agent"),
)
def size_scope(service: Service) -> None:
    if service.size().agent is not None:
        raise service.broken("No agent was asked about")
    bystander = service.agent()
    before = service.size(bystander)
    if before.agent not in (None, bystander):
        raise service.broken("The reply names another agent")
    service.history(5)
    after = service.size(bystander)
    if before.agent and after.agent and _total(after) > _total(before):
        raise service.broken(f"An agent with no events grew from {_total(before)} bytes as another agent stored")


def _total(size: wire.SizeReply) -> int:
    return sum(component.bytes or 0 for component in size.components)


@rule("unknown-fields", "Unknown fields in a request are ignored.", strains=("store", "retrieve", "clear"))
def unknown_fields(service: Service) -> None:
    agent, note = service.agent(), Note()
    service.store(agent, [note.event(added_later=[1])], added_later=[1])
    service.settle(agent)
    service.ask(agent, note.text, added_later=[1])
    service.call("clear", {"agent": agent, "added_later": [1]}, wire.Done)


@rule("null-lists", "A store whose `events` is null or empty succeeds, and stores 0.", strains=("store",))
def null_lists(service: Service) -> None:
    agent = service.agent()
    if service.store(agent, None) or service.store(agent, []):
        raise service.broken("`stored` should be 0")


@rule(
    "field-values",
    "Every allowed name, source, time and metadata is accepted.",
    strains=("store", "retrieve"),
)
def field_values(service: Service) -> None:
    (agent,) = service.agents("-_Zz".ljust(40, "9"))
    events = [
        Note("7").event(session="0", metadata={"topic": "gates", "clé à part": ""}),
        Note("-_Zz".ljust(64, "0")).event(session="_-Zz".ljust(64, "0"), time="2025-03-01T09:00:00.123456Z"),
        Note().event(time="1999-12-31T23:30:00-03:00"),
        *(Note().event(source=source) for source in get_args(wire.Source)),
    ]
    service.remember(agent, events)
    service.ask(agent, events[0]["text"], time="2025-06-01T12:00:00.5+05:30")


@rule("any-text", "Any string is accepted as an event's text or as a query.", strains=("store", "retrieve"))
def any_text(service: Service) -> None:
    agent = service.agent()
    long = " ".join(f"entry {number}" for number in range(10_000))
    texts = ["", " \n\t", "it's \"odd AND (NOT* 100% \\ ?", "coração 記憶 🤗", "before\0after", long]
    for text in texts:
        service.store(agent, [Note().event(text=text)])
    service.settle(agent)
    for text in texts:
        service.ask(agent, text)


@rule("max-batch", "A store of `max_batch` events (1,000 at most) is accepted whole.", strains=("store",))
def max_batch(service: Service) -> None:
    agent, size = service.agent(), min(service.info.max_batch, wire.DEFAULT_MAX_BATCH)
    if service.store(agent, [Note().event() for _ in range(size)]) != size:
        raise service.broken(f"`stored` should be {size}")
    service.settle(agent)


@rule("bad-request", "A store that is not JSON gets an error reply.", strains=("store",))
def bad_request(service: Service) -> None:
    if service.send("store", b'{"agent": ', hang_up=True).status < 400:
        raise service.broken("A body that was cut short was not refused")


@rule("problem-documents", "An error is a JSON object sent as `application/problem+json`, with no wrong `status`.")
def problem_documents(service: Service) -> None:
    # A 429 often comes from a rate limiter in front of the service.
    errors = [exchange for exchange in service.transport.exchanges if exchange.status >= 400 and exchange.status != 429]
    if not errors:
        raise SkippedError("No error came back to judge by.")
    for exchange in errors:
        media_type = exchange.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if media_type != PROBLEM_TYPE:
            raise BrokenError(f"The Content-Type is {media_type!r}. {exchange}")
        try:
            problem = wire.Problem.model_validate_json(exchange.content)
        except ValidationError as error:
            raise BrokenError(f"{wire.describe_faults(error)}. {exchange}") from None
        if problem.status not in (None, exchange.status):
            raise BrokenError(f"The document's status is not the reply's. {exchange}")


@rule("retry-after", "A 429's `Retry-After`, if any, is seconds or an HTTP date.")
def retry_after(service: Service) -> None:
    refusals = [exchange for exchange in service.transport.exchanges if exchange.status == 429]
    if not refusals:
        raise SkippedError("No 429 came back to judge by.")
    for exchange in refusals:
        header = exchange.headers.get("Retry-After")
        if header is not None and retry_after_s(exchange.headers) is None:
            raise BrokenError(f"Retry-After is {header!r}. {exchange}")


@rule("server-timing", "A `system` entry in `Server-Timing` has a `dur` in milliseconds, within the call's own time.")
def server_timing(service: Service) -> None:
    timed = [
        (exchange, metric)
        for exchange in service.transport.exchanges
        if (metric := _SYSTEM_METRIC.search(exchange.headers.get("Server-Timing", "")))
    ]
    if not timed:
        raise SkippedError("No reply had a system entry in Server-Timing, so time inside it cannot be reported.")
    for exchange, metric in timed:
        duration = _DURATION.search(metric[1])
        if not duration:
            raise BrokenError(f"Server-Timing is {metric.string!r}, where system;dur=1.25 would do. {exchange}")
        if float(duration[1]) > exchange.ms + _CLOCK_TICK_MS:
            raise BrokenError(f"It claims {duration[1]} ms of a call that took {exchange.ms:.1f} ms. {exchange}")
