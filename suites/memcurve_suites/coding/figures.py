"""The coding suite's metrics, its figures, and the checks of its samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from memcurve_analysis.figures import Figure, StageView, absent, percentiles
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import Sample
from memcurve_analysis.ties import blended, weighted_scores
from memcurve_suites.coding.samples import KEPT_NOTES, RULES, TYPE_TAG, TYPES, Conversation
from memcurve_suites.common.scenarios.figures import (
    COST_METRICS,
    OF_AGENT,
    OF_READER,
    PASS_METRICS,
    category_slice,
    costs,
    pass_rates,
    plays_of,
    scenario_faults,
    scenario_scoring,
)
from memcurve_suites.common.scenarios.results import Basis, Played, played, rate_figure, worst
from memcurve_suites.common.scenarios.samples import Verdict

SCORES = {
    "coding_score": "40% accuracy, 25% conflict, 25% continuity and 10% token efficiency.",
    "coding_accuracy": "Questions of all types that were right.",
    "coding_conflict": "Those of conflict detection and decision tracking that were right.",
    "coding_continuity": "Those of continuity that were right.",
    "coding_efficiency": "Right questions, each counted in full up to 100 tokens of hits, and in proportion beyond.",
    "coding_score_no_wait": "The overall score when the questions follow the writes at once.",
    "coding_accuracy_no_wait": "The accuracy then.",
}
_BASES = {"": "", OF_READER: "On a reader's answers. ", OF_AGENT: "With a model that drives the memory. "}

OWN_METRICS = (
    Metric("findable_ms_pN", "time", "ms", "From the start of a write to the first reply that holds it."),
    Metric(
        "findable_share",
        "scenarios",
        "share",
        "Those writes that were found at all.",
        higher_is_better=True,
        raced=True,
    ),
    Metric("agent_turns", "reading", "turns", "Replies of the model that drives the memory."),
    Metric("agent_tool_calls", "reading", "calls", "Its calls to the memory's tools."),
    Metric("agent_invalid_calls", "reading", "calls", "Those with an unknown tool or unfit arguments."),
    Metric("agent_unfinished", "reading", "conversations", "Its conversations that ran into a limit or a failed call."),
    Metric("agent_tokens", "reading", "tokens", "In its prompts and replies, by its own count."),
)
CODING_METRICS = (
    *(
        Metric(prefix + name, "scenarios", "share", lead + meaning, higher_is_better=True, raced="no_wait" in name)
        for prefix, lead in _BASES.items()
        for name, meaning in SCORES.items()
    ),
    *OWN_METRICS,
    *PASS_METRICS,
    *COST_METRICS,
)


SHARES = {"accuracy": 0.4, "conflict": 0.25, "continuity": 0.25, "efficiency": 0.1}
FREE_TOKENS = 100

_GROUPS = {"accuracy": TYPES, "conflict": ("conflict_detection", "decision_tracking"), "continuity": ("continuity",)}


@dataclass(frozen=True, slots=True)
class Mark:
    """One asking of one question."""

    type: str
    waited: bool
    weight: float
    verdict: Verdict
    tokens: int
    """In all the hits that were returned for it."""
    step: tuple[int, int]
    """Its scenario's number, and its step there."""


def marks_of(play: Played, basis: Basis) -> Iterator[Mark]:
    """A question is right only if all its checks passed."""
    typed = [one for one in play.checks(basis) if one.on in ("hits", "answer") and one.tags.get(TYPE_TAG) in TYPES]
    for step, check in {check.step: check for check in typed}.items():
        verdict = worst(one for one in typed if one.step == step)
        assert verdict
        tokens = sum(one.tokens for one in play.retrievals if one.step == step)
        yield Mark(check.tags[TYPE_TAG], check.waited, check.weight, verdict, tokens, (check.number, step))


def share_right(marks: Sequence[Mark], types: Sequence[str]) -> Figure:
    if own := [mark for mark in marks if mark.type in types]:
        return rate_figure("", [(mark.verdict, mark.weight) for mark in own], clusters=[mark.step for mark in own])
    return absent("", f"there is no question of {' or '.join(types)}")


def scores(marks: Sequence[Mark]) -> dict[str, Figure]:
    """The four parts, and the overall `score`, which has no value if a part has none."""
    parts = {name: share_right(marks, types) for name, types in _GROUPS.items()}
    accuracy = parts["accuracy"]
    parts["efficiency"] = accuracy if accuracy.value is None else _efficiency(accuracy, marks)
    values = {name: part.value for name, part in parts.items() if part.value is not None}
    if lacking := [part for name, part in parts.items() if name not in values]:
        return parts | {"score": lacking[0]}
    earned = blended([part.scores for part in parts.values()], [SHARES[name] for name in parts])
    overall = sum(SHARES[name] * value for name, value in values.items())
    return parts | {"score": replace(accuracy, value=overall, scores=earned)}


def _efficiency(accuracy: Figure, marks: Sequence[Mark]) -> Figure:
    """Only a right question earns any, so that returning nothing saves nothing."""
    earned = [(mark.verdict == "passed") * FREE_TOKENS / max(mark.tokens, FREE_TOKENS) for mark in marks]
    weights = [mark.weight for mark in marks]
    each = weighted_scores(earned, weights, [mark.step for mark in marks])
    return replace(accuracy, value=fmean(earned, weights), scores=each)


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    yield from scenario_faults(manifest, cell, samples)
    if manifest.plan["options"]["coding"]["agent"]:
        for play in played(samples):
            name = f"scenario {play.transcript.scenario} of stage {play.transcript.stage}"
            yield from (f"{name}: {fault}" for fault in _of_conversations(play, bool(manifest.plan.get("no_text"))))
    elif any(isinstance(sample, Conversation) for sample in samples):
        yield "it has a model's conversations, but the plan has no agent"


