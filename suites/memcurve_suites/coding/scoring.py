"""From a project's verdicts to its questions' marks, and from those to the scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memcurve_suites.common.scenarios.results import Basis, Played, Rate, rate, worst
from memcurve_suites.common.scenarios.samples import Verdict

TYPE_TAG = "question_type"
TYPES = ("fact_recall", "conflict_detection", "decision_tracking", "continuity")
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


def marks_of(play: Played, basis: Basis) -> Iterator[Mark]:
    """A question is right only if all its checks passed."""
    typed = [one for one in play.checks(basis) if one.on in ("hits", "answer") and one.tags.get(TYPE_TAG) in TYPES]
    for step, check in {check.step: check for check in typed}.items():
        verdict = worst(one for one in typed if one.step == step)
        assert verdict
        tokens = sum(one.tokens for one in play.retrievals if one.step == step)
        yield Mark(check.tags[TYPE_TAG], check.waited, check.weight, verdict, tokens)


def share_right(marks: Sequence[Mark], types: Sequence[str]) -> Rate:
    if verdicts := [(mark.verdict, mark.weight) for mark in marks if mark.type in types]:
        return rate(verdicts)
    return Rate(None, 0, "not_measurable", f"there is no question of {' or '.join(types)}")


def scores(marks: Sequence[Mark]) -> dict[str, Rate]:
    """The four parts, and the overall `score`, which has no value if a part has none."""
    parts = {name: share_right(marks, types) for name, types in _GROUPS.items()}
    accuracy = parts["accuracy"]
    parts["efficiency"] = accuracy if accuracy.value is None else replace(accuracy, value=_efficiency(marks))
    values = {name: part.value for name, part in parts.items() if part.value is not None}
    if lacking := [part for name, part in parts.items() if name not in values]:
        return parts | {"score": lacking[0]}
    return parts | {"score": replace(accuracy, value=sum(SHARES[name] * value for name, value in values.items()))}


def _efficiency(marks: Sequence[Mark]) -> float:
    """Only a right question earns any, so that returning nothing saves nothing."""
    right = (mark for mark in marks if mark.verdict == "passed")
    earned = sum(mark.weight * FREE_TOKENS / max(mark.tokens, FREE_TOKENS) for mark in right)
    return earned / sum(mark.weight for mark in marks)
