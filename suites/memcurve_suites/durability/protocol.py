"""The protocol: kills, then concurrent writers, corrections and a shared counter."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random
from threading import Barrier
from typing import Any

from memcurve_contract.client import CallError, Client
from memcurve_suites.api import Cell, CellFailedError, Lab, Preparation, Prepared
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script, own_events
from memcurve_suites.common.sentences import everyday, invented_name
from memcurve_suites.common.storing import confirm_fresh, settle
from memcurve_suites.durability.crashes import CrashTrials
from memcurve_suites.durability.events import (
    CONCURRENT,
    CONTROL,
    CORRECTED,
    KILLED,
    Diary,
    look,
    read_records,
    retrieve,
    send,
    store_all,
)
from memcurve_suites.durability.options import DurabilityOptions
from memcurve_suites.durability.samples import (
    CORRECTION_DEPTH,
    ConcurrentWrites,
    CorrectedFact,
    Corrections,
    Increments,
    Method,
    as_runs,
)

_EVENTS_BEFORE_KILLS = 1000
_PROCESS_DEATH = (
    "These trials test process death, not power loss: what a killed process has handed to the kernel still reaches "
    "the disk, so a system that never syncs can pass them."
)
Replies = dict[int, CallError | None]
"""For each event that was sent, why it was not acknowledged."""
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


def prepare(preparation: Preparation[DurabilityOptions]) -> Prepared:
    """The fingerprint is that of the events before the first kill. How many follow depends on the system's pace."""
    plan, diary = preparation.plan, Diary(preparation.plan.seed, KILLED, "")
    events = diary.encoded(diary.add_everyday(plan.stages[0] if plan.stages else _EVENTS_BEFORE_KILLS))
    return Prepared(*own_events(events, plan.seed, preparation.spool), [_PROCESS_DEATH])


def run(lab: Lab[DurabilityOptions], script: Script) -> None:
    stage, seed, own, options = script.stages[0].size, lab.plan.seed, lab.plan.own, lab.plan.options
    confirm_fresh(lab.start(), script.id_mapping, options.settle_timeout_s)
    crashes = CrashTrials(lab, stage, seed, own.kills, options)
    crashes.run()
    if lab.can_be_killed:
        # What the kills did to the store must not read as the work of concurrent writers.
        lab.start()
    cell = lab.cell
    cell.record(write_concurrently(lab, stage, seed, crashes.method, own, options))
    cell.record(correct_facts(cell, stage, seed, crashes.method, own, options))
    for way in ("naive", "safe"):
        cell.record(Increments(stage=stage, way=way, **lab.increment(way, own.writers, own.writes)))
    cell.finish_stage(stage)


def write_concurrently(
    lab: Lab[Any], stage: int, seed: int, method: Method, own: DurabilityOptions, options: CommonOptions
) -> ConcurrentWrites:
    cell = lab.cell
    diary, control = (Diary(seed, history, cell.agent_salt) for history in (CONCURRENT, CONTROL))
    numbers = diary.add_everyday(own.writers * own.writes)
    replies = _write_at_once(lab, diary, [numbers[writer :: own.writers] for writer in range(own.writers)])
    errors = [error for error in replies.values() if error]
    if errors:
        cell.ensure_alive(errors[-1])
    settle(cell, [diary.agent], options.settle_timeout_s)
    found = look(cell.client, diary, numbers, method)
    control.add_everyday(len(numbers))
    store_all(cell, control, options)
    return ConcurrentWrites(
        stage=stage,
        writers=own.writers,
        requests=len(replies),
        failed_requests=len(errors),
        acknowledged=as_runs(number for number, error in replies.items() if not error),
        found=found,
        control=look(cell.client, control, numbers, method),
    )


def _write_at_once(lab: Lab[Any], diary: Diary, shares: Sequence[Sequence[int]]) -> Replies:
    start, replies = Barrier(len(shares)), Replies()

    def write(client: Client, share: Sequence[int]) -> None:
        start.wait()
        for number in share:
            try:
                send(client, diary, [number])
                replies[number] = None
            except CallError as error:
                replies[number] = error
                if error.outcome == "timeout":
                    return

    with ExitStack() as stack:
        clients = [stack.enter_context(lab.connect()) for _ in shares]
        threads = stack.enter_context(ThreadPoolExecutor(len(shares), "writer"))
        # An interruption must not wait for the writers.
        stack.callback(start.abort)
        for client in clients:
            stack.callback(client.abort, CellFailedError("the run was interrupted", "stopped"))
        list(threads.map(write, clients, shares))
    return replies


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
