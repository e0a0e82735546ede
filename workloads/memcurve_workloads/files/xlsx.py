"""Streams the rows of a workbook's sheet. openpyxl is slow to import, so that waits until there is a workbook."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from math import inf
from typing import Any, NamedTuple
from xml.parsers import expat

from memcurve_workloads.files import limits
from memcurve_workloads.files.columns import HEADER_WITHIN_ROWS, Columns
from memcurve_workloads.files.formats import BinaryFormat
from memcurve_workloads.files.records import InputFile, Record, number_text, quoted
from memcurve_workloads.model import WorkloadError

_LAST_ROW = 1_048_576
_ROWS_AT_ONCE = 100
_FREED_ONCE_READ = ("row", "si")
_WORDED = ("text", "reply", "question", "answer")
# The short dates follow each computer's region, which the file does not record.
_UNFORMATTED = ("General", "@", "mm-dd-yy", "m/d/yy h:mm")
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|general|y+|m+|d+|h+|s+|\.?[0#?][0#?,.]*|.', re.IGNORECASE)
_DIGITS = re.compile(r"\.?[0#?].*|general", re.IGNORECASE)
_DATE_CODES = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
_ROUNDING = Context(prec=999, rounding=ROUND_HALF_UP)


class _Table(NamedTuple):
    sheet: Any
    rows_above: int
    titles: list[str]


def read(file: InputFile, columns: Columns) -> Iterator[Record]:
    from openpyxl import load_workbook

    _check_parts(file)
    # Given a path, openpyxl would judge the file by its name.
    with file.open(None) as stream:
        with _openpyxl(file):
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        yield from _records(_find_table(book, file, columns), file, columns)


def _records(table: _Table, file: InputFile, columns: Columns) -> Iterator[Record]:
    from openpyxl.cell.cell import ERROR_CODES

    file.repairs["lines above the header skipped"] += table.rows_above
    within = f"sheet {quoted(table.sheet.title)}, row"
    titles = table.titles
    names = columns.header_names(titles, Record(file, f"{within} {table.rows_above + 1}", {}))
    worded = {at for at, name in enumerate(names) if columns.by_name.get(name.lower()) in _WORDED}
    rows = islice(enumerate(_rows(table.sheet, file, worded), 1), table.rows_above + 1, None)
    known = [name for name in names if name.lower() in columns.by_name]
    blank = 0
    for number, cells in rows:
        if not any(map(str.strip, cells)):
            blank += 1
            continue
        # Those after the last row are not counted: formatting alone makes them.
        file.repairs["blank rows skipped"] += blank
        blank = 0
        if cells == titles and len(titles) > 1:
            file.repairs["repeated header rows skipped"] += 1
            continue
        names += [f"unnamed {column + 1}" for column in range(len(names), len(cells))]
        fields = dict.fromkeys(known, "") | dict(zip(names, cells, strict=False))
        record = Record(file, f"{within} {number}", fields)
        for name in known:
            if fields[name] in ERROR_CODES:
                raise record.error(f"{quoted(name)} holds the error {fields[name]}. Mend the cell.")
        yield record


def _find_table(book: Any, file: InputFile, columns: Columns) -> _Table:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if columns.sheet:
        sheets = [sheet for sheet in book.worksheets if sheet.title.strip().lower() == columns.sheet.lower()]
        if not sheets:
            raise file.error(
                f"there is no sheet {quoted(columns.sheet)} among {quoted(', '.join(book.sheetnames))}. "
                f"Correct options.{columns.prefix}sheet."
            )
    tables = []
    for sheet in sheets:
        top = list(islice(_rows(sheet, file), HEADER_WITHIN_ROWS))
        named = list(map(columns.in_header, top))
        if any(named):
            above = named.index(max(named))
            tables.append(_Table(sheet, above, top[above]))
    if not tables:
        raise file.error(
            f"found no header row with a column {quoted(columns.required)} in the sheets "
            f"{quoted(', '.join(sheet.title for sheet in sheets))}. {columns.remedy}"
        )
    if len(tables) > 1:
        raise file.error(
            f"the sheets {quoted(tables[0].sheet.title)} and {quoted(tables[1].sheet.title)} both have a column "
            f"{quoted(columns.required)}. Choose one in the plan: options: {{{columns.prefix}sheet: NAME}}."
        )
    return tables[0]


def _rows(sheet: Any, file: InputFile, worded: Collection[int] = ()) -> Iterator[list[str]]:
    """The cells in the `worded` places are read as they are shown."""
    # Some programs declare a smaller extent than they fill.
    sheet.reset_dimensions()
    rows = ([_text(cell, at in worded, file) for at, cell in enumerate(row)] for row in sheet.iter_rows())
    count = size = 0
    while True:
        with _openpyxl(file):
            batch = list(islice(rows, _ROWS_AT_ONCE))
        if not batch:
            return
        for cells in batch:
            count += 1
            if count > _LAST_ROW:
                raise file.error(f"a sheet goes past row {_LAST_ROW:,}, the last there can be. Save it as CSV UTF-8.")
            # Any number of cells may share one stored text.
            size += len(cells) + sum(map(len, cells))
            file.check_size(size)
            yield cells


def _text(cell: Any, is_worded: bool, file: InputFile) -> str:
    text = held(cell.value)
    if is_worded and text and not isinstance(cell.value, str):
        as_shown = shown(cell.value, cell.number_format)
        file.repairs["numbers and dates read as their cells show them"] += as_shown != text
        return as_shown
    return text


@contextmanager
def _openpyxl(file: InputFile) -> Iterator[None]:
    """It warns of features that are not needed here, and meets a damaged workbook with any kind of exception."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise file.error(
            f"the workbook is damaged ({type(error).__name__}: {quoted(error)}). Save it again, or as CSV UTF-8."
        ) from error


