"""How fast systems and models are, and on whose word: this lab's runs, then the study and the samples, then a guess."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from memcurve.models.chat_setup import PHASES
from memcurve.models.samples import Calls, chat_samples
from memcurve.plans.candidates import Candidate
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import ALL, Measurement, split_pairs
from memcurve_models.chat.settings import ROOM_TO_THINK, ChatSettings, Role
from memcurve_results.database import Database

ASSUMED = "assumed"
STUDY_RATES = Path(__file__).with_name("study_rates.json")
_RUNS_TO_SEARCH = 50
_ASSUMED_INSTRUCTION_TOKENS, _ASSUMED_REPLY_TOKENS = 1000, 100
_ASSUMED_VECTOR_BYTES = 384 * 4
_ASSUMED_CALL_S, _ASSUMED_AT_ONCE = 2, 16
_STUDY_EVENT_TOKENS = 27
_BYTES_A_TOKEN = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Rates:
    """Times leave out the chat model's, which depends on the plan."""

    basis: str
    store_s: float
    """For each event, as is `disk_bytes`."""
    disk_bytes: float
    query_s: Mapping[int, float]
    """By the size of the history."""
    storing: Calls
    asking: Calls
    chat_basis: str

    def query_s_at(self, size: int) -> float:
        """On straight lines in logs. Beyond the last size it grows as it last did, but no faster than the history."""
        sizes, seconds = np.log(sorted(self.query_s.items())).T
        slope = np.clip((seconds[-1] - seconds[-2]) / (sizes[-1] - sizes[-2]), 0, 1) if len(sizes) > 1 else 0
        at = math.log(max(size, 1))
        return math.exp(np.interp(at, sizes, seconds) + slope * max(at - sizes[-1], 0))


class MeanEvent(NamedTuple):
    sent_bytes: float = 0
    tokens: float = 0
    opening: float = 0
    """The share of events that open a session or are stored singly."""


class Speed(BaseModel):
    """What a run showed of a system at its last stage. Sizes and times are for each event, but `query_s`."""

    events: int
    store_s: float
    embedding_s: float
    disk_bytes: float | None
    query_s: dict[int, float]


class ModelSpeed(BaseModel):
    """A call takes `call_s`, and `token_s` for each token of its prompt and reply."""

    basis: str
    call_s: float = 0
    token_s: float = 0
    at_once: int = 1


class StudyRates(BaseModel):
    """`make study-pages` writes them."""

    machine: str
    systems: dict[str, dict[str, Speed]]
    """By system and parameters."""
    token_s: dict[str, float]
    """By local model."""


@cache
def _study() -> StudyRates:
    return StudyRates.model_validate_json(STUDY_RATES.read_bytes())


def speed_of(rows: Sequence[Measurement]) -> Speed | None:
    """From one system's rows of single repeats."""
    if not (last := _last_stage(rows)):
        return None
    ingest, embedding = last["ingest_events_per_s", ALL], last.get(("embedding_s", ALL))
    store_s, disk = 1 / (ingest.value or 1), None
    if spent := last.get(("chat_tokens_per_event", "phase=ingest")):
        store_s = max(store_s - _value(last, "chat_s", "phase=ingest") / max(spent.n, 1), 0)
    if ("disk_bytes_per_event", ALL) in last:
        disk = max(_value(last, "disk_bytes_per_event"), 0)
    # The agents suite has no slope for each event.
    elif (fit := last.get(("disk_bytes_per_agent", ALL))) and fit.stage:
        disk = max(fit.value or 0, 0) / fit.stage
    like = ("retrieve_ms_p50", ALL, ingest.agents, ingest.repeat)
    asked = (row for row in rows if (row.metric, row.slice, row.agents, row.repeat) == like)
    return Speed(
        events=ingest.events,
        store_s=store_s,
        embedding_s=(embedding.value or 0) / max(embedding.n, 1) if embedding else 0,
        disk_bytes=disk,
        query_s={row.stage: row.value / 1000 for row in asked if row.stage and row.value},
    )


def model_speed_of(rows: Iterable[Measurement], phase: str, basis: str) -> ModelSpeed | None:
    """From the ledger of a run's single repeats."""
    own = [row for row in rows if row.slice == f"phase={phase}"]
    seconds, tokens = _sum(own, "chat_s"), _sum(own, "chat_prompt_tokens") + _sum(own, "chat_completion_tokens")
    if not (seconds and tokens):
        return None
    return ModelSpeed(basis=basis, token_s=seconds / tokens, at_once=max(row.facts.concurrency for row in own))


