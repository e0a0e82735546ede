"""A workbook's cell as text: the value that it holds, or what its number format shows."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.escape import unescape

from memcurve_workloads.files.records import number_text

# The short dates follow each computer's region, which the file does not record.
_UNFORMATTED = ("General", "@", BUILTIN_FORMATS[14], BUILTIN_FORMATS[22])
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|general|y+|m+|d+|h+|s+|\.?[0#?][0#?,.]*|.', re.IGNORECASE)
_DIGITS = re.compile(r"\.?[0#?].*|general", re.IGNORECASE)
_DATE_CODES = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
_ROUNDING = Context(prec=999, rounding=ROUND_HALF_UP)


def held(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        if "_x" in value:
            value = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value.replace("\r\n", "\n")
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float):
        # A sheet shows 15 digits; the rest is the noise of binary fractions.
        return str(int(value)) if value.is_integer() else number_text(Decimal(f"{value:.15g}"))
    return str(value).lower() if isinstance(value, bool) else str(value)


def shown(value: object, number_format: str) -> str:
    """Someone who types 25% or 9:00 leaves 0.25 or a time in the cell, and the spelling in its format."""
    if number_format in _UNFORMATTED or isinstance(value, bool):
        return held(value)
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if isinstance(value, date | time | timedelta):
        return _moment(value, sections[0]).strip()
    if not isinstance(value, int | float):
        return held(value)
    # A section that marks a negative number only by a colour or brackets would lose its sign.
    own_sign = value < 0 and len(sections) > 1 and "-" in map(_literal, sections[1])
    text = _number(abs(value), sections[own_sign]).strip()
    return held(value) if not text else f"-{text}" if value < 0 and not own_sign else text


def _literal(token: str) -> str:
    """Padding, colours and locales show nothing."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: float, tokens: list[str]) -> str:
    """Empty for a fraction, an exponent, or digits in several groups."""
    patterns = list(filter(_DIGITS.fullmatch, tokens))
    if len(patterns) != 1 or patterns[0].endswith(","):
        return ""
    number = Decimal(held(value)).scaleb(2 * tokens.count("%"))
    whole, _, fraction = patterns[0].partition(".")
    digits = held(value)
    if whole.lower() != "general":
        rounded = number.quantize(Decimal(1).scaleb(-len(fraction)), context=_ROUNDING)
        before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
        digits = f"{before.zfill(whole.count('0'))}.{after.rstrip('0').ljust(fraction.count('0'), '0')}".rstrip(".")
    return "".join(digits if token == patterns[0] else _literal(token) for token in tokens)


def _moment(value: date | time | timedelta, tokens: list[str]) -> str:
    if isinstance(value, timedelta):
        moment = datetime.combine(date.min, time()) + value % timedelta(days=1)
    elif isinstance(value, time):
        moment = datetime.combine(date.min, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    codes = [token.lower() for token in tokens]
    counts = {"d": moment.day, "m": moment.month, "s": moment.second, "[h]": moment.hour}
    counts["h"] = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    if isinstance(value, timedelta):
        counts |= {f"[{unit}]": int(value.total_seconds() / size) for unit, size in (("h", 3600), ("m", 60), ("s", 1))}
    parts = []
    for at, code in enumerate(codes):
        unit = re.sub(r"(.)\1", r"\1", code)
        if code in _DATE_CODES:
            parts.append(moment.strftime(_DATE_CODES[code]))
        elif unit in counts:
            number = moment.minute if unit == "m" and _is_minutes(codes, at) else counts[unit]
            parts.append(str(number).zfill(len(code.strip("[]"))))
        elif re.fullmatch(r"\.0+", code):
            parts.append(f".{moment.microsecond:06}"[: len(code)])
        else:
            parts.append(_literal(tokens[at]))
    return "".join(parts)


def _is_minutes(codes: list[str], at: int) -> bool:
    """An m is the month, unless it follows hours or precedes seconds."""
    units = [(place, code.strip("[")[:1]) for place, code in enumerate(codes) if re.fullmatch(r"\[?[ymdhs]+]?", code)]
    before, after = [unit for place, unit in units if place < at], [unit for place, unit in units if place > at]
    return before[-1:] == ["h"] or after[:1] == ["s"]
