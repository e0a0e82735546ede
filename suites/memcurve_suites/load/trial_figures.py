"""The figures of one trial of the load suite."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from memcurve_analysis.facts import LOWER_BOUND, flagged
from memcurve_analysis.figures import NO_QUESTIONS, Figure, absent, percentiles
from memcurve_analysis.figures.retrieval import NO_IDS, best_scores, mean_score, question_scores, withheld
from memcurve_analysis.formatting import counted, format_value, join_remarks
from memcurve_analysis.intervals import clusters_of
from memcurve_analysis.ranking import best_ranks, cutoffs, name_no_event, ranking_scores
from memcurve_analysis.samples import QuerySample
from memcurve_suites.load.samples import ERROR, OK, READ, REFUSED, TIMEOUT, LoadTrial
from memcurve_suites.load.verdicts import GENERATOR, generator_limit, judge, latencies, outcomes_are

REPEATED = "repeated questions"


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