def held(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        if "_x" in value:
            from openpyxl.utils.escape import unescape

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


def _check_parts(file: InputFile) -> None:
    """Goes through the XML before openpyxl does, which builds whatever it is given in memory."""
    for member in file.members or ():
        parser = _Part(file).parser
        try:
            chunks = file.chunks(member, samples=inf)
            # A sheet is the one part that openpyxl does not read whole.
            for chunk in file.sampled(chunks) if member.path.parent.name == "worksheets" else chunks:
                parser.Parse(chunk)
        except expat.ExpatError:
            continue  # A picture is no XML, and openpyxl stops at the same fault in a part that it needs.
        except WorkloadError:
            raise
        except (ValueError, LookupError) as error:
            raise file.error("a part of the workbook has an unknown encoding. Save it again.") from error


class _Part:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._held = 0
        self._held_at_opening: list[int] = []
        self._awaits_result = False
        self._is_text = False
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.StartDoctypeDeclHandler = self._doctype

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._held += 1
        self._held_at_opening.append(self._held)
        if self._held > limits.ITEM_VALUES:
            raise self._refusal(f"has over {limits.ITEM_VALUES:,} values to hold at once, which is the limit")
        if len(self._held_at_opening) > limits.NESTING:
            raise self._refusal(f"is nested over {limits.NESTING} deep, which is the limit")
        if tag == "c":
            self._is_text = attributes.get("t") == "str"
        elif tag == "f":
            # A formula's result may be the empty text.
            self._awaits_result = not self._is_text
        elif tag == "v" and self._awaits_result:
            self.parser.CharacterDataHandler = self._result

    def _result(self, _: str) -> None:
        self._awaits_result = False

    def _end(self, tag: str) -> None:
        held = self._held_at_opening.pop()
        if tag == "c":
            self._file.repairs["formulas with no saved result, read as empty"] += self._awaits_result
            self._awaits_result = False
            self.parser.CharacterDataHandler = None
        elif tag.rpartition(":")[2] in _FREED_ONCE_READ:
            if self._held - held > limits.WORKBOOK_ROW_VALUES:
                raise self._refusal(f"has a row of over {limits.WORKBOOK_ROW_VALUES:,} values, which is the limit")
            self._held = held

    def _doctype(self, *_: object) -> None:
        raise self._refusal("has a DOCTYPE, whose entities can expand without bound")

    def _refusal(self, cause: str) -> WorkloadError:
        return self._file.error(f"the workbook {cause}. Save the sheet as CSV UTF-8.")


FORMAT = BinaryFormat(lambda file: file.is_workbook, read)
