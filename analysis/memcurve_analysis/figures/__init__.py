"""Figures of one stage: what all share here, and a module for each family that several suites have."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.intervals import Interval
from memcurve_analysis.manifest import SCRIPTED_MARK
from memcurve_analysis.measurements import ALL, NO_FACTS, Facts, FigureSource, Outcome, at_once
from memcurve_analysis.metric import PERCENTILES
from memcurve_analysis.samples import Call, ModelSample, QuerySample, Sample, StageSample
from memcurve_analysis.ties import QuestionScores

Kind = TypeVar("Kind", bound=Sample)

NO_QUESTIONS = "no questions at this stage"
_SAMPLES_NEEDED = {50: 1, 95: 20, 99: 100}


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    """The cell that samples belong to."""

    run: str
    suite: str
    workload: str
    system: str
    params: str
    repeat: int
    k: int
    keeps_nothing: bool = False
    concurrency: str = ""
    """Empty where the system did not say."""
    workload_kind: str = ""
    control: bool = False
    timed: bool = True
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The plan's."""


@dataclass(frozen=True, slots=True)
class Figure:
    """A measurement, less what all of a stage's rows share."""

    metric: str
    value: float | None
    n: int = 1
    slice: str = ALL
    params: Mapping[str, object] = field(default_factory=dict)
    source: FigureSource | None = None
    outcome: Outcome = "ok"
    note: str = ""
    interval: Interval | None = None
    facts: Facts = NO_FACTS
    scores: QuestionScores = field(default_factory=dict, compare=False, repr=False)
    """What each question earned, for a figure on which systems can be paired."""

    def noted(self, *remarks: str, facts: Facts = NO_FACTS) -> "Figure":
        """With more remarks for people, and what they say for code."""
        return replace(self, note=join_remarks(self.note, *remarks), facts=self.facts | facts)

    def taken_at(self, concurrencies: Iterable[int | None]) -> "Figure":
        """For a model's time, which grows with the calls that it has at once."""
        most = max(filter(None, concurrencies), default=1)
        if most == 1 or self.value is None:
            return self
        return self.noted(f"taken with up to {most} calls at once", facts=at_once(most))

    def by_model(self, *, scripted: bool) -> "Figure":
        """Names the stand-in first, since a long note is clipped."""
        if not scripted:
            return self
        return replace(self, note=join_remarks(SCRIPTED_MARK, self.note), facts=self.facts | Facts(scripted=True))

    def disturbed(self, noise: Sequence[str]) -> "Figure":
        """By the noise that some remarks name, if there are any."""
        return self.noted(*noise, facts=Facts(noisy=True)) if noise else self


class StageView:
    """One stage's samples, and the readings and the panel's queries of the stages before it."""

    def __init__(self, subject: Subject, stage: int, samples: Iterable[Sample]) -> None:
        self.subject = subject
        self.stage = stage
        self._samples = [s for s in samples if s.stage == stage or (s.stage < stage and _looked_back_on(s))]
        if any(sample.started_for for sample in self._samples):
            self._samples = [s for s in self._samples if stage in (s.stage, s.started_for) or _outlasts_its_start(s)]
        (self.end,) = self.of(StageSample)

    def of(self, kind: type[Kind], stage: int | None = None) -> list[Kind]:
        """The samples of a kind, at this stage unless another is named."""
        wanted = self.stage if stage is None else stage
        return [sample for sample in self.so_far(kind) if sample.stage == wanted]

    def so_far(self, kind: type[Kind]) -> list[Kind]:
        return [sample for sample in self._samples if isinstance(sample, kind)]

    def questions(self) -> list[QuerySample] | None:
        """The measured queries, or None if the stage was cut short: a part of them would be another question set."""
        if self.end.outcome != "ok":
            return None
        return [query for query in self.of(QuerySample) if query.purpose == "measured"]


def _looked_back_on(sample: Sample) -> bool:
    return not isinstance(sample, Call) or (isinstance(sample, QuerySample) and sample.panel is not None)


def _outlasts_its_start(sample: Sample) -> bool:
    """Where each stage starts afresh, it has its own baseline and embeds every text again. Sizes still give slopes."""
    return not (sample.started_for or isinstance(sample, ModelSample))


def absent(metric: str, note: str, outcome: Outcome = "not_measurable", n: int = 0) -> Figure:
    return Figure(metric, None, n=n, outcome=outcome, note=note)


def slope(view: StageView, metric: str, level: Callable[[int], Figure | None]) -> Iterator[Figure]:
    """Growth for each event since the last stage that has a `level`, where stage 0 is the empty system."""
    if (end := level(view.stage)) is None:
        return
    earlier = {0: 0} | {done.stage: done.events for done in view.so_far(StageSample) if done.stage < view.stage}
    starts = ((level(stage), earlier[stage]) for stage in sorted(earlier, reverse=True))
    start, events = next((found for found in starts if found[0]), (None, 0))
    start = start or absent(metric, "there is no stage before this one")
    if end.value is None or start.value is None:
        yield replace(end if end.value is None else start, metric=metric)
    else:
        yield replace(end, metric=metric, value=(end.value - start.value) / (view.end.events - events))


def percentiles(
    stem: str, values: Sequence[float], if_empty: Figure, note: str = "", *, capped: bool = False
) -> Iterator[Figure]:
    """p50, p95 and p99, each only where there are samples enough to hold one beyond it.

    `capped` says that some values are only the time at which the lab gave up.
    """
    for percentile in PERCENTILES:
        metric, needed = f"{stem}_p{percentile}", _SAMPLES_NEEDED[percentile]
        if not values:
            yield replace(absent(metric, if_empty.note, if_empty.outcome), facts=if_empty.facts)
        elif len(values) < needed:
            yield absent(metric, f"p{percentile} needs {needed} samples", n=len(values))
        else:
            value = float(np.percentile(values, percentile))
            yield Figure(metric, value, n=len(values), note=note, facts=Facts(lower_bound=capped))


def why_no_replies(queries: Sequence[QuerySample]) -> Figure:
    """The reason for a figure that has no answered query to rest on."""
    if not queries:
        return absent("", NO_QUESTIONS)
    return absent("", f"every query failed; the first: {queries[0].note}", queries[0].outcome)
