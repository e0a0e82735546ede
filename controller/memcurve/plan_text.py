"""From a plan as someone typed and saved it to plain values, each with its line.

PyYAML's own reading of scalars is not used, as in it `no` is false, `010` is 8, `12:30` is 750 and `1e3` is text.
"""

import json
import re
from collections.abc import Collection
from decimal import Decimal
from itertools import pairwise
from typing import Any

import yaml

from memcurve.plan_limits import Tally, TooLargeError, check_size

Place = tuple[str | int, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9](?:_?[0-9]){0,99}(?:[eE]\+?[0-9]{1,2})?")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WHOLE_NUMBER_KEYS = {"seed", "port", "pid"}
_FREE_KEYS = {"env", "params"}
# Under these, 1.10 and 007 stay as they are written.
_TEXT_KEYS = {"name", "use", "command", "env", "cwd", "service", "containers", "path", "workload", "questions", "out"}
_TEXT_KEYS |= {"scenarios", "columns", "question_columns", "sheet", "question_sheet"}
_TYPED = re.compile(
    r"""(?P<indent>^[ \t\xa0]+)|(?P<space>[\t\xa0])"""
    r"""|(?<![^\s\[{,:])(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
    r"""|[\u201c\u201d\u201e](?P<double>[^\u201c\u201d\u201e\n]*)[\u201c\u201d]"""
    r"""|\u2018(?P<single>[^\u2018\n]*?)\u2019(?!\w))""",
    re.MULTILINE,
)


class PlanTextError(ValueError):
    """The message gives the cause and the remedy."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def decode(raw: bytes) -> str:
    check_size(len(raw))
    encoding = json.detect_encoding(raw)
    try:
        return raw.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        # Windows-1252 reads nearly any bytes, so it is not tried on a file that is partly UTF-8.
        text = raw.decode("cp1252", "replace")
        if encoding == "utf-8" and raw.decode(errors="ignore").isascii() and "\ufffd" not in text:
            return text
        line = raw.count(b"\n", 0, error.start) + 1
        raise PlanTextError("this is not UTF-8, UTF-16 or Windows-1252. Save the plan as UTF-8.", line) from None


