"""The phrases that answers are made of. They stay short however many systems there are."""

from collections.abc import Callable, Iterable, Sequence

from memcurve_analysis.formatting import format_value
from memcurve_analysis.results import Reading
from memcurve_analysis.tables import span
from memcurve_report.findings.entrants import amount, capped, direction

_MOST_NAMED = 3


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def named(labels: Iterable[str], most: int = _MOST_NAMED) -> str:
    """The first few, and a count of the rest."""
    names = list(labels)
    return listed(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} others"])


def figure(reading: Reading) -> str:
    """With its interval, where that has any width at the precision shown."""
    value = ("at least " if capped(reading) else "") + format_value(amount(reading), reading.unit)
    ends = {format_value(end, reading.unit) for end in reading.interval or ()}
    return f"{value} ({span(reading)})" if len(ends) > 1 else value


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
