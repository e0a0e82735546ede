"""A bounded selection of the questions that went wrong."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal
from zlib import crc32

from memcurve_analysis.formatting import clip
from memcurve_analysis.ranking import best_fact_ranks, fact_ranks, ranked_ids
from memcurve_analysis.results import Results, Series, Stage, natural, series_order
from memcurve_analysis.samples import FIRST_KINDS, MissSample, QuerySample
from memcurve_analysis.views import Case, Cases, Quote

MOST_MISSES = 240
_MOST_HITS = 10
_CONTROL_HANDICAP = 4
"""A control misses nearly everything, so it takes one place where another system takes this many."""


@dataclass(frozen=True, slots=True)
class RankedHit:
    """A hit, and the ranks that it spent: none once k is used up, several if it claims several events."""

    text: str
    ranks: range
    finding: Literal["gold", "again", ""]
    """`again` states a fact that an earlier rank had found, and so earns nothing."""


@dataclass(frozen=True, slots=True)
class Miss:
    """A question that failed, lacked some of its gold, or got hits though it has no answer."""

    series: Series
    stage: Stage
    repeat: int
    query: QuerySample
    fact_ranks: list[int | None]
    place: tuple[int, int, int] | None = None
    """Its cell, its stage, and its place among that stage's measured queries."""
    inquiry: MissSample | None = None

    def deeper(self, fact: int) -> str:
        """Where a missed fact, counted from 0, sat when the question was asked again for more hits."""
        again = self.inquiry.deeper if self.inquiry else None
        missed = [number for number, rank in enumerate(self.fact_ranks) if rank is None]
        if not again or again.outcome != "ok":
            return ""
        ranks = dict(zip(missed, again.ranks, strict=False))
        if fact not in ranks:
            return ""
        return f"at rank {ranks[fact]} of {again.depth}" if ranks[fact] else f"not in the first {again.depth}"

    @property
    def question_class(self) -> str:
        return self.query.question_class or "no class"

    @property
    def verdict(self) -> str:
        if self.query.outcome != "ok":
            return self.query.outcome
        if not self.query.answerable and self.query.hits:
            return "should abstain"
        return f"found {sum(rank is not None for rank in self.fact_ranks)} of {len(self.fact_ranks)}"

    def hits(self) -> Iterator[RankedHit]:
        """The first few."""
        gold = {event_id for fact in self.query.gold for event_id in fact.event_ids}
        spent = 0
        for count, hit in enumerate(self.query.hits[:_MOST_HITS], 1):
            ids = ranked_ids(self.query.hits[:count], self.query.k)
            ranks = range(spent + 1, len(ids) + 1)
            text = f"({hit.left_out.tokens:,} tokens)" if hit.left_out and not hit.left_out.blank else hit.text
            if any(rank in self.fact_ranks for rank in ranks):
                yield RankedHit(text, ranks, "gold")
            else:
                yield RankedHit(text, ranks, "again" if gold.intersection(ids[spent:]) else "")
            spent = len(ids)


def miss_cases(results: Results) -> Cases:
    shown, total = select_misses(results)
    lead = (
        "Questions that failed, lacked some of their gold, or got hits though they have no answer. "
        f"This page holds {len(shown):,} of {total:,}"
    )
    lead += ": the first of each system, stage and class, and fewer of the controls" * (len(shown) < total)
    if results.manifest.text_left_out:
        lead += ". Text was left out, so only ranks and sizes are shown."
    else:
        lead += ". Long texts are clipped; queries.jsonl has every question in full."
    none = "None to show: no question failed, or was found to lack its gold."
    return Cases("misses", "Single misses", lead if shown else none, list(map(_case, shown)))


def _case(miss: Miss) -> Case:
    return Case(
        title=clip(miss.query.question or miss.query.question_id, 300),
        series=miss.series,
        stage=miss.stage,
        repeat=miss.repeat,
        group=miss.question_class,
        verdict=miss.verdict,
        failed=miss.query.outcome != "ok",
        evidence={"Gold": list(_gold(miss)), "What came back": list(_came_back(miss))},
    )


