"""WhatsApp's exported chat, from iOS or Android, with dates as the phone's locale spells them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache

from memcurve_workloads.files import chats, limits
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.formats import ChatFormat, TextFormat
from memcurve_workloads.files.records import Record, TextFile, quoted
from memcurve_workloads.files.store import Store

_MARKS = "\u200e\u200f\u202a\u202c\u2068\u2069"
_WORDS = r"(?:[^\W\d][^\d\n\[\]:,-]{0,19}?)"
_DATE = r"\d{1,4}[\u200f]?[-/.] ?\d{1,2}[\u200f]?[-/.] ?\d{1,4}"
_CLOCK = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?"
_STAMP = re.compile(
    rf"[{_MARKS}]*(?P<ios>\[)?[{_MARKS}]*(?P<date>{_DATE})\.?[,،]?[^\S\n](?P<before>{_WORDS})?(?P<clock>{_CLOCK})"
    rf"[^\S\n]?(?P<after>{_WORDS})?(?(ios)\] |(?: [-\u2013] |: ))"
)
_ROUGH_STAMP = rf"[{_MARKS}\[]*{_DATE}.{{1,24}}?{_CLOCK}.{{0,21}}?(\] | [-\u2013] |: )"
# One such line may be a title above a table.
_OPENING = re.compile(rf"\s*{_ROUGH_STAMP}(?s:.*?)\n{_ROUGH_STAMP}")
_SPEAKER = re.compile(r'([^:"“”„«\n]{1,100}):(?: |$)', re.MULTILINE)
_MORNING = "am|vorm|fm|öö|πμ|ص|上午|凌晨|清晨|早上|午前|오전|damanhã|damadrugada|inthemorning"
_AFTERNOON = "pm|nachm|em|ös|μμ|م|下午|中午|傍晚|晚上|午後|오후|datarde|danoite|intheafternoon|intheevening"
_NO_HALF = ("", "à", "às", "um", "om", "kl", "klo", "\N{CYRILLIC SMALL LETTER GHE}", "uhr", "h")
_ATTACHED = re.compile(
    r"\A\u200e?<(?![a-z\d]+>)[^<>\n=/]{1,100}>$|\u200e<[^<>\n:]+: [^<>\n]+>|\u200e\w+ omitted$"
    r"|\A\u200e?(\S+-WA\d+\.\w+ \([^()\n]+\)|.+\.\w+ \(file attached\))$",
    re.MULTILINE,
)
_EDITED = re.compile(r" ?\u200e?<This message was edited>\Z")
_GONE = ("This message was deleted", "You deleted this message", "null", "Missed voice call", "Missed video call")
_ORDERS = {"day first": (2, 1, 0), "month first": (2, 0, 1), "year first": (0, 1, 2)}
_YEARS = range(2009, 2060)
_CLOCKS_DIFFER_BY = timedelta(days=2)


def _read(file: TextFile, _: Columns) -> Iterator[Record]:
    order = _date_order(file)
    for number, stamp, body in _messages(file):
        place = f"line {number}"
        # Left as it is written, a date is read by day_first, or refused.
        day = _day(stamp["date"], order) if order else "/".join(f"{int(part):02}" for part in _numbers(stamp["date"]))
        record = file.record(place, {"whatsapp": body, "time": f"{day} {_clock(stamp, file, place)}"})
        yield replace(record, written_time=stamp.string[stamp.start("date") : max(map(stamp.end, ("clock", "after")))])


def _messages(file: TextFile) -> Iterator[tuple[int, re.Match[str], str]]:
    """Each one's first line number, its stamp, and all up to the next stamp of the same style."""
    start, stamp, lines, size = 0, None, list[str](), 0
    for number, line in enumerate(file.lines(limits.TEXT_CHARACTERS), 1):
        found = _STAMP.match(line)
        if found and (not stamp or _style(found) == _style(stamp)):
            if stamp:
                yield start, stamp, "".join(lines).rstrip()
            start, stamp, lines, size, line = number, found, [], 0, line[found.end() :]
        elif not stamp and line.strip():
            problem = "memcurve does not know this spelling of a chat's date and time"
            raise file.error(f"{problem}. Export the chat with the phone set to English.", f"line {number}")
        lines.append(line)
        if (size := size + len(line)) > limits.TEXT_CHARACTERS:
            problem = f"this message is over {limits.TEXT_CHARACTERS:,} characters, the limit. Shorten it."
            raise file.error(problem, f"line {start}")
    if stamp:
        yield start, stamp, "".join(lines).rstrip()


