"""Each measure, from the scenarios that it rests on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import log2

from memcurve_analysis.figures import Figure, absent
from memcurve_analysis.figures.retrieval import withheld
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.ranking import first_untraced_rank, name_no_event, ranked_ids
from memcurve_analysis.samples import ReturnedHit
from memcurve_suites.common.scenarios.results import Basis, Played, rate, worst
from memcurve_suites.common.scenarios.samples import CheckSample, RetrievalSample, Verdict
from memcurve_suites.knowledge.metrics import RETRIEVAL, TOKEN_ALLOWANCE
from memcurve_suites.knowledge.samples import DecisionSample, all_right

_NOTHING_TO_SCORE = "no scenario of this run measures it"


@dataclass(frozen=True, slots=True)
class Scored:
    """A probe or a task."""

    verdict: Verdict
    weight: float
    credit: float = 1
    """What it earns if it passed."""
    tokens: int = 0
    unaided: bool = False
    """Whether the agent did it with no memory."""


def points(metric: str, scored: Sequence[Scored]) -> Figure:
    """Of the room that no memory leaves. An error earns nothing, and if all had one there is no value."""
    if not scored:
        return absent(metric, _NOTHING_TO_SCORE)
    found = rate([(one.verdict, one.weight) for one in scored])
    if found.value is None:
        return absent(metric, found.note, found.outcome).noted(facts=found.facts)
    counted = [one for one in scored if one.verdict != "not_measurable"]
    earned = sum(one.weight * one.credit for one in counted if one.verdict == "passed")
    given = sum(one.weight for one in counted if one.unaided)
    if not (room := sum(one.weight for one in counted if not one.unaided)):
        return absent(metric, "the agent does every task with no memory", n=found.n)
    note = join_remarks(found.note, "worse than no memory" if earned < given else "")
    return Figure(metric, 100 * min(max(earned - given, 0) / room, 1), n=found.n, note=note, facts=found.facts)


def of_ranks(plays: Sequence[Played], k: int) -> Iterator[Figure]:
    asked = [one for play in plays for one in play.retrievals if one.relevant]
    unnamed = name_no_event(hit for one in asked for hit in _hits(one))
    scores, at_best = ([_rank_scores(one, k, at_best=best) for one in asked] for best in (False, True))
    for place, measure in enumerate(RETRIEVAL.measures):
        if unnamed:
            yield absent(measure.name, "its hits name no events")
            continue
        if doubt := withheld(measure.name, [own[place] for own in scores], [own[place] for own in at_best]):
            yield doubt
            continue
        scored = [
            Scored("passed" if one.outcome == "ok" else "error", one.weight, own[place])
            for one, own in zip(asked, scores, strict=True)
        ]
        yield points(measure.name, [*scored, *_never_asked(plays)])


def _never_asked(plays: Sequence[Played]) -> Iterator[Scored]:
    """A scenario that was given up must not drop out of the mean."""
    for play in plays:
        asked = {one.step for one in play.retrievals}
        unasked = {check.step: check for check in play.checks() if check.on == "hits" and check.step not in asked}
        yield from (Scored(check.verdict, check.weight) for check in unasked.values())


def _hits(retrieval: RetrievalSample) -> list[ReturnedHit]:
    # Under `no_text`, only `blank` tells which hits had text.
    return [
        ReturnedHit(
            text="" if place in retrieval.blank else "text",
            event_ids=[retrieval.by_text[place]] if place in retrieval.by_text else hit.event_ids,
            traced="no" if place in retrieval.untraced else None,
        )
        for place, hit in enumerate(retrieval.hits)
    ]


def _rank_scores(retrieval: RetrievalSample, k: int, *, at_best: bool) -> tuple[float, float, float]:
    """Recall, R-precision and nDCG. At best, the first untraced hit holds all that was not found before it."""
    hits, grades = _hits(retrieval), {one.event_id: one.grade for one in retrieval.relevant}
    ranked = ranked_ids(hits, k)
    if at_best and (rank := first_untraced_rank(hits, k)):
        sure = ranked[: rank - 1]
        ranked = [*sure, *sorted(grades.keys() - sure, key=lambda event_id: -grades[event_id])][:k]
    found = [grades.get(event_id or "", 0) for event_id in ranked]
    best = sorted(grades.values(), reverse=True)[:k]
    return (
        sum(map(bool, found)) / len(grades),
        sum(map(bool, found[: len(best)])) / len(best),
        _discounted(found) / _discounted(best),
    )


def _discounted(grades: Sequence[int]) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in enumerate(grades, 1))


def probes(plays: Sequence[Played], basis: Basis) -> list[Scored]:
    """A probe without a must-not only shows that something was there, and is not scored."""
    scored = []
    for play in plays:
        steps: dict[int, list[CheckSample]] = defaultdict(list)
        for check in play.checks(basis):
            steps[check.step].append(check)
        tokens = {one.step: one.tokens for one in play.retrievals}
        for step in dict.fromkeys(check.step for check in play.checks() if (check.on, check.rule) == ("hits", "lacks")):
            if verdict := worst(steps[step]):
                scored.append(Scored(verdict, steps[step][0].weight, tokens=tokens.get(step, 0)))
    return scored


def within_allowance(probe: Scored) -> Scored:
    """Probe by probe, so that one terse answer among many misses does not pass for thrift."""
    return replace(probe, credit=TOKEN_ALLOWANCE / max(probe.tokens, TOKEN_ALLOWANCE))


def tokens_per_correct(metric: str, scored: Sequence[Scored]) -> Figure:
    if not (correct := sum(one.verdict == "passed" for one in scored)):
        return absent(metric, "no probe was correct" if scored else _NOTHING_TO_SCORE)
    return Figure(metric, sum(one.tokens for one in scored) / correct, n=correct)


def decisions(play: Played) -> list[DecisionSample]:
    return [sample for sample in play.samples if isinstance(sample, DecisionSample)]


def tasks(plays: Sequence[Played]) -> list[Scored]:
    scored: list[Scored] = []
    for play in plays:
        unaided = {one.step for one in decisions(play) if all_right(one.unaided_moves)}
        checks = (check for check in play.checks() if check.on == "task")
        scored += (Scored(check.verdict, check.weight, unaided=check.step in unaided) for check in checks)
    return scored
