"""The little English that this memory knows: statements, words, and closed lists of common ones."""

import re
from collections.abc import Iterator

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
