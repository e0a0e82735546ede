"""Scores with and without the questions whose answer keys someone has found to be wrong."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from memcurve_analysis.authors import answer_score_titles
from memcurve_analysis.figures import Figure, StageView, Subject, retrieval
from memcurve_analysis.measurements import ALL, join_pairs, split_pairs
from memcurve_analysis.reading import figures as reading
from memcurve_analysis.reading.samples import AnswerSample, VerdictSample
from memcurve_analysis.samples import QuerySample, Sample, StageSample
from memcurve_analysis.suites import find_suite

_CAPPED = ("answer_accuracy", "exact_match", "judge_accuracy")
"""Those on which a true answer to a question with a wrong key earns nothing."""
_AGAINST_KEYS = (*_CAPPED, "token_f1", *answer_score_titles(), "answer_in_context")
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Rescored:
    """One figure of `slice=all`, over all its questions and over those that are not listed."""

    params: str
    stage: int
    whole: Figure
    rest: Figure

    @property
    def ceiling(self) -> float | None:
        """The score of always giving the true answer."""
        return self.rest.n / self.whole.n if self.whole.metric in _CAPPED else None

    @property
    def above_ceiling(self) -> bool:
        return self.ceiling is not None and (self.whole.value or 0) > self.ceiling + _ROUNDING


def rescore(subject: Subject, samples: Sequence[Sample], listed: Collection[str]) -> Iterator[Rescored]:
    """Every figure of a cell that rests on answer keys, and has a value."""
    kept = [one for one in samples if not _is_left_out(one, listed)]
    for stage in (one.stage for one in samples if isinstance(one, StageSample)):
        whole, rest = (_against_keys(StageView(subject, stage, some)) for some in (samples, kept))
        for (params, metric), figure in whole.items():
            if figure.value is not None:
                yield Rescored(params, stage, figure, rest[params, metric])


def _is_left_out(sample: Sample, listed: Collection[str]) -> bool:
    if isinstance(sample, VerdictSample):
        # A verdict counts only beside its answer, and a decoy's is in none of these figures.
        return sample.decoy is not None
    return isinstance(sample, QuerySample | AnswerSample) and sample.question_id in listed


def _against_keys(view: StageView) -> dict[tuple[str, str], Figure]:
    of_hits = retrieval.figures(view) if retrieval.figures in find_suite(view.subject.suite).scoring.figures else ()
    return {
        (join_pairs({**split_pairs(view.subject.params), **figure.params}), figure.metric): figure
        for figure in (*of_hits, *reading.figures(view))
        if figure.slice == ALL and figure.metric in _AGAINST_KEYS
    }
