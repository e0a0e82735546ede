"""One trial's figures, whether it met its target, and whose fault it was if not. The search goes by that too."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from memcurve_analysis.figures import NO_QUESTIONS, Figure, absent, percentiles
from memcurve_analysis.figures.retrieval import NO_IDS, best_scores, mean_score, question_scores, withheld
from memcurve_analysis.formatting import counted, format_value, join_remarks
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.measurements import LOWER_BOUND, flagged
from memcurve_analysis.ranking import best_ranks, cutoffs, name_no_event, ranking_scores
from memcurve_analysis.samples import QuerySample
from memcurve_suites.load.samples import ERROR, OK, READ, REFUSED, TIMEOUT, LoadTrial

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

REPEATED = "repeated questions"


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


class Recall:
    """The questions as they were answered at rest. Each has one vote, however often a trial asked it."""

    def __init__(self, queries: Sequence[QuerySample], k: int) -> None:
        self._k, self._clusters = k, clusters_of(queries)
        self._at_rest = {place: question_scores(query) for place, query in enumerate(queries) if query.headline}
        self._with_gold = {place for place in self._at_rest if queries[place].gold}
        self._at_best = {place: best_scores(queries[place]) for place in self._with_gold}
        self._untraceable = name_no_event(hit for query in queries for hit in query.hits)

    def with_repeats(self, figure: Figure, trial: LoadTrial) -> Figure:
        """A trial goes round the questions, and the lab cannot bypass a system's own cache of replies."""
        reads = trial.kinds.count(READ)
        if figure.value is None or not 0 < len(self._clusters) < reads:
            return figure
        repeats = (
            f"{reads - len(self._clusters):,} of the trial's {reads:,} reads were repeats, which a cache may answer"
        )
        return figure.noted(repeats, facts=flagged(REPEATED))

    def at_rest(self) -> Iterator[Figure]:
        failed = {place: scores["error_rate"] for place, scores in self._at_rest.items()}
        yield self._mean("error_rate", failed, "at rest") if failed else absent("error_rate", NO_QUESTIONS)
        for name in (f"recall@{cutoff}" for cutoff in cutoffs(self._k)):
            yield self._resting(name, name, self._with_gold, "at rest")

    def under_load(self, trial: LoadTrial) -> Iterator[Figure]:
        rankings = [one for one in trial.rankings if one.question in self._with_gold]
        asked = Counter[int]()
        for one in rankings:
            asked[one.question] += one.calls

        def means(name: str, *, at_best: bool) -> dict[int, float]:
            totals = defaultdict[int, float](float)
            for one in rankings:
                ranks = best_ranks(one.ranks, one.untraced_from, self._k) if at_best else one.ranks
                totals[one.question] += one.calls * ranking_scores(ranks, self._k)[name]
            return {place: totals[place] / calls for place, calls in asked.items()}

        lost = "calls without a good reply count as misses" if trial.outcomes.count(OK) < trial.calls else ""
        note = join_remarks(f"from {counted(asked.total(), 'read', 'reads')}", lost, grown_remark(trial))
        for name in (f"recall@{cutoff}" for cutoff in sorted({min(self._k, 10), self._k})):
            yield self._recall(name, means(name, at_best=False), means(name, at_best=True), note)
        yield self._resting("recall_at_rest", f"recall@{self._k}", asked, "")

    def _resting(self, metric: str, name: str, places: Collection[int], note: str) -> Figure:
        scores, at_best = ({place: known[place][name] for place in places} for known in (self._at_rest, self._at_best))
        return self._recall(metric, scores, at_best, note)

    def _recall(self, metric: str, scores: Mapping[int, float], at_best: Mapping[int, float], note: str) -> Figure:
        if self._untraceable:
            return absent(metric, NO_IDS)
        if doubt := withheld(metric, list(scores.values()), [at_best[place] for place in scores]):
            return doubt
        return self._mean(metric, scores, note) if scores else absent(metric, "no question has evidence")

    def _mean(self, metric: str, scores: Mapping[int, float], note: str) -> Figure:
        places = sorted(scores)
        return mean_score(metric, [scores[at] for at in places], [self._clusters[at] for at in places], note)


