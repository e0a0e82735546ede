"""One trial from start to end: sending its calls, looking for its writes, draining, scoring and recording."""

import asyncio
import math
import time
from collections.abc import Sequence
from functools import cached_property
from statistics import median

from pydantic import ValidationError

from memcurve_analysis.samples import QuerySample
from memcurve_contract.client import CallError
from memcurve_contract.wire import RetrieveReply, RetrieveRequest
from memcurve_suites.api import Advance, Cell, CellFailedError
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script
from memcurve_suites.common.storing import settle
from memcurve_suites.common.tracing import Tracer
from memcurve_suites.load.calls import Calls, Note, encoded, score, succeeded, writes_among
from memcurve_suites.load.generator import Schedule, Sent, generate
from memcurve_suites.load.options import LoadOptions
from memcurve_suites.load.samples import READ, WRITE, LoadTrial, Mix, Probe, Purpose, RestingWrites
from memcurve_suites.load.transport import Connections, Endpoint, Reply
from memcurve_suites.load.trial_figures import FEWEST_CALLS

_SHORTEST_POLL_S = 0.005
_POLL_SHARE_OF_WAIT = 0.05
_PACE = 0.8
"""The last note is due at this share of the time, so that a prompt system gets them all."""
COLLAPSED = "it collapsed under load"

_QUERIES_AT_REST = 3
_SLOWER_THAN_AT_REST = 3
_SLACK_MS = 20
_PAUSE_S = 0.1

_WRITES_AT_REST = 5
_OVERRUN_S = 1
"""A schedule's deadline is this and the target after its last call was due."""


class Prober:
    """One note at a time, so that it adds one call to those under way, however slow the system is."""

    def __init__(self, notes: Sequence[Note], within_s: float, timeout_s: float) -> None:
        self._bodies = [(note, note.store.body, encoded(note.query)) for note in notes]
        self._within_s, self._timeout_s = within_s, timeout_s
        self.probes: list[Probe] = []
        """For the first so many notes. Each is brought up to date as it goes, since a trial may end at any point."""

    async def __call__(self, pool: Connections) -> None:
        start = time.perf_counter()
        for number, (note, store, query) in enumerate(self._bodies):
            due = start + _PACE * self._within_s * (number + 1) / len(self._bodies)
            await asyncio.sleep(due - time.perf_counter())
            if self.probes and time.perf_counter() - start > self._within_s:
                return
            self.probes.append(probe := Probe(outcome="unwritten"))
            if succeeded(await pool.call("store", store)):
                await self._look_for(note, query, probe, pool)

    async def _look_for(self, note: Note, query: bytes, probe: Probe, pool: Connections) -> None:
        probe.outcome, acknowledged = "unfound", time.perf_counter()
        try:
            while (asked_s := time.perf_counter() - acknowledged) < self._timeout_s:
                reply = await pool.call("retrieve", query)
                probe.ms = 1000 * (time.perf_counter() - acknowledged)
                if (hits := _hits(reply)) is not None:
                    if note.is_among(hits):
                        probe.outcome = "found"
                        return
                    probe.absent_ms = 1000 * asked_s
                await asyncio.sleep(max(_SHORTEST_POLL_S, _POLL_SHARE_OF_WAIT * asked_s))
        finally:
            if probe.outcome == "unfound":
                probe.ms = 1000 * (time.perf_counter() - acknowledged)


def _hits(reply: Reply) -> list[tuple[str, list[str]]] | None:
    """None for a query that failed, which does not show that the note was absent."""
    try:
        found = RetrieveReply.model_validate_json(reply.body) if succeeded(reply) else None
    except ValidationError:
        return None
    return [(hit.text, hit.event_ids) for hit in found.hits] if found else None


