"""Whether a text has a term. Case never matters."""

import regex

from memcurve_analysis.scenarios.samples import Matching

_SEARCH_S = 2
_WORD = regex.compile(r"[^\W_]+")
_SMALL_WORDS = frozenset(("a", "an", "and", "for", "in", "is", "of", "on", "the", "to", "was", "with"))


def has(text: str, term: str, matching: Matching) -> bool:
    """Raises TimeoutError for a pattern that runs away."""
    if matching == "pattern":
        return bool(regex.search(term, text, regex.IGNORECASE | regex.DOTALL, timeout=_SEARCH_S))
    if matching == "substring":
        return term.casefold() in text.casefold()
    if matching == "words":
        return last_mention(text, term) is not None
    wanted, found = _stems(term), _stems(text)
    if not wanted:
        return term in text
    if matching == "phrase":
        return f" {' '.join(wanted)} " in f" {' '.join(found)} "
    return (set(wanted) - _SMALL_WORDS or set(wanted)) <= set(found)


def last_mention(text: str, term: str) -> int | None:
    """Where the text last has the term as whole words."""
    parts, folded = term.casefold().split(), text.casefold()
    if parts[0] not in folded:
        return None
    whole = r"(?<![^\W_])" + r"\s+".join(map(regex.escape, parts)) + r"(?![^\W_])"
    return max((found.start() for found in regex.finditer(whole, folded)), default=None)


def _stems(text: str) -> list[str]:
    """Its words without a plural's s, so that "24 hours" is in "24-hour"."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(text.casefold())]
