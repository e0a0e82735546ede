"""The phrases that answers are made of, and their caveats. They stay short however many systems there are."""

from collections.abc import Callable, Iterable, Sequence

from memcurve_analysis.findings.groups import Group, System, amount
from memcurve_analysis.formatting import counted, format_count, format_value, listed, named
from memcurve_analysis.results import Reading
from memcurve_analysis.tables import span

_MOST_NAMED = 3
_MOST_IN_A_CAVEAT = 6


def figure(reading: Reading) -> str:
    """With its interval, where that has any width at the precision shown."""
    ends = {format_value(end, reading.unit) for end in reading.interval or ()}
    return f"{reading.text} ({span(reading)})" if len(ends) > 1 else reading.text


def shown(readings: Sequence[Reading]) -> list[Reading]:
    """All of a few, or else the least and the most."""
    ordered = sorted(readings, key=amount)
    return ordered if len(ordered) <= _MOST_NAMED else [ordered[0], ordered[-1]]


def each(readings: Sequence[Reading], say: Callable[[Reading], str]) -> str:
    """As in `2 MB in a and 9 MB in b`."""
    said = listed(f"{say(one)} in {one.series.name}" for one in shown(readings))
    others = len(readings) - len(shown(readings))
    return said + f", with {counted(others, 'system', 'systems')} between them" * bool(others)


def marked(title: str, names: Iterable[str]) -> list[str]:
    """A caveat on some systems, if there are any."""
    return [f"{title}: {named(names, _MOST_IN_A_CAVEAT)}."] if (names := list(names)) else []


def unranked(systems: Iterable[System]) -> list[str]:
    return marked("Not ranked", (f"{one.name} ({one.unranked})" for one in systems if one.unranked))


def caveats(group: Group, metric: str) -> list[str]:
    """For an answer that rests on a metric."""
    stopped = (f"{one.name} at {format_count(one.stopped_at)} events" for one in group.ranked if one.stopped_at)
    curves = {one: one.curve(metric) for one in group.ranked}
    varies = group.runs[0].metrics[metric].family in ("time", "ram")
    once = [one.name for one, own in curves.items() if varies and any(one.repeats(metric, at.stage) < 2 for at in own)]
    return [
        *marked("Stopped early", stopped),
        *marked("No figure, which is not zero", (one.name for one, own in curves.items() if not own)),
        *marked("Measured once, so a small difference may be noise", once),
        *marked("Timed on a noisy machine", (one.name for one in curves if any(at.facts.noisy for at in curves[one]))),
        *marked("As the system reports it", (one.name for one in curves if any(at.reported for at in curves[one]))),
        *unranked(group.systems),
    ]
