"""Reads a time as people write it, and refuses one that could mean two things."""

import re
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

_REMEDY = "Write it as 2025-04-03 or 2025-04-03T14:30:00Z."
_UNREADABLE = f"is not a date that memcurve can read. {_REMEDY}"
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICKS_PER_SECOND_BY_DIGITS = {9: 1, 10: 1, 13: 10**3, 16: 10**6, 19: 10**9}

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?|\d{8}(T\d{6}(Z|[+-]\d{4})?)?")
_NUMBER = re.compile(r"(\d+)(\.\d+)?")
_CLOCK = re.compile(
    r"""(?:(?<=\d)t|(?<![\d:]))
    (?P<hour>\d{1,2}) (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )? | (?=\s?[ap]\.?m\b) )
    (?: \s?(?P<half>[ap])\.?m\b\.? )?
    (?: \s?(?:z|utc|gmt) )?
    (?: \s?(?P<sign>[+-]) (?P<zone_hours>\d\d?) (?: :?(?P<zone_minutes>[0-5]\d) )? (?!\d) )?""",
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(on|at|of|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?)\b|(?<=\d)(st|nd|rd|th)\b|[-/.,()]"
)


def rfc3339(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def parse_time(text: str, day_first: bool | None) -> datetime:
    """With its own offset, or else in UTC. A ValueError's message completes the sentence 'time "…" '."""
    try:
        moment = _parse(text.strip(), day_first)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        if not MINYEAR < moment.year < MAXYEAR:
            moment.astimezone(UTC)  # Refuses one that a system could not convert.
        return moment
    except _UnclearError:
        raise
    except (ValueError, OverflowError) as error:
        order = "" if day_first is None else f", read as with --{'day' if day_first else 'month'}-first"
        raise ValueError(f"is no real date and time ({error}{order}). {_REMEDY}") from error


class _UnclearError(ValueError):
    """The spelling is unknown or ambiguous, as against a date that does not exist."""


def _parse(text: str, day_first: bool | None) -> datetime:
    if _ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    if number := _NUMBER.fullmatch(text):
        ticks = _TICKS_PER_SECOND_BY_DIGITS.get(len(number[1]))
        if ticks is None:
            raise _UnclearError(f"is a number, but no Unix time of recent decades. {_REMEDY}")
        return _EPOCH + timedelta(microseconds=int(Decimal(text) * 10**6 / ticks))
    text = " ".join(text.lower().split())
    clock = _CLOCK.search(text)
    if clock is None:
        return datetime.combine(_day(text, day_first), time())
    return datetime.combine(_day(f"{text[: clock.start()]} {text[clock.end() :]}", day_first), _time_of_day(clock))


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError("am and pm go with hours up to 12")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    offset = timedelta(hours=int(clock["zone_hours"] or 0), minutes=int(clock["zone_minutes"] or 0))
    microsecond = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    zone = timezone(-offset if clock["sign"] == "-" else offset)
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microsecond, zone)


def _day(text: str, day_first: bool | None) -> date:
    words = _FILLER.sub(" ", text).split()
    numbers = [word for word in words if word.isdecimal()]
    months = [n for word in words for n, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)]
    if len(words) != 3 or len(months) > 1 or len(numbers) + len(months) != 3:
        raise _UnclearError(_UNREADABLE)
    if len(numbers[0]) == 4:
        return date(int(numbers[0]), months[0] if months else int(numbers[1]), int(numbers[-1]))
    year = _year(numbers[-1])
    if months:
        return date(year, months[0], int(numbers[0]))
    first, second = int(numbers[0]), int(numbers[1])
    if day_first is None:
        # With a short year, even 13/04/25 has two readings: the year may come first.
        if len(numbers[-1]) == 2 or (first != second and max(first, second) <= 12):
            raise _UnclearError(
                "does not say which number is the day and which the month. "
                "Give --day-first or --month-first (in a plan, set day_first under options)."
            )
        day_first = first > 12
    return date(year, second, first) if day_first else date(year, first, second)


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 69 else 1900)
    if len(digits) != 4:
        raise _UnclearError(_UNREADABLE)
    return int(digits)
