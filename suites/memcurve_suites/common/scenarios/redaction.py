"""What becomes of the scenario engine's text under `no_text`. Verdicts, sizes and the lab's own names stay."""

import re

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_suites.coding.scoring import TYPE_TAG, TYPES
from memcurve_suites.common.scenarios.judging import NOTES
from memcurve_suites.common.scenarios.samples import (
    CheckSample,
    Line,
    OfScenario,
    Record,
    Relevant,
    ReplySample,
    RetrievalSample,
    TranscriptSample,
)

KEPT_NOTES = r"[\d,]+ scenarios?( each)? needs? a copy of the background\.|This run has imported [a-z, ]+\."

_OWN_REASON = re.compile(
    "|".join(map(re.escape, sorted(NOTES.values(), key=len, reverse=True)))
    + r"|it lacks the capability [a-z]+|it did not start again|the lab cannot read all of its files"
    r"|the lab did not start all of this system|the hits do not fit in the reader's window"
    r"|the reply was cut off at its limit of tokens \(set options\.[a-z_.]+ higher\)"
    r"|the model's server refused the prompt"
)


def _reason(check: CheckSample) -> str:
    return check.note and (match[0] if (match := _OWN_REASON.match(check.note)) else "the reason was left out")


def _tags(sample: CheckSample | RetrievalSample) -> dict[str, str]:
    """A question's type is one of the lab's own words, and the coding scores rest on it."""
    typed = {TYPE_TAG: kind} if (kind := sample.tags.get(TYPE_TAG, "")) in TYPES else {}
    return sample.tags if sample.built_in else typed


def _by_text(retrieval: RetrievalSample) -> dict[int, str]:
    """No more than whether each is relevant, which is all that its rank earns by."""
    relevant = {one.event_id for one in retrieval.relevant}
    return {place: one if one in relevant else f"by-text-{place}" for place, one in retrieval.by_text.items()}


def _hits(retrieval: RetrievalSample) -> list[Record]:
    """A system can make up any id, so only the relevant ones are known to be the lab's. Each keeps its rank."""
    known = {one.event_id: one.event_id for one in retrieval.relevant}
    return [
        Record(text="", event_ids=[known.setdefault(one, f"other-{len(known)}") for one in hit.event_ids])
        for hit in retrieval.hits
    ]


RULES: Rules = {
    OfScenario: {"scenario": lambda one: one.scenario if one.built_in else f"scenario-{one.number}"},
    TranscriptSample: {
        "title": lambda one: one.title if one.built_in else LEFT_OUT,
        "category": lambda one: f"category-{one.category_number}" if one.category_number else one.category,
    },
    Line: {
        **dict.fromkeys(("source", "session", "event_ids")),
        **dict.fromkeys(("agent", "time", "text"), lambda _: ""),
    },
    Record: {
        "text": lambda _: "",
        "event_ids": lambda _: [],
        **dict.fromkeys(("id", "session", "time"), lambda _: None),
        # The contract allows only its own words for these.
        **dict.fromkeys(("source", "status")),
    },
    Relevant: {"event_id": None},
    RetrievalSample: {"question": lambda _: "", "tags": _tags, "hits": _hits, "by_text": _by_text},
    ReplySample: {"answer": lambda reply: reply.answer and LEFT_OUT},
    CheckSample: {
        **dict.fromkeys(("origins", "permitted")),
        "terms": lambda check: [LEFT_OUT] * len(check.terms),
        "fields": lambda _: {},
        "tags": _tags,
        "note": _reason,
    },
}
