"""One scenario on one system: its calls, and what each agent is known to hold."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from memcurve_analysis.ranking import is_untraced
from memcurve_analysis.samples import ReturnedHit
from memcurve_analysis.tokens import count_tokens
from memcurve_contract.client import CallError, endless
from memcurve_contract.paging import paged
from memcurve_contract.wire import Event, ListedMemory, RetrieveRequest, Source
from memcurve_suites.api import Cell, Lab, NotMeasurableError
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.scenarios.samples import (
    NOTES,
    Line,
    Record,
    Relevant,
    RetrievalSample,
    SnapshotSample,
    TimingSample,
)
from memcurve_suites.common.scenarios.script import BACKGROUND, ScenarioScript
from memcurve_suites.common.storing import consolidate, require_stored, settle
from memcurve_suites.common.tracing import Tracer, plain, trace_hits
from memcurve_workloads.scenarios.model import Cue, Utterance

_MOST_RECORDS_AN_EVENT = 100


class Holdings:
    """Shared by the plays, since they may share an agent."""

    def __init__(self, script: ScenarioScript, stage: int) -> None:
        self._background = Tracer(script, stage)
        self._ids: set[str] = set()
        self._by_text: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.with_background: Collection[str] = ()
        """The agents that have a copy of it."""

    def add(self, agent: str, events: Iterable[Event]) -> None:
        for event in events:
            self._ids.add(event.id)
            self._by_text[agent, plain(event.text)].append(event.id)

    def trace(self, agent: str, sample: RetrievalSample) -> None:
        """The hits keep their own ids, since checks ask whether the system cites its sources."""

        def is_stored(event_id: str) -> bool:
            return event_id in self._ids or self._background.is_stored(BACKGROUND, event_id)

        def with_text(text: str) -> list[str]:
            older = self._background.with_text(BACKGROUND, text) if agent in self.with_background else []
            return [*older, *self._by_text.get((agent, text), ())]

        hits = [ReturnedHit(text=hit.text, event_ids=hit.event_ids) for hit in sample.hits]
        trace_hits(hits, {one.event_id for one in sample.relevant}, is_stored, with_text)
        sample.by_text = {at: hit.event_ids[0] for at, hit in enumerate(hits) if hit.traced not in (None, "no")}
        sample.untraced = [at for at, hit in enumerate(hits) if is_untraced(hit)]


class UnsupportedError(Exception):
    """The system lacks what the step needs."""


class Play:
    """A call that fails is recorded, and raises CallError."""

    cue: Cue
    """The step in hand, whose number is `step`."""

    def __init__(
        self,
        lab: Lab[Any],
        script: ScenarioScript,
        number: int,
        stage: int,
        k: int,
        options: CommonOptions,
        holdings: Holdings,
    ) -> None:
        self.lab, self.scenario, self.number, self.stage = lab, script.scenarios[number - 1], number, stage
        self._id_mapping, self.k, self.options = script.id_mapping, k, options
        self.agents = script.agent_names(number, stage, lab.cell.agent_salt)
        self._holdings = holdings
        self.step = 0
        self.lines: list[Line] = []
        self.said: list[Utterance] = []
        self.retrievals: list[RetrievalSample] = []
        self.labelled = {one.label: one for one in self.scenario.utterances if one.label}
        self._positions = len(self.scenario.utterances)
        self._unsettled: dict[str, None] = {}

    @property
    def cell(self) -> Cell:
        return self.lab.cell

    @property
    def labels(self) -> dict[str, Any]:
        """The fields that every sample of this step has."""
        return self.labels_at(self.step)

    def labels_at(self, step: int) -> dict[str, Any]:
        own = {"number": self.number, "scenario": self.scenario.name, "built_in": self.scenario.built_in}
        return own | {"stage": self.stage, "step": step}

    def event_id(self, utterance: Utterance) -> str:
        return self._id_mapping.event_ids(self.number, [utterance.position])[0]

    def session_id(self, label: str) -> str:
        return self._id_mapping.session(self.number, label)

    def require(self, capability: str) -> None:
        if capability not in self.cell.info.capabilities:
            raise UnsupportedError(f"it lacks the capability {capability}")

    def improvise(self, text: str, source: Source) -> Utterance:
        """An event that is decided on during the step, to be given to `store`."""
        self._positions += 1
        cue, session = self.cue, f"step {self.step}"
        return Utterance(
            text=text, source=source, time=cue.time, session=session, position=self._positions, agent=cue.agent
        )

    def store(self, utterances: Sequence[Utterance], until: Callable[[], None] | None = None) -> None:
        """`until` returns once they can be found, and is timed together with the write."""
        size, agent = min(self.options.batch, self.cell.info.max_batch), self.agents[self.cue.agent]
        for first in range(0, len(utterances), size):
            batch = utterances[first : first + size]
            events = list(map(self._event, batch))
            self.said += batch
            self._holdings.add(agent, events)
            for one in events:
                self.note("say", one.time, text=one.text, source=one.source, session=one.session, event_ids=[one.id])
            self._unsettled[agent] = None
            with self.timed("findable" if until else "store", len(events)) as sample:
                stored = self.cell.client.store(agent, events)
                require_stored(stored, len(events))
                if until:
                    until()
                else:
                    sample.ms, sample.system_ms = stored.ms, stored.system_ms

    def forget(self, utterances: Sequence[Utterance]) -> None:
        self.require("forget")
        agent, event_ids = self.agents[self.cue.agent], list(map(self.event_id, utterances))
        self.note("forget", event_ids=event_ids)
        self._unsettled[agent] = None
        with self.timed("forget", len(event_ids)):
            self.cell.client.forget(agent, event_ids)

    def clear(self) -> None:
        """Timed until the system has settled, so that it gains nothing by putting the work off."""
        if self.cell.info.after_clear == "kept":
            raise UnsupportedError("it lacks the capability clear: an agent's history stays, under its old name")
        if self.cell.info.after_clear == "renamed":
            raise NotMeasurableError(NOTES["renamed"])
        agent = self.agents[self.cue.agent]
        self.note("clear")
        self._unsettled[agent] = None
        held = sum(one.agent == self.cue.agent for one in self.said)
        with self.timed("clear", held + self.stage * (agent in self._holdings.with_background)):
            self.cell.client.clear(agent)
            self.settle()

    def settle(self) -> None:
        """Gives the system its maintenance and its time, for each agent that was written to since it last had them."""
        agents = list(self._unsettled)
        if agents and "consolidate" in self.cell.info.capabilities:
            with self.timed("consolidate"):
                consolidate(self.cell, agents)
        if agents and "settle" in self.cell.info.capabilities:
            with self.timed("settle"):
                settle(self.cell, agents, self.options.settle_timeout_s)
        # Only now, since after a failed call they are still unsettled.
        self._unsettled.clear()

    def retrieve(self, question: str, *, wait: bool = True, relevant: Mapping[str, int] = {}) -> RetrievalSample:
        if wait:
            self.settle()
        cue = self.cue
        self.note("ask", text=question)
        graded = [Relevant(event_id=self.event_id(self.labelled[one]), grade=grade) for one, grade in relevant.items()]
        sample = RetrievalSample(
            **self.labels, ms=0, question=question, waited=wait, tags=dict(cue.tags), weight=cue.weight, relevant=graded
        )
        request = RetrieveRequest(agent=self.agents[cue.agent], query=question, k=self.k, time=cue.time)
        with self._recorded(sample):
            found = self.cell.client.retrieve(request)
            sample.ms, sample.system_ms = found.ms, found.system_ms
            sample.hits = [Record(text=hit.text, event_ids=hit.event_ids) for hit in found.reply.hits[: self.k]]
            if graded:
                self._holdings.trace(request.agent, sample)
            sample.blank = [place for place, hit in enumerate(sample.hits) if not hit.text.strip()]
            sample.tokens = sum(count_tokens(hit.text) for hit in sample.hits)
        self.retrievals.append(sample)
        return sample

    @contextmanager
    def listing(self) -> Iterator[tuple[SnapshotSample, Iterator[Record]]]:
        """All that the agent lists. The caller puts those that matter in the sample."""
        self.require("list")
        self.settle()
        self.note("list")
        sample = SnapshotSample(**self.labels, ms=0)
        with self._recorded(sample):
            yield sample, self._pages(sample)

    @contextmanager
    def timed(self, action: Any, events: int = 0) -> Iterator[TimingSample]:
        sample, start = TimingSample(**self.labels, ms=0, action=action, events=events), time.perf_counter()
        with self._recorded(sample):
            yield sample
            sample.ms = sample.ms or (time.perf_counter() - start) * 1000

    def note(self, action: Any, moment: datetime | None = None, **details: Any) -> None:
        """Adds a line to the transcript."""
        when = stamp(moment or self.cue.time)
        self.lines.append(Line(step=self.step, action=action, agent=self.cue.agent, time=when, **details))

    @contextmanager
    def _recorded(self, sample: RetrievalSample | SnapshotSample | TimingSample) -> Iterator[None]:
        try:
            yield
        except CallError as error:
            sample.ms, sample.outcome, sample.note = error.ms, error.outcome, str(error)
            self.cell.record(sample)
            raise
        self.cell.record(sample)

    def _pages(self, sample: SnapshotSample) -> Iterator[Record]:
        def read(cursor: str | None) -> tuple[list[Record], str | None]:
            page = self.cell.client.list_memories(self.agents[self.cue.agent], cursor)
            sample.ms, sample.listed = sample.ms + page.ms, sample.listed + len(page.reply.memories)
            return list(map(_record, page.reply.memories)), page.reply.cursor

        most = _MOST_RECORDS_AN_EVENT * (self.stage + self._positions + 1000)
        return paged(read, lambda: endless("list", sample.ms), most_items=most)

    def _event(self, said: Utterance) -> Event:
        return Event(
            id=self.event_id(said),
            text=said.text,
            time=said.time,
            session=self.session_id(said.session),
            source=said.source,
            metadata=dict(said.metadata),
        )


def stamp(moment: datetime) -> str:
    """To the second, in UTC."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _record(memory: ListedMemory) -> Record:
    return Record(
        id=memory.id,
        text=memory.text,
        event_ids=memory.event_ids,
        source=memory.source,
        session=memory.session,
        time=stamp(memory.time) if memory.time else None,
        status=memory.status,
    )
