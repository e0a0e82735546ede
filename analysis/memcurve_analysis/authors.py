"""How a public data set's authors score it. Each module of `memcurve_workloads.datasets` says so for its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from memcurve_analysis.metric import Metric


class GivenAnswer(NamedTuple):
    """A reader's answer beside its gold."""

    text: str
    """For an abstention, its words."""
    gold: Sequence[str]
    """The parts of the right answer. None of them, where the question is unanswerable."""
    question_class: str | None


class AnswerScore(NamedTuple):
    """The authors' score of an answer, which needs no judge."""

    metric: Metric
    of: Callable[[GivenAnswer], float]


class GradedAnswer(NamedTuple):
    """What a judge made of an answer, by its rubric."""

    grades: Sequence[float]
    """0, 0.5 or 1 for each point."""
    order: Sequence[int]
    """In a class that asks for an order: for each thing that the answer lists, its point from 1, or 0 for none."""
    question_class: str | None


class JudgedScore(NamedTuple):
    """The authors' score of a graded answer."""

    metric: Metric
    of: Callable[[GradedAnswer], float]
    rule: str
    """For the note of its figures."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AuthorsScoring:
    """All that stored results need of a data set."""

    title: str = ""
    classes: Sequence[str] = ()
    """The names of its questions' classes, which are public, and so stay under `no_text`."""
    fixed_words: Sequence[str] = ()
    """The keys of its options and details whose values are the lab's own words, and stay likewise."""
    rubric_classes: Sequence[str] = ()
    """Those whose gold describes a good answer instead of giving one, so that no match of words can score it."""
    rank_metrics: Sequence[Metric] = ()
    """Of the family `authors`."""
    rank_scores: Callable[[Sequence[int | None], int], dict[str, float]] = lambda ranks, k: {}
    """Their values for one question, given its `fact_ranks` and k."""
    about_ranks: str = ""
    """For the lead of their table."""
    departure: Callable[[Mapping[str, Any]], str] = lambda options: ""
    """How a run with these options is unlike the authors' own, for the note of those figures."""
    answer_score: AnswerScore | None = None
    judged_score: JudgedScore | None = None
    ordered_classes: Sequence[str] = ()
    """Those whose rubric lists events in the order that is asked for."""
    prediction: Callable[[str, str], Mapping[str, object]] | None = None
    """A line of JSON Lines for the authors' judge, from a question's id and the answer."""

    @property
    def answer_metrics(self) -> list[str]:
        return [self.answer_score.metric.name] if self.answer_score else []


@cache
def all_authors() -> dict[str, AuthorsScoring]:
    """By the kind of workload. Workloads are a layer above analysis, so they are imported late, by name."""
    return {kind: one.authors for kind, one in import_module("memcurve_workloads.datasets").data_sets().items()}


def authors_of(workload_kind: str) -> AuthorsScoring:
    """For a workload that is no data set, one that scores nothing."""
    return all_authors().get(workload_kind) or AuthorsScoring()


def answer_score_titles() -> dict[str, str]:
    """The title of each data set that has a score of answers, by that metric's name."""
    return {one.answer_score.metric.name: one.title for one in all_authors().values() if one.answer_score}


def judged_score_titles() -> dict[str, str]:
    """The same for the scores that need a judge."""
    return {one.judged_score.metric.name: one.title for one in all_authors().values() if one.judged_score}


def rank_metric_names(k: int) -> list[str]:
    """Those of every data set, in a run that asks for k hits."""
    return [name for one in all_authors().values() for name in one.rank_scores([None], k)]
