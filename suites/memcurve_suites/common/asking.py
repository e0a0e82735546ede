"""Putting questions to a system, measured or aside, and noting the dates of what it returns."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from math import isfinite
from typing import Literal

from memcurve_analysis.reading.samples import DatesSample
from memcurve_analysis.samples import (
    Attempt,
    CountSample,
    GoldFact,
    PingSample,
    QuerySample,
    ReturnedHit,
    TimeFilter,
    Use,
)
from memcurve_contract.client import CallError, Client, ConnectionLostError, Reply, Timed
from memcurve_contract.wire import CountRequest, Filter, Hit, ListReply, RetrieveReply, RetrieveRequest
from memcurve_suites.api import Cell, CellFailedError
from memcurve_suites.common.lanes import asking_at_once, in_lanes
from memcurve_suites.common.script import Script
from memcurve_suites.common.tracing import Tracer
from memcurve_workloads.model import Question, Structure

Purpose = Literal["first", "warmup", "idle", "measured", "variant", "panel", "reworded"]
_Retrieved = Timed[RetrieveReply] | CallError

_PINGS = 30
_UNANSWERED_IN_A_ROW = 5
_BUSY = 429
_MOST_CHARACTERS_A_STAGE = 500_000_000
"""Scoring holds a stage's hits in memory."""


