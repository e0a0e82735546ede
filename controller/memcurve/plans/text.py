"""What the scalars and keys of a plan's file mean. Price lists and errata are read alike."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from memcurve.errors import InputError
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.yaml_file import Bounds, Composer, Place, YamlError, YamlFile

MOST_BYTES = 2**20
BOUNDS = Bounds("plan", MOST_BYTES, values=20_000, characters=MOST_BYTES, remedy="Events go in a file under workload.")
"""On the command line and over REST alike."""

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9](?:_?[0-9]){0,99}(?:[eE]\+?[0-9]{1,2})?")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WHOLE_NUMBER_KEYS = {"seed", "port", "pid"}
_FREE_KEYS = {"env", "params", "values"}
# Under these, 1.10 and 007 stay as they are written.
_TEXT_KEYS = {"name", "use", "command", "env", "cwd", "service", "containers", "path", "workload", "questions", "out"}
_TEXT_KEYS |= {"scenarios", "columns", "question_columns", "sheet", "question_sheet", "instructions"}
_TEXT_KEYS |= {"records", "question_records", "values"}
_IN_CURLY_QUOTES = re.compile(r"[\u201c-\u201e][^\u201c\u201d]*[\u201c\u201d]?|\u2018(?:[^\u2018]*\u2019|[^\u2019]*)")
_STRAY_SPACE = re.compile(r"^\xa0|\xa0$|\xa0#")


class _Composer(Composer):
    """Refuses what is valid YAML, but may not be what was meant."""

    def scan_plain(self) -> yaml.ScalarToken:
        token = super().scan_plain()
        if _IN_CURLY_QUOTES.fullmatch(token.value):
            raise YamlError("curly quotes quote nothing. Write straight ones, around these if they are meant.", token)
        if _STRAY_SPACE.search(token.value):
            raise YamlError("a no-break space would be a part of this value. Remove it, or quote the value.", token)
        return token

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> Any:
        is_alias = self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        if isinstance(node, yaml.CollectionNode) and not is_alias:
            is_mapping = isinstance(node, yaml.MappingNode)
            _refuse_split_numbers([part for pair in node.value for part in pair] if is_mapping else node.value)
        return node


class PlanText(YamlFile):
    """A key is read as the known one that it spells another way. Raises InputError, and OSError."""

    composer = _Composer

    def __init__(self, path: Path, known_keys: Collection[str], noun: str = BOUNDS.noun) -> None:
        self._known = {_letters(key): key for key in known_keys}
        try:
            super().__init__(path, BOUNDS if noun == BOUNDS.noun else replace(BOUNDS, noun=noun, remedy="Shorten it."))
        except WorkloadError as error:
            raise InputError(str(error)) from None

    def _key(self, text: str, place: Place) -> str:
        return text if _FREE_KEYS.intersection(place) else self._known.get(_letters(text), text)

    def _scalar(self, text: str, node: yaml.ScalarNode, place: Place) -> Any:
        if "\0" in text:
            raise YamlError("there is a control character here. Remove it.", node)
        is_text = "params" not in place and _TEXT_KEYS.intersection(place)
        is_whole = "params" not in place and _WHOLE_NUMBER_KEYS.intersection(place[-1:])
        if (node.style and not (is_whole and text)) or (is_text and _WORDS.get(text.lower(), text) is not None):
            return text
        if _INTEGER.fullmatch(text.removesuffix(".0") if is_whole else text):
            return int(Decimal(text))
        return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


def _letters(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _refuse_split_numbers(nodes: list[yaml.Node]) -> None:
    """Between brackets, 1,000 is two values. [100,200] is meant so, but [1,000] and [1,500, 2,500] are not."""
    gaps = [after.start_mark.index - before.end_mark.index for before, after in pairwise(nodes)]
    for (before, after), gap in zip(pairwise(nodes), gaps, strict=True):
        plain = all(isinstance(node, yaml.ScalarNode) and not node.style for node in (before, after))
        number = f"{before.value},{after.value}" if plain and gap == 1 else ""
        if re.fullmatch(r"\d{1,3},\d{3}", number) and (after.value.startswith("0") or max(gaps) > 1):
            raise YamlError(f"{number} may be one number or two. Leave out the comma, or put a space after it.", before)
