"""The coding suite's figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent, percentiles
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_suites.coding.consistency import cell_faults
from memcurve_suites.coding.metrics import CODING_METRICS, OF_AGENT, OF_READER
from memcurve_suites.coding.redaction import KEPT_NOTES, RULES
from memcurve_suites.coding.samples import Conversation
from memcurve_suites.coding.scoring import TYPES, marks_of, scores, share_right
from memcurve_suites.common.scenarios.figures import (
    category_slice,
    costs,
    pass_rates,
    plays_of,
    rate_figure,
    scenario_scoring,
)
from memcurve_suites.common.scenarios.results import Basis, Played, Rate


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
        yield from (_figure(f"{prefix}coding_{name}", found) for name, found in scores(waited).items())
        for kind in TYPES:
            yield _figure(f"{prefix}coding_accuracy", share_right(waited, [kind]), join_pairs({"type": kind}))
    for project in dict.fromkeys(project for project, mark in marked if mark.waited):
        own = scores([mark for slice, mark in marked if slice == project and mark.waited])
        yield _figure(f"{prefix}coding_score", own["score"], project)
    if at_once := [mark for _, mark in marked if not mark.waited]:
        yield from (_figure(f"{prefix}coding_{name}_no_wait", scores(at_once)[name]) for name in ("score", "accuracy"))


def _figure(metric: str, found: Rate, slice: str = ALL) -> Figure:
    return Figure(
        metric, found.value, n=found.n, slice=slice, outcome=found.outcome, note=found.note, facts=found.facts
    )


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