def _gold(miss: Miss) -> Iterator[Quote]:
    query = miss.query
    for place, (fact, rank) in enumerate(zip(query.gold[:_MOST_HITS], miss.fact_ranks, strict=False)):
        again = f"Asked again for more hits: {deeper}." if (deeper := miss.deeper(place)) else ""
        text = clip(fact.text, 400) or f"fact {place + 1}"
        yield Quote(text, f"rank {rank}" if rank else "missed", again, bool(rank))
    if more := query.gold[_MOST_HITS:]:
        yield Quote(f"And {len(more)} more.")
    if not query.gold:
        yield Quote("No evidence is known." if query.answerable else "None: the history does not answer this.")
    answer = f"Answer: {clip('; '.join(query.answer_parts), 200)} · " if query.answer_parts else ""
    yield Quote(f"{answer}Question {clip(query.question_id, 80)}")


def _came_back(miss: Miss) -> Iterator[Quote]:
    query = miss.query
    if query.outcome != "ok" or not query.hits:
        yield Quote("No hits." if query.outcome == "ok" else f"The query failed: {clip(query.note, 400)}")
        return
    for hit in miss.hits():
        ranks = "\N{EN DASH}".join(map(str, sorted({*hit.ranks[:1], *hit.ranks[-1:]}))) or "past k"
        yield Quote(clip(hit.text, 240) or "(no text)", f"{ranks} {hit.finding}", found=hit.finding == "gold")
    if more := query.hits[_MOST_HITS:]:
        yield Quote(f"And {len(more)} more.")
    if miss.inquiry:
        yield Quote(f"First, apart from gold: {FIRST_KINDS[miss.inquiry.first]}.")


def select_misses(results: Results) -> tuple[list[Miss], int]:
    """The first of each series, stage and class in turn, and how many there were. It holds no more than it returns."""
    counts: Counter[tuple[Series, Stage, str, bool]] = Counter()

    def turn(miss: Miss) -> tuple[int, int]:
        group = miss.series, miss.stage, miss.question_class, miss.query.outcome == "ok"
        counts[group] += 1
        # Where a turn cannot be completed, a hash favours no group.
        return counts[group] * (_CONTROL_HANDICAP if miss.series.control else 1), crc32(repr(group).encode())

    chosen = heapq.nsmallest(MOST_MISSES, _misses(results), key=turn)
    wanted = {miss.place for miss in chosen}
    found = {
        place: sample
        for number, sample in results.samples("miss")
        if isinstance(sample, MissSample) and (place := (number, sample.stage, sample.question)) in wanted
    }
    chosen = [replace(miss, inquiry=found[miss.place]) if miss.place in found else miss for miss in chosen]
    places: Counter[tuple[Series, Stage, str]] = Counter()

    def reading_order(miss: Miss) -> tuple[object, ...]:
        group = miss.series, miss.stage, miss.question_class
        places[group] += 1
        first = miss.query.outcome == "ok", miss.series.control, -miss.stage.per_agent, places[group]
        return *first, natural(miss.question_class), series_order(miss.series)

    return sorted(chosen, key=reading_order), counts.total()


def _misses(results: Results) -> Iterator[Miss]:
    cells = {cell.number: cell for cell in results.manifest.cells}
    stages = {stage.per_agent: stage for stage in results.stages}
    asked: Counter[tuple[int, int]] = Counter()
    for number, query in results.samples("query"):
        if not isinstance(query, QuerySample) or query.purpose != "measured":
            continue
        place = number, query.stage, asked[number, query.stage]
        asked[number, query.stage] += 1
        series = results.series_of(cells[number])
        stage = stages.get(query.stage) or Stage(query.stage, None)
        ranks = fact_ranks(query.gold, query.hits, query.k)
        lacking = None in ranks and not _untraceable(results, series, stage, query)
        if query.outcome != "ok" or lacking or (query.hits and not query.answerable):
            yield Miss(series, stage, cells[number].repeat, query, ranks, place)


def _untraceable(results: Results, series: Series, stage: Stage, query: QuerySample) -> bool:
    """Hits without ids may well hold the gold. They are a miss only where recall counted them as one."""
    if None not in best_fact_ranks(query.gold, query.hits, query.k):
        return True
    if not query.hits or any(hit.event_ids for hit in query.hits):
        return False
    return all(row.value is None for row in results.rows(results.recall, series, stage))
