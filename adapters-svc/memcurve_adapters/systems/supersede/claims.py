"""Reads a statement as a claim: this topic, in this relation, has this value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from memcurve_adapters.systems.supersede import english
from memcurve_adapters.systems.supersede.english import stem, telling, tokens

Shape = Literal["number", "day", "name", "word"]
SPEAKER = "(speaker)"
_LONGEST = 400
_CLAUSE = re.compile(
    r"[,:] | [-\u2013\u2014] |[()]|\b(?:(?:note|remember|said|says|confirmed|decided|agreed) (?:that|to))\b"
    r"|\b(?:because|since|which|after|until|so that|as of|instead of|rather than|from now on)\b",
    re.IGNORECASE,
)
_WHEN = re.compile(r"\b(?:last|this|next) (?:week|month|year|night|morning|sprint|quarter)\b|\bthese days\b")
_OLD_VALUE = re.compile(r"(?:\binstead of|\brather than|, not|\breplac(?:es|ing)) ([^,;]+)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"'s |\b(?:of|for|favou?rite|preferred|default|current|usual|main|primary)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Claim:
    """What one statement asserts."""

    start: int
    stop: int
    topic: frozenset[str]
    head: str
    """The word of the topic that the others modify."""
    relation: str
    preposition: str
    value: str
    """Empty where the statement only withdraws `old_value`."""
    shape: Shape
    exclusive: bool
    """Whether it contradicts another value without saying so."""
    announces_change: bool
    old_value: str


@dataclass(slots=True)
class _Phrase:
    preposition: str
    words: list[str]


def claims_in(text: str) -> Iterator[Claim]:
    """At most one for each statement. Questions, doubts and what is told of the past claim nothing."""
    spoken_of: list[str] = []
    for start, stop in english.statements(text):
        if stop - start > _LONGEST or text[stop - 1] == "?":
            continue
        statement = _WHEN.sub("", english.plain(text[start:stop]))
        words = {word.lower() for word in tokens(statement)}
        if words & english.DOUBT or " used to " in statement:
            continue
        for clause in _CLAUSE.split(statement):
            if not (parts := _split_at_verb(tokens(clause))):
                continue
            subject, relation, rest = parts
            if subject and subject[0].lower() in english.PRONOUNS and not telling(subject):
                subject = spoken_of
                if not subject:
                    continue
            spoken_of = subject if telling(subject) else [*subject, *rest]
            if claim := _claim((start, stop), statement, words, subject, relation, rest):
                yield claim
                break


def _split_at_verb(words: list[str]) -> tuple[list[str], str, list[str]] | None:
    lower = [word.lower() for word in words]
    copula = next((at for at, word in enumerate(lower) if word in english.COPULAS), None)
    if copula is not None:
        following = next((at for at in range(copula + 1, len(words)) if not _is_adverb(lower[at])), 0)
        relation = english.RELATION_OF.get(words[following]) if following else None
        if relation and following + 1 < len(words) and lower[following].endswith(("d", "ing", "t")):
            return words[:copula] + words[copula + 1 : following], relation, words[following + 1 :]
        return None if lower[copula] in ("was", "were") else (words[:copula], "be", words[copula + 1 :])
    verbs = [
        at
        for at, word in enumerate(words)
        if (word if at else lower[0]) in english.RELATION_OF and (not at or lower[at - 1] not in english.DETERMINERS)
    ]
    if not verbs:
        return None
    # Of two in a row, the first is an auxiliary or a noun: "has moved", "the image store runs".
    at = verbs[0] + 1 if verbs[0] + 1 in verbs else verbs[0]
    if lower[at] in ("have", "has") and at + 2 in verbs and _is_adverb(lower[at + 1]):
        at += 2
    return words[:at], english.RELATION_OF[lower[at]], words[at + 1 :]


def _is_adverb(word: str) -> bool:
    return word in ("now", "just", "not", "no", "longer", "been", "being", "still", "also") or word.endswith("ly")


def _claim(
    span: tuple[int, int], statement: str, words: set[str], subject: list[str], relation: str, rest: list[str]
) -> Claim | None:
    phrases = _phrases(rest)
    changes = relation in ("move", "change")
    old = telling(tokens(named[1])) if (named := _OLD_VALUE.search(statement)) else []
    if changes and (origin := _origin(phrases, words)):
        phrases.remove(origin)
        old = _value_of(origin.words)[1]
    if not (chosen := _holding_value(phrases, changes)):
        return None
    attribute, value, shape = _value_of(chosen.words)
    others = [word for phrase in phrases if phrase is not chosen for word in telling(phrase.words)]
    named_first = telling(_phrases(subject)[0].words) if telling(subject) else []
    topic = [*telling(subject), *others, *attribute] or [SPEAKER]
    if topic == [SPEAKER] and relation == "move":
        relation = "live"
    denied = bool({"not", "longer"} & {word.lower() for word in (*subject, *rest)})
    described = relation == "be" and (
        chosen.words[0].lower() in ("a", "an")
        or topic == [SPEAKER]
        or (shape == "word" and not _ATTRIBUTE.search(" ".join(subject)))
    )
    added = bool(words & {"also", "too", "another"})
    return Claim(
        *span,
        topic=frozenset(topic),
        head=(attribute or named_first or topic)[-1],
        relation=relation,
        preposition=chosen.preposition,
        value="" if denied else " ".join(value),
        shape=shape,
        exclusive=relation in english.ONE_AT_A_TIME and not described and not added,
        announces_change=not added and (changes or bool(words & english.CHANGE_WORDS) or "joined" in words),
        old_value=" ".join(value if denied else old),
    )


def _phrases(words: list[str]) -> list[_Phrase]:
    """Cut at prepositions, without those that say nothing."""
    phrases = [_Phrase("", [])]
    for word in words:
        if word.lower() in english.PREPOSITIONS:
            phrases.append(_Phrase(word.lower(), []))
        else:
            phrases[-1].words.append(word)
    return [phrase for phrase in phrases if telling(phrase.words)]


def _origin(phrases: list[_Phrase], words: set[str]) -> _Phrase | None:
    """The X of "from X to Y", or of "replaced X with Y"."""
    before = "" if words & {"replace", "replaced"} else "from"
    return next((phrase for phrase in phrases if phrase.preposition == before), None)


def _holding_value(phrases: list[_Phrase], changes: bool) -> _Phrase | None:
    if changes:
        aims = [phrase for phrase in phrases if phrase.preposition in ("to", "into", "onto", "with")]
        # "I changed my number" names a topic, and no value.
        return next(iter(aims or [phrase for phrase in phrases if any(map(_shape_of, phrase.words))]), None)
    marked = (phrase for phrase in phrases if phrase.preposition != "for" and any(map(_shape_of, phrase.words)))
    return next(marked, phrases[0] if phrases else None)


def _value_of(words: list[str]) -> tuple[list[str], list[str], Shape]:
    """In "port 8080", the plain words name an attribute, and the value starts at the number or name."""
    for at, word in enumerate(words):
        if shape := _shape_of(word):
            return telling(words[:at]), [stem(word), *telling(words[at + 1 :])], shape
    return [], telling(words), "word"


def _shape_of(word: str) -> Shape | None:
    if stem(word) in english.CALENDAR:
        return "day"
    if word[0].isupper():
        return None if word == "I" else "name"
    return "number" if word in english.NUMBERS or "@" in word or any(map(str.isdigit, word)) else None
