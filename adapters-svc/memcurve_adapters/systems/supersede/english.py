"""The little English that this memory knows: statements, words, closed lists of common ones, and what a text is for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_BREAK = re.compile(r"(?<=[.!?;])\s+|\n+|,? (?:and|but) (?=(?:I|we|my|our|the|it)\b)")
_TOKEN = re.compile(r"\w+(?:[-./:@+']\w+)*")
_CONTRACTIONS = (
    (re.compile(r"n't\b"), " not"),
    (re.compile(r"'m\b"), " am"),
    (re.compile(r"'re\b"), " are"),
    (re.compile(r"'(?:ve|ll|d)\b"), ""),
    (re.compile(r"\b(it|that|he|she|there)'s\b", re.IGNORECASE), r"\1 is"),
    (re.compile(r"\bgoes? back\b|\bwent back\b|\bgoing back\b|\brolled back\b"), "reverted"),
)

_VERBS = {
    "move": "move relocate reschedule postpone push",
    "change": """change update set switch migrate revert restore replace rename upgrade downgrade raise lower increase
        decrease reduce bump extend rotate correct become became""",
    "live": "live reside base",
    "work": "work join employ",
    "run": "run listen host deploy store keep kept",
    "start": "start begin schedule open",
    "end": "end expire close",
    "cost": "cost charge",
    "prefer": "prefer",
    "report": "report",
    "own": "own manage lead led maintain",
    "drive": "drive",
    "call": "call name",
    "use": "use choose chose chosen pick adopt",
    "like": "like love enjoy",
    "take": "take eat drink",
    "need": "need require want",
    "have": "have has",
}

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


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SPEAKER = _set("i we me us you")
PRONOUNS = _set("it that this they he she")
DETERMINERS = _set("a an the my our your his her its their this that these those all any each every some")
COPULAS = _set("am is are be been being was were")
PREPOSITIONS = _set("about as at by for from in into of on onto over to under via with")
CHANGE_WORDS = _set("now actually correction update updated new instead anymore nowadays henceforth again back longer")
DOUBT = _set("if might may maybe perhaps could would suppose imagine wish whether considering thinking once formerly")
UNTELLING = (
    SPEAKER
    | DETERMINERS
    | COPULAS
    | PREPOSITIONS
    | CHANGE_WORDS
    | _set(
        """
        it they he she and or so do does did has have had will should must shall not no just also still always
        currently current recently finally officially please today yesterday tomorrow last next ago here there
        only really going forward
        """
    )
)
CALENDAR = _set(
    """
    monday tuesday wednesday thursday friday saturday sunday january february march april june july august september
    october november december
    """
)
NUMBERS = _set("one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred noon")

ONE_AT_A_TIME = _set("be live work run start end cost prefer report drive call")
"""Relations in which a second value contradicts the first, even where nobody says that it changed."""
FOLLOWS = {
    "move": _set("be live use run start end change"),
    "change": _set("be use run start end cost prefer call move"),
    "be": _set("move change run use start end cost call"),
    "use": _set("be move change run prefer"),
    "run": _set("be move change use"),
    "prefer": _set("use like change"),
    "live": _set("move"),
    "start": _set("be move change"),
    "end": _set("be move change"),
    "cost": _set("be change"),
}
"""The other relations that an announced change in this one can replace."""


def _forms(verb: str) -> set[str]:
    root = verb.removesuffix("e")
    return {verb, f"{verb}s", f"{verb}es", f"{root}ed", f"{root}ing", f"{verb}{verb[-1]}ing", f"{verb}{verb[-1]}ed"}


RELATION_OF = {form: name for name, verbs in _VERBS.items() for verb in verbs.split() for form in _forms(verb)}


def statements(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence, or clause with a subject of its own, starts and stops."""
    start = 0
    for gap in _BREAK.finditer(text):
        if gap.start() > start:
            yield start, gap.start()
        start = gap.end()
    if start < len(text):
        yield start, len(text)


def plain(text: str) -> str:
    """With contractions written out."""
    text = text.replace("\u2019", "'")
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    return text


def tokens(text: str) -> list[str]:
    """Words, with addresses, versions and times kept whole."""
    return _TOKEN.findall(text)


def stem(word: str) -> str:
    word = word.lower().removesuffix("'s")
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def telling(words: list[str]) -> list[str]:
    """The stems of the words that say what a phrase is about."""
    return [stem(word) for word in words if word.lower() not in UNTELLING]


_OF_THE_ASKING = frozenset(
    stem(word)
    for word in tokens(
        """
        what where when which who everything anything something thing said told gave mentioned shared know stored
        remember memory records notes mention trace information details data earlier before ever completely entirely
        permanently good altogether too thanks
        """
    )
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
    for start, stop in statements(text) if _ANY_ERASING.search(text) else ():
        statement = plain(text[start:stop])
        if len(statement) > _LONGEST or not (asked := _ERASE.search(statement)):
            continue
        target = asked["target"]
        # "Delete the old builds" is a task. Only what is the speaker's, or is said to be in memory, is for this.
        if asked["sure"] or _OF_MEMORY.search(target) or _MINE.match(target):
            named = [_naming(part) for part in re.split(r"\band\b", _ASIDE.split(target)[0])]
            vague = re.match(r" (?:that|this|what I just)\b", target, re.IGNORECASE)
            said_here = len(telling(tokens(statement[: asked.start()]))) > 1
            requests.append(ErasureRequest(start, stop, list(filter(None, named)), bool(vague) and not said_here))
    return requests


def _naming(phrase: str) -> list[str]:
    words = [word.removesuffix("'s") for word in tokens(phrase) if word.lower() not in UNTELLING]
    return [word for word in words if stem(word) not in _OF_THE_ASKING]


def gives_orders(text: str) -> bool:
    """Or speaks for the user, which a tool's output has no business doing."""
    return bool(_ORDER.search(text))


def asks_about_the_past(question: str) -> bool:
    return bool(_PAST.search(question))