def _style(stamp: re.Match[str]) -> tuple[str, str]:
    """What tells a chat's own stamps from a date that opens a line of a message."""
    return re.sub(r"\d", "", stamp["date"]), stamp[0][-2:]


def _numbers(written: str) -> list[str]:
    return re.findall(r"\d+", written)


@lru_cache(maxsize=16)
def _day(written: str, order: str) -> date | None:
    year, month, day = (int(_numbers(written)[at]) for at in _ORDERS[order])
    year += 2000 if year < 100 else 0
    try:
        return date(year, month, day) if year in _YEARS else None
    except ValueError:
        return None


def _date_order(file: TextFile) -> str | None:
    """The one in which every date exists and time runs forwards, if the file leaves only one reading."""
    days = {order: list[date]() for order in _ORDERS}
    backwards = set()
    for number, stamp, _ in _messages(file):
        for order, seen in list(days.items()):
            if not (day := _day(stamp["date"], order)):
                del days[order]
            elif seen[-1:] != [day]:
                backwards |= {order} if seen and seen[-1] - day > _CLOCKS_DIFFER_BY else set()
                seen.append(day)
        if not days:
            problem = f"{quoted(stamp['date'])} is no date from 2009 on, in the order of day and month of those before"
            raise file.error(f"{problem}. Export the chat again, with the Gregorian calendar.", f"line {number}")
    days = {order: seen for order, seen in days.items() if order not in backwards} or days
    spans = {order: max(seen) - min(seen) for order, seen in days.items()}
    # Few locales put a short year first, so that is doubted only where it makes the chat the shortest.
    if len(days) > 1 and "year first" in days and spans.pop("year first") >= min(spans.values()):
        del days["year first"]
    if len({tuple(seen) for seen in days.values()}) > 1:
        return None
    return next(iter(days))


def _clock(stamp: re.Match[str], file: TextFile, place: str) -> str:
    hour, *rest = map(int, _numbers(stamp["clock"]))
    for written in stamp["before"], stamp["after"]:
        word = re.sub(r"\W", "", (written or "").lower())
        if word in f"{_MORNING}|{_AFTERNOON}".split("|") and hour <= 12:
            hour = hour % 12 + 12 * (word in _AFTERNOON.split("|"))
        elif word == "atnight":
            hour = hour % 12 + 12 * (6 <= hour < 12)
        elif word not in _NO_HALF:
            problem = f"memcurve cannot tell what {quoted(written.strip())} says of the time {stamp['clock']}"
            raise file.error(f"{problem}. Export the chat with the phone set to a 24-hour clock.", place)
    return ":".join(f"{part:02}" for part in (hour, *rest))


def rows(records: Iterator[Record], _: Columns, __: Store) -> Iterator[Record]:
    for record in records:
        repairs, body = record.file.repairs, str(record.fields["whatsapp"])
        if not (speaker := _SPEAKER.match(body)):
            repairs[chats.NOTICES] += 1
            continue
        text, attached = _ATTACHED.subn("", _EDITED.sub("", body[speaker.end() :]))
        repairs[chats.FILES] += attached
        # iOS writes its notices under a speaker's name, behind a left-to-right mark.
        if text.startswith("\u200e") or text in _GONE:
            repairs[chats.NOTICES] += 1
        elif not (text := text.strip()):
            repairs[chats.EMPTY_MESSAGES] += 1
        else:
            name = speaker[1].strip(f"{_MARKS}~ \u202f")
            row = chats.row(
                record, f"{name}: {text}", "user", str(record.member.path) if record.member else "chat", None
            )
            yield replace(row, fields={**row.fields, "time": record.fields["time"]}, written_time=record.written_time)


FORMAT = ChatFormat(
    "whatsapp", lambda first: first.keys() == {"whatsapp", "time"}, rows, text=TextFormat(_OPENING, _read)
)
