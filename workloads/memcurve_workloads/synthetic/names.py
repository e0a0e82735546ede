"""The names that an episode introduces. Each is a one-to-one function of the episode's number, so none recurs."""

from itertools import product
from math import prod
from typing import NamedTuple

from memcurve_workloads.synthetic.chance import Scatter
from memcurve_workloads.synthetic.concepts import CASE_PARTS, Concept

_SYLLABLES = ["".join(letters) for letters in product("bdfglmnprstvz", "aeiou")]
_HEADS = [first + second for first, second in product(_SYLLABLES, repeat=2)]
# The endings keep invented words apart from real ones, and out of a stemmer's reach. All have one length, so that no
# name holds another.
_TAILS = [head + ending for head, ending in product(_HEADS, "knx")]

# fmt: off
_FIRST_NAMES = (
    "Ada", "Amir", "Bea", "Bruno", "Caio", "Chen", "Dara", "Diego", "Elif", "Emma", "Farid", "Greta", "Hana", "Hugo",
    "Ines", "Ivan", "Jonas", "Kemi", "Lara", "Luis", "Mei", "Milo", "Nadia", "Noor", "Omar", "Priya", "Rafa", "Rosa",
    "Sven", "Tariq", "Uma", "Vera", "Wei", "Yara", "Yuki", "Zoe", "Zuri",
)
# fmt: on
_SERVICE_KINDS = ("api", "auth", "billing", "cache", "gateway", "indexer", "ledger", "proxy", "queue", "sync", "worker")

_PEOPLE = 5
_THINGS = 6
_WORDS = 1 + _PEOPLE + _THINGS
_INCIDENTS = 4
_LOWEST_INCIDENT = 10_000_000
_CASES = prod(len(concepts) for concepts in CASE_PARTS.values())


class EpisodeNames(NamedTuple):
    service: str
    near_miss: str
    """A service that exists nowhere, named much like the real one."""
    people: list[str]
    things: list[str]
    incidents: list[str]
    case: dict[str, Concept]


class Names:
    """Names depend on the seed alone, so all histories share them."""

    def __init__(self, seed: int) -> None:
        self._words = Scatter(f"words/{seed}", len(_HEADS) * len(_TAILS))
        self._incidents = Scatter(f"incidents/{seed}", 9 * _LOWEST_INCIDENT)
        self._cases = Scatter(f"cases/{seed}", _CASES)

    def cast(self, episode: int) -> EpisodeNames:
        numbers = self._words.run(episode * _WORDS, _WORDS)
        words = [_word(number) for number in numbers[1:]]
        return EpisodeNames(
            service=_service(numbers[0]),
            near_miss=_service(numbers[0], kinds_off=1),
            people=[f"{_FIRST_NAMES[numbers[n] % len(_FIRST_NAMES)]} {words[n].title()}" for n in range(_PEOPLE)],
            things=words[_PEOPLE:],
            incidents=[f"INC-{_LOWEST_INCIDENT + n}" for n in self._incidents.run(episode * _INCIDENTS, _INCIDENTS)],
            case=self._case(episode),
        )

    def service(self, episode: int) -> str:
        return _service(self._words.at(episode * _WORDS))

    def _case(self, episode: int) -> dict[str, Concept]:
        number = self._cases.at(episode)
        case = {}
        for part, concepts in CASE_PARTS.items():
            number, choice = divmod(number, len(concepts))
            case[part] = concepts[choice]
        return case


def _word(number: int) -> str:
    return _HEADS[number % len(_HEADS)] + _TAILS[number // len(_HEADS)]


def _service(number: int, kinds_off: int = 0) -> str:
    return f"{_word(number)}-{_SERVICE_KINDS[(number + kinds_off) % len(_SERVICE_KINDS)]}"
