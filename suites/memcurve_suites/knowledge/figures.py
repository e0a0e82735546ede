"""The knowledge suite's metrics, its figures, and the checks of its samples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log2
from statistics import fmean

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.figures.retrieval import withheld
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ERRORS, flagged
from memcurve_analysis.metric import Metric
from memcurve_analysis.ranking import first_untraced_rank, name_no_event, ranked_ids
from memcurve_analysis.samples import ReturnedHit, Sample
from memcurve_analysis.ties import blended, weighted_scores
from memcurve_suites.common.scenarios.figures import (
    COST_METRICS,
    PASS_METRICS,
    category_slice,
    costs,
    pass_rates,
    plays_of,
    scenario_faults,
    scenario_scoring,
)
from memcurve_suites.common.scenarios.results import Basis, Played, played, rate_figure, worst
from memcurve_suites.common.scenarios.samples import CheckSample, RetrievalSample, Verdict
from memcurve_suites.knowledge.samples import RULES, DecisionSample, all_right

TOKEN_ALLOWANCE = 50
"""For the hits of one probe: three or four sentences."""
_TOKENS = Metric(
    "tokens_per_correct_answer", "context", "tokens", "Tokens in all hits of the token probes, over the correct ones."
)
_NOTHING_TO_SCORE = "no scenario of this run measures it"
_RANKED = "retrieval"
ByCategory = dict[str, list[Played]]


def _points(name: str, meaning: str) -> Metric:
    return Metric(name, "scenarios", "points", meaning, higher_is_better=True)


@dataclass(frozen=True, slots=True)
class Tier:
    """Its score is the mean of its measures."""

    title: str
    score: Metric
    weight: float
    measures: tuple[Metric, ...]


RETRIEVAL = Tier(
    "Retrieval",
    _points("retrieval_score", "The mean of the three measures of retrieval."),
    0.2,
    (
        _points("retrieval_recall", "A question's relevant events that are in the first k ranks."),
        _points("retrieval_precision", "The first R ranks that hold a relevant event, where a question has R."),
        _points("retrieval_ndcg", "Normalised discounted gain over k ranks, with graded labels."),
    ),
)
MANAGEMENT = Tier(
    "Knowledge management",
    _points("management_score", "The mean of the five measures of knowledge management."),
    0.4,
    (
        _points("temporal_accuracy", "Probes that get the value for the time asked about."),
        _points("contradiction_resolution", "Probes that get the one of several conflicting statements that stands."),
        _points("retention", "Probes that get a fact back after 1,000 other sessions."),
        _points("staleness_detection", "Probes that get what still holds, and nothing that has lapsed."),
        _points("token_efficiency", f"Correct probes, each worth less in proportion above {TOKEN_ALLOWANCE} tokens."),
    ),
)
AGENT = Tier(
    "Agent performance",
    _points("agent_score", "The mean of the five measures of agent performance."),
    0.4,
    (
        _points("task_gain", "Tasks done with what earlier sessions told, net of no memory."),
        _points("error_recovery", "Tasks done after an earlier try had failed, net of no memory."),
        _points("consistency", "Later choices that keep to the agent's own first, net of no memory."),
        _points("learning_curve", "Rounds done once trial and error can have shown the way, net of no memory."),
        _points("coherence", "Choices that fit those of other agents on the same memory, net of no memory."),
    ),
)
TIERS = (RETRIEVAL, MANAGEMENT, AGENT)
COMPOSITE = _points("composite_score", "The three tiers at 20, 40 and 40 percent, if all were measured.")

OWN_METRICS = (
    COMPOSITE,
    *(tier.score for tier in TIERS),
    *(measure for tier in TIERS for measure in tier.measures),
    _TOKENS,
    Metric("task_success_rate", "scenarios", "share", "Tasks that the agent did.", higher_is_better=True),
    Metric("unaided_success_rate", "scenarios", "share", "Tasks that it did with no memory.", higher_is_better=True),
)
_OF_ANSWERS = tuple(
    replace(metric, name=f"answer_{metric.name}", meaning=f"On the reader's answers. {metric.meaning}")
    for metric in (MANAGEMENT.score, *MANAGEMENT.measures, _TOKENS)
)
KNOWLEDGE_METRICS = (*OWN_METRICS, *_OF_ANSWERS, *PASS_METRICS, *COST_METRICS)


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
    step: tuple[int, int] = (0, 0)
    """Its scenario's number, and its step there."""


