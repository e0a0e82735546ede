"""What must be read with an answer: who is not in it, who stopped, and what rests on a single run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memcurve_analysis.formatting import format_count
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import Entrant
from memcurve_report.findings.words import listed, named

ONCE = "Single runs, in which a difference of cost may be noise"
TWICE = "Two repeats, too few for an interval of cost"
_MOST_NAMED = 6


def caveats(cohort: Cohort, *metrics: str) -> list[str]:
    """For an answer that rests on some metrics."""
    return [*_short_of_the_end(cohort, metrics), *_of_figures(cohort, metrics), *unranked(cohort.entrants)]


def unranked(entrants: Sequence[Entrant]) -> list[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for entrant in entrants:
        if entrant.unranked:
            by_reason[entrant.unranked].append(entrant.label)
    said = "; ".join(f"{listed(labels)} ({'each ' * (len(labels) > 1)}{why})" for why, labels in by_reason.items())
    return [f"Not ranked: {said}."] if said else []


def marked(title: str, labels: Sequence[str], of: int) -> list[str]:
    """A line that names some of the ranked systems, if there are any."""
    who = "all" if len(labels) == of > 1 else named(labels, _MOST_NAMED) if labels else ""
    return [f"{title}: {who}."] if who else []


def _short_of_the_end(cohort: Cohort, metrics: Sequence[str]) -> Iterator[str]:
    stopped: dict[str, int] = {}
    without = []
    run_to: dict[str, list[str]] = defaultdict(list)
    for one in cohort.ranked:
        if one.stopped_at is not None:
            stopped[one.label] = one.stopped_at
        elif not all(one.curve(metric) for metric in metrics):
            without.append(one.label)
        elif (last := one.curve(metrics[0])[-1].stage) != cohort.stages[-1]:
            run_to[last.label].append(one.label)
    if len(stopped) > _MOST_NAMED:
        ends = " to ".join(dict.fromkeys(map(format_count, (min(stopped.values()), max(stopped.values())))))
        yield f"Cut short: {len(stopped)} systems stopped at {ends} events, as the table gives for each."
    elif stopped:
        said = (f"{label} stopped at {format_count(events)} events" for label, events in stopped.items())
        yield f"Cut short: {'; '.join(said)}."
    for size, labels in run_to.items():
        yield f"Measured only to {size}: {named(labels, _MOST_NAMED)}."
    yield from marked("No figure, which is not zero", without, 0)


def _of_figures(cohort: Cohort, metrics: Sequence[str]) -> Iterator[str]:
    single, noisy, reported = [], [], []
    for one in cohort.ranked:
        readings = [(metric, reading) for metric in metrics for reading in one.curve(metric)]
        alone = [reading.stage for metric, reading in readings if one.repeats(metric, reading.stage) == 1]
        if alone:
            sizes = listed(dict.fromkeys(format_count(stage.events or 0) for stage in alone))
            single.append(one.label if len(alone) == len(readings) else f"{one.label} at {sizes}")
        if any(reading.facts.noisy for _, reading in readings):
            noisy.append(one.label)
        if any(reading.reported for _, reading in readings):
            reported.append(one.label)
    everywhere = len(cohort.ranked) if set(single) <= {one.label for one in cohort.ranked} else 0
    yield from marked(ONCE, single, everywhere)
    twice = [
        one.label
        for one in cohort.ranked
        if any(one.repeats(metric, reading.stage) == 2 for metric in metrics for reading in one.curve(metric))
    ]
    yield from marked(TWICE, twice, len(cohort.ranked))
    yield from marked("Timed on a noisy machine", noisy, len(cohort.ranked))
    yield from marked("Reported by the system, not measured by the lab", reported, len(cohort.ranked))
