"""The rule on `concurrency`. A race shows only by chance, so the rule can refute a declaration and never prove one."""

from collections.abc import Iterable, Mapping, Sequence

from memcurve_contract import wire
from memcurve_contract.check.required import FINDS
from memcurve_contract.check.service import NOW, BrokenError, Call, Note, Service, SkippedError, rule
from memcurve_contract.check.transport import Exchange

_AGENTS = "abcd"
_ROUNDS = 3
_Histories = Mapping[str, Sequence[Note]]


@rule(
    "side-by-side",
    "Calls that `concurrency` allows at once succeed, lose no event, and give what they give one at a time.",
    needs=(*FINDS, "store", "retrieve", "hit-ids"),
    strains=("store", "retrieve"),
)
def side_by_side(service: Service) -> None:
    if (declared := service.info.concurrency) in (None, "serial"):
        raise SkippedError("The service does not declare that it serves calls side by side.")
    each = 3 if declared == "all" else 1
    histories = {agent: [Note() for _ in range(each)] for agent in service.agents(*_AGENTS)}
    asked = [(agent, note) for agent, notes in histories.items() for note in notes]
    stores: list[Call] = [("store", {"agent": agent, "events": [note.event()]}) for agent, note in asked]
    if declared == "reads":
        for store in stores:
            service.call(*store, wire.StoreReply)
    else:
        service.together([*stores, *(_questions(asked) if declared == "all" else ())])
    for agent in histories:
        service.settle(agent)

    alone, lost = [], ""
    for agent, note in asked:
        hits = service.ask(agent, note.text)
        alone.append(_shown(histories, agent, hits, evidence := service.transport.exchanges[-1]))
        if note not in alone[-1]:
            lost = f"The event {note.id}, which was stored among other calls, cannot be found. {evidence}"
    if lost and declared != "reads" and _finds_all(service, each):
        raise BrokenError(lost)
    for _ in range(_ROUNDS):
        replies = service.together(_questions(asked))
        for (agent, note), before, (reply, evidence) in zip(asked, alone, replies, strict=True):
            if note in before - _shown(histories, agent, reply.hits, evidence):
                raise BrokenError(f"The event {note.id} is found by a call alone, but not among others. {evidence}")


def _questions(asked: Iterable[tuple[str, Note]]) -> list[Call]:
    return [("retrieve", {"agent": agent, "query": note.text, "k": 10, "time": NOW}) for agent, note in asked]


def _shown(histories: _Histories, agent: str, hits: Sequence[wire.Hit], evidence: Exchange) -> set[Note]:
    """Raises if one of them is another agent's."""
    shown = {note: owner for owner, notes in histories.items() for note in notes if note.shows_in(*hits)}
    for note, owner in shown.items():
        if owner != agent:
            raise BrokenError(
                f"After calls at once, {agent} was given the text or id of {note.id} of {owner}. {evidence}"
            )
    return set(shown)


def _finds_all(service: Service, length: int) -> bool:
    """Whether as many events are all found when stored one at a time, as they need not be where they are rewritten."""
    agent, notes = service.agent(), [Note() for _ in range(length)]
    for note in notes:
        service.store(agent, [note.event()])
    service.settle(agent)
    found = all(note.shows_in(*service.ask(agent, note.text)) for note in notes)
    return found and not service.info.forgets_by_design