class Drain:
    """Made while the system is at rest, to learn how promptly it then answers."""

    def __init__(self, cell: Cell, query: RetrieveRequest, target_ms: float, limit_s: float) -> None:
        """`query` must share no word with what the loads write, or they would make it slower for good."""
        self._cell, self._query, self._target_ms, self._limit_s = cell, query, target_ms, limit_s
        self._at_rest_ms = median(cell.client.retrieve(query).ms for _ in range(_QUERIES_AT_REST))

    def wait(self, written_to: Sequence[str], growth: float, settle_limit_s: float) -> float:
        """Gives the seconds until it had settled. A system that does not come back has given a result.

        `growth` is the history's size over that at rest. One that scans it all is that much slower with no backlog.
        """
        prompt_ms = max(_SLOWER_THAN_AT_REST * growth * self._at_rest_ms + _SLACK_MS, self._target_ms)
        start = time.perf_counter()
        try:
            self._until_answered(math.inf)
            settled = written_to and settle(self._cell, written_to, settle_limit_s)
            settle_s = time.perf_counter() - start if settled else 0
            self._until_answered(prompt_ms)
        except (CallError, CellFailedError) as error:
            if error is self._cell.client.aborted:
                raise
            raise CellFailedError(f"{COLLAPSED}: {error}", "stopped") from error
        return settle_s

    def _until_answered(self, within_ms: float) -> None:
        end = time.perf_counter() + self._limit_s
        while True:
            try:
                if (ms := self._cell.client.retrieve(self._query).ms) <= within_ms:
                    return
                trouble = f"a query took {ms:,.0f} ms"
            except CallError as error:
                self._cell.ensure_alive(error)
                trouble = str(error)
            if time.perf_counter() > end:
                raise CellFailedError(f"it had not recovered after {self._limit_s:g} s (options.timeout_s): {trouble}")
            time.sleep(_PAUSE_S)


