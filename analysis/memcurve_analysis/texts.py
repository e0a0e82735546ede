"""All that scoring takes from a sample's text. Where that was left out, the sample holds the results instead."""

from memcurve_analysis.matching.phrases import holds_all
from memcurve_analysis.samples import QuerySample, ReturnedHit
from memcurve_analysis.tokens import count_tokens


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
    return holds_all((hit.text for hit in query.hits if hit.owner != "other"), query.answer_parts, in_context=True)