def grown_remark(trial: LoadTrial) -> str:
    return f"the history had grown by {counted(trial.grown, 'event', 'events')}" if trial.grown else ""


def trial_figures(trial: LoadTrial, recall: Recall) -> Iterator[Figure]:
    verdict, limit = judge(trial) if trial.rate else None, generator_limit(trial)
    timings = list(_timings(trial))
    if verdict:
        timings.append(Figure("target_met", verdict.kind == "passed", n=trial.calls, note=verdict.reason))
    timings = [recall.with_repeats(figure, trial) for figure in timings]
    quality = [_error_rate(trial), *(recall.under_load(trial) if trial.mix != "write" else ())]
    if limit and (verdict is None or verdict.kind == "generator"):
        reached = f"{limit}, at {format_value(_throughput(trial), 'calls/s')} calls a second"
        # Calls that the generator never got to send would count against the system.
        withheld, kept = (timings + quality, []) if trial.unsent else (timings, quality)
        yield from (absent(figure.metric, reached).noted(facts=flagged(GENERATOR)) for figure in withheld)
        yield from kept
    else:
        own = "the generator's own delays are part of this" if limit else ""
        yield from (replace(one, note=join_remarks(one.note, own, grown_remark(trial))) for one in timings)
        yield from quality
    if trial.drain_s is None:
        yield absent("drain_s", "the system did not recover", "stopped")
    else:
        yield Figure("drain_s", trial.drain_s)
    on_a_core = f"it was on a core for {min(trial.cpu_s / trial.seconds, 1):.0%} of the time"
    yield Figure("generator_busy_share", min(trial.busy_s / trial.seconds, 1), note=on_a_core)
    if trial.rate:
        yield Figure("generator_lag_ms", trial.lag_ms, n=len(trial.kinds))


def _throughput(trial: LoadTrial) -> float:
    return trial.outcomes.count(OK) / trial.seconds


def _timings(trial: LoadTrial) -> Iterator[Figure]:
    """Dropping slow failures would flatter a system, and so would counting quick ones. So each figure is the worse."""
    yield Figure("throughput_per_s", _throughput(trial), n=trial.calls)
    timed, timeouts = outcomes_are(trial, OK, TIMEOUT), trial.outcomes.count(TIMEOUT)
    failed = len(trial.kinds) - int(timed.sum())
    series = {"service_ms": (np.array(trial.service_ms), timed, timeouts)}
    if trial.rate:
        kept = np.concatenate([timed, np.ones(trial.unsent, dtype=bool)])
        series["latency_ms"] = latencies(trial), kept, timeouts + trial.unsent
    none = absent("", "no call succeeded", "error" if failed else "timeout")
    for stem, (values, kept, cut) in series.items():
        cuts = f"{counted(cut, 'call with no reply counts', 'calls with no reply count')} {LOWER_BOUND}" if cut else ""
        left_out = f"{counted(failed, 'failed call is', 'failed calls are')} left out" if failed else ""
        counted_in = f"{counted(failed, 'failed call counts', 'failed calls count')} {LOWER_BOUND}"
        good = values[kept].tolist() if OK in trial.outcomes else []
        of_good = percentiles(stem, good, none, join_remarks(cuts, left_out), capped=bool(cut))
        of_all = percentiles(stem, values.tolist(), none, join_remarks(cuts, counted_in), capped=True)
        for without, with_failed in zip(of_good, of_all, strict=True):
            yield with_failed if without.value is not None and (with_failed.value or 0) > without.value else without


def _error_rate(trial: LoadTrial) -> Figure:
    counts = {
        "failed": trial.outcomes.count(ERROR),
        "refused with 429": trial.outcomes.count(REFUSED),
        "timed out": trial.outcomes.count(TIMEOUT),
        "never sent": trial.unsent,
    }
    kinds = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    note = join_remarks(kinds, trial.first_error and f"the first: {trial.first_error}")
    return Figure("error_rate", sum(counts.values()) / max(trial.calls, 1), n=trial.calls, note=note)
