"""Streams the objects of a JSON array, of JSON Lines, or of a file that is one object."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import count

from pydantic_core import from_json

from memcurve_workloads.files import limits, paths
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.formats import TextFormat
from memcurve_workloads.files.records import SURROGATE, Record, SampleEndedError, TextFile, quoted
from memcurve_workloads.model import WorkloadError

_OPENING = re.compile(r'\s*(\{|\[\s*([\[\]{"]|$))')
_LINES_OF_ARRAYS = re.compile(r"\s*+\[.*\][ \t]*+\n\s*+\[")
# Joined files leave byte-order marks in the middle too.
_SPACE = re.compile(r"[ \t\n\ufeff]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD]")
_SAMPLED_CHARACTERS = 10**6
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_SPLIT = "Split it, such as into one event or message a line."


def read(file: TextFile, columns: Columns | None = None) -> Iterator[Record]:
    cursor = Cursor(file)
    is_array = cursor.peek() == "[" and not _LINES_OF_ARRAYS.match(file.start)
    if columns and columns.records and not is_array:
        values = cursor.pruned(columns.records, max(map(paths.levels_out, columns.paths), default=0))
    else:
        values = cursor.items() if is_array else cursor.values()
    for value in cursor.sampled(values) if file.file.sample else values:
        if not isinstance(value, dict):
            if not (isinstance(value, list) and value and isinstance(value[0], dict) and "role" in value[0]):
                raise cursor.error('this is not an object. Write each item as {"name": value, …}.')
            value = {"messages": value}
        yield file.record(cursor.place, value)


def _without_last_item(cut: object) -> object:
    """Of the longest of the lists that the cut left open, since that item may lack some keys."""
    last, lists = cut, []
    while last and isinstance(last, list | dict):
        lists += [last] if isinstance(last, list) else []
        last = last[-1] if isinstance(last, list) else next(reversed(last.values()))
    del max(lists, key=len, default=[])[-1:]
    return cut


class Cursor:
    """Hands `json` one item at a time, so that only that much is in memory."""

    def __init__(self, file: TextFile) -> None:
        self.place = ""
        self._file = file
        self._pieces = file.pieces()
        self._decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=self._refuse_constant)
        self._text = ""
        self._at = 0
        self._line = 1

    def values(self) -> Iterator[object]:
        while self.peek():
            self.place = f"line {self._line}"
            yield self._value()

    def sampled(self, values: Iterator[object]) -> Iterator[object]:
        """Up to the end of a sample. If even the first goes beyond that, its beginning is given."""
        is_first = True
        try:
            for value in values:
                is_first = False
                yield value
        except SampleEndedError:
            with suppress(ValueError):
                if is_first:
                    start = from_json(self._text[self._at : self._at + _SAMPLED_CHARACTERS], allow_partial=True)
                    yield self._decoder.decode(json.dumps(_without_last_item(start)))

    def pruned(self, path: str, held: int) -> Iterator[object]:
        """As `values`, but an object comes once for each item of the lists on the path, with that item alone.

        The objects at the last `held` steps of the path stay whole.
        """
        while self.peek():
            yield from self._pruned(path, held, f"line {self._line}")

    def _pruned(self, path: str, held: int, place: str) -> Iterator[object]:
        self.place = place
        if not path or path.count(".") < held or path.startswith(paths.EACH) or self.peek() != "{":
            yield self.value()
            return
        is_found = False
        for key in self.keys():
            rest = paths.after(key, path)
            if rest is None or is_found:
                self.skip()
                continue
            is_found = True
            for number in self.steps("[]") if self.peek() == "[" else [0]:
                within = f"{place}, {quoted(key)[1:-1]} {number}" if number else place
                for inner in self._pruned(paths.without_brackets(rest), held, within):
                    yield {key: [inner] if isinstance(inner, str) and number else inner}
        if not is_found:
            yield {}

    def skip(self) -> None:
        """Passes over the value that comes next, an item at a time if it is a list."""
        for _ in self.steps("[]") if self.peek() == "[" else [0]:
            self.value()

    def items(self) -> Iterator[object]:
        for _ in self.steps("[]", "item"):
            yield self.value()
        if self.peek():
            raise self._invalid("Extra data after the array", self._at)

    def steps(self, brackets: str, noun: str = "") -> Iterator[int]:
        """Stops before each item of the list or object that comes next, for the caller to take it."""
        if not self._take(brackets[0]):
            raise self._expected(f"'{brackets[0]}'")
        for number in count(1):
            self.peek()
            self.place = f"{noun} {number}" if noun else f"line {self._line}"
            if self._take(brackets[1]):
                break
            if number > 1 and not self._take(","):
                raise self._expected(f"',' or '{brackets[1]}'")
            if not noun:
                self.peek()
                self.place = f"line {self._line}"
            yield number

    def keys(self) -> Iterator[str]:
        """Those of the object that comes next. The caller takes each one's value."""
        for _ in self.steps("{}"):
            key = self.value()
            if not isinstance(key, str) or not self._take(":"):
                raise self._expected("a name and ':'")
            yield key

    def _expected(self, what: str) -> WorkloadError:
        return self._invalid(f"Expecting {what}", self._at) if self.peek() else self._cut_short()

    def peek(self) -> str:
        """The next character that is no space, or none at the end."""
        while True:
            text, at = self._text, self._at
            # Between lines of JSON there is one line break, and a regular expression would take longer.
            if text[at : at + 2] == "\n{":
                self._at, self._line = at + 1, self._line + 1
                return "{"
            if space := _SPACE.match(text, at):
                self._move_to(space.end())
            if self._at < len(text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def error(self, problem: str) -> WorkloadError:
        return self._file.error(problem, self.place)

    def _take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def _move_to(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long item is parsed only a few times."""
        parts = [self._text[self._at :]]
        added = 0
        for piece in self._pieces:
            parts.append(piece)
            added += len(piece)
            if added > min(len(parts[0]), limits.ITEM_CHARACTERS - len(parts[0])):
                break
        if added:
            self._text, self._at = "".join(parts), 0
        return added > 0

    def value(self) -> object:
        self.peek()
        return self._value()

    def _value(self) -> object:
        try:
            value, end = self._parse()
            # A bare number may go on in the next piece.
            if end == len(self._text) and isinstance(value, int | Decimal) and self._read_more():
                value, end = self._parse()
        except RecursionError:
            raise self._too_deep() from None
        except WorkloadError:
            raise
        except (ValueError, InvalidOperation):
            raise self.error("a number has thousands of digits. Put it in quotation marks.") from None
        written = self._text[self._at : end]
        self._at = end
        # Looking for one character is many times faster than counting it, or than looking for several.
        if "\n" in written:
            self._line += written.count("\n")
        is_flat = len(written) < limits.ITEM_VALUES and "[" not in written and written.rfind("{") < 1
        may_be_deep = not is_flat and self._check_size(written) > limits.NESTING
        if may_be_deep or ("\\" in written and _SURROGATE_ESCAPE.search(written)):
            return self._mended(value, 1)
        return value

    def _parse(self) -> tuple[object, int]:
        while True:
            try:
                return self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                in_string = error.msg.startswith("Unterminated string")
                if not in_string and error.pos < len(self._text) - _LONGEST_TOKEN:
                    raise self._invalid(error.msg, error.pos) from None
                self._check_size(self._text[self._at :])
                if not self._read_more():
                    is_cut = in_string or not self._text[error.pos :].strip()
                    raise self._cut_short() if is_cut else self._invalid(error.msg, error.pos) from None

    def _check_size(self, written: str) -> int:
        """Returns the most lists and objects that the item can have."""
        if len(written) > limits.ITEM_CHARACTERS:
            raise self.error(f"this item is over {limits.ITEM_CHARACTERS:,} characters, the limit for one. {_SPLIT}")
        opened = written.count("[") + written.count("{")
        if opened + written.count(",") > limits.ITEM_VALUES:
            raise self.error(f"this item has over {limits.ITEM_VALUES:,} values, the limit for one. {_SPLIT}")
        return opened

    def _mended(self, value: object, depth: int) -> object:
        """With no lone surrogate, which JSON can write and UTF-8 cannot."""
        if isinstance(value, str):
            value, mended = SURROGATE.subn("\ufffd", value) if not value.isascii() else (value, 0)
            self._file.repairs["lone surrogates replaced by U+FFFD"] += mended
        elif isinstance(value, list | dict) and depth > limits.NESTING:
            raise self._too_deep()
        elif isinstance(value, list):
            return [self._mended(item, depth + 1) for item in value]
        elif isinstance(value, dict):
            return {self._mended(key, depth): self._mended(item, depth + 1) for key, item in value.items()}
        return value

    def _refuse_constant(self, name: str) -> None:
        raise self.error(f"this is not valid JSON ({name} is no number). Write null in its place.")

    def _too_deep(self) -> WorkloadError:
        return self.error(f"lists and objects are nested over {limits.NESTING} deep, which is the limit. Flatten them.")

    def _cut_short(self) -> WorkloadError:
        """Names the last line, since the item may have begun long before."""
        line = self._line + self._text[self._at :].rstrip().count("\n")
        problem, remedy = "the file ends in the middle of its JSON", "Get or export it again."
        if self.place.startswith("line") or not self.place:
            return self._file.error(f"{problem}. {remedy}", f"line {line}")
        return self.error(f"{problem}, on line {line}. {remedy}")

    def _invalid(self, cause: str, position: int) -> WorkloadError:
        line = self._line + self._text.count("\n", self._at, position)
        noticed = "" if self.place == f"line {line}" else f" on line {line}"
        return self.error(f"this is not valid JSON ({cause.removesuffix(' at')}{noticed}). Mend or export it again.")


FORMAT = TextFormat(_OPENING, read)
