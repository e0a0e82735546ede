"""The durability suite's first screen: who keeps what it acknowledged when it is killed."""

from functools import partial

from memcurve_analysis.formatting import counted, listed, named
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import Measure, Standings
from memcurve_analysis.verdict import Verdict
from memcurve_analysis.views import Headline, headline_of, no_headline


def _share(metrics: tuple[str, ...], results: Results, series: Series, stage: Stage) -> Reading:
    """Over all repeats. Systems are killed after unlike numbers of events, so only their shares compare."""
    totals = [results.total(metric, series, stage) for metric in metrics]
    if not (among := max(one.among for one in totals)):
        return results.readings(metrics[0], series, stage)[0]
    return Reading(series=series, stage=stage, unit="share", value=sum(one.found for one in totals) / among, n=among)


def _of(share: Reading) -> str:
    return f"{round((share.value or 0) * share.n):,} of {share.n:,}"


def _fault(title: str, meaning: str, *metrics: str) -> Measure:
    return Measure(title, metrics[0], meaning, "{} events lost", read=partial(_share, metrics), spell=_of)


_LOST = _fault(
    "Lost in crashes",
    "Events that it had confirmed, but were gone after its process was killed. Power loss is not tested.",
    "events_lost",
)
_UNSURE = _fault("Not verified", "Those that could be neither found nor shown to be lost.", "events_unverified")
_DAMAGED = _fault("Damaged", "Events that came back twice, or only in part.", "events_duplicated", "records_torn")
_RACED = _fault("Lost in parallel writes", "Events lost while several clients wrote at once.", "concurrent_events_lost")
_RECOVERY = Measure(
    "Recovery",
    "recovery_s_p50",
    "The median time to serve again after a crash.",
    "{} to recover",
    noun="time to recover",
)


def headline(results: Results, stage: Stage | None = None, /) -> Headline:
    if not (stage := stage or next(iter(results.measured_stages), None)):
        return no_headline(results)
    unsure = any(_UNSURE.reading(results, one, stage).value for one in results.series)
    others = [*[_UNSURE] * unsure, _DAMAGED, _RACED, _RECOVERY]
    standings = Standings(results, stage, _LOST, others, "count", where=_crashes(results, stage))
    verdict = Verdict(standings)
    finding = [verdict.lead(_losses(standings)), verdict.cost(_RECOVERY), _other_faults(standings)]
    return headline_of(standings, finding, [_RECOVERY.chart])


def _crashes(results: Results, stage: Stage) -> str:
    kills = [
        n for one in results.series if not one.control and (n := results.total("kills_with_loss", one, stage).among)
    ]
    if not kills:
        return "when killed while writing"
    fewest = f"{min(kills):,} to " * (min(kills) < max(kills))
    return f"after {fewest}{counted(max(kills), 'crash', 'crashes')}{' each' * (len(kills) > 1)}"


def _losses(standings: Standings) -> str:
    scores = [standings.scores[one] for one in standings.subjects if one in standings.scores]
    unsure = [one for one in standings.order if not one.control and standings.of(_UNSURE, one).value]
    kept = [one.series for one in scores if not one.value and one.series not in unsure]
    losing = [one for one in scores if one.value]
    clauses = [f"{named(one.name for one in kept)} lost no confirmed event"] if kept else []
    if len(losing) == 1:
        clauses.append(f"{losing[0].series.name} lost {_of(losing[0])} events")
    elif losing:
        worst = f"{_of(losing[-1])} for {losing[-1].series.name}"
        clauses.append(f"{named(one.series.name for one in losing)} lost some, up to {worst}")
    if unsure:
        clauses.append(f"some events of {named(one.name for one in unsure)} could not be verified")
    if kept and len(clauses) == 1:
        clauses.append("a rare loss could go unseen")
    return ", but ".join(clauses[:2]) + "".join(f", and {clause}" for clause in clauses[2:])


def _other_faults(standings: Standings) -> str:
    faults = {_DAMAGED: "damaged events in a crash", _RACED: "lost events in parallel writes"}
    readings = {fault: [standings.of(fault, one) for one in standings.subjects] for fault in faults}
    found = {fault: [one.series.name for one in own if one.value] for fault, own in readings.items()}
    if clauses := [f"{named(names)} {faults[fault]}" for fault, names in found.items() if names]:
        return f"{listed(clauses)}."
    tried = [words for fault, words in faults.items() if any(one.value is not None for one in readings[fault])]
    return f"No system {' or '.join(tried)}." if tried else ""