def _of_conversations(play: Played, no_text: bool) -> Iterator[str]:
    talks = {sample.step: sample for sample in play.samples if isinstance(sample, Conversation)}
    for reply in play.replies:
        if reply.step not in talks:
            yield f"step {reply.step} has an answer without a conversation"
        elif not no_text and reply.answer not in ("", *(turn.text for turn in talks[reply.step].turns[-1:])):
            yield f"the answer of step {reply.step} is not the model's last turn"
    for step, talk in talks.items():
        calls = [call.tool for turn in talk.turns for call in turn.calls if call.valid]
        actions: list[str] = [line.action for line in play.transcript.lines if line.step == step]
        for tool, action in ("remember", "say"), ("search", "ask"), ("forget", "forget"):
            if calls.count(tool) != actions.count(action):
                yield f"step {step} has {calls.count(tool)} calls of {tool}, and {actions.count(action)} were sent"


def coding_scores(view: StageView) -> Iterator[Figure]:
    plays = plays_of(view)
    yield from _scores(plays, "evidence", "")
    driven = view.subject.options.get("coding", {}).get("agent")
    scripted = any(reply.scripted for play in plays for reply in play.replies)
    for figure in _scores(plays, "answer", OF_AGENT if driven else OF_READER):
        yield figure.by_model(scripted=scripted)


def _scores(plays: Sequence[Played], basis: Basis, prefix: str) -> Iterator[Figure]:
    marked = [(category_slice(play.transcript), mark) for play in plays for mark in marks_of(play, basis)]
    if waited := [mark for _, mark in marked if mark.waited]:
        yield from (replace(found, metric=f"{prefix}coding_{name}") for name, found in scores(waited).items())
        for kind in TYPES:
            yield replace(share_right(waited, [kind]), metric=f"{prefix}coding_accuracy", slice=f"type={kind}")
    for project in dict.fromkeys(project for project, mark in marked if mark.waited):
        own = scores([mark for slice, mark in marked if slice == project and mark.waited])
        yield replace(own["score"], metric=f"{prefix}coding_score", slice=project)
    if at_once := [mark for _, mark in marked if not mark.waited]:
        for name in ("score", "accuracy"):
            yield replace(scores(at_once)[name], metric=f"{prefix}coding_{name}_no_wait")


def time_to_findable(view: StageView) -> Iterator[Figure]:
    """A note that is missed even after the system has settled has no time, and so counts in the share alone."""
    probes = []
    for play in plays_of(view):
        verdicts = {check.step: check.verdict for check in play.checks()}
        probes += [(verdicts[one.step], one.ms) for one in play.timings if one.action == "findable"]
    if probes:
        times = [ms for verdict, ms in probes if verdict == "passed"]
        note = f"of the {len(times)} of {len(probes)} notes that were found" if len(times) < len(probes) else ""
        yield from percentiles("findable_ms", times, absent("", "no note was found"), note)
        yield rate_figure("findable_share", [(verdict, 1) for verdict, _ in probes])


def agent_effort(view: StageView) -> Iterator[Figure]:
    if not (talks := [one for play in plays_of(view) for one in play.samples if isinstance(one, Conversation)]):
        return
    turns = [turn for talk in talks for turn in talk.turns]
    calls = [call for turn in turns for call in turn.calls]
    tokens = [count for turn in turns for count in (turn.prompt_tokens, turn.completion_tokens)]
    totals = {
        "agent_turns": len(turns),
        "agent_tool_calls": len(calls),
        "agent_invalid_calls": sum(not call.valid for call in calls),
        "agent_unfinished": sum(talk.ending != "done" for talk in talks),
    }
    if None in tokens:
        yield absent("agent_tokens", "the model's server counts no tokens")
    else:
        totals["agent_tokens"] = sum(filter(None, tokens))
    scripted = any(talk.scripted for talk in talks)
    yield from (Figure(metric, total, n=len(talks)).by_model(scripted=scripted) for metric, total in totals.items())


def other_pass_rates(view: StageView) -> Iterator[Figure]:
    """For the categories of users' and imported scenarios that have no question with a type."""
    plays = plays_of(view)
    scored = {
        category_slice(play.transcript)
        for play in plays
        if any(marks_of(play, "evidence")) or any(marks_of(play, "answer"))
    }
    return (figure for figure in pass_rates(view) if figure.slice not in scored)


_OF_SCENARIOS = scenario_scoring(
    CODING_METRICS, (coding_scores, time_to_findable, agent_effort, other_pass_rates, costs)
)
SCORING = replace(
    _OF_SCENARIOS,
    samples=(*_OF_SCENARIOS.samples, Conversation),
    faults=cell_faults,
    redaction={**_OF_SCENARIOS.redaction, **RULES},
    kept_notes=(*_OF_SCENARIOS.kept_notes, KEPT_NOTES),
    headlines=(
        "scenario_pass_rate",
        "coding_score",
        "coding_score_no_wait",
        "answer_coding_score",
        "answer_agent_coding_score",
    ),
)
