"""A YAML or JSON file that a user wrote, as plain values, each with its line. No text is repaired.

PyYAML's own reading of scalars is not used, as in it `no` is false, `010` is 8, `12:30` is 750 and `1e3` is text.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.text import DecodingError, decode

Place = tuple[str | int, ...]

_DEEPEST = 20
_BLANKS = re.compile(r"[ \t]*")
# What comes with pasted text. At the start of a line, YAML would take each for a part of a key or a value.
_PASTED = {
    re.compile(r"//(?:\s|$)"): "// starts no comment in YAML or JSON. Write #, or put the text in quotes.",
    re.compile(r"```"): "this is a Markdown fence. Remove the line.",
    re.compile(r"(?:-|[\w-]+:)?\xa0"): "this line has a no-break space where YAML needs a space. Type it again.",
}


class YamlError(WorkloadError):
    """Gives the cause and the remedy. `YamlFile` adds the place."""

    def __init__(self, message: str, at: yaml.Node | yaml.Token | None = None) -> None:
        super().__init__(message)
        self.line: int | None = at.start_mark.line + 1 if at else None


@dataclass(frozen=True)
class Bounds:
    """The most that a kind of file may hold."""

    noun: str
    size: int
    values: int
    characters: int
    remedy: str
    """For one of too many bytes."""

    def check_size(self, size: int) -> None:
        if size > self.size:
            raise YamlError(f"a {self.noun} may have at most {self.size:,} bytes. {self.remedy}")


class Tally:
    """Counts values as they are read, so that a limit is met before the work that it prevents."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._values = self._characters = 0

    def count(self, depth: int, characters: int = 0, values: int = 1) -> None:
        self._values += values
        self._characters += characters
        most = self._bounds
        if depth > _DEEPEST:
            raise YamlError(f"a {most.noun} may nest at most {_DEEPEST} deep. Flatten it; no alias may hold itself.")
        if self._values > most.values or self._characters > most.characters:
            raise YamlError(
                f"this is too large: a {most.noun} may have at most {most.values:,} values and {most.characters:,} "
                "characters, with each alias written out. Split it into several."
            )

    def count_all(self, value: object, depth: int = 0) -> None:
        self.count(depth)
        for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self.count_all(child, depth + 1)


class Composer(yaml.BaseLoader):
    """Stops at a limit, and takes tabs where YAML and JSON allow them, which PyYAML does not."""

    # PyYAML would turn U+0085 into a space.
    NON_PRINTABLE = re.compile(f"{yaml.BaseLoader.NON_PRINTABLE.pattern}|\x85")  # type: ignore[misc]

    def __init__(self, text: str, bounds: Bounds) -> None:
        super().__init__(text)
        self._text, self._tally, self._depth = text, Tally(bounds), 0

    def roots(self) -> Iterator[Any]:
        while self.check_node():
            yield self.get_node()

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> Any:
        is_key = parent is not None and index is None
        self._tally.count(self._depth, values=not is_key)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def fetch_more_tokens(self) -> None:
        try:
            super().fetch_more_tokens()
        except YamlError:
            raise
        except (OverflowError, ValueError):
            # PyYAML lets these through, as from the escape \UFFFFFFFF.
            raise self._error("this escape or number is out of range. Correct it.") from None

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.peek() == "\t":
            indents = not self.flow_level and self._starts_line()
            self.forward(len(self._blanks()))
            if indents and self.peek() not in "#\n\0{":
                raise self._error("this line is indented with a tab, which YAML forbids. Indent with spaces.")
            super().scan_to_next_token()
        for pattern, problem in _PASTED.items():
            if pattern.match(self._text, self.index) and self._starts_line():
                raise self._error(problem)

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> Any:
        blanks = self._blanks()
        self.forward(len(blanks))
        return super().scan_plain_spaces(indent, start_mark) or ([blanks] if blanks and self.column else None)

    def _blanks(self) -> str:
        match = _BLANKS.match(self._text, self.index)
        return match[0] if match else ""

    def _starts_line(self) -> bool:
        return bool(_BLANKS.fullmatch(self._text, self.index - self.column, self.index))

    def _error(self, problem: str) -> YamlError:
        error = YamlError(problem)
        error.line = self.line + 1
        return error


