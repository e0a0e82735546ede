"""Invented names and everyday sentences, for suites that write their own events."""

from random import Random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_THINGS = ("ladder", "telescope", "violin", "kayak", "loom", "projector", "tent", "anvil", "compass", "easel")
_PLACES = ("attic", "boathouse", "cellar", "garage", "workshop", "shed", "studio", "barn")
_SENTENCES = (
    "{who} keeps the {thing} in the {place} at {town}.",
    "{who} lent a {thing} to {other} from {town}.",
    "{other} repaired the {thing} that {who} bought in {town}.",
    "The {place} in {town} was cleared by {who} and {other}.",
)


def invented_name(chance: Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=4)).capitalize()


def everyday(chance: Random) -> str:
    who, other, town = (invented_name(chance) for _ in range(3))
    return " ".join(
        sentence.format(who=who, other=other, town=town, thing=chance.choice(_THINGS), place=chance.choice(_PLACES))
        for sentence in chance.sample(_SENTENCES, chance.randint(1, 3))
    )
