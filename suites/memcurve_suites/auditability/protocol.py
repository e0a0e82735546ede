"""The protocol, on one cell."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from memcurve_contract.client import CallError
from memcurve_suites.api import Lab, PlanFault, Preparation, Prepared, SuitePlan
from memcurve_suites.auditability import abilities
from memcurve_suites.auditability.facts import HISTORIES, Planted
from memcurve_suites.auditability.samples import NEEDS, Ability, AbilityTrial, Check
from memcurve_suites.auditability.witness import Witness
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.script import Script, own_events
from memcurve_suites.common.storing import confirm_fresh, settle, store

_PROTOCOLS: Mapping[Ability, Callable[[Witness], Iterator[Check]]] = {
    "inspectability": abilities.inspectability,
    "provenance": abilities.provenance,
    "retrieval_transparency": abilities.retrieval_transparency,
    "deletion_evidence": abilities.deletion_evidence,
    "mutation_lineage": abilities.mutation_lineage,
    # Last, as it leaves the store forged.
    "tamper_evidence": abilities.tamper_evidence,
}


_EARNED = (
    "An ability is earned by behaviour that the lab checks. "
    "Whether the system or its adapter provides it is taken on the adapter's word."
)


def check(plan: SuitePlan[None]) -> Iterator[PlanFault]:
    own_facts = "the auditability suite plants its own few facts, and asks its own questions. Remove it."
    yield from plan.refuse(own_facts, "workload", "queries", "stages")
    yield from plan.refuse("the auditability suite has one stage. Remove it.", "until")


def prepare(preparation: Preparation[None]) -> Prepared:
    """The fingerprint is that of the events that every system is given. The few that follow depend on what it can."""
    seed = preparation.plan.seed
    return Prepared(*own_events(_encoded(Planted(seed)), seed, preparation.spool), [_EARNED])


def run(lab: Lab[None], script: Script) -> None:
    lab.start()
    run_auditability(lab, lab.plan.seed, lab.plan.options.settle_timeout_s)


def run_auditability(lab: Lab[Any], seed: int, settle_limit_s: float) -> None:
    planted, id_mapping, cell = Planted(seed), IdMapping(seed), lab.cell
    agents = [id_mapping.agent(history, cell.agent_salt) for history in HISTORIES]
    confirm_fresh(cell, id_mapping, settle_limit_s)
    events, size = _encoded(planted), cell.info.max_batch
    stage = len(events)
    for first in range(0, stage, size):
        store(cell, stage, "batch", agents[0], events[first : first + size])
    settle(cell, agents[:1], settle_limit_s)
    for ability in _PROTOCOLS:
        trial = _try(ability, stage, Witness(lab, planted, agents, settle_limit_s, []))
        lab.cell.record(trial)
    lab.cell.finish_stage(stage)


def _try(ability: Ability, stage: int, witness: Witness) -> AbilityTrial:
    origins = witness.lab.cell.info.audit_origins or {}
    supported = all(map(witness.offers, NEEDS[ability]))
    trial = AbilityTrial(stage=stage, ability=ability, origin=origins.get(ability, "undeclared"), supported=supported)
    try:
        for made in _PROTOCOLS[ability](witness) if supported else ():
            trial.checks.append(made)
    except CallError as error:
        witness.lab.cell.ensure_alive(error)
        trial.outcome, trial.note = error.outcome, str(error)
    trial.transcript = witness.transcript
    return trial


def _encoded(planted: Planted) -> list[bytes]:
    return [fact.event.model_dump_json().encode() for fact in planted.opening]
