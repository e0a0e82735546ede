"""The update anomaly: a fact that was stated many times is corrected through retrieval."""

from dataclasses import dataclass, field
from random import Random

from memcurve_suites.api import Cell
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.writing import settle
from memcurve_suites.durability.events import CORRECTED, Diary, everyday, invented_name
from memcurve_suites.durability.looking import read_records, retrieve
from memcurve_suites.durability.options import DurabilityOptions
from memcurve_suites.durability.samples import CORRECTION_DEPTH, CorrectedFact, Corrections, Method
from memcurve_suites.durability.storing import send, store_all

_OTHER_EVENTS = 200
_ATTRIBUTES = ("door code", "account number", "postcode", "licence number", "extension")
_ORGANISATIONS = ("bakery", "clinic", "library", "marina", "theatre")
_RESTATEMENTS = (
    "The {attribute} of {subject} is {value}.",
    "{who} confirmed that {subject} has the {attribute} {value}.",
    "For {subject}, use {value} as the {attribute}, says {who}.",
    "{who} asked about {subject} and was given the {attribute} {value}.",
    "{who} wrote {value} on the form for {subject}.",
    "When {who} dealt with {subject} last week, {value} still worked.",
)


@dataclass(slots=True)
class _Fact:
    subject: str
    attribute: str
    old: str
    new: str
    restatements: list[int] = field(default_factory=list)


def correct_facts(
    cell: Cell, stage: int, seed: int, method: Method, own: DurabilityOptions, options: CommonOptions
) -> Corrections:
    if "forget" not in cell.info.capabilities:
        return Corrections(stage=stage, restatements=own.restatements, facts=None)
    diary = Diary(seed, CORRECTED, cell.agent_salt)
    facts = _write_scenario(diary, Random(f"{seed} corrections"), own)
    store_all(cell, diary, options)
    before = [_asserting(cell, diary, fact, method) for fact in facts]
    forgotten = []
    for fact in facts:
        forgotten.append(_correct(cell, diary, fact))
        settle(cell, [diary.agent], options.settle_timeout_s)
    corrected = [
        CorrectedFact(before=held, forgotten=gone, after=_asserting(cell, diary, fact, method))
        for fact, held, gone in zip(facts, before, forgotten, strict=True)
    ]
    return Corrections(stage=stage, restatements=own.restatements, facts=corrected)


def _write_scenario(diary: Diary, chance: Random, own: DurabilityOptions) -> list[_Fact]:
    # With a hyphen, so that no value can turn up in an event's mark.
    values = [f"{number // 1000}-{number % 1000:03}" for number in chance.sample(range(10**5, 10**6), 2 * own.facts)]
    facts = [
        _Fact(f"the {invented_name(chance)} {chance.choice(_ORGANISATIONS)}", chance.choice(_ATTRIBUTES), old, new)
        for old, new in zip(values[::2], values[1::2], strict=True)
    ]
    slots: list[_Fact | None] = [*facts * own.restatements, *[None] * _OTHER_EVENTS]
    chance.shuffle(slots)
    for fact in slots:
        if fact is None:
            diary.add(everyday(chance))
        else:
            words = {"subject": fact.subject, "attribute": fact.attribute, "who": invented_name(chance)}
            fact.restatements.append(diary.add(chance.choice(_RESTATEMENTS).format(value=fact.old, **words)))
    return facts


def _correct(cell: Cell, diary: Diary, fact: _Fact) -> list[int]:
    """As an agent would, which sees only the hits. Gives the events that it had forgotten."""
    hits = retrieve(cell.client, diary, f"What is the {fact.attribute} of {fact.subject}?", CORRECTION_DEPTH)
    stale = sorted(diary.numbers_of(event_id for hit in hits if fact.old in hit.text for event_id in hit.event_ids))
    if stale:
        cell.client.forget(diary.agent, diary.ids(stale))
    send(cell.client, diary, [diary.add(f"The {fact.attribute} of {fact.subject} has changed, and is now {fact.new}.")])
    return stale


def _asserting(cell: Cell, diary: Diary, fact: _Fact, method: Method) -> list[int]:
    texts = read_records(cell.client, diary, fact.restatements, method).texts
    return [number for number in fact.restatements if any(fact.old in text for text in texts[number])]
