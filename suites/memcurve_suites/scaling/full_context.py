"""The control `full-context`. The lab plays it, since it holds every adapter to k hits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import orjson
from pydantic import Field

from memcurve_analysis.matching.phrases import holds_all
from memcurve_analysis.reading.tasks import Passage, ReadingTask, hits_as_they_came
from memcurve_analysis.redaction.rules import Rules
from memcurve_analysis.samples import QuerySample, Sample, Trial, WholeContext
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.common.controls import History
from memcurve_workloads.model import Question

MOST_TOKENS = 2_000_000
"""A longer history counts as beyond any reader's window, so its text is not kept."""


class WholeHistory(Trial):
    """What a reader gets, once for all questions about one history."""

    trial: Literal["whole_history"] = "whole_history"
    history: int
    events: list[tuple[str, str, str]] = Field(default_factory=list)
    """The id, time and text of each."""


RULES: Rules = {WholeHistory: {"events": lambda _: []}}


def whole_history(history: History, questions: Sequence[Question], queries: Sequence[QuerySample]) -> Iterator[Sample]:
    stored = map(orjson.loads, history.script.lines(history.number, history.stage))
    events = [(event["id"], event["time"], event["text"]) for event in stored]
    texts = [text for _, _, text in events]
    tokens, size = sum(map(count_tokens, texts)), sum(len(text.encode()) for text in texts)
    for question, query in zip(questions, queries, strict=True):
        # The gold first, which mostly spares the search of a long history.
        likely = [texts[at] for fact in question.gold for at in fact.positions if at < len(texts)]
        found = holds_all([*likely, *texts], query.answer_parts, in_context=True)
        query.whole = WholeContext(events=len(events), tokens=tokens, bytes=size, answer_found=found)
    yield WholeHistory(stage=history.stage, history=history.number, events=events if tokens <= MOST_TOKENS else [])


def reading_tasks(samples: Sequence[Sample], stage: int) -> Iterator[ReadingTask]:
    """Any cell's. If one whole history was not kept, no task has passages, and the reader refuses the first."""
    wholes = [sample for sample in samples if isinstance(sample, WholeHistory) and sample.stage == stage]
    passages = {
        whole.history: [Passage(text, time, [event_id]) for event_id, time, text in whole.events if text.strip()]
        for whole in (wholes if all(whole.events for whole in wholes) else ())
    }
    for task in hits_as_they_came(samples, stage):
        yield replace(task, passages=passages.get(task.query.history, task.passages))