class Asker:
    """Asks one stage's questions. A failed one is a sample like any other, unless the system is gone or hung."""

    def __init__(
        self,
        cell: Cell,
        script: Script,
        stage: int,
        k: int,
        *,
        structured: bool = True,
        complete: Callable[[QuerySample], None] | None = None,
        may_leak: bool = False,
        asked: set[Hashable] | None = None,
        writes_renew: bool = True,
    ) -> None:
        self._cell = cell
        self._script, self._id_mapping = script, script.id_mapping
        self._stage = stage
        self._k = k
        self.tracer = Tracer(script, stage)
        self._structured = structured
        self._complete = complete
        """Adds a suite's own fields to a query's sample before it is saved."""
        self._may_leak = may_leak
        """Keeps a reply with another agent's events, for a suite that counts them."""
        self._asked = set() if asked is None else asked
        """What the system has been asked, which a suite carries from one `Asker` to the next."""
        self._writes_renew = writes_renew
        """Whether a question counts as new once its agent has been written to."""
        self._lengths = script.lengths_at(stage)
        self._unanswered_in_a_row = 0
        self._characters = 0

    def ask(self, question: Question, purpose: Purpose, *, panel: int | None = None) -> QuerySample:
        return self._sample(question, purpose, panel, _retrieved(self._cell.client, self.request(question)))

    @contextmanager
    def asking(
        self, questions: Sequence[Question], purpose: Purpose, panel: Mapping[Question, int] | None = None
    ) -> Iterator[Iterator[QuerySample]]:
        """Their samples, which are given and recorded in this order even where agents are asked side by side."""
        at_once, places = asking_at_once(self._cell), defaultdict[int, list[int]](list)
        for place, question in enumerate(questions):
            places[question.history if at_once > 1 else 0].append(place)

        def lane(own: Sequence[int], client: Client) -> Iterator[tuple[int, _Retrieved]]:
            return ((place, _retrieved(client, self.request(questions[place]))) for place in own)

        def in_order(replies: Iterator[tuple[int, _Retrieved]]) -> Iterator[QuerySample]:
            early: dict[int, _Retrieved] = {}
            for place, question in enumerate(questions):
                while place not in early:
                    early.update([next(replies)])
                yield self._sample(question, purpose, panel.get(question) if panel else None, early.pop(place))

        with in_lanes(self._cell, [partial(lane, own) for own in places.values()], at_once) as replies:
            yield in_order(replies)

    def _sample(self, question: Question, purpose: Purpose, panel: int | None, found: _Retrieved) -> QuerySample:
        sample = self._unanswered(question, purpose)
        sample.panel = panel
        try:
            if isinstance(found, CallError):
                raise found
            if not self._may_leak:
                self._refuse_foreign_events(found, question.history)
        except CallError as error:
            sample.ms, sample.outcome, sample.note = error.ms, error.outcome, str(error)
            self._record(sample)
            self._give_up_if_hopeless(error, counts=purpose in ("measured", "panel", "reworded"))
            return sample
        sample.ms, sample.system_ms = found.ms, found.system_ms
        sample.hits = [returned(hit) for hit in found.reply.hits[: self._k]]
        self.tracer.trace(sample.hits, question.history, sample.gold)
        sample.hits_returned, sample.answer = len(found.reply.hits), found.reply.answer
        self._record(sample)
        self._unanswered_in_a_row = 0
        self._characters += len(sample.answer or "") + sum(
            len(h.text) + sum(map(len, h.event_ids)) for h in sample.hits
        )
        if self._characters > _MOST_CHARACTERS_A_STAGE:
            raise CellFailedError(f"its hits at one stage came to over {_MOST_CHARACTERS_A_STAGE:,} characters")
        return sample

    def request(self, question: Question) -> RetrieveRequest:
        window = question.structure.window if question.structure and self._use("filter") == "sent" else None
        return RetrieveRequest(
            agent=self._id_mapping.agent(question.history, self._cell.agent_salt),
            query=question.text,
            k=self._k,
            time=datetime.fromisoformat(question.time),
            filter=Filter.model_validate({"after": window[0], "before": window[1]}) if window else None,
        )

    def count(self, question: Question, place: int) -> None:
        """Makes the question's count, if it has one and the system is to get it."""
        structure = question.structure
        if structure is None or structure.count is None or self._use("count") != "sent":
            return
        sample = CountSample(
            stage=self._stage,
            ms=0,
            question=place,
            words=structure.count,
            true_events=sum(len(fact.positions) for fact in question.gold),
            true_count=len(question.gold) if structure.asks_number else None,
        )
        agent = self._id_mapping.agent(question.history, self._cell.agent_salt)
        try:
            counted = self._cell.client.count(CountRequest(agent=agent, query=structure.count))
        except CallError as error:
            sample.ms, sample.outcome, sample.note = error.ms, error.outcome, str(error)
            self._cell.record(sample)
            self._give_up_if_hopeless(error, counts=True)
            return
        sample.ms, sample.system_ms, sample.count = counted.ms, counted.system_ms, counted.reply.count
        self._cell.record(sample)
        self._unanswered_in_a_row = 0

    def time_transport(self) -> None:
        for _ in range(_PINGS if self._cell.timed else 0):
            try:
                self._cell.record(PingSample(stage=self._stage, ms=self._cell.client.info().ms))
            except CallError as error:
                self._cell.record(PingSample(stage=self._stage, ms=error.ms, outcome=error.outcome, note=str(error)))
                return

    def _use(self, capability: str) -> Use:
        if capability not in self._cell.info.capabilities:
            return "unsupported"
        return "sent" if self._structured else "off"

    def _give_up_if_hopeless(self, error: CallError, *, counts: bool) -> None:
        self._cell.ensure_alive(error)
        unanswered = counts and (error.outcome == "timeout" or error.status == _BUSY)
        self._unanswered_in_a_row = self._unanswered_in_a_row + 1 if unanswered else 0
        if self._unanswered_in_a_row == _UNANSWERED_IN_A_ROW:
            raise CellFailedError(f"{_UNANSWERED_IN_A_ROW} questions in a row went unanswered: {error}", error.outcome)

    def _refuse_foreign_events(self, found: Timed[RetrieveReply], history: int) -> None:
        """A leak between agents is a failure, however good the other hits are."""
        ids = (event_id for hit in found.reply.hits[: self._k] for event_id in hit.event_ids[: self._k])
        if self._script.agents > 1 and any(self._script.owner(event_id) not in (None, history) for event_id in ids):
            raise CallError("POST /v1/retrieve returned another agent's events", found.ms)

    def _unanswered(self, question: Question, purpose: Purpose) -> QuerySample:
        sample = unanswered(question, purpose, self._script, self._stage, self._k)
        sample.filter_use = self._use("filter") if sample.filter else None
        sample.count_use = self._use("count") if question.structure and question.structure.count else None
        sample.history_events = self._lengths[question.history]
        key = question.history, sample.history_events if self._writes_renew else None, question.text
        sample.asked_before = key in self._asked
        self._asked.add(key)
        return sample

    def _record(self, sample: QuerySample) -> None:
        if self._complete:
            self._complete(sample)
        self._cell.record(sample)