def points(metric: str, scored: Sequence[Scored]) -> Figure:
    """Of the room that no memory leaves. An error earns nothing, and if all had one there is no value."""
    if not scored:
        return absent(metric, _NOTHING_TO_SCORE)
    found = rate_figure(metric, [(one.verdict, one.weight) for one in scored])
    if found.value is None:
        return found
    counted = [one for one in scored if one.verdict != "not_measurable"]
    earned = sum(one.weight * one.credit for one in counted if one.verdict == "passed")
    given = sum(one.weight for one in counted if one.unaided)
    if not (room := sum(one.weight for one in counted if not one.unaided)):
        return absent(metric, "the agent does every task with no memory", n=found.n)
    note = join_remarks(found.note, "worse than no memory" if earned < given else "")
    share, weights = min(max(earned - given, 0) / room, 1), [one.weight for one in counted]
    # Shifted, so that their mean is the share where that was cut to its bounds.
    parts = [(one.credit * (one.verdict == "passed") - one.unaided) * sum(weights) / room for one in counted]
    shift = share - fmean(parts, weights)
    each = weighted_scores([part + shift for part in parts], weights, [one.step for one in counted])
    return Figure(metric, 100 * share, n=found.n, note=note, facts=found.facts, scores=each)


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
            Scored("passed" if one.outcome == "ok" else "error", one.weight, own[place], step=(one.number, one.step))
            for one, own in zip(asked, scores, strict=True)
        ]
        yield points(measure.name, [*scored, *_never_asked(plays)])


def _never_asked(plays: Sequence[Played]) -> Iterator[Scored]:
    """A scenario that was given up must not drop out of the mean."""
    for play in plays:
        asked = {one.step for one in play.retrievals}
        unasked = {check.step: check for check in play.checks() if check.on == "hits" and check.step not in asked}
        yield from (Scored(check.verdict, check.weight, step=(check.number, check.step)) for check in unasked.values())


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
                scored.append(
                    Scored(
                        verdict, steps[step][0].weight, tokens=tokens.get(step, 0), step=(play.transcript.number, step)
                    )
                )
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
        scored += (
            Scored(check.verdict, check.weight, unaided=check.step in unaided, step=(check.number, check.step))
            for check in checks
        )
    return scored


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    yield from scenario_faults(manifest, cell, samples)
    for play in played(samples):
        done = {one.step: all_right(one.moves) for one in play.samples if isinstance(one, DecisionSample)}
        for check in play.checks():
            judged = check.on == "task" and check.verdict in ("passed", "failed")
            if judged and done.get(check.step) != (check.verdict == "passed"):
                name = f"scenario {check.scenario} of stage {check.stage}"
                yield f"{name}: check {check.place} is said to be {check.verdict}, which its moves do not show"


_CATEGORIES = (_RANKED, *(measure.name for tier in (MANAGEMENT, AGENT) for measure in tier.measures))


def scores(view: StageView) -> Iterator[Figure]:
    plays: ByCategory = defaultdict(list)
    for play in filter(_is_scored, plays_of(view)):
        plays[play.transcript.category].append(play)
    if not plays:
        return
    every = [play for own in plays.values() for play in own]
    ranks, managed = list(of_ranks(plays[_RANKED], view.subject.k)), _management(plays, "evidence")
    done = [points(measure.name, tasks(plays[measure.name])) for measure in AGENT.measures]
    tiers = [_mean(tier.score.name, own) for tier, own in ((RETRIEVAL, ranks), (MANAGEMENT, managed), (AGENT, done))]
    yield from (*tiers[:2], *ranks, *managed, _tokens(plays, "evidence"))
    composite = _mean(COMPOSITE.name, tiers, [tier.weight for tier in TIERS])
    yield from _of_agent(every, [composite, tiers[2], *done, *_success(every), *_rounds(plays["learning_curve"])])
    if replies := [reply for play in every for reply in play.replies]:
        answered = _management(plays, "answer")
        figures = [_mean(MANAGEMENT.score.name, answered), *answered, _tokens(plays, "answer")]
        named = (replace(figure, metric=f"answer_{figure.metric}") for figure in figures)
        scripted = any(reply.scripted for reply in replies)
        yield from (one if one.value is None else one.by_model(scripted=scripted) for one in named)


