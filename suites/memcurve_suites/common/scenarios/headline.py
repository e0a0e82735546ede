"""The first screen of a suite of scenarios: who scores best, what that costs, and where the leader is weakest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from memcurve_analysis.formatting import capitalized, listed
from memcurve_analysis.intervals import share_interval
from memcurve_analysis.measurements import LEFT_OUT, flagged, split_pairs
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings, telling_stage
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline
from memcurve_suites.common.views.measures import DISK, QUERY

PASSED = "scenario_pass_rate"

_COSTS = (
    Measure(
        "Tokens",
        "evidence_tokens_p50",
        "The median size of the results for one query.",
        "{} tokens a query",
        spell=lambda one: f"{one.value:,.0f}",
        noun="tokens",
    ),
    replace(QUERY, metric="probe_ms_p50", said=""),
    DISK,
)


def _categories(results: Results, stage: Stage) -> list[str]:
    """As slices. Imported scenarios count only where there are no others."""
    slices = [one for one in results.slices(PASSED, stage) if "category" in split_pairs(one)]
    return [one for one in slices if len(split_pairs(one)) == 1] or slices


def _interval(passed: float, played: int) -> tuple[float, float] | None:
    return share_interval([number < round(passed) for number in range(played)], range(played))


def share_passed(results: Results, series: Series, stage: Stage) -> Reading:
    """Of all categories together."""
    rates = [_rate(slice).reading(results, series, stage) for slice in _categories(results, stage)]
    if not (played := sum(one.n for one in rates if one.value is not None)):
        return results.readings(PASSED, series, stage)[0]
    passed = sum(one.value * one.n for one in rates if one.value is not None)
    interval = _interval(passed, played)
    return Reading(series=series, stage=stage, unit="share", value=passed / played, interval=interval, n=played)


def _passed_of_all(results: Results, series: Series, stage: Stage) -> Reading:
    """Of as many as any system played, or one would gain by keeping the hardest out of the lab's reach."""
    own = share_passed(results, series, stage)
    most = max(share_passed(results, one, stage).n for one in results.series if one == series or not one.control)
    if own.value is None or own.n == most:
        return own
    passed = own.value * own.n
    return replace(own, value=passed / most, interval=_interval(passed, most), n=most, facts=flagged(LEFT_OUT))


def _of(share: Reading) -> str:
    return f"{round((share.value or 0) * share.n, 1):g} of {share.n:,}"


def _rate(slice: str) -> Measure:
    title = split_pairs(slice)["category"].replace("_", " ")
    meaning = "The share of its scenarios that passed."
    return Measure(capitalized(title), PASSED, meaning, slice=slice, better="higher", spell=_of)


_PASSED = Measure(
    "Passed",
    PASSED,
    "Scenarios, or short scripted tests, in which every check held.",
    "{} scenarios passed",
    better="higher",
    read=_passed_of_all,
    spell=_of,
    alone="passes {} scenarios",
)


def scenario_headline(results: Results, stage: Stage | None = None, /, scores: Sequence[Measure] = ()) -> Headline:
    """`scores` are an overall one and its parts. In a run without it, the scenarios that passed are counted."""
    scored = any(
        score.reading(results, one, at).value is not None
        for score in scores[:1]
        for one in results.series
        for at in results.measured_stages
    )
    score, *parts = scores if scored else [_PASSED]
    if not (stage := stage or telling_stage(results, score)):
        return no_headline(results)
    where = f"among {stage.label.replace('background', 'other')}" if stage.per_agent else ""
    standings = Standings(results, stage, score, [*parts, *_COSTS], where=where)
    verdict = Verdict(standings)
    if not standings.paired:
        standings = replace(standings, kind="count")
    charted = [score, *parts]
    if not scored:
        parts = charted = sorted(map(_rate, _categories(results, stage)), key=partial(_mean, standings))
    # A chart of zeros looks broken, so the finding says it in words.
    failed = (
        []
        if scored
        else [part for part in parts if all(standings.of(part, one).value == 0 for one in standings.subjects)]
    )
    charted = [one for one in charted if one not in failed]
    finding = [verdict.lead(), verdict.cost(*_COSTS), _failed(standings, failed) or _weakest(standings, parts)]
    charts = (replace(one.chart, key=f"headline_{number}") for number, one in enumerate(charted, 1))
    return headline_of(standings, finding, charts)


def _mean(standings: Standings, part: Measure) -> float:
    return fmean(standings.of(part, one).value or 0 for one in standings.subjects)


def _failed(standings: Standings, parts: Sequence[Measure]) -> str:
    who = {1: f"{standings.subjects[0].name} passed no", 2: "Neither passed any"}.get(
        len(standings.subjects), "No system passed any"
    )
    return f"{who} test of {listed((one.title.lower() for one in parts), 'or')}." if parts else ""


def _weakest(standings: Standings, parts: Sequence[Measure]) -> str:
    first = standings.subjects[0]
    known = {part: reading for part in parts if (reading := standings.of(part, first)).value is not None}
    if len({one.value for one in known.values()}) < 2:
        return ""
    part = min(known, key=lambda one: known[one].value or 0)
    return f"{first.name} is weakest in {part.title.lower()}, with {part.words(known[part])}."
