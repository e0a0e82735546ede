"""The wording of planted facts. Topics come in look-alike pairs, so that each is the other's near miss.

People and values are invented, less any that the real text has, so that only a planted event can state a fact.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from string import ascii_lowercase, digits
from typing import Literal, NamedTuple

ValueKind = Literal["surname", "place", "code"]


class Topic(NamedTuple):
    noun: str
    """Stands in the fact, and in the literal question."""
    paraphrase: str
    """A question that shares only the person's name and function words with the fact."""


class Pair(NamedTuple):
    kind: ValueKind
    topics: tuple[Topic, Topic]


def _pair(kind: ValueKind, *nouns_and_paraphrases: str) -> Pair:
    return Pair(kind, (Topic(*nouns_and_paraphrases[:2]), Topic(*nouns_and_paraphrases[2:])))


# fmt: off
PAIRS = (
    _pair("surname", "dentist", "Who looks after {}'s teeth?", "optician", "Who checks {}'s eyes?"),
    _pair("code", "locker code", "What does {} type to get at clothes stowed in the changing room?",
          "gate code", "What does {} type to open the entrance in the fence?"),
    _pair("place", "home town", "Where did {} grow up?", "holiday town", "Where does {} go on vacation?"),
    _pair("surname", "piano teacher", "Who gives {} keyboard lessons?",
          "driving teacher", "Who is showing {} how to handle a car?"),
    _pair("code", "flight booking reference", "What should {} quote to the airline?",
          "hotel booking reference", "What should {} quote at reception to get a room for the night?"),
    _pair("place", "favourite bakery", "Where does {} like to buy bread?",
          "favourite bookshop", "Where does {} like to buy novels?"),
    _pair("surname", "plumber", "Who mends {}'s leaking pipes?", "electrician", "Who mends {}'s faulty wiring?"),
    _pair("code", "library card number", "Which ID does {} give to borrow books?",
          "gym card number", "Which ID does {} give to go and lift weights?"),
    _pair("place", "swimming club", "Where does {} do lengths of the pool?",
          "chess club", "Where does {} play with pawns and rooks?"),
    _pair("surname", "landlord", "To whom does {} pay rent?", "accountant", "Who does {}'s taxes?"),
    _pair("place", "dog's name", "What does {} call the pet that barks?",
          "cat's name", "What does {} call the pet that purrs?"),
    _pair("surname", "hairdresser", "Who trims {}'s fringe?", "tailor", "Who alters {}'s suits?"),
)
# fmt: on

RELATIONS = ("cousin", "neighbour", "friend", "colleague", "flatmate")
STATEMENTS = (
    "My {relation} {person}'s {noun} is {value}.",
    "By the way, {person}'s {noun} is {value}.",
    "I heard from my {relation} today. {person}'s {noun} is {value}.",
    "Before I forget: the {noun} of my {relation} {person} is {value}.",
    "It turns out that {person}'s {noun} is {value}, apparently.",
    "{person} told me over lunch that their {noun} is {value}.",
)
MENTIONS = (
    "I keep meaning to ask my {relation} {person} about their {noun}.",
    "{person}'s {noun} came up again today.",
    "We got talking about {person}'s {noun}, but then the phone rang.",
)
"""These have all the words of a literal question, and no answer."""


def literal_question(kind: ValueKind, topic: Topic, person: str) -> str:
    return f"{'Who' if kind == 'surname' else 'What'} is {person}'s {topic.noun}?"


# fmt: off
_STEMS = (
    "Al", "Bel", "Bran", "Cal", "Cor", "Dal", "Dor", "El", "Fen", "Gar", "Hal", "Is", "Jor", "Kel", "Lor", "Mar", "Nor",
    "Or", "Pel", "Ros", "Sel", "Tam", "Tor", "Val", "Wen",
)
_LINKS = ("a", "e", "i", "o", "an", "en", "in", "ar", "er", "el")
_GIVEN_ENDINGS = ("dra", "lia", "mir", "na", "ric", "sa", "ta", "vin")
_SURNAME_ENDINGS = (
    "berg", "by", "cott", "croft", "field", "ham", "hurst", "kins", "land", "ley", "low", "man", "more", "ridge", "sen",
    "shaw", "ski", "son", "stein", "ward", "well", "wood", "worth", "wright",
)
_PLACE_ENDINGS = (
    "bay", "beck", "bourne", "bridge", "brook", "bury", "combe", "dale", "dene", "fell", "ford", "gate", "glen",
    "haven", "holm", "mere", "minster", "mouth", "port", "stead", "stow", "thorpe", "vale", "wick",
)
# fmt: on
_KEPT = (ascii_lowercase + digits).encode()
_TO_WORDS = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256))


class Vocabulary(NamedTuple):
    people: Sequence[str]
    values: Mapping[ValueKind, Sequence[str]]


def words_of(text: str) -> list[bytes]:
    """Runs of ASCII letters and digits, in lower case. Bytes split several times faster than a pattern finds."""
    return text.encode(errors="replace").lower().translate(_TO_WORDS).split()


def unused_vocabulary(texts: Iterable[str]) -> Vocabulary:
    people = _names(_GIVEN_ENDINGS)
    values: dict[ValueKind, list[str]] = {
        "surname": _names(_SURNAME_ENDINGS),
        "place": _names(_PLACE_ENDINGS),
        "code": [f"{a}{b}{number}" for a, b, number in product("HKRTW", "BDNQ", range(1009, 9999, 29))],
    }
    unused = {word.lower().encode() for pool in (people, *values.values()) for word in pool}
    for text in texts:
        unused.difference_update(words_of(text))

    def kept(pool: list[str]) -> list[str]:
        return [word for word in pool if word.lower().encode() in unused]

    return Vocabulary(kept(people), {kind: kept(pool) for kind, pool in values.items()})


def _names(endings: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map("".join, product(_STEMS, _LINKS, endings))))