class YamlFile:
    """Raises WorkloadError for what it holds, and OSError. A subclass says what its scalars and keys mean."""

    composer: ClassVar[type[Composer]] = Composer

    def __init__(self, path: Path, bounds: Bounds) -> None:
        self.path = path
        self.blanks: list[Place] = []
        """Where a key or a dash has nothing after it."""
        self._lines: dict[Place, int] = {}
        self._bounds, self._tally = bounds, Tally(bounds)
        with path.open("rb") as file:
            self.raw = file.read(bounds.size + 1)
        try:
            root = self._compose()
            self.content: Any = self._value(root, (), 0) if root else None
        except YamlError as error:
            raise WorkloadError(f"{path}, line {error.line}: {error}" if error.line else f"{path}: {error}") from None

    def line(self, place: Sequence[str | int]) -> int:
        """Of the place, or else of the nearest one around it."""
        around = (tuple(place[:end]) for end in range(len(place), -1, -1))
        return next((self._lines[one] for one in around if one in self._lines), 1)

    def remark(self, place: Sequence[str | int], problem: str) -> str:
        return f"{self.path}, line {self.line(place)}: {problem}"

    def error(self, place: Sequence[str | int], problem: str) -> WorkloadError:
        return WorkloadError(self.remark(place, problem))

    def blank_error(self, place: Place) -> WorkloadError:
        what = place[-1] if isinstance(place[-1], str) else "this `-`"
        return self.error(place, f"{what} has no value. Write one, or remove it.")

    def _scalar(self, text: str, node: yaml.ScalarNode, place: Place) -> Any:
        return text

    def _key(self, text: str, place: Place) -> str:
        return text

    def _compose(self) -> yaml.Node | None:
        self._bounds.check_size(len(self.raw))
        try:
            self._text = decode(self.raw)
            composer = self.composer(self._text, self._bounds)
            roots = [root for root in composer.roots() if not _is_blank(root)]
        except DecodingError as error:
            remedy = f"Save the {self._bounds.noun} as UTF-8; --encoding is for events and questions alone."
            raise WorkloadError(f"{self.path}, line {error.line}: {error}. {remedy}") from None
        except yaml.MarkedYAMLError as error:
            remedy = "Indent with spaces, and put text that has a colon, a brace or a backslash in single quotes."
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise WorkloadError(f"{self.path}, line {line}: {error.problem}. {remedy}") from None
        except yaml.reader.ReaderError as error:
            line = self._text.count("\n", 0, error.position) + 1
            raise WorkloadError(f"{self.path}, line {line}: there is a control character here. Remove it.") from None
        if len(roots) > 1:
            raise YamlError(f"a second {self._bounds.noun} starts here. Keep one in a file.", roots[1])
        return roots[0] if roots else None

    def _value(self, node: yaml.Node, place: Place, depth: int) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._tally.count(depth, len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if node.tag not in (Composer.DEFAULT_SCALAR_TAG, Composer.DEFAULT_SEQUENCE_TAG, Composer.DEFAULT_MAPPING_TAG):
            raise YamlError(f"a {self._bounds.noun} takes no tags such as !name. Remove it, or quote the text.", node)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth)
        if not isinstance(node, yaml.ScalarNode):
            return [self._value(item, (*place, index), depth + 1) for index, item in enumerate(node.value)]
        if _is_blank(node):
            self.blanks.append(place)
        return self._scalar(_joined(node), node, place)

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value in node.value:
            is_lone_word = len(node.value) == 1 and self._lacks_colon(key_node, value)
            if is_lone_word or not isinstance(key_node, yaml.ScalarNode):
                raise YamlError('YAML reads braces as keys. Put the text in quotes, such as "{name}".', key_node)
            self._tally.count(depth, len(key_node.value), values=0)
            if key_node.value == "<<" and not key_node.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise YamlError("<< takes keys, such as those of an alias. Correct it.", key_node)
                    merged = self._value(source, place, depth + 1) | merged
                continue
            key = self._key(_joined(key_node), place)
            if key in own:
                raise YamlError(f"{key} is given twice. Keep one.", key_node)
            self._lines[*place, key] = key_node.start_mark.line + 1
            own[key] = self._value(value, (*place, key), depth + 1)
        return merged | own

    def _lacks_colon(self, key: yaml.Node, value: yaml.Node) -> bool:
        return _is_blank(value) and ":" not in self._text[key.end_mark.index : value.start_mark.index]


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and not node.value


def _joined(node: yaml.ScalarNode) -> str:
    """JSON writes a rare character as two escapes, which PyYAML leaves apart."""
    try:
        text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise YamlError("this \\u escape is half of a character. Write the character itself.", node) from None
    return text
