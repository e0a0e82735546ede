"""The protocol, on one cell."""

from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256

from memcurve_analysis.manifest import StageRecord
from memcurve_contract.client import CallError
from memcurve_suites.auditability.changing import deletion_evidence, mutation_lineage
from memcurve_suites.auditability.explaining import retrieval_transparency
from memcurve_suites.auditability.facts import HISTORIES, Planted
from memcurve_suites.auditability.listing import inspectability, provenance
from memcurve_suites.auditability.samples import NEEDS, Ability, AbilityTrial, Check
from memcurve_suites.auditability.system import AuditedSystem
from memcurve_suites.auditability.tampering import tamper_evidence
from memcurve_suites.auditability.witness import Witness
from memcurve_suites.common.id_mapping import Disguise
from memcurve_suites.common.inspecting import confirm_fresh
from memcurve_suites.common.writing import settle, store

_PROTOCOLS: Mapping[Ability, Callable[[Witness], Iterator[Check]]] = {
    "inspectability": inspectability,
    "provenance": provenance,
    "retrieval_transparency": retrieval_transparency,
    "deletion_evidence": deletion_evidence,
    "mutation_lineage": mutation_lineage,
    # Last, as it leaves the store forged.
    "tamper_evidence": tamper_evidence,
}


def run_auditability(system: AuditedSystem, seed: int, settle_limit_s: float) -> None:
    planted, disguise, cell = Planted(seed), Disguise(seed), system.cell
    agents = [disguise.agent(history, cell.agent_salt) for history in HISTORIES]
    confirm_fresh(cell, agents[0], disguise.scratch_agent(cell.agent_salt), settle_limit_s)
    events, size = _encoded(planted), cell.info.max_batch
    stage = len(events)
    for first in range(0, stage, size):
        store(cell, stage, "batch", agents[0], events[first : first + size])
    settle(cell, agents[:1], settle_limit_s)
    for ability in _PROTOCOLS:
        trial = _try(ability, stage, Witness(system, planted, agents, settle_limit_s, []))
        system.cell.record(trial)
    system.cell.finish_stage(stage)


def stage_record(seed: int) -> StageRecord:
    """Of the events that every system is given. The few that follow depend on its capabilities."""
    events = _encoded(Planted(seed))
    return StageRecord(
        stage=len(events),
        events=len(events),
        questions=0,
        events_sha256=sha256(b"\n".join(events)).hexdigest(),
        questions_sha256=sha256().hexdigest(),
    )


def _try(ability: Ability, stage: int, witness: Witness) -> AbilityTrial:
    origins = witness.system.cell.info.audit_origins or {}
    supported = all(map(witness.offers, NEEDS[ability]))
    trial = AbilityTrial(stage=stage, ability=ability, origin=origins.get(ability, "undeclared"), supported=supported)
    try:
        for check in _PROTOCOLS[ability](witness) if supported else ():
            trial.checks.append(check)
    except CallError as error:
        witness.system.cell.ensure_alive(error)
        trial.outcome, trial.note = error.outcome, str(error)
    trial.transcript = witness.transcript
    return trial


def _encoded(planted: Planted) -> list[bytes]:
    return [fact.event.model_dump_json().encode() for fact in planted.opening]
