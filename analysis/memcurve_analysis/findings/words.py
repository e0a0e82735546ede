"""The phrases that answers are made of, and their caveats. They stay short however many systems there are."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from memcurve_analysis.findings.groups import Group, System, amount, direction
from memcurve_analysis.formatting import format_count, format_value
from memcurve_analysis.results import Reading
from memcurve_analysis.tables import span

_MOST_NAMED = 3


_MOST_IN_A_CAVEAT = 6
ONCE = "Single runs, in which a difference of cost may be noise"
TWICE = "Two repeats, too few for an interval of cost"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def named(labels: Iterable[str], most: int = _MOST_NAMED) -> str:
    """The first few, and a count of the rest."""
    names = list(labels)
    return listed(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} others"])


def figure(reading: Reading) -> str:
    """With its interval, where that has any width at the precision shown."""
    ends = {format_value(end, reading.unit) for end in reading.interval or ()}
    return f"{reading.text} ({span(reading)})" if len(ends) > 1 else reading.text


def extremes(readings: Sequence[Reading], say: Callable[[Reading], str] = figure) -> str:
    """Follows a subject. Of systems that tie, each is named, so that none wins by its name."""
    least, most = min(readings, key=amount), max(readings, key=amount)

    def held(extreme: Reading) -> str:
        ties = (one.series.label for one in readings if say(one) == say(extreme) and one.value == extreme.value)
        return f"{say(extreme)} for {named(ties)}"

    if len({say(one) for one in readings}) == 1:
        return f"is {say(least)} for {named(one.series.label for one in readings)}"
    if least.value == most.value:
        most = next(one for one in readings if say(one) != say(least))
    noise = ", a difference within the noise" if direction(least, most) == 0 else ""
    return f"runs from {held(least)} to {held(most)}{noise}"


def sentence(*clauses: str) -> str:
    """Empty without any. Its first word must not be a system's name, which keeps its case."""
    text = "; ".join(filter(None, clauses))
    return text and f"{text[0].upper()}{text[1:]}."


def caveats(group: Group, *metrics: str) -> list[str]:
    """For an answer that rests on some metrics."""
    return [*_short_of_the_end(group, metrics), *_of_figures(group, metrics), *unranked(group.systems)]


def unranked(systems: Sequence[System]) -> list[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for system in systems:
        if system.unranked:
            by_reason[system.unranked].append(system.label)
    said = "; ".join(f"{listed(labels)} ({'each ' * (len(labels) > 1)}{why})" for why, labels in by_reason.items())
    return [f"Not ranked: {said}."] if said else []


def marked(title: str, labels: Sequence[str], of: int) -> list[str]:
    """A line that names some of the ranked systems, if there are any."""
    who = "all" if len(labels) == of > 1 else named(labels, _MOST_IN_A_CAVEAT) if labels else ""
    return [f"{title}: {who}."] if who else []


def _short_of_the_end(group: Group, metrics: Sequence[str]) -> Iterator[str]:
    stopped: dict[str, int] = {}
    without = []
    run_to: dict[str, list[str]] = defaultdict(list)
    for one in group.ranked:
        if one.stopped_at is not None:
            stopped[one.label] = one.stopped_at
        elif not all(one.curve(metric) for metric in metrics):
            without.append(one.label)
        elif (last := one.curve(metrics[0])[-1].stage) != group.stages[-1]:
            run_to[last.label].append(one.label)
    if len(stopped) > _MOST_IN_A_CAVEAT:
        ends = " to ".join(dict.fromkeys(map(format_count, (min(stopped.values()), max(stopped.values())))))
        yield f"Cut short: {len(stopped)} systems stopped at {ends} events, as the table gives for each."
    elif stopped:
        said = (f"{label} stopped at {format_count(events)} events" for label, events in stopped.items())
        yield f"Cut short: {'; '.join(said)}."
    for size, labels in run_to.items():
        yield f"Measured only to {size}: {named(labels, _MOST_IN_A_CAVEAT)}."
    yield from marked("No figure, which is not zero", without, 0)


def _of_figures(group: Group, metrics: Sequence[str]) -> Iterator[str]:
    single, noisy, reported = [], [], []
    for one in group.ranked:
        readings = [(metric, reading) for metric in metrics for reading in one.curve(metric)]
        alone = [reading.stage for metric, reading in readings if one.repeats(metric, reading.stage) == 1]
        if alone:
            sizes = listed(dict.fromkeys(format_count(stage.events or 0) for stage in alone))
            single.append(one.label if len(alone) == len(readings) else f"{one.label} at {sizes}")
        if any(reading.facts.noisy for _, reading in readings):
            noisy.append(one.label)
        if any(reading.reported for _, reading in readings):
            reported.append(one.label)
    everywhere = len(group.ranked) if set(single) <= {one.label for one in group.ranked} else 0
    yield from marked(ONCE, single, everywhere)
    twice = [
        one.label
        for one in group.ranked
        if any(one.repeats(metric, reading.stage) == 2 for metric in metrics for reading in one.curve(metric))
    ]
    yield from marked(TWICE, twice, len(group.ranked))
    yield from marked("Timed on a noisy machine", noisy, len(group.ranked))
    yield from marked("Reported by the system, not measured by the lab", reported, len(group.ranked))
