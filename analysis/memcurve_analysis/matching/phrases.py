"""Whether a text has an expected phrase, and how close an answer comes to its gold."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import regex

from memcurve_analysis.matching.words import Word, may_have, normalised, words

MATCHER = 2
"""The revision of these rules, for samples that hold their result."""

_ARTICLES = frozenset(("a", "an", "the"))
_KOREAN_PARTICLES = regex.compile(
    "(?:은|는|이|가|을|를|의|에|에게|께|한테|서|으?로|와|과|랑|하고|도|만|까지|부터|보다|처럼|밖에|마다|쯤|나|님|씨|들"
    "|요|예요|야|다|고|며|죠|란|라고|라는|인데|입니다|(?:였|었)(?:습니다|어|다))+"
)
_SEMITIC_PARTICLES = regex.compile("[وف]?(?:[بك]?ال|لل|[بلك])?|ו?ש?[בלכמ]?ה?")  # noqa: RUF001
_ALSO_ACCEPTABLE = regex.compile(r"(.+?)\. (.+?)(?: \(.*\))? (?:is|are) also acceptable\.?")
_RANGING = regex.compile(r"Answers ranging from (\d\d?) (\w+) to (\d\d?) \2")
_OR = regex.compile(r"(.+?) \(or (.+?)(?:, .*)?\)\.?")
_ITEM_END = regex.compile(r",(?!\d| \d{4}\b)|[;\n、]|\b(?:or|and)\b", regex.IGNORECASE)
_SENTENCE_END = regex.compile(r"(?<=\w{4}|\))[.!?] |: |[()]")
_REMARK = regex.compile(
    r"\W*(?:i|you|he|she|it|we|they|which|who|where|when|that|as|so|but|not|with|for|at|after|before|because|according"
    r"|well|yes|no|however|then|more|less)\b",
    regex.IGNORECASE,
)
_CANDIDATE_WORDS = 4


def holds_all(texts: Iterable[str], answer_parts: Iterable[str], *, in_context: bool = False) -> bool | None:
    """Whether each part stands, word for word, in one of the texts. None where the parts have no words.

    In an answer "two" is 2. It is not `in_context`, where nearly any few passages have a "two" about something else.
    """
    parts = [ways for part in answer_parts if (ways := _ways(part))]
    if not parts:
        return None
    searched = list(texts)

    def stands(phrase: Sequence[Word], text: str) -> bool:
        return any(
            not in_context or all(one.spelled == other.spelled for one, other in zip(found, phrase, strict=True))
            for found in mentions(text, phrase).values()
        )

    return all(any(stands(way, text) for way in ways for text in searched) for ways in parts)


@lru_cache(maxsize=4096)
def _ways(part: str) -> Sequence[Sequence[Word]]:
    """Every system and stage is scored against the same answers."""
    return [way for way in map(words, accepted(part)) if way]


def lists_candidates(given: str, gold: str) -> bool:
    """Whether the gold is one of a list of short items: beside two others with "or", or else beside three."""
    wanted = _items(gold)
    for sentence in _SENTENCE_END.split(given):
        items = _items(sentence)
        short = [item for item in items if len(words(item)) <= _CANDIDATE_WORDS and not _REMARK.match(item)]
        if short and items[0] not in short and regex.search(r"(?i)\b(?:could|might|may) be\b|\beither\b", items[0]):
            short.append(items[0])
        rivals = [
            item for item in short if not any(holds_all([item], [one]) or holds_all([one], [item]) for one in wanted)
        ]
        enough = (2 if holds_all([sentence], ["or"]) else 3) * len(wanted)
        if len(rivals) >= enough and 2 * len(short) >= len(items) and holds_all([sentence], [gold]):
            return True
    return False


def _items(text: str) -> list[str]:
    return [item for item in _ITEM_END.split(text) if words(item)]


def accepted(gold: str) -> list[str]:
    """The gold, and each answer that it says will do, as in "7 days. 8 days is also acceptable."."""
    if not (found := _ALSO_ACCEPTABLE.fullmatch(gold) or _OR.fullmatch(gold)):
        return [gold]
    if span := _RANGING.fullmatch(found[2]):
        return [gold, found[1], *(f"{count} {span[2]}" for count in range(int(span[1]), int(span[3]) + 1))]
    return [gold, found[1], found[2]]


def mentions(
    text: str, phrase: Sequence[Word], *, symbols: bool = False, whole: bool = True
) -> dict[range, list[Word]]:
    """The text's words that make the phrase, by their places. Unless `whole`, 4111 is also found in 4111-1111."""
    if not may_have(text, phrase):
        return {}
    found = words(text, symbols=symbols)
    return {span: found[span.start : span.stop] for span in places(found, phrase, whole=whole)}


def places(text: Sequence[Word], phrase: Sequence[Word], *, whole: bool = True) -> Iterator[range]:
    for start in range(len(text) - len(phrase) + 1 if phrase else 0):
        stop = start + len(phrase)
        if _is(text[start], phrase[0]) and all(map(_is, text[start:stop], phrase)):
            cuts = text[start].link or (stop < len(text) and text[stop].link)
            if not (whole and cuts):
                yield range(start, stop)


def exact_match(given: str, gold: str) -> bool:
    """But for case, punctuation and articles."""
    ours, theirs = _content(given), _content(gold)
    if not ours or not theirs:
        return bool(given) and normalised(given) == normalised(gold)
    if len(ours) == len(theirs) and all(map(_are_alike, ours, theirs)):
        return True
    # U.S. is US, and e-mail is email.
    no_number = not any(word.value is not None or word.text.isdecimal() for word in (*ours, *theirs))
    return no_number and "".join(word.text for word in ours) == "".join(word.text for word in theirs)


def token_f1(given: str, gold: str) -> float:
    if exact_match(given, gold):
        return 1.0
    ours, theirs = _content(given), _content(gold)
    left = list(ours)
    for word in theirs:
        if alike := next((one for one in left if _are_alike(one, word)), None):
            left.remove(alike)
    shared = len(ours) - len(left)
    return 2 * shared / (len(ours) + len(theirs)) if shared else 0.0


@lru_cache(maxsize=16)  # An answer is held to each accepted gold, by two scores.
def _content(text: str) -> Sequence[Word]:
    """Without articles. The last word is none, as in "vitamin A"."""
    every = words(text)
    return [word for word in every[:-1] if word.text not in _ARTICLES] + every[-1:]


def _are_alike(given: Word, gold: Word) -> bool:
    return _is(given, gold) or _adds_particles(gold.text, given.text)


def _is(found: Word, wanted: Word) -> bool:
    if found.text != wanted.text and (wanted.value is None or found.value != wanted.value):
        return found.unit_name == wanted.text or _adds_particles(found.text, wanted.text)
    if found.link and wanted.link and found.link != wanted.link:
        return False
    return found.unit == wanted.unit or not wanted.unit or not (found.unit or wanted.unit_name)


def _adds_particles(found: str, wanted: str) -> bool:
    """Korean writes them on to the end of a word, and Arabic and Hebrew on to its start."""
    if found.isascii() or found == wanted:
        return False
    if found.startswith(wanted):
        return bool(_KOREAN_PARTICLES.fullmatch(found, len(wanted)))
    return len(wanted) > 1 and found.endswith(wanted) and bool(_SEMITIC_PARTICLES.fullmatch(found.removesuffix(wanted)))