def other_scenarios(view: StageView) -> Iterator[Figure]:
    """Users' own and imported ones have pass rates, and enter no measure."""
    slices = {category_slice(play.transcript) for play in plays_of(view) if not _is_scored(play)}
    return (figure for figure in pass_rates(view) if figure.slice in slices)


def _is_scored(play: Played) -> bool:
    return play.transcript.built_in and play.transcript.category in _CATEGORIES


def _management(plays: ByCategory, basis: Basis) -> list[Figure]:
    scored = {measure.name: probes(plays[measure.name], basis) for measure in MANAGEMENT.measures}
    scored["token_efficiency"] = list(map(within_allowance, scored["token_efficiency"]))
    return [points(name, own) for name, own in scored.items()]


def _tokens(plays: ByCategory, basis: Basis) -> Figure:
    return tokens_per_correct("tokens_per_correct_answer", probes(plays["token_efficiency"], basis))


def _mean(metric: str, parts: Sequence[Figure], weights: Sequence[float] | None = None) -> Figure:
    """A mean of some of the parts would be another figure under the same name."""
    if lacking := [part for part in parts if part.value is None]:
        return absent(metric, f"it needs {', '.join(part.metric for part in lacking)}", lacking[0].outcome)
    mean = Figure(
        metric,
        fmean([part.value or 0 for part in parts], weights),
        n=len(parts),
        scores=blended([part.scores for part in parts], weights),
    )
    failed = any(ERRORS in part.facts.flags for part in parts)
    return mean.noted("some did not pass for an error", facts=flagged(ERRORS)) if failed else mean


def _success(plays: Sequence[Played]) -> Iterator[Figure]:
    if given := tasks(plays):
        yield rate_figure("task_success_rate", [(task.verdict, task.weight) for task in given])
    if tried := [task for task in given if task.verdict in ("passed", "failed")]:
        yield rate_figure(
            "unaided_success_rate", [("passed" if one.unaided else "failed", one.weight) for one in tried]
        )


def _rounds(plays: Sequence[Played]) -> Iterator[Figure]:
    """The learning curve itself, with the rounds of practice."""
    rounds: dict[int, list[bool]] = defaultdict(list)
    for decision in (one for play in plays for one in decisions(play)):
        rounds[decision.round].append(all_right(decision.moves))
    return (Figure("task_success_rate", fmean(own), n=len(own), slice=f"round={at}") for at, own in rounds.items())


def _of_agent(plays: Sequence[Played], figures: Iterable[Figure]) -> Iterator[Figure]:
    """Each says which agent did the tasks."""
    first = next((one for play in plays for one in decisions(play)), None)
    for figure in figures:
        if first is None or figure.value is None:
            yield figure
            continue
        marked = figure.by_model(scripted=first.agent == "model" and first.model == "scripted")
        yield replace(marked, note=join_remarks(f"agent: {first.named_agent}", marked.note))


_OF_SCENARIOS = scenario_scoring(KNOWLEDGE_METRICS, (scores, other_scenarios, costs))
SCORING = replace(
    _OF_SCENARIOS,
    samples=(*_OF_SCENARIOS.samples, DecisionSample),
    faults=cell_faults,
    redaction={**_OF_SCENARIOS.redaction, **RULES},
    kept_options=("knowledge",),
    headlines=("scenario_pass_rate", "composite_score", "retrieval_score", "management_score", "agent_score"),
    model_acts=lambda options: options.get("knowledge", {}).get("agent") == "model",
)