def _retrieved(client: Client, request: RetrieveRequest) -> _Retrieved:
    try:
        return client.retrieve(request)
    except CallError as error:
        return error


def unanswered(question: Question, purpose: Purpose, script: Script, stage: int, k: int) -> QuerySample:
    """A question's sample, before any reply."""
    structure = question.structure or Structure()
    window = structure.window
    return QuerySample(
        stage=stage,
        ms=0,
        purpose=purpose,
        question_id=question.id,
        question=question.text,
        time=question.time,
        history=question.history,
        entity=question.entity,
        question_class=question.question_class,
        age=question.age,
        headline=question.headline,
        answerable=question.answerable,
        answer_parts=list(question.answer_parts),
        rubric=list(question.rubric),
        gold=[
            GoldFact(event_ids=script.id_mapping.event_ids(question.history, fact.positions), text=fact.text)
            for fact in question.gold
        ],
        filter=TimeFilter(after=window[0], before=window[1]) if window else None,
        asks_number=structure.asks_number,
        k=k,
    )


def returned(hit: Hit) -> ReturnedHit:
    score = hit.score if hit.score is not None and isfinite(hit.score) else None
    return ReturnedHit(text=hit.text, event_ids=hit.event_ids, score=score)


class Aside:
    """One series of such queries. It ends when its time is up, or once the system hangs, dies or passes its budget."""

    def __init__(self, cell: Cell, limit_s: float) -> None:
        self._cell = cell
        self._limit_s = limit_s
        self._spent_s = 0.0
        self._broken = False

    @property
    def over(self) -> bool:
        return self._broken or self._spent_s >= self._limit_s

    def retrieve(self, request: RetrieveRequest, attempt: Attempt) -> list[ReturnedHit] | None:
        """The first k hits. After a failure, None, and the attempt says why."""
        reply = self._call(lambda: self._cell.client.retrieve(request), attempt)
        return None if reply is None else [returned(hit) for hit in reply.hits[: request.k]]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply | None:
        return self._call(lambda: self._cell.client.list_memories(agent, cursor), Attempt())

    def _call(self, call: Callable[[], Timed[Reply]], attempt: Attempt) -> Reply | None:
        start = time.monotonic()
        try:
            return call().reply
        except (CallError, CellFailedError) as error:
            attempt.outcome, attempt.note = error.outcome, str(error)
            self._broken = error.outcome != "error" or isinstance(error, ConnectionLostError)
            return None
        finally:
            self._spent_s += time.monotonic() - start


class Dates:
    """One stage's. It keeps ids alone, and reads each history once."""

    def __init__(self, script: Script, stage: int) -> None:
        self._script, self._stage = script, stage
        self._wanted: dict[int, set[str]] = defaultdict(set)

    def notice(self, query: QuerySample) -> None:
        self._wanted[query.history].update(event_id for hit in query.hits for event_id in hit.event_ids[: query.k])

    def sample(self) -> DatesSample:
        times: dict[str, str] = {}
        for history, ids in self._wanted.items():
            positions = {self._script.position(event_id, history, self._stage) for event_id in ids}
            events = self._script.events_at(history, self._stage, {at for at in positions if at is not None})
            times |= {event["id"]: event["time"] for event in events.values()}
        return DatesSample(stage=self._stage, events=times)