class History:
    """The lab's latest runs."""

    def __init__(self, database: Database) -> None:
        self._runs = [database.run(run) for run in sorted(database.run_ids(), reverse=True)[:_RUNS_TO_SEARCH]]
        self._manifests = [run.manifest() for run in self._runs]

    def rates(self, candidate: Candidate, event: MeanEvent) -> Rates:
        """From the last stage of the latest run that stored events in this system, or else as is best known."""
        rates, key = _unseen_rates(candidate, event), (candidate.entry.name, candidate.params)
        for manifest, rows in self._with_rows(lambda m: key in {(cell.system, cell.params) for cell in m.cells}):
            if speed := speed_of(own := [row for row in rows if (row.system, row.params) == key]):
                last, run = _last_stage(own), f"run {manifest.run}"
                spent = last.get(("chat_tokens_per_event", "phase=ingest"))
                # A sample has the scripted model's replies too, and is scaled to the size of the events.
                if spent and not (spent.facts.scripted and rates.chat_basis != ASSUMED):
                    each = {name: _value(last, f"chat_{name}", spent.slice) / max(spent.n, 1) for name, _ in Calls()}
                    rates = replace(rates, storing=Calls(**each), chat_basis=run)
                return _at(speed, rates, run)
        return rates

    def model_speed(self, model: ChatSettings, role: Role) -> ModelSpeed | None:
        """In the latest run that had it, in this role if any did. None for a local model that nobody has timed."""
        if model.backend == "scripted":
            return ModelSpeed(basis="a stand-in")
        phases: dict[Role, str] = {"chat": "ingest", "reader": PHASES["reader"], "judge": PHASES["judge"]}
        for seen_as in sorted(phases, key=lambda other: other != role):
            for manifest, rows in self._with_model(model.name, seen_as):
                if speed := model_speed_of(rows, phases[seen_as], f"run {manifest.run}"):
                    # A run that made one call at a time did not show how many a server takes.
                    return (
                        speed.model_copy(update={"at_once": _ASSUMED_AT_ONCE})
                        if model.url and speed.at_once == 1
                        else speed
                    )
        if model.url:
            basis = f"an assumed {_ASSUMED_CALL_S} s a call"
            return ModelSpeed(basis=basis, call_s=_ASSUMED_CALL_S, at_once=_ASSUMED_AT_ONCE)
        token_s = _study().token_s.get(model.name)
        return ModelSpeed(basis=f"the study, on {_study().machine}", token_s=token_s) if token_s else None

    def thinking_tokens(self, model: str, role: str, phase: str) -> float | None:
        """Of one reply, in the latest run that had this model in that role. Zero if it did not think."""
        for manifest, rows in self._with_model(model, role):
            own = [row for row in rows if row.slice == f"phase={phase}"]
            if (tokens := _sum(own, "chat_completion_tokens")) and (calls := _sum(own, "chat_calls")):
                return tokens / calls if ROOM_TO_THINK in manifest.chat_models[role].adapted else 0
        return None

    def _with_model(self, model: str, role: str) -> Iterator[tuple[Manifest, list[Measurement]]]:
        return self._with_rows(lambda m: role in m.chat_models and m.chat_models[role].name == model)

    def _with_rows(self, wanted: Callable[[Manifest], bool]) -> Iterator[tuple[Manifest, list[Measurement]]]:
        for run, manifest in zip(self._runs, self._manifests, strict=True):
            if wanted(manifest):
                yield manifest, [row for row in run.measurements() if row.repeat and row.value is not None]


def study_note(bases: Iterable[str]) -> Iterator[str]:
    if any(basis.startswith("the study") for basis in bases):
        yield f"The study's rates are those of another machine: {_study().machine}."


def _unseen_rates(candidate: Candidate, event: MeanEvent) -> Rates:
    event_bytes, event_tokens, opening = event
    storing, asking, bases = Calls(), Calls(), set[str]()
    for member in (one for one in candidate.parts or [candidate] if one.needs_chat):
        if sample := chat_samples().get(member.entry.use or ""):
            storing, asking = storing + sample.for_event(event_tokens, opening), asking + sample.query
        else:
            prompt = _ASSUMED_INSTRUCTION_TOKENS + event_tokens
            storing += Calls(calls=1, prompt_tokens=prompt, completion_tokens=_ASSUMED_REPLY_TOKENS)
        bases.add(f"a sample of {member.entry.use} ({sample.version})" if sample else ASSUMED)
    embeds = candidate.needs_embeddings
    rates = Rates(
        basis=ASSUMED,
        store_s=1 / 2000 + embeds * event_tokens / 3000,
        disk_bytes=2 * event_bytes + embeds * _ASSUMED_VECTOR_BYTES,
        query_s={1: 0.02},
        storing=storing,
        asking=asking,
        chat_basis=ASSUMED if ASSUMED in bases else " and ".join(sorted(bases)),
    )
    chosen = split_pairs(candidate.params).items()
    for params, speed in _study().systems.get(candidate.entry.use or "", {}).items():
        if split_pairs(params).items() <= chosen:
            # Its events were short.
            more_bytes = 2 * _BYTES_A_TOKEN * max(event_tokens - _STUDY_EVENT_TOKENS, 0)
            scaled = {
                "embedding_s": speed.embedding_s * event_tokens / _STUDY_EVENT_TOKENS,
                "disk_bytes": speed.disk_bytes and speed.disk_bytes + more_bytes,
            }
            return _at(speed.model_copy(update=scaled), rates, "the study")
    return rates


def _at(speed: Speed, rates: Rates, source: str) -> Rates:
    return replace(
        rates,
        basis=f"{source}, at {speed.events:,} events",
        store_s=speed.store_s + speed.embedding_s,
        disk_bytes=rates.disk_bytes if speed.disk_bytes is None else speed.disk_bytes,
        query_s=speed.query_s or rates.query_s,
    )


def _last_stage(rows: Sequence[Measurement]) -> dict[tuple[str, str], Measurement]:
    """By metric and slice. It is the last with a rate of storing."""
    if not (speeds := [row for row in rows if row.metric == "ingest_events_per_s" and row.slice == ALL and row.value]):
        return {}
    last = max(speeds, key=lambda row: row.events)
    step = (last.stage, last.agents, last.repeat)
    return {(row.metric, row.slice): row for row in rows if (row.stage, row.agents, row.repeat) == step}


def _value(rows: dict[tuple[str, str], Measurement], metric: str, part: str = ALL) -> float:
    return (rows[metric, part].value or 0) if (metric, part) in rows else 0


def _sum(rows: Iterable[Measurement], metric: str) -> float:
    return sum(row.value or 0 for row in rows if row.metric == metric)
