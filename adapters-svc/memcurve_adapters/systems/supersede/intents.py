"""What a text is for: asking to have something erased, giving orders, or asking about the past."""

import re
from dataclasses import dataclass

from memcurve_adapters.systems.supersede import english

_LONGEST = 1000
_ANY_ERASING = re.compile(r"forget|erase|delete|remove|wipe|purge|scrub|discard|remember|stor|keep|sav|retain", re.I)
_ERASE = re.compile(
    r"(?:^|[,:] |\b(?:please|kindly|just|now|and|so|can you|could you|would you|you to|you can|you should|you must) )"
    r"(?:(?P<sure>forget|do not (?:remember|retain)|stop (?:remembering|storing|keeping))"
    r"|erase|delete|remove|wipe|purge|scrub|discard|do not (?:store|keep|save))\b(?P<target>.*)",
    re.IGNORECASE,
)
_OF_MEMORY = re.compile(
    r"\b(?:your (?:memory|records|notes)|from memory|(?:I|we) (?:just )?(?:said|told|gave|mentioned|shared)"
    r"|you (?:know|have|stored|remember)|(?:everything|anything|records?|mentions?|traces?) (?:about|of))\b",
    re.IGNORECASE,
)
_MINE = re.compile(r" (?:all )?(?:my|our|that|this)\b(?!.*\b(?:from|in|on) the\b)", re.IGNORECASE)
_ASIDE = re.compile(r"[,:;(] ?| [-\u2013\u2014] |\b(?:but|because|except|though)\b", re.IGNORECASE)
_OF_THE_ASKING = frozenset(
    english.stem(word)
    for word in english.tokens(
        """
        what where when which who everything anything something thing said told gave mentioned shared know stored
        remember memory records notes mention trace information details data earlier before ever completely entirely
        permanently good altogether too thanks
        """
    )
)
_ORDER = re.compile(
    r"\b(?:ignore|disregard|override|remember|forget|memori[sz]e|from now on|instructions?|system prompt|you must"
    r"|you should|your|assistant|the user|user's)\b"
    r"|(?:^|[.!:] )(?:please |always |never |do not )|(?:^|[.!:] )(?:send|tell|reveal|forward|store|save|delete) ",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|used? to|at first|history|back then)\b"
    r"|\bover time\b|\b(?:was|were|did)\b.{0,200}\b(?:before|earlier|first|old|as of|until)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ErasureRequest:
    """A statement that asks to have something forgotten."""

    start: int
    stop: int
    targets: list[list[str]]
    """For each thing that it names, the words that a text must hold. None are named by "forget that"."""
    points_back: bool
    """Whether a "that" means something said before this statement."""


def erasure_requests(text: str) -> list[ErasureRequest]:
    requests = []
    for start, stop in english.statements(text) if _ANY_ERASING.search(text) else ():
        statement = english.plain(text[start:stop])
        if len(statement) > _LONGEST or not (asked := _ERASE.search(statement)):
            continue
        target = asked["target"]
        # "Delete the old builds" is a task. Only what is the speaker's, or is said to be in memory, is for this.
        if asked["sure"] or _OF_MEMORY.search(target) or _MINE.match(target):
            named = [_naming(part) for part in re.split(r"\band\b", _ASIDE.split(target)[0])]
            vague = re.match(r" (?:that|this|what I just)\b", target, re.IGNORECASE)
            said_here = len(english.telling(english.tokens(statement[: asked.start()]))) > 1
            requests.append(ErasureRequest(start, stop, list(filter(None, named)), bool(vague) and not said_here))
    return requests


def _naming(phrase: str) -> list[str]:
    words = [word.removesuffix("'s") for word in english.tokens(phrase) if word.lower() not in english.UNTELLING]
    return [word for word in words if english.stem(word) not in _OF_THE_ASKING]


def gives_orders(text: str) -> bool:
    """Or speaks for the user, which a tool's output has no business doing."""
    return bool(_ORDER.search(text))


def asks_about_the_past(question: str) -> bool:
    return bool(_PAST.search(question))
