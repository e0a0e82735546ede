"""Whether a trial met its target, and whose fault it was if not. The search and the figures both go by this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from memcurve_analysis.formatting import format_value
from memcurve_suites.load.samples import ERROR, OK, REFUSED, LoadTrial

FEWEST_CALLS = 100
"""For a p99."""
GENERATOR = "the generator was the limit"
NO_RATE = "no rate met the target"
"""Flags of a figure that is missing."""

_NEVER_MS = 1e15
"""The latency of a call without a good reply. Infinity would not survive a percentile's interpolation."""
_MISSES_ALLOWED = 0.01
_BUSY_SHARE = 0.9
_LAG_SHARE = 0.25
_UNQUEUED_FACTOR = 3
_BACKLOG_SLOPE = 0.02
_BACKLOG_FLOOR_MS = 5
"""In a very short trial, less than this is the timers' own."""
_PARTS = 5
_UNSETTLED_SHARE = 0.5
_UNSETTLED_FLOOR_S = 1


@dataclass(frozen=True, slots=True)
class Verdict:
    """How a trial at a rate came out."""

    kind: Literal["passed", "failed", "generator"]
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Bracket:
    """The lowest rate that did not pass, and the highest below it that did."""

    passed: LoadTrial | None
    beyond: LoadTrial | None


def latencies(trial: LoadTrial) -> NDArray[np.float64]:
    """Of every scheduled call. One that was never sent has waited until the deadline, at the least."""
    assert trial.rate
    due_s = np.arange(len(trial.kinds), trial.calls) / trial.rate
    return np.concatenate([np.add(trial.waited_ms, trial.service_ms), 1000 * (trial.deadline_s - due_s)])


def outcomes_are(trial: LoadTrial, *codes: str) -> NDArray[np.bool_]:
    """For each call that was sent."""
    return np.array([outcome in codes for outcome in trial.outcomes], dtype=bool)


def judge(trial: LoadTrial) -> Verdict:
    """A generator's delays can only make a trial look worse, so a pass stands whatever it did."""
    if not (fault := _fault(trial)):
        return Verdict("passed")
    limit = generator_limit(trial) if trial.drain_s is not None and not _left_unsettled(trial) else ""
    return Verdict("generator", limit) if limit else Verdict("failed", fault)


def generator_limit(trial: LoadTrial, figure_ms: float = 0) -> str:
    """Why the trial may show the generator and not the system, or nothing. A lag cannot spoil a far longer figure."""
    if _rejected(trial) > _MISSES_ALLOWED * trial.calls:
        return ""
    if trial.overflowed:
        return f"{GENERATOR}: it could hold no more replies"
    if (busy := trial.busy_s / trial.seconds) >= _BUSY_SHARE:
        return f"{GENERATOR}: it was busy {min(busy, 1):.0%} of the time"
    if not trial.rate:
        return ""
    if trial.lag_ms > _LAG_SHARE * max(trial.target_ms, figure_ms, float(np.percentile(latencies(trial), 99))):
        return f"{GENERATOR}: it was up to {format_value(trial.lag_ms, 'ms')} late though a connection was free"
    if trial.purpose == "rate" and _lacked_connections(trial, trial.rate):
        return f"{GENERATOR}: its {trial.connections} connections were in use and no queue formed (raise connections)"
    return ""


def by_rate(trials: Iterable[LoadTrial]) -> dict[int, LoadTrial]:
    """One mix's trials at each rate, rising. A rate that was tried again has the later trial."""
    return dict(sorted({trial.rate: trial for trial in trials if trial.purpose == "rate" and trial.rate}.items()))


def bracket(trials: Iterable[LoadTrial]) -> Bracket:
    passed = None
    for trial in by_rate(trials).values():
        if judge(trial).kind != "passed":
            return Bracket(passed, trial)
        passed = trial
    return Bracket(passed, None)


def _fault(trial: LoadTrial) -> str:
    if trial.drain_s is None:
        return "the system did not recover from it"
    if trial.calls < FEWEST_CALLS:
        return f"p99 needs {FEWEST_CALLS} calls"
    seen = latencies(trial)
    good = np.concatenate([outcomes_are(trial, OK), np.zeros(trial.unsent, dtype=bool)])
    if np.percentile(np.where(good, seen, _NEVER_MS), 99) > trial.target_ms:
        if lost := int((~good).sum()):
            return f"{lost:,} of {trial.calls:,} calls failed, timed out or were never sent"
        return f"latency p99 was {format_value(float(np.percentile(seen, 99)), 'ms')}"
    if _backlog_grew(trial, seen, good):
        return "its backlog grew"
    if _left_unsettled(trial):
        return f"it left {format_value(trial.unsettled_s, 's')} of writes to settle"
    return ""


def _backlog_grew(trial: LoadTrial, seen: NDArray[np.float64], good: NDArray[np.bool_]) -> bool:
    """By the quickest calls at either end: a queue that empties now and then is no backlog."""
    assert trial.rate
    parts = np.array_split(seen[good], _PARTS)
    between_ms = 1000 * trial.calls / trial.rate * (_PARTS - 1) / _PARTS
    return bool(parts[-1].min() - parts[0].min() > max(_BACKLOG_SLOPE * between_ms, _BACKLOG_FLOOR_MS))


def _lacked_connections(trial: LoadTrial, rate: int) -> bool:
    """Behind a system that is itself full, every call queues, and takes many times as long as the quickest."""
    good = np.array(trial.service_ms)[outcomes_are(trial, OK)]
    if len(good) <= (1 - _MISSES_ALLOWED) * len(trial.kinds) or np.percentile(good, 99) > trial.target_ms:
        return False
    # One worker makes a call take as many times as long as there are connections, which may be few.
    unqueued = np.median(good) < min(_UNQUEUED_FACTOR, (1 + trial.connections) / 2) * good.min()
    return bool(unqueued and rate * good.mean() / 1000 >= _BUSY_SHARE * trial.connections)


def _left_unsettled(trial: LoadTrial) -> bool:
    return trial.unsettled_s > max(_UNSETTLED_SHARE * trial.seconds, _UNSETTLED_FLOOR_S)


def _rejected(trial: LoadTrial) -> int:
    return trial.outcomes.count(ERROR) + trial.outcomes.count(REFUSED)
