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
        parts = term.casefold().split()
        whole = r"(?<![^\W_])" + r"\s+".join(map(regex.escape, parts)) + r"(?![^\W_])"
        return parts[0] in (folded := text.casefold()) and bool(regex.search(whole, folded))
    wanted, found = _stems(term), _stems(text)
    if not wanted:
        return term in text
    if matching == "phrase":
        return f" {' '.join(wanted)} " in f" {' '.join(found)} "
    return (set(wanted) - _SMALL_WORDS or set(wanted)) <= set(found)


def _stems(text: str) -> list[str]:
    """Its words without a plural's s, so that "24 hours" is in "24-hour"."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(text.casefold())]
