"""What there is to read in a cell's samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from memcurve_analysis.matching.words import normalised
from memcurve_analysis.ranking import ranked_ids
from memcurve_analysis.reading.samples import DatesSample
from memcurve_analysis.samples import QuerySample, ReturnedHit, Sample


@dataclass(frozen=True, slots=True)
class Passage:
    """One piece of evidence. A reader sees its text and its date."""

    text: str
    time: str | None = None
    """RFC 3339; None where the hit names no event of the history."""
    event_ids: Sequence[str] = ()
    """Of the events that the text holds."""


@dataclass(frozen=True, slots=True)
class ReadingTask:
    """A question and the evidence for it."""

    query: QuerySample
    """Gives the question, its time, its labels, its gold and whether it failed. Its hits are not used."""
    passages: Sequence[Passage]
    params: Mapping[str, int] = field(default_factory=dict)
    """Tasks with the same are one pass, and share their rows."""


def dates_of(samples: Sequence[Sample], stage: int) -> dict[str, str]:
    dated = (sample for sample in samples if isinstance(sample, DatesSample) and sample.stage == stage)
    return {event_id: time for sample in dated for event_id, time in sample.events.items()}


def passage_of(hit: ReturnedHit, dates: Mapping[str, str]) -> Passage:
    return Passage(hit.text, next((dates[one] for one in hit.event_ids if one in dates), None), hit.event_ids)


def hits_as_they_came(samples: Sequence[Sample], stage: int) -> Iterator[ReadingTask]:
    """The scaling suite's tasks: each measured question, with its first k hits."""
    dates = dates_of(samples, stage)
    for query in samples:
        if isinstance(query, QuerySample) and query.stage == stage and query.purpose == "measured":
            yield ReadingTask(
                query, [_credited(passage_of(hit, dates), query) for hit in query.hits if hit.text.strip()]
            )


def _credited(passage: Passage, query: QuerySample) -> Passage:
    """Naming every event must not earn the gold: past the k ids that recall counts, the text has to show it."""
    ranked, text = set(ranked_ids(query.hits, query.k)), normalised(passage.text)
    unshown = (fact for fact in query.gold if not (fact.text and normalised(fact.text) in text))
    unearned = {event_id for fact in unshown for event_id in fact.event_ids} - ranked
    return replace(passage, event_ids=[event_id for event_id in passage.event_ids if event_id not in unearned])
