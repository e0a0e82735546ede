"""Cutting a text into words in any script, with each number read as its value."""

import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

import regex

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


class Word(NamedTuple):
    """A word, a number, or one character of a script that has no spaces."""

    text: str
    """Without case."""
    value: Decimal | None = None
    unit: str = ""
    """A currency's sign, a percent sign, or what marks an hour."""
    unit_name: str = ""
    """Where the unit was spelled out. A bare number then says less."""
    link: str = ""
    """What binds it to the word before, as in 10-12, 6:30 and 1/2."""
    spelled: bool = False
    """Whether it is a number in words."""


def _numbered(names: str, first: int = 0, step: int = 1) -> dict[str, int]:
    return {name: first + step * place for place, name in enumerate(names.split())}


_ONES = _numbered("one two three four five six seven eight nine", 1)
_TEENS = _numbered("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_COUNTS = {"zero": 0, "两": 2} | _ONES | _TEENS | _TENS | _numbered(" ".join("零一二三四五六七八九"))
_SCALES = {
    name: 10**power
    for power, names in {
        1: "十",
        2: "hundred 百 백",
        3: "thousand k 千 천",
        4: "万 萬 만",
        5: "lakh",
        6: "million m",
        7: "crore",
        8: "亿 億 억",
        9: "billion b bn",
        12: "trillion",
    }.items()
    for name in names.split()
} | {"dozen": 12}
_UNITS = {
    name: sign
    for sign, names in {
        "$": "dollar dollars usd",
        "€": "euro euros eur",
        "£": "pound pounds gbp",
        "¥": "yen yuan jpy",
        "₹": "rupee rupees inr",
        "¢": "cent cents",
        "%": "percent",
    }.items()
    for name in names.split()
}

_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}]--\p{Latin}]"
)
_LETTER = rf"[\p{{L}}--{_UNSPACED}--\p{{Hangul}}]"
_INSIDE = rf"[{_LETTER}\p{{M}}\d]"
_END = rf"(?!{_INSIDE})"
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:{'|'.join(month[:3] for month in MONTHS)}|sept)\.?){_END}"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_SCALE = rf"(?:hundred|thousand|million|billion|trillion|dozen|lakh|crore){_END}"
_BELOW_100 = (
    rf"(?:(?:{'|'.join(_TENS)})(?:[\ -](?:{'|'.join(_ONES)}){_END})?|{'|'.join([*_TEENS, *_ONES, 'zero'])}){_END}"
)
_SPELLED = rf"(?:{_BELOW_100}|a(?=\ {_SCALE}))(?:[\ -]{_SCALE}(?:\ (?:and\ )?{_BELOW_100})?)*"
_HAN_DIGIT, _HAN_SCALE = "[一二两三四五六七八九]", "[十百千万萬亿億]"
_HAN = rf"(?:{_HAN_DIGIT}?{_HAN_SCALE}{{1,3}}零?){{1,8}}{_HAN_DIGIT}?|{_HAN_DIGIT}"
_GROUPED = r"""
    [1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:'\d{3})+)(?:\.\d+)?(?![.,]?\d)
  | (?<!\d\ )[1-9]\d{0,2}(?:\ \d{3})+(?:[.,]\d+)?(?![.,\ -]?\d)
"""
_WORD = regex.compile(
    rf"""
    (?P<year>\d{{4}})-(?P<month>0[1-9]|1[0-2])-(?P<day>{_DAY})(?!-?\d)(?:t(?=\d))?
  | (?P<day>{_DAY})(?:st|nd|rd|th)?\ (?:of\ )?(?P<month>{_MONTH})(?:,(?=\ \d{{4}}))?
  | (?P<month>{_MONTH})\ (?:the\ )?(?P<day>{_DAY})(?:st|nd|rd|th)?{_END}(?![.,:/-]\d)(?:,(?=\ \d{{4}}))?
  | (?P<plain>\d+(?:st|nd|rd|th){_END}|(?!\d+e\d\d?{_END})\d+[a-z]+\d{_INSIDE}*)
  | (?:(?<=\d%?)(?P<link>[-:/~])(?=\p{{Sc}}?\d)|(?<=\d)\ to\ (?=\p{{Sc}}?\d))?
    (?P<minus>(?<![{_INSIDE}%)\]-])-|(?<!\d\ )(?:minus|negative)\ |零下|マイナス|(?:영하|마이너스)\ ?)?
    (?:(?P<unit>\p{{Sc}})\ ?(?P<minus>-)?)?
    (?:
        (?:
            (?P<english>{_GROUPED})
          | (?P<continental>[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+,\d+|(?:\.\d{{3}}){{2,}})(?!\.?\d))
          | (?P<continental>(?<!\d,)\d+,\d+(?![.,]?\d))
          | (?P<dotted>\d+(?:\.\d+){{2,}})
          | (?P<english>(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d\d?{_END})?)
        )
        (?P<scale>(?:\ ?(?!dozen){_SCALE})+
          |(?:k|bn|(?-i:[MB])|(?(unit)[mb]|(?!))){_END}|[十百千万萬亿億백천만억]{{1,3}})?
      | (?P<spelled>{_SPELLED})(?:\ point(?:\ (?P<decimal>zero|{"|".join(_ONES)}){_END})+)?
      | (?P<spelled>{_HAN})
    )
    (?P<half>\ and\ a\ half{_END}|\ 1/2(?!\d))?
    (?P<minus>\ below\ zero)?
    (?:
        \ ?(?P<unit>[%\p{{Sc}}])(?!\d) | \ ?(?P<named>{"|".join(_UNITS)}){_END}
      | (?P<hour>(?::00)+(?![:\d])|\ o'clock|(?=\ ?[ap]\.?m{_END}))
    )?
  | (?P<noon>(?<=\d\ ?)[ap]\.m{_END}\.?)
  | (?P<plain>{_LETTER}(?:{_INSIDE}|(?<=\d)\.(?=\d))*(?:(?:\+\+?|\#|(?<=\b[abo]|\bab)-)(?![\w-]))?)
  | (?P<plain>\p{{Hangul}}+|{_UNSPACED})
  | (?P<mark>\p{{M}})
  | (?P<symbol>\S)
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.V1,
)
_NO_COUNT = regex.compile(
    r"(?<=\b(?:no|the|this|that|which|any|each|every)\ )one\b|one\ (?:of|another)\b|一[起直些样定般切下]"
    r"|(?<=\b(?:version|release|python)\ )\d+\.\d+0\b",
    regex.IGNORECASE,
)
"""These look like numbers and are matched by their spelling: version 3.10 is not 3.1."""
_NUMBER_START = regex.compile(
    rf"(?<!\d)\d|\.(?=\d)|[\p{{Sc}}一二两三四五六七八九十百千万萬亿億]"
    rf"|\b(?:{'|'.join([*_ONES, *_TEENS, *_TENS, 'zero'])}|a {_SCALE}|{_MONTH})",
    regex.IGNORECASE | regex.V1,
)
_RESPELLED = frozenset(("am", "pm", *map(str.casefold, MONTHS)))
_PART = regex.compile(r"[a-z]+|\w")
_SPELLINGS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {"\u201c": '"', "\u201d": '"', "\u2044": "/", "\u066b": ".", "\u066c": ",", "\u066a": "%", "\u301c": "~"}
    | {"\u200b": " ", "\u0130": "I"}
)
# Joiners and selectors, and the vowel signs that Arabic and Hebrew may write or leave out.
_OPTIONAL = regex.compile(r"[\p{Cf}\p{Variation_Selector}\u0640\u064b-\u0652[\p{Hebrew}&&\p{Mn}]]", regex.V1)
# Normalised as they stand, 2½ would be 21/2 and 10² would be 102.
_RAISED = regex.compile(r"(?<=\d)(?=\p{No})")


def normalised(text: str) -> str:
    """One spelling for what Unicode can spell in several ways, with single spaces."""
    if not text.isascii():
        text = _OPTIONAL.sub("", unicodedata.normalize("NFKC", _RAISED.sub(" ", text)).translate(_SPELLINGS))
    # Two spaces for a line's end, so that no number runs on into the next line.
    return "  ".join(" ".join(line.split()) for line in text.splitlines())


def words(text: str, *, symbols: bool = False) -> list[Word]:
    """With `symbols`, each sign of punctuation that belongs to no number is a word too."""
    return [word for found in _WORD.finditer(normalised(text)) for word in _read(found, symbols)]


def may_have(text: str, wanted: Iterable[Word]) -> bool:
    """False for most texts that lack one of the words, and far quicker than reading all of theirs."""
    plain = normalised(text)
    folded = plain.casefold()
    for word in sorted(wanted, key=lambda word: word.value is not None):
        if word.text.isalpha() and (word.text in folded or word.text in _RESPELLED):
            continue
        if word.value is not None:
            numbers = (_WORD.match(plain, start.start()) for start in _NUMBER_START.finditer(plain))
            read = (one for number in numbers if number for one in _read(number, False))
            if not any(one.text == word.text or one.value in (word.value, word.value.copy_negate()) for one in read):
                return False
        elif word.text.isalpha():
            return False
    return True


def _read(found: regex.Match[str], symbols: bool) -> Iterator[Word]:
    if found["plain"] or (symbols and found["symbol"]):
        yield Word(found[0].casefold())
    elif found["mark"]:
        yield Word(found[0], link="+")
    elif found["noon"]:
        yield Word(found[0].casefold().replace(".", ""))
    elif month := found["month"]:
        yield Word(found["day"], Decimal(found["day"]))
        starts = [name[:3].casefold() for name in MONTHS]
        yield Word(MONTHS[int(month) - 1 if month.isdecimal() else starts.index(month[:3].casefold())].casefold())
        if found["year"]:
            yield Word(found["year"], Decimal(found["year"]))
    elif not found["symbol"]:
        yield _number(found)


def _number(found: regex.Match[str]) -> Word:
    digits = found["english"] or found["continental"] or found["dotted"] or ""
    sign, link = "-" if found["minus"] else "", (found["link"] or "").replace("~", "-")
    rest = [*found.captures("decimal"), *found.captures("scale"), *found.captures("half")]
    text = "".join([sign, digits or found["spelled"], *rest]).casefold()
    name = (found["named"] or "").casefold() if found["hour"] is None else ":00"
    word = Word(text, None, found["unit"] or _UNITS.get(name, name), name, link, spelled=not digits)
    # Zeros in front of a longer number make it a code.
    is_code = found["dotted"] or (len(digits) > 2 and digits.isdecimal() and digits.startswith("0"))
    if is_code or _NO_COUNT.match(found.string, found.start()):
        return word
    value = _value(found) + Decimal("0.5") if found["half"] else _value(found)
    return word._replace(value=value.copy_negate() if sign else value)


def _value(found: regex.Match[str]) -> Decimal:
    if found["spelled"]:
        decimals = "".join(str(_COUNTS[digit.casefold()]) for digit in found.captures("decimal"))
        return Decimal(f"{_spelled(found['spelled'])}.{decimals}")
    digits = found["english"] or found["continental"].replace(".", "")
    if found["continental"] or " " in digits:
        digits = digits.replace(",", ".")
    value = Decimal(regex.sub("[,' ]", "", digits))
    return value * _spelled(found["scale"]) if found["scale"] else value


def _spelled(text: str) -> int:
    """A scale multiplies all that stands before it and is smaller, as in "two hundred five thousand"."""
    terms: list[int] = []
    for part in _PART.findall(text.casefold()):
        if scale := _SCALES.get(part):
            smaller = [term for term in terms if term < scale]
            terms = [*(term for term in terms if term >= scale), (sum(smaller) or 1) * scale]
        elif part in _COUNTS:
            terms.append(_COUNTS[part])
    return sum(terms)
