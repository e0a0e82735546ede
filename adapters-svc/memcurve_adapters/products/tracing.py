"""Which event a memory is credited to, where a product drew it from several and does not say from which.

Naming them all would earn it the gold of turns that it does not state, and spend a rank on each of the others.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from fractions import Fraction
from zlib import crc32

from memcurve_adapters.designs.words import telling_words
from memcurve_contract.wire import Event

# So that "painted" meets "painting".
_STEM = 5


def marks(text: str) -> set[int]:
    """Its words as numbers, which an adapter can keep without keeping the text."""
    return {crc32(word.casefold()[:_STEM].encode()) for word in telling_words(text)}


def closest(text: str, group: Mapping[str, Set[int]]) -> list[str]:
    """The id of the event whose `marks` the text shares most, or none if it shares no word with any of several.

    A word counts the less, the more events have it. Of equals the first is taken, since replies repeat what was said.
    """
    if len(group) == 1:
        return list(group)
    own = marks(text)
    shared = {event: own & set(words) for event, words in group.items() if not own.isdisjoint(words)}
    holders = Counter(word for words in shared.values() for word in words)
    return sorted(shared, key=lambda event: -sum(Fraction(1, holders[word]) for word in shared[event]))[:1]


def traced(memories: Iterable[tuple[str, str]], group: Sequence[Event]) -> list[tuple[str, str]]:
    """From each memory's id and text, the pairs that `IdMap.add` takes."""
    words = {event.id: marks(event.text) for event in group}
    return [(memory, event) for memory, text in memories for event in closest(text, words)]
