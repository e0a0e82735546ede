"""A workload made ready to replay: encoded once, off the clock, and the same bytes for every cell."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import astuple, dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from memcurve_analysis.manifest import StageRecord, WorkloadRecord
from memcurve_suites.common.encoding import encode_events
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_workloads.model import Question, Relation, Workload
from memcurve_workloads.synthetic import SyntheticWorld

_WARMUP_WORDS = 12
_WARMUP_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Span:
    """The events that one stage adds to one history, and where they lie in the spool."""

    history: int
    start: int
    count: int
    offset: int


@dataclass(frozen=True, slots=True)
class Stage:
    """What is stored and asked at one history size."""

    record: StageRecord
    spans: Sequence[Span]
    warmups: Sequence[Question]
    """Unmeasured queries. They are not among the questions, or a system that caches replies would gain."""
    questions: Sequence[Question]
    again: Sequence[Question] | None = None
    """The first stage's questions as they stand at this one. None with one stage, or where they cannot be repeated."""
    text_bytes: int | None = None
    """Of its new events, where they were counted once for all cells."""

    @property
    def size(self) -> int:
        return self.record.stage

    @property
    def new_events(self) -> int:
        return sum(span.count for span in self.spans)


@dataclass(frozen=True, slots=True)
class Script:
    """The stages of a run. Events wait in a spool file, one JSON object a line, so memory stays flat."""

    spool: Path
    id_mapping: IdMapping
    agents: int
    stages: Sequence[Stage]
    relation: Callable[[Question, int], Relation] | None = None
    """What the event at a position is to a question, where the workload knows."""
    afresh: bool = False
    """Whether each stage holds a whole history of its own, for a system that starts empty."""

    def other_agents(self, salt: str) -> list[str]:
        """The names of those that a suite uses beside its histories' own."""
        return []

    def owner(self, event_id: str) -> int | None:
        """The history that an id belongs to, or None for one that the lab never gave out."""
        history, position = self.id_mapping.locate(event_id) or (self.agents, 0)
        return history if history < self.agents and position < self.stages[-1].size else None

    def batches(self, stage: Stage, start: int, stop: int, size: int) -> Iterator[tuple[int, list[bytes]]]:
        """A stage's new events from `start` to `stop`, as (history, encoded events), at most `size` at a time."""
        passed = 0
        with self.spool.open("rb", buffering=2**20) as spool:
            for span in stage.spans:
                first, last = max(start - passed, 0), min(stop - passed, span.count)
                passed += span.count
                if first < last:
                    spool.seek(span.offset)
                    lines = islice(spool, first, last)
                    while batch := list(islice(lines, size)):
                        yield span.history, batch

    def text_bytes(self, stage: Stage) -> int:
        """Of a stage's new events, in UTF-8."""
        if stage.text_bytes is not None:
            return stage.text_bytes
        batches = self.batches(stage, 0, stage.new_events, 256)
        return sum(len(orjson.loads(event)["text"].encode()) for _, events in batches for event in events)

    def questions_after(self, stage: Stage) -> list[Question]:
        return [question for one in self.stages if one.size > stage.size for question in one.questions]

    def spans_until(self, stage: int) -> Iterator[Span]:
        held = (one for one in self.stages if one.size == stage or (one.size < stage and not self.afresh))
        return (span for one in held for span in one.spans)

    def lengths_at(self, stage: int) -> Counter[int]:
        """The events that each history holds."""
        lengths = Counter[int]()
        for span in self.spans_until(stage):
            lengths[span.history] += span.count
        return lengths

    def lines(self, history: int, stage: int) -> Iterator[bytes]:
        """The encoded events that one history holds at a stage."""
        spans = (span for span in self.spans_until(stage) if span.history == history)
        with self.spool.open("rb", buffering=2**20) as spool:
            for span in spans:
                spool.seek(span.offset)
                yield from islice(spool, span.count)

    def events_at(self, history: int, stage: int, positions: Collection[int]) -> dict[int, dict[str, Any]]:
        """Those of the positions that the history holds at a stage, each with its event as it was sent."""
        lines = enumerate(islice(self.lines(history, stage), min(max(positions, default=-1) + 1, stage)))
        return {position: orjson.loads(line) for position, line in lines if position in positions}

    def position(self, event_id: str, history: int, stage: int) -> int | None:
        """Where an id stands in a history, or None if it is of another or of none that the stage can hold."""
        owner, position = self.id_mapping.locate(event_id) or (None, 0)
        return position if owner == history and position < stage else None