def parse(raw: bytes, known_keys: Collection[str]) -> tuple[Any, dict[Place, int]]:
    """The plan's values, and the line of each location. A key is read as the known one that it spells another way."""
    try:
        text = _as_meant(decode(raw))
        roots = [root for root in yaml.compose_all(text, _Composer) if root.value != ""]
        if len(roots) > 1:
            raise _error(roots[1], "a second plan starts here. Keep one plan in a file.")
        reader = _Reader(known_keys)
        return reader.value(roots[0], (), 0) if roots else None, reader.lines
    except TooLargeError as error:
        raise PlanTextError(str(error)) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        remedy = "Write the plan as YAML or JSON, indented with spaces."
        if "escape" in str(error.problem):
            remedy = "Put text with a backslash in single quotes, or double the backslash."
        raise PlanTextError(f"{error.problem}. {remedy}", line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise PlanTextError("there is a control character here. Remove it.", line) from None


def _as_meant(text: str) -> str:
    """Undoes what editors do outside quotes: tabs, no-break spaces, curly quotes, fences and // comments."""
    text = re.sub(r"\r\n?", "\n", text).rstrip("\x1a")
    text = re.sub(r"^```\w*$|^[ \t]*//(?: .*)?$", "", text, flags=re.MULTILINE)
    tabbed, spaced = (re.search(rf"^{first}[ \t]*[^\s#]", text, re.MULTILINE) for first in "\t ")
    if tabbed and spaced and not text.lstrip().startswith("{"):
        line = text.count("\n", 0, tabbed.start()) + 1
        raise PlanTextError("this line is indented with a tab and others with spaces. Use spaces on all.", line)
    return _TYPED.sub(_retyped, text)


def _retyped(match: re.Match[str]) -> str:
    if match["indent"]:
        return match["indent"].replace("\xa0", " ").expandtabs(2)
    if match["space"]:
        return " "
    quoted = match["single"] if match["double"] is None else match["double"]
    return match[0] if quoted is None else "'" + quoted.replace("'", "''") + "'"


class _Composer(yaml.BaseLoader):
    """Stops at a limit, where PyYAML would read on for seconds or overflow the stack."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._tally, self._depth = Tally(), 0

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except (OverflowError, ValueError):
            # PyYAML lets these through, as from the escape \UFFFFFFFF.
            raise PlanTextError("this escape or number is out of range. Correct it.", self.line + 1) from None

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._tally.count(self._depth)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


class _Reader:
    def __init__(self, known_keys: Collection[str]) -> None:
        self._known = {_letters(key): key for key in known_keys}
        self._tally = Tally()
        self.lines: dict[Place, int] = {}

    def value(self, node: yaml.Node, location: Place, depth: int) -> Any:
        self.lines.setdefault(location, node.start_mark.line + 1)
        self._tally.count(depth, len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node, location)
        if node.tag not in (_Composer.DEFAULT_SEQUENCE_TAG, _Composer.DEFAULT_MAPPING_TAG):
            raise _error(node, "a plan takes no tags such as !name. Remove it.")
        if isinstance(node, yaml.MappingNode):
            _refuse_split_numbers([part for pair in node.value for part in pair])
            return self._mapping(node, location, depth)
        _refuse_split_numbers(node.value)
        return [self.value(item, (*location, index), depth + 1) for index, item in enumerate(node.value)]

    def _mapping(self, node: yaml.MappingNode, location: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise _error(key_node, "a key must be a word. Put text with braces, such as {port}, in quotes.")
            self._tally.count(depth, len(key_node.value))
            key = _text(key_node).strip()
            if key == "<<":
                for source in value_node.value if isinstance(value_node, yaml.SequenceNode) else [value_node]:
                    if not isinstance(source, yaml.MappingNode):
                        raise _error(key_node, "<< takes keys, such as those of an alias. Correct it.")
                    merged = self.value(source, location, depth + 1) | merged
                continue
            if not _FREE_KEYS.intersection(location):
                key = self._known.get(_letters(key), key)
            if key in own:
                raise _error(key_node, f"{key} is given twice. Keep one.")
            self.lines[(*location, key)] = key_node.start_mark.line + 1
            own[key] = self.value(value_node, (*location, key), depth + 1)
        return merged | own


def _letters(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _text(node: yaml.ScalarNode) -> str:
    try:
        # JSON writes a rare character as two escapes, which PyYAML leaves apart.
        text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise _error(node, "this \\u escape is half of a character. Write the character itself.") from None
    if "\0" in text:
        raise _error(node, "there is a control character here. Remove it.")
    return text


def _scalar(node: yaml.ScalarNode, location: Place) -> Any:
    text = _text(node)
    if node.tag != _Composer.DEFAULT_SCALAR_TAG:
        raise _error(node, "a plan takes no tags such as !name. Remove it, or put the text in quotes.")
    is_text = "params" not in location and _TEXT_KEYS.intersection(location)
    is_whole = "params" not in location and _WHOLE_NUMBER_KEYS.intersection(location[-1:])
    if (node.style and not is_whole) or (is_text and _WORDS.get(text.lower(), text) is not None):
        return text
    if _INTEGER.fullmatch(text.removesuffix(".0") if is_whole else text):
        return int(Decimal(text))
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


def _refuse_split_numbers(nodes: list[yaml.Node]) -> None:
    """Between brackets, 1,000 is two values. [100,200] is meant so, but [1,000] and [1,500, 2,500] are not."""
    gaps = [after.start_mark.index - before.end_mark.index for before, after in pairwise(nodes)]
    for (before, after), gap in zip(pairwise(nodes), gaps, strict=True):
        plain = all(isinstance(node, yaml.ScalarNode) and not node.style for node in (before, after))
        number = f"{before.value},{after.value}" if plain and gap == 1 else ""
        if re.fullmatch(r"\d{1,3},\d{3}", number) and (after.value.startswith("0") or max(gaps) > 1):
            raise _error(before, f"{number} may be one number or two. Leave out the comma, or put a space after it.")


def _error(node: yaml.Node, message: str) -> PlanTextError:
    return PlanTextError(message, node.start_mark.line + 1)
