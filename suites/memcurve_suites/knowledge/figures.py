"""The knowledge suite's measures, tiers and composite."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from memcurve_analysis.facts import ERRORS, flagged
from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.formatting import join_remarks
from memcurve_suites.common.scenarios.figures import (
    category_slice,
    costs,
    pass_rates,
    plays_of,
    rate_figure,
    scenario_scoring,
)
from memcurve_suites.common.scenarios.results import Basis, Played
from memcurve_suites.knowledge import measures
from memcurve_suites.knowledge.consistency import cell_faults
from memcurve_suites.knowledge.metrics import AGENT, COMPOSITE, KNOWLEDGE_METRICS, MANAGEMENT, RETRIEVAL, TIERS
from memcurve_suites.knowledge.redaction import RULES
from memcurve_suites.knowledge.samples import DecisionSample, all_right

_RANKED = "retrieval"
_CATEGORIES = (_RANKED, *(measure.name for tier in (MANAGEMENT, AGENT) for measure in tier.measures))

ByCategory = dict[str, list[Played]]


def scores(view: StageView) -> Iterator[Figure]:
    plays: ByCategory = defaultdict(list)
    for play in filter(_is_scored, plays_of(view)):
        plays[play.transcript.category].append(play)
    if not plays:
        return
    every = [play for own in plays.values() for play in own]
    ranks, managed = list(measures.of_ranks(plays[_RANKED], view.subject.k)), _management(plays, "evidence")
    done = [measures.points(measure.name, measures.tasks(plays[measure.name])) for measure in AGENT.measures]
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
    scored = {measure.name: measures.probes(plays[measure.name], basis) for measure in MANAGEMENT.measures}
    scored["token_efficiency"] = list(map(measures.within_allowance, scored["token_efficiency"]))
    return [measures.points(name, own) for name, own in scored.items()]


def _tokens(plays: ByCategory, basis: Basis) -> Figure:
    return measures.tokens_per_correct("tokens_per_correct_answer", measures.probes(plays["token_efficiency"], basis))


def _mean(metric: str, parts: Sequence[Figure], weights: Sequence[float] | None = None) -> Figure:
    """A mean of some of the parts would be another figure under the same name."""
    if lacking := [part for part in parts if part.value is None]:
        return absent(metric, f"it needs {', '.join(part.metric for part in lacking)}", lacking[0].outcome)
    mean = Figure(metric, fmean([part.value or 0 for part in parts], weights), n=len(parts))
    failed = any(ERRORS in part.facts.flags for part in parts)
    return mean.noted("some did not pass for an error", facts=flagged(ERRORS)) if failed else mean


def _success(plays: Sequence[Played]) -> Iterator[Figure]:
    if tasks := measures.tasks(plays):
        yield rate_figure("task_success_rate", [(task.verdict, task.weight) for task in tasks])
    if tried := [task for task in tasks if task.verdict in ("passed", "failed")]:
        yield rate_figure(
            "unaided_success_rate", [("passed" if one.unaided else "failed", one.weight) for one in tried]
        )


def _rounds(plays: Sequence[Played]) -> Iterator[Figure]:
    """The learning curve itself, with the rounds of practice."""
    rounds: dict[int, list[bool]] = defaultdict(list)
    for decision in (one for play in plays for one in measures.decisions(play)):
        rounds[decision.round].append(all_right(decision.moves))
    return (Figure("task_success_rate", fmean(own), n=len(own), slice=f"round={at}") for at, own in rounds.items())


def _of_agent(plays: Sequence[Played], figures: Iterable[Figure]) -> Iterator[Figure]:
    """Each says which agent did the tasks."""
    first = next((one for play in plays for one in measures.decisions(play)), None)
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
