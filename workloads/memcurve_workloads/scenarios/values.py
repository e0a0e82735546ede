"""Names and values that follow from the seed, and their filling into a text."""

import re
from collections.abc import Callable, Mapping
from random import Random

_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
_GIVEN = ("n", "r", "l", "nda", "ric", "mir", "lia", "vin", "th", "ssa", "nor", "dra")
_FAMILY = ("berg", "cott", "croft", "ham", "kins", "ley", "more", "shaw", "ski", "stein", "ward", "worth")
_PLACES = ("beck", "bourne", "bridge", "bury", "combe", "dale", "ford", "haven", "holm", "mouth", "stead", "wick")
_WORDS = ("x", "k", "m", "nt", "sk", "lt", "rn", "ck", "mp", "rb", "ft", "nk")
_SLOT = re.compile(r"\{\{(?P<literal>[^{}]*)\}\}|\{(?P<inner>[a-z_]\w*|new [a-z]+|[^{}|]*\|[^{}]*)\}")


def _coined(chance: Random, syllables: int, endings: tuple[str, ...]) -> str:
    return "".join(chance.choices(_SYLLABLES, k=syllables)) + chance.choice(endings)


KINDS: dict[str, Callable[[Random], str]] = {
    "name": lambda chance: _coined(chance, 3, _GIVEN).title(),
    "surname": lambda chance: _coined(chance, 3, _FAMILY).title(),
    "place": lambda chance: _coined(chance, 3, _PLACES).title(),
    "word": lambda chance: _coined(chance, 3, _WORDS),
    "code": lambda chance: "".join(chance.choices("BDHKNQRTWX", k=3)) + str(chance.randrange(10_000, 100_000)),
    "number": lambda chance: str(chance.randrange(1_000_000, 10_000_000)),
}
"""Each has millions of values, all one word long, so that no other text holds one by chance."""


class Values:
    """Those of one scenario. None is given out twice in a run, whose scenarios all share `taken`."""

    def __init__(self, seed: int, scenario: str, taken: set[str]) -> None:
        self._stem, self._taken = f"{seed}/{scenario}", taken
        self._chance = Random(f"{self._stem} wording")
        self._named: dict[str, str] = {}

    @property
    def named(self) -> Mapping[str, str]:
        return self._named

    def declare(self, name: str, kind: str) -> None:
        self._named[name] = self._draw(kind, Random(f"{self._stem}/{name}"))

    def fill(self, text: str) -> str:
        """Fills in `{name}`, `{new KIND}` and `{one wording|another}`. `{{text}}` gives `{text}`."""
        return _SLOT.sub(self._filled, text)

    def _filled(self, slot: re.Match[str]) -> str:
        if (inner := slot["inner"]) is None:
            return f"{{{slot['literal']}}}"
        if "|" in inner:
            return self._chance.choice(inner.split("|"))
        if inner.startswith("new "):
            return self._draw(inner.removeprefix("new "), self._chance)
        if inner not in self._named:
            raise ValueError(f"{{{inner}}} is not under `values`. Add it there, or write {{{{{inner}}}}} for braces")
        return self._named[inner]

    def _draw(self, kind: str, chance: Random) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no kind of value. Choose from: {', '.join(KINDS)}")
        while (value := KINDS[kind](chance)).lower() in self._taken:
            pass
        self._taken.add(value.lower())
        return value
