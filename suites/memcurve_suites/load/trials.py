"""One trial from start to end: making its calls, sending them, draining, scoring and recording."""

import time
from collections.abc import Sequence
from functools import cached_property

from memcurve_analysis.samples import QuerySample
from memcurve_contract.client import CallError
from memcurve_suites.api import Advance, Cell, CellFailedError
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import Script
from memcurve_suites.common.storing import settle
from memcurve_suites.common.tracing import Tracer
from memcurve_suites.load.calls import Calls, Note, writes_among
from memcurve_suites.load.generator import Schedule, Sent, generate
from memcurve_suites.load.options import LoadOptions
from memcurve_suites.load.probing import Drain, Prober
from memcurve_suites.load.replies import score
from memcurve_suites.load.samples import READ, WRITE, LoadTrial, Mix, Purpose, RestingWrites
from memcurve_suites.load.transport import Endpoint
from memcurve_suites.load.verdicts import FEWEST_CALLS

_WRITES_AT_REST = 5
_OVERRUN_S = 1
"""A schedule's deadline is this and the target after its last call was due."""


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