def total_events(workload: Workload, stage: int) -> int:
    """How many events all histories hold together at a stage."""
    return sum(_lengths_at(workload, stage))


def prepare_script(
    workload: Workload,
    sizes: Sequence[int],
    *,
    queries: int | None,
    warmups: int,
    seed: int,
    spool: Path,
    advance: Callable[[int], None],
    afresh: Callable[[int], Workload] | None = None,
) -> Script:
    """Writes the spool and chooses the questions. `advance` is told of each so many events.

    `afresh` gives each size a workload of its own, in place of more of the same.
    """
    id_mapping, fingerprint = IdMapping(seed), sha256()
    stages, before = [], _lengths_at(workload, 0)
    with spool.open("wb") as file:
        for size in sizes:
            if afresh:
                workload, fingerprint, before = afresh(size), sha256(), _lengths_at(workload, 0)
            spans, lengths = [], _lengths_at(workload, size)
            for history, (start, stop) in enumerate(zip(before, lengths, strict=True)):
                if start == stop:
                    continue
                spans.append(Span(history, start, stop - start, file.tell()))
                for piece in encode_events(workload, id_mapping, history, range(start, stop), spool.parent):
                    file.write(piece)
                    fingerprint.update(piece)
                    advance(piece.count(b"\n"))
            questions = workload.questions(size, queries)
            record = StageRecord(
                stage=size,
                events=sum(lengths),
                questions=len(questions),
                events_sha256=fingerprint.hexdigest(),
                questions_sha256=_fingerprint(questions),
            )
            again = workload.questions_again(sizes[0], size, queries) if len(sizes) > 1 else None
            stages.append(Stage(record, spans, list(_warmups(workload, spans, warmups)), questions, again))
            before = lengths
    relation = workload.relation if isinstance(workload, SyntheticWorld) else None
    return Script(spool, id_mapping, len(before), stages, relation, afresh=bool(afresh))


def _fingerprint(questions: Sequence[Question]) -> str:
    """Without `structure`, which follows from the others, or an empty rubric: older runs had neither."""
    return sha256(orjson.dumps([(*astuple(one)[:-2], *one.rubric) for one in questions])).hexdigest()


def _lengths_at(workload: Workload, stage: int) -> list[int]:
    return [stage] if workload.lengths is None else [min(length, stage) for length in workload.lengths]


def opening_words(text: str) -> str:
    """A query for an event, where the workload's own questions must not be used up."""
    return " ".join(text[:_WARMUP_CHARACTERS].split()[:_WARMUP_WORDS])


def _warmups(workload: Workload, spans: Sequence[Span], count: int) -> Iterator[Question]:
    """The opening words of events spread over the stage."""
    for number in range(count):
        span = spans[number * len(spans) // count]
        position, stop = span.start + number * span.count // count, span.start + span.count
        (event,) = workload.events(span.history, position, position + 1)
        (latest,) = workload.events(span.history, stop - 1, stop)
        text = opening_words(event.text)
        yield Question(id=f"warmup-{number}", history=span.history, text=text, time=latest.time, gold=())


def own_events(events: Sequence[bytes], seed: int, spool: Path) -> tuple[Script, WorkloadRecord]:
    """One stage, for a suite that writes its own events as it goes. These are the ones that every system gets."""
    stored, asked = sha256(b"\n".join(events)).hexdigest(), sha256().hexdigest()
    record = StageRecord(
        stage=len(events), events=len(events), questions=0, events_sha256=stored, questions_sha256=asked
    )
    script = Script(spool, IdMapping(seed), 1, [Stage(record, [], [], [])])
    return script, WorkloadRecord(name="synthetic", kind="synthetic", agents=1, stages=[record])
