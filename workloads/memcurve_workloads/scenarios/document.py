"""A scenario's file as lists, mappings and strings, each with its line.

Scalars stay text, since to PyYAML `no` is false and `010` is 8, and a check must look for what its author wrote.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import yaml

from memcurve_workloads.files.input_file import SURROGATE, InputFile
from memcurve_workloads.files.text_file import TextFile
from memcurve_workloads.model import WorkloadError

Place = tuple[str | int, ...]

_MOST_CHARACTERS = 2_000_000
_MOST_VALUES = 100_000
_DEEPEST = 20
_NOTHING = ("", "~", "null")


class Document:
    """One file. A key without a value has None."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Place, int] = {}
        self._values = self._characters = 0
        root = self._compose()
        if not isinstance(root, yaml.MappingNode):
            raise self.error((), "it holds no keys. A scenario has `title`, `category` and `steps`.")
        self.content: dict[str, Any] = self._value(root, ())

    def line(self, place: Sequence[str | int]) -> int:
        """Of the place, or else of the nearest one around it."""
        around = (tuple(place[:end]) for end in range(len(place), 0, -1))
        return next((self._lines[one] for one in around if one in self._lines), 1)

    def find(self, within: Place, key: str) -> Place | None:
        """The first place at which a key stands, at any depth."""
        return next((one for one in self._lines if one[: len(within)] == within and one[-1:] == (key,)), None)

    def remark(self, place: Sequence[str | int], problem: str) -> str:
        return f"{self.path}, line {self.line(place)}: {problem}"

    def error(self, place: Sequence[str | int], problem: str) -> WorkloadError:
        return WorkloadError(self.remark(place, problem))

    def _compose(self) -> yaml.Node | None:
        lines = TextFile(InputFile(self.path, Counter()), None).lines(_MOST_CHARACTERS)
        text = "".join(islice(chain.from_iterable(lines), _MOST_CHARACTERS + 1))
        if len(text) > _MOST_CHARACTERS:
            raise self.error((), f"it has over {_MOST_CHARACTERS:,} characters. Split it, or use `filler`.")
        try:
            roots = [root for root in yaml.compose_all(text, yaml.BaseLoader) if root.value != ""]
        except yaml.MarkedYAMLError as error:
            remedy = "Indent with spaces, and put text that has a colon, a brace or a backslash in single quotes."
            raise self._at(error.problem_mark, f"{error.problem}. {remedy}") from None
        except yaml.reader.ReaderError as error:
            number = text.count("\n", 0, error.position) + 1
            raise WorkloadError(f"{self.path}, line {number}: there is a control character. Remove it.") from None
        except (RecursionError, OverflowError, ValueError):
            raise self.error((), "it is nested too deeply, or has an escape that is out of range. Mend it.") from None
        if len(roots) > 1:
            raise self._at(roots[1].start_mark, "a second scenario starts here. Keep one in a file.")
        return roots[0] if roots else None

    def _value(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if len(place) > _DEEPEST or self._values > _MOST_VALUES or self._characters > _MOST_CHARACTERS:
            raise self._at(node.start_mark, "this is nested too deeply, or its aliases make it too large. Simplify it.")
        if isinstance(node, yaml.ScalarNode):
            # JSON writes a rare character as two escapes, which PyYAML leaves apart.
            text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            return SURROGATE.sub("\ufffd", text)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        assert isinstance(node, yaml.MappingNode)
        content = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or (node.flow_style and len(node.value) == 1 and _is_empty(value)):
                raise self._at(key.start_mark, 'YAML reads braces as keys. Put the text in quotes, such as "{name}".')
            if (*place, key.value) in self._lines:
                raise self._at(key.start_mark, f"{key.value} is given twice. Keep one.")
            self._lines[*place, key.value] = key.start_mark.line + 1
            content[key.value] = None if _is_empty(value) else self._value(value, (*place, key.value))
        return content

    def _at(self, mark: Any, problem: str) -> WorkloadError:
        return WorkloadError(f"{self.path}, line {mark.line + 1 if mark else 1}: {problem}")


def _is_empty(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NOTHING
