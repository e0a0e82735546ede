"""All that scoring takes from a sample's text. Where that was left out, the sample holds the results instead."""

import re
import unicodedata
from collections.abc import Iterable

from memcurve_analysis.samples import QuerySample, ReturnedHit
from memcurve_analysis.tokens import count_tokens

# Scripts that are written without spaces are matched character by character.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")


def hit_tokens(hit: ReturnedHit) -> int:
    return hit.left_out.tokens if hit.left_out else count_tokens(hit.text)


def hit_bytes(hit: ReturnedHit) -> int:
    return hit.left_out.bytes if hit.left_out else len(hit.text.encode())


def is_blank(hit: ReturnedHit) -> bool:
    return hit.left_out.blank if hit.left_out else not hit.text.strip()


def answer_in_context(query: QuerySample) -> bool | None:
    """None where no answer is known."""
    if not query.answer_parts:
        return query.answer_was_in_context
    return holds_all((hit.text for hit in query.hits if hit.owner != "other"), query.answer_parts)


def holds_all(texts: Iterable[str], answer_parts: Iterable[str]) -> bool | None:
    """Whether each part stands, word for word, in one of the texts. None where the parts have no words."""
    parts = [words for part in answer_parts if (words := _words(part)).strip()]
    searched = list(map(_words, texts)) if parts else []
    return all(any(part in text for text in searched) for part in parts) if parts else None


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(unicodedata.normalize('NFKC', text).casefold()))} "