class Trials:
    """All of one stage's. A method gives None where `max_writes` leaves too little for its trial."""

    def __init__(
        self,
        cell: Cell,
        endpoint: Endpoint,
        script: Script,
        stage: int,
        questions: Sequence[QuerySample],
        calls: Calls,
        own: LoadOptions,
        options: CommonOptions,
    ) -> None:
        self._cell, self._endpoint, self._script, self._stage = cell, endpoint, script, stage
        self._questions, self._calls, self._own, self._options = questions, calls, own, options
        self._agents = [script.id_mapping.agent(history, cell.agent_salt) for history in range(script.agents)]
        (never_written,) = calls.probes(1)
        by_its_mark = never_written.query.model_copy(update={"query": never_written.mark})
        self._drain = Drain(cell, by_its_mark, own.p99_ms, options.timeout_s)
        self._tracer = Tracer(script, stage)
        self._writes_left, self._grown = own.max_writes, 0
        self.made: list[LoadTrial] = []
        self.advance: Advance = lambda calls: None
        """Is told of each trial's calls."""

    def at_rate(self, mix: Mix, rate: int) -> LoadTrial | None:
        count = min(max(round(rate * self._own.trial_s), FEWEST_CALLS), self._most_calls(mix))
        return self._run(mix, "rate", count, rate, self._own.connections)

    def with_clients(self, mix: Mix, clients: int) -> LoadTrial | None:
        return self._run(mix, "concurrency", self._most_calls(mix), None, clients)

    def with_probes(self, mix: Mix, rate: int) -> LoadTrial | None:
        """The schedule is long enough for the last probe to be looked for under load until it is given up."""
        own = self._own
        seconds = own.findable_s + own.findable_timeout_s
        most_calls = float(own.trial_calls)
        if share := own.share_of_writes(mix):
            most_calls = min(most_calls, (self._writes_left - own.findable_writes) / share - 1)
        rate = max(min(rate, int(most_calls / seconds)), 1)
        count = min(int(rate * seconds) + 1, own.trial_calls)
        return self._run(mix, "findable", count, rate, own.connections, self._calls.probes(own.findable_writes))

    @cached_property
    def at_rest(self) -> RestingWrites:
        """Made when first needed, so that reads meet the history as the stage left it."""
        cell, notes = self._cell, self._calls.probes(_WRITES_AT_REST)
        for note in notes:
            cell.client.store_encoded(note.agent, [note.event])
        start = time.perf_counter()
        settle(cell, self._agents, self._options.settle_timeout_s)
        settle_s = time.perf_counter() - start
        sample = RestingWrites(
            stage=self._stage, events=len(notes), found=sum(map(self._finds, notes)), settle_s=settle_s
        )
        cell.record(sample)
        self._grown += len(notes)
        self._writes_left -= len(notes)
        return sample

    def _most_calls(self, mix: Mix) -> int:
        own, share = self._own, self._own.share_of_writes(mix)
        return min(own.trial_calls, int(own.trial_writes / share)) if share else own.trial_calls

    def _run(
        self,
        mix: Mix,
        purpose: Purpose,
        count: int,
        rate: int | None,
        connections: int,
        notes: Sequence[Note] = (),
    ) -> LoadTrial | None:
        own, share = self._own, self._own.share_of_writes(mix)
        writes = writes_among(count, share) + len(notes)
        settle_at_rest_s = self.at_rest.settle_s if writes else 0
        if writes > max(self._writes_left, 0):
            return None
        schedule = Schedule(
            calls=self._calls.mixed(count, share),
            connections=connections,
            rate=rate,
            deadline_s=count / rate + _OVERRUN_S + own.p99_ms / 1000 if rate else own.trial_s,
            reply_s=own.reply_s,
        )
        prober = Prober(notes, own.findable_s, own.findable_timeout_s) if notes else None
        sent = generate(self._endpoint, schedule, self._end_if_stopped, prober)
        ended, growth = time.perf_counter(), 1 + (self._grown + writes) / self._stage
        try:
            # Before the replies are scored, which would give a backlog time to drain unseen.
            settle_s = self._drain.wait(self._agents if writes else [], growth, self._options.settle_timeout_s)
        except CellFailedError:
            # A drain that the budget cut short leaves its trial without a verdict.
            self._end_if_stopped()
            self._record(self._sample(mix, purpose, schedule, sent, prober))
            raise
        drain_s = time.perf_counter() - ended
        trial = self._sample(mix, purpose, schedule, sent, prober)
        trial.drain_s, trial.unsettled_s = drain_s, max(settle_s - settle_at_rest_s, 0)
        for note, probe in zip(notes, trial.probes, strict=False):
            probe.found_at_rest = self._finds(note) if probe.outcome == "unfound" else None
        self._record(trial)
        return trial

    def _sample(self, mix: Mix, purpose: Purpose, schedule: Schedule, sent: Sent, prober: Prober | None) -> LoadTrial:
        rate, count = schedule.rate, len(sent.sent_s)
        due = schedule.calls if purpose == "rate" else schedule.calls[:count]
        scored = score(due, sent.replies, self._questions, self._script, self._tracer)
        return LoadTrial(
            stage=self._stage,
            mix=mix,
            purpose=purpose,
            rate=rate,
            connections=schedule.connections,
            target_ms=self._own.p99_ms,
            grown=self._grown,
            seconds=max(sent.seconds, len(due) / rate if rate else 0),
            kinds="".join(WRITE if call.question is None else READ for call in due[:count]),
            outcomes=scored.outcomes,
            service_ms=[_ms(end - start) for start, end in zip(sent.sent_s, sent.ended_s, strict=True)],
            waited_ms=[_ms(start - number / rate) for number, start in enumerate(sent.sent_s)] if rate else [],
            unsent=len(due) - count,
            deadline_s=schedule.deadline_s,
            first_error=scored.first_error,
            rankings=scored.rankings,
            probes=prober.probes if prober else [],
            lag_ms=_ms(sent.lag_s),
            busy_s=sent.busy_s,
            cpu_s=sent.cpu_s,
            overflowed=sent.overflowed,
        )

    def _record(self, trial: LoadTrial) -> None:
        self._calls.spent(trial.kinds.count(WRITE))
        self._writes_left -= trial.writes_sent
        self._grown += trial.writes_acknowledged
        self.made.append(trial)
        self._cell.record(trial)
        self.advance(len(trial.kinds))

    def _finds(self, note: Note) -> bool:
        try:
            hits = self._cell.client.retrieve(note.query).reply.hits
        except CallError as error:
            self._cell.ensure_alive(error)
            return False
        return note.is_among([(hit.text, hit.event_ids) for hit in hits])

    def _end_if_stopped(self) -> None:
        """A budget stops a cell through its client."""
        if error := self._cell.client.aborted:
            raise error


def _ms(seconds: float) -> float:
    return round(1000 * seconds, 3)
