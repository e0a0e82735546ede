"""An answer against its gold, and the rows of each pass of the reader and the judge."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import NamedTuple, get_args

from memcurve_analysis.authors import (
    AuthorsScoring,
    GivenAnswer,
    GradedAnswer,
    JudgedScore,
    answer_score_titles,
    authors_of,
)
from memcurve_analysis.catalogue import names_of
from memcurve_analysis.figures import Figure, StageView, absent, percentiles
from memcurve_analysis.figures.retrieval import RESTS_ON_UNTRACED, balanced_abstention, mean_score, slices_of
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.matching.phrases import accepted, exact_match, holds_all, lists_candidates, token_f1
from memcurve_analysis.measurements import ALL, Facts, flagged, join_pairs
from memcurve_analysis.reading.metrics import JUDGE_METRICS, PAIRED, READER_METRICS, RUBRIC_METRICS, RUBRIC_SCORE
from memcurve_analysis.reading.samples import (
    UNREAD,
    UNREAD_NOTES,
    AnswerSample,
    AnswerScores,
    Decoy,
    PassSample,
    VerdictSample,
)

ABSTENTION = "Not mentioned"

_NO_GOLD = "no question has a known answer"
_NO_BLAME = "no question has a known answer, gold evidence and hits that name their events"
_RUBRIC = "the gold is a rubric, which only a judge can apply"
_HALVES_KEPT = "by the lab's rule: half a point counts, and every class is graded point by point"
_BY_WORDS = ("answer_accuracy", "exact_match", "token_f1", "wrong_by_retrieval_rate", "wrong_by_reading_rate")
_UNCOUNTED = "the reader's server counts no tokens"
_SHARES = {
    "answer_accuracy": _NO_GOLD,
    "exact_match": _NO_GOLD,
    "token_f1": _NO_GOLD,
    "citation_correctness": "no answer was given with citations that can be held against gold; plain mode has none",
    "unsupported_answer_rate": "no answer was given whose evidence can be held against gold",
    "wrong_by_retrieval_rate": _NO_BLAME,
    "wrong_by_reading_rate": _NO_BLAME,
    "malformed_reply_rate": "no question was read",
}
"""Each with the reason for its absence."""


def said(answer: AnswerSample) -> str:
    """The text that another scorer should get."""
    return (answer.refusal or ABSTENTION) if answer.outcome == "abstained" else answer.answer


def has_rubric(answer: AnswerSample, rubric_classes: Sequence[str]) -> bool:
    return answer.answerable and (bool(answer.rubric) or answer.question_class in rubric_classes)


def answer_scores(answer: AnswerSample, authors: AuthorsScoring) -> AnswerScores | None:
    """None where no answer is known. Abstaining is the right answer to an unanswerable question, and to no other."""
    if has_rubric(answer, authors.rubric_classes):
        return None
    if answer.left_out or (answer.answerable and not answer.answer_parts):
        return answer.left_out
    whole = GivenAnswer(said(answer), answer.answer_parts if answer.answerable else [], answer.question_class)
    theirs = {score.metric.name: score.of(whole)} if (score := authors.answer_score) else {}
    if not answer.answerable:
        right = answer.outcome == "abstained"
        return AnswerScores(correct=right, exact_match=right, token_f1=right, **theirs)
    given, gold = answer.answer if answer.outcome == "answered" else "", ", ".join(answer.answer_parts)
    exact = any(exact_match(given, one) for one in accepted(gold))
    return AnswerScores(
        correct=exact or (bool(holds_all([given], answer.answer_parts)) and not lists_candidates(given, gold)),
        exact_match=exact,
        token_f1=max(token_f1(given, one) for one in accepted(gold)),
        **theirs,
    )


class _Scored(NamedTuple):
    answer: AnswerSample
    scores: Mapping[str, float]
    cluster: Hashable


def figures(view: StageView) -> Iterator[Figure]:
    authors = authors_of(view.subject.workload_kind)
    for end in view.of(PassSample):
        answers = [answer for answer in view.of(AnswerSample) if answer.group == end.group]
        verdicts = [verdict for verdict in view.of(VerdictSample) if verdict.group == end.group]
        left_out = _left_out([*answers, *(verdicts if end.role == "judge" else ())]) if end.outcome == "ok" else ""
        answers, verdicts = [one for one in answers if not one.unread], [one for one in verdicts if not one.unread]
        if end.outcome != "ok":
            found = _unfinished(end, answers, authors)
        elif end.role == "reader":
            found = _of_reader(answers, authors)
        else:
            found = chain(_of_judge(answers, verdicts), _by_rubric(answers, verdicts, authors))
        model = f"{end.role}: {'the scripted model, a stand-in' if end.scripted else end.model}"
        facts = Facts(scripted=end.scripted) | flagged(left_out and UNREAD)
        for figure in found:
            yield replace(figure.noted(left_out, model, facts=facts), params=end.group)


def question_scores(answer: AnswerSample, authors: AuthorsScoring) -> dict[str, float]:
    """Only the metrics that apply to this question."""
    if answer.unread:
        return {}
    scores = {"answered" if answer.answerable else "guessed": float(_spoke(answer))}
    if answer.outcome != "not_retrieved":
        scores["malformed_reply_rate"] = float(answer.outcome == "malformed")
    traceable = bool(answer.facts) and answer.facts_in_prompt is not None
    if answer.outcome == "answered" and (traceable or not answer.answerable):
        scores["unsupported_answer_rate"] = float(not (answer.answerable and answer.facts_in_prompt))
        if answer.cites is not None and answer.answerable:
            scores["citation_correctness"] = fmean([cite in answer.gold_passages for cite in answer.cites] or [0])
    if (text := answer_scores(answer, authors)) is None:
        return scores
    scores |= {"answer_accuracy": text.correct, "exact_match": text.exact_match, "token_f1": text.token_f1}
    scores |= {name: score for name in authors.answer_metrics if (score := getattr(text, name, None)) is not None}
    if traceable or not answer.answerable:
        lacking = answer.outcome == "not_retrieved" or (answer.answerable and answer.facts_in_prompt != answer.facts)
        scores["wrong_by_retrieval_rate"] = not text.correct and lacking
        scores["wrong_by_reading_rate"] = not text.correct and not lacking
    return scores


def paired_answer_scores(answer: AnswerSample, authors: AuthorsScoring) -> dict[str, float]:
    return {name: float(score) for name, score in question_scores(answer, authors).items() if name in PAIRED}


def _spoke(answer: AnswerSample) -> bool:
    """A failure counts against abstention accuracy on either kind of question."""
    return answer.outcome == "answered" if answer.answerable else answer.outcome != "abstained"


def _left_out(replies: Sequence[AnswerSample | VerdictSample]) -> str:
    """A prompt that the model left unread says nothing of the system."""
    causes = Counter(one.unread for one in replies if one.unread)
    return join_remarks(*(f"{count:,} left out, as {UNREAD_NOTES[cause]}" for cause, count in causes.items()))


def _unfinished(end: PassSample, answers: Sequence[AnswerSample], authors: AuthorsScoring) -> Iterator[Figure]:
    """A part of the questions would be another question set."""
    for metric in READER_METRICS if end.role == "reader" else JUDGE_METRICS:
        if metric in RUBRIC_METRICS and metric not in (score.metric for score in _rubric_scores(answers, authors)):
            continue
        if metric.name in authors.answer_metrics or metric.name not in answer_score_titles():
            yield from (absent(name, end.note, end.outcome) for name in names_of(metric, 1))


def _of_reader(answers: Sequence[AnswerSample], authors: AuthorsScoring) -> Iterator[Figure]:
    scored = _scored(answers, [question_scores(answer, authors) for answer in answers])
    yield from _by_slice(scored, _SHARES | dict.fromkeys(authors.answer_metrics, _NO_GOLD), authors.rubric_classes)
    # Over every question, since a data set may keep its unanswerable ones out of the headline.
    answered = _mean("answered", scored, "no question is answerable")
    guessed = _mean("guessed", scored, "no question is unanswerable")
    yield replace(balanced_abstention(answered, guessed), metric="answer_abstention_accuracy")
    yield from _costs([one for one in scored if one.answer.headline and one.answer.outcome != "not_retrieved"])


def _costs(scored: Sequence[_Scored]) -> Iterator[Figure]:
    answers, unread = [one.answer for one in scored], absent("", "no question was read")
    known = all(None not in (answer.prompt_tokens, answer.completion_tokens) for answer in answers)
    prompts = [answer.prompt_tokens or 0 for answer in answers] if known else []
    yield from percentiles("prompt_tokens", prompts, unread if known else absent("", _UNCOUNTED))
    graded = [one for one in scored if "answer_accuracy" in one.scores]
    if (correct := sum(one.scores["answer_accuracy"] for one in graded)) and known:
        spent = sum((one.answer.prompt_tokens or 0) + (one.answer.completion_tokens or 0) for one in graded)
        yield Figure("tokens_per_correct_answer", spent / correct, n=int(correct))
    else:
        yield absent("tokens_per_correct_answer", "no answer was correct" if known else _UNCOUNTED)
    for figure in percentiles("reader_ms", [answer.seconds * 1000 for answer in answers], unread):
        yield figure.taken_at(answer.concurrency for answer in answers)
    if peaks := [answer.vram_peak_bytes for answer in answers if answer.vram_peak_bytes is not None]:
        yield Figure("vram_reader_peak_bytes", max(peaks), n=len(peaks)).taken_at(one.concurrency for one in answers)
    else:
        yield absent("vram_reader_peak_bytes", "the reader is not a local model on a GPU")


def _of_judge(answers: Sequence[AnswerSample], verdicts: Sequence[VerdictSample]) -> Iterator[Figure]:
    real = {verdict.place: verdict for verdict in verdicts if verdict.decoy is None}
    scores = [{"judge_accuracy": float(bool(real[one.place].accepted))} if one.place in real else {} for one in answers]
    scored = _scored(answers, scores)
    unclear = sum(verdict.accepted is None for verdict in real.values())
    remark = f"{counted(unclear, 'unclear verdict counts', 'unclear verdicts count')} as a no" if unclear else ""
    for figure in _by_slice(scored, {"judge_accuracy": _NO_GOLD}):
        yield replace(figure, note=join_remarks(figure.note, remark)) if figure.slice == ALL else figure
    by_place = {one.answer.place: one for one in scored}
    for decoy in (None, *get_args(Decoy)):
        tried = [
            by_place[verdict.place]._replace(scores={"judge_false_accept_rate": float(bool(verdict.accepted))})
            for verdict in verdicts
            if verdict.decoy and decoy in (None, verdict.decoy)
        ]
        figure = _mean("judge_false_accept_rate", tried, "no gold answer lends itself to such a decoy")
        yield replace(figure, slice=join_pairs({"decoy": decoy}) if decoy else ALL)


def _rubric_scores(answers: Sequence[AnswerSample], authors: AuthorsScoring) -> list[JudgedScore]:
    own = JudgedScore(RUBRIC_SCORE, lambda answer: fmean(answer.grades), _HALVES_KEPT)
    return list(filter(None, (own, authors.judged_score))) if any(answer.rubric for answer in answers) else []


def _by_rubric(
    answers: Sequence[AnswerSample], verdicts: Sequence[VerdictSample], authors: AuthorsScoring
) -> Iterator[Figure]:
    """Unanswerable questions have a rubric too, and count in `slice=all` as they do in published scores."""
    real = {verdict.place: verdict for verdict in verdicts if verdict.decoy is None and verdict.grades}
    answers = [answer.model_copy(update={"headline": True}) for answer in answers]
    for metric, score, rule in _rubric_scores(answers, authors):
        scores = [
            {metric.name: score(GradedAnswer(verdict.grades, verdict.order, answer.question_class))}
            if (verdict := real.get(answer.place))
            else {}
            for answer in answers
        ]
        yield from (figure.noted(rule) for figure in _by_slice(_scored(answers, scores), {metric.name: _NO_GOLD}))


def _scored(answers: Sequence[AnswerSample], scores: Sequence[Mapping[str, float]]) -> list[_Scored]:
    return list(map(_Scored, answers, scores, clusters_of(answers)))


def _by_slice(
    scored: Sequence[_Scored], metrics: Mapping[str, str], rubric_classes: Sequence[str] = ()
) -> Iterator[Figure]:
    slices: dict[str, list[_Scored]] = defaultdict(list, {ALL: []})
    for one in scored:
        for name in slices_of(one.answer):
            slices[name].append(one)
    for name, members in slices.items():
        for metric, if_empty in metrics.items():
            if any(_rests_on_untraced(metric, one.answer) for one in members):
                yield replace(absent(metric, RESTS_ON_UNTRACED), slice=name)
            elif metric in _BY_WORDS and (rubrics := sum(has_rubric(one.answer, rubric_classes) for one in members)):
                figure = replace(_mean(metric, members, _RUBRIC), slice=name)
                yield figure.noted(f"{rubrics:,} left out, as {_RUBRIC}") if figure.n else figure
            elif (figure := _mean(metric, members, if_empty)).n or name == ALL:
                yield replace(figure, slice=name)


def _rests_on_untraced(metric: str, answer: AnswerSample) -> bool:
    rests = {
        "citation_correctness": not set(answer.cites or ()) <= set(answer.gold_passages),
        "unsupported_answer_rate": answer.outcome == "answered" and not answer.facts_in_prompt,
        **dict.fromkeys(("wrong_by_retrieval_rate", "wrong_by_reading_rate"), answer.facts_in_prompt != answer.facts),
    }
    return answer.untraced and rests.get(metric, False)


def _mean(metric: str, scored: Sequence[_Scored], if_empty: str) -> Figure:
    applying = [one for one in scored if metric in one.scores]
    if not applying:
        return absent(metric, if_empty)
    values = [float(one.scores[metric]) for one in applying]
    return mean_score(metric, values, [one.cluster for one in applying], places=[one.answer.place for one in applying])
