"""Who leads a run, by how much and at what cost: the ranked table of a first screen, and its sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from memcurve_analysis.charts import Chart
from memcurve_analysis.findings.groups import direction, telling, why_unranked
from memcurve_analysis.formatting import capitalized, counted, format_value, listed, named
from memcurve_analysis.measurements import ALL
from memcurve_analysis.places import least_difference, places
from memcurve_analysis.results import MISSING, NOT_TRIED, Reading, Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell, span

_GAPS = {"error": "failed", "timeout": "timed out", "not_measurable": "not measurable"}
_VARYING = ("time", "ram", "gpu", "contention")
"""The families whose figures differ from one run to the next."""
_BEYOND_NOISE = 2
"""The factor by which two timings without intervals must differ to be put in order."""
_UNREPEATED = "though without enough repeats to be sure"
_RANKS = {
    "sample": "One more than the number of systems that are clearly better: by more than chance explains, with 95% "
    "confidence. = marks a tie.",
    "count": "The order of the results. = marks a tie.",
    "timing": "One more than the number of systems that are better beyond the 95% intervals or, without three repeats, "
    "more than twofold. = marks a tie.",
}


@dataclass(frozen=True, slots=True)
class Measure:
    """A column of the ranked table."""

    title: str
    metric: str
    meaning: str
    """For someone who has never met the term."""
    said: str = ""
    """Its figure in a sentence, as in `{} of disk`. Without it, it stays out of the finding."""
    slice: str = ALL
    better: Literal["higher", "lower", ""] = "lower"
    read: Callable[[Results, Series, Stage], Reading] | None = None
    """For a figure that is not one row, such as a count over all repeats."""
    spell: Callable[[Reading], str] | None = None
    """In place of its number, where it has one."""
    alone: str = ""
    """What one system does, as in `passes {} scenarios`, where having it will not do."""

    def reading(self, results: Results, series: Series, stage: Stage) -> Reading:
        """Until repeats are combined, the first that has a figure."""
        if self.read:
            return self.read(results, series, stage)
        readings = results.readings(self.metric, series, stage, self.slice)
        return next((one for one in readings if one.value is not None), readings[0])

    def number(self, reading: Reading) -> str | None:
        return self.spell(reading) if self.spell and reading.value is not None else None

    def words(self, reading: Reading) -> str:
        rough = reading.facts.noisy and not reading.facts.lower_bound
        return "about " * rough + reading.words(number=self.number(reading))

    def merit(self, reading: Reading) -> float:
        """Higher is better."""
        return (reading.value or 0) * (1 if self.better == "higher" else -1)

    @property
    def chart(self) -> Chart:
        return Chart(self.metric, self.title, self.meaning, slice=self.slice)


def at_words(stage: Stage) -> str:
    """As in `At 3k events`."""
    return f"{'With' if stage.uneven and not stage.at else 'At'} {stage.label}"


def telling_stage(results: Results, measure: Measure) -> Stage | None:
    """The last at which half of the systems have the figure, and two of them if any two have."""
    systems = [one for one in results.series if not one.control] or results.series
    counts = {
        stage: sum(measure.reading(results, one, stage).value is not None for one in systems)
        for stage in results.measured_stages
    }
    return telling(counts)


def _twofold(a: Reading, b: Reading) -> bool:
    low, high = sorted((a.value or 0, b.value or 0))
    return high > _BEYOND_NOISE * low


def _stands_out(best: Reading, rivals: Sequence[Reading], measure: Measure) -> bool:
    """Not if it is the least only as a lower bound, or is close to another on a noisy machine."""
    close = [one for one in rivals if one is not best and not _twofold(one, best)]
    disturbed = close and any(one.facts.noisy for one in (best, *close))
    return not disturbed and not (measure.better == "lower" and best.facts.lower_bound)


@dataclass(frozen=True)
class Standings:
    """The systems at one stage, ranked by a score."""

    results: Results
    stage: Stage
    score: Measure
    others: Sequence[Measure] = ()
    kind: Literal["sample", "count", "timing"] = "sample"
    """What the score is: a mean over a sample of questions, a count on a fixed test, or subject to the machine."""
    unranked: str = ""
    """A clause on why the score ranks no system, if so."""
    doubt: str = ""
    """A clause on why a lead without intervals is not certain, if so."""
    where: str | None = None
    """Opens the finding and titles the table, where the stage's size will not do."""

    def of(self, measure: Measure, series: Series) -> Reading:
        return measure.reading(self.results, series, self.stage)

    @cached_property
    def scores(self) -> dict[Series, Reading]:
        """Of those that have one, from the best."""
        readings = (self.of(self.score, one) for one in self.results.series)
        valued = sorted((one for one in readings if one.value is not None), key=self.score.merit, reverse=True)
        return {one.series: one for one in valued}

    @cached_property
    def apart(self) -> dict[Series, str]:
        """Those that are never ranked, each with the reason. A reason of the whole run bears only on other runs."""
        reasons = {one: why_unranked(self.results, one) for one in self.results.series}
        return {one: why for one, why in reasons.items() if why not in ("", self.results.views.unranked(self.results))}

    @cached_property
    def _rivals(self) -> list[Series]:
        return [one for one in self.scores if one not in self.apart and not self.unranked]

    @cached_property
    def paired(self) -> dict[Series, int]:
        """The ranks that the run stored, question by question, if they are among just these systems."""
        sampled = self.kind == "sample" and not self.score.read
        found = places(self.results, self.score.metric, self.stage, self.score.slice) if sampled else {}
        ranks = {one: place.rank for one, place in found.items() if place.paired}
        # In a part of a run, a rank may count systems that are not there.
        whole = all(rank <= place for place, rank in enumerate(sorted(ranks.values()), 1))
        return ranks if whole and set(ranks) == set(self._rivals) else {}

    @cached_property
    def ranks(self) -> dict[Series, int]:
        """In order. A rank is one more than the number of systems that are shown to be better."""
        rivals = self._rivals
        ranks = {one: self.paired.get(one) or 1 + sum(self._beats(other, one) for other in rivals) for one in rivals}
        return dict(sorted(ranks.items(), key=lambda item: item[1]))

    def _beats(self, one: Series, other: Series) -> bool:
        a, b = self.scores[one], self.scores[other]
        if self.score.merit(a) <= self.score.merit(b) or (b if self.score.better == "higher" else a).facts.lower_bound:
            return False
        if self.kind == "count":
            return self.score.words(a) != self.score.words(b)
        if a.interval and b.interval:
            return bool(direction(a, b))
        return self.kind == "timing" and _twofold(a, b)

    @cached_property
    def order(self) -> list[Series]:
        """The ranked, then the others by their scores, then the controls."""
        every = dict.fromkeys((*self.ranks, *self.scores, *self.results.series))
        return sorted(
            every, key=lambda one: one not in self.ranks and (one.control or self.apart.get(one) == "a control")
        )

    @cached_property
    def leaders(self) -> list[Series]:
        return [one for one, rank in self.ranks.items() if rank == 1]

    @cached_property
    def subjects(self) -> list[Series]:
        """Those that the finding is about, the first of them above all."""
        return list(self.ranks) or [one for one in self.order if not one.control] or self.order

    @property
    def _at(self) -> str:
        at = at_words(self.stage)
        return at[0].lower() + at[1:] if self.where is None else self.where

    def table(self, *caveats: str) -> Table:
        """Its lead holds all caveats, each once."""
        measures = self._measures
        title = capitalized(self._at)
        table = Table("headline", title, "", ["Rank", *(one.title for one in measures)], picture=False)
        columns = [self._column(table, measure) for measure in measures]
        ranks = list(self.ranks.values())
        for series in self.order:
            rank = self.ranks.get(series)
            place = TableCell(f"{rank}{'=' * (ranks.count(rank) > 1)}", value=rank) if rank else NOTHING
            table.add(series, place, *(column[series] for column in columns))
        table.lead, table.legend = " ".join(filter(None, (*caveats, *self._caveats(), *table.legend))), []
        return table

    @cached_property
    def _measures(self) -> list[Measure]:
        """Without those that no system has."""
        had = (one for one in self.others if any(self.of(one, series).value is not None for series in self.order))
        return [self.score, *had]

    def _column(self, table: Table, measure: Measure) -> dict[Series, TableCell]:
        readings = {one: self.of(measure, one) for one in self.order}
        cells = {one: self._cell(table, measure, reading) for one, reading in readings.items()}
        rivals = [readings[one] for one in self.ranks if readings[one].value is not None]
        shown = {one.series: one.words(number=measure.number(one)) for one in rivals}
        unlike = self.results.machines.bear_on(measure.metric)
        if measure.better and not unlike and len(set(shown.values())) > 1 and len({one.value for one in rivals}) > 1:
            best = max(rivals, key=measure.merit)
            if _stands_out(best, rivals, measure):
                alike = (one for one in shown if shown[one] == shown[best.series] or readings[one].value == best.value)
                cells |= {one: replace(cells[one], best=True) for one in alike}
        return cells

    def _cell(self, table: Table, measure: Measure, reading: Reading) -> TableCell:
        if reading.value is None:
            gap = _GAPS.get(reading.row.outcome, reading.row.outcome) if reading.row else reading.gap
            return NOTHING if gap in (MISSING, NOT_TRIED) or reading.series.played else TableCell(gap, tone="quiet")
        ends = {format_value(end, reading.unit) for end in reading.interval or ()}
        detail = span(reading) if measure is self.score and not measure.spell and len(ends) > 1 else ""
        tone: Literal["", "quiet"] = "quiet" if reading.series.control else ""
        return replace(table.brief(reading, measure.number(reading)), detail=detail, tone=tone)

    def _caveats(self) -> Iterator[str]:
        results = self.results
        if self.score.metric == results.recall and len(self.ranks) > 1:
            asked = counted(self.scores[self.subjects[0]].n, "question", "questions")
            least = least_difference(results, self.stage, self.score.slice)
            gap = (
                f"can tell a difference in recall of {format_value(least, 'share')} or more" if least else "were asked"
            )
            yield f"{asked} {gap}."
        families = {results.metrics[one.metric].family for one in self._measures if one.metric in results.metrics}
        if len(repeats := {results.repeats_of(one) for one in self.order}) > 1:
            yield f"Each system was measured {min(repeats)} to {max(repeats)} times."
        elif results.repeats == 1 and families.intersection(_VARYING):
            yield "Measured once: use --repeats 3 to compare times."
        elif results.repeats > 1 and not self.score.spell and self.score.metric in results.metrics:
            alone = any(one.repeat for one in self.scores.values())
            yield "Of one repeat alone." if alone else f"Means of {results.repeats} repeats."
        reasons = defaultdict(list)
        for one, why in self.apart.items():
            if not one.control and self.ranks:
                reasons[why].append(one.name)
        if reasons:
            yield f"Not ranked: {'; '.join(f'{named(names)} ({why})' for why, names in reasons.items())}."

    def terms(self) -> dict[str, str]:
        terms = {"Rank": _RANKS[self.kind]} if len(self.ranks) > 1 else {}
        terms |= {one.title: one.meaning for one in self._measures}
        if not self.score.spell and any(one.interval for one in self.scores.values()):
            terms[self.score.title] += " The range is its 95% interval."
        if "event" in self._at:
            terms["Event"] = "One stored message or note."
        if any(one.control for one in self.order):
            terms["Control"] = "A yardstick in grey, such as keeping nothing. It is not ranked."
        return terms

    def lead(self, claim: str = "") -> str:
        """Who leads, by how much, and whether that is certain; or another `claim`, with where it holds."""
        claim = claim or (self._ranking() if self.ranks else self._without_ranks())
        going = self.results.manifest.state in ("queued", "running")
        if (short := [one.name for one in self.order if not (one.control or self._got_here(one))]) and self.scores:
            verb = f"{'has' if len(short) == 1 else 'have'} yet to" if going else "did not"
            claim += f"; {named(short)} {verb} get this far"
        opening = ", ".join(filter(None, ("so far" * going, self._at)))
        said = f"{opening}, {claim}." if opening else f"{claim}."
        # A system's name keeps its case.
        return said if not opening and said.startswith(tuple(one.name for one in self.order)) else capitalized(said)

    def _got_here(self, series: Series) -> bool:
        return any(self.of(one, series).value is not None for one in self._measures) or all(
            cell.state == "done" for cell in self.results.cells(series)
        )

    def _said(self, *series: Series, joint: str = " and ") -> str:
        return self.score.said.format(joint.join(self.score.words(self.scores[one]) for one in series))

    def _has(self, one: Series) -> str:
        return f"{one.name} {(self.score.alone or f'has {self.score.said}').format(self.score.words(self.scores[one]))}"

    def _ranking(self) -> str:
        first, *rest = self.ranks
        if not rest:
            return self._has(first)
        if len(self.leaders) == 1:
            second = self.scores[rest[0]]
            shown = 1 if self.kind == "sample" else direction(self.scores[first], second)
            doubts = {0: "though the gap may be chance", None: _UNREPEATED if self.kind == "timing" else self.doubt}
            leads = f"{first.name} {'clearly ' * bool(shown)}leads with {'only ' * (self.score.better == 'lower')}"
            against = f"against {self.score.words(second)} for {rest[0].name}"
            return ", ".join(filter(None, (leads + self._said(first), against, doubts.get(shown))))
        last, count = self.leaders[-1], len(self.leaders)
        who = (
            listed(one.name for one in self.leaders)
            if count < 4
            else f"{'all ' * (count == len(self.ranks))}{count} systems"
        )
        tie = f"{who} tie{' for first' * (count < len(self.ranks))}"
        if self._said(first) == self._said(last):
            return f"{tie}, each with {self._said(first)}"
        if count == 2:
            return f"{tie}, with {self._said(first, last)}: this run cannot tell them apart"
        ends = f"{self.score.words(self.scores[last])} for {last.name}"
        return f"{tie}, from {self._said(first)} for {first.name} down to {ends}: this run cannot tell them apart"

    def _without_ranks(self) -> str:
        if not (scored := [one for one in self.subjects if one in self.scores]):
            return "only controls have a result" if self.scores else f"{self.score.title} is known for no system"
        first, last = scored[0], scored[-1]
        figures = self._has(first)
        if first != last:
            figures += f" and {last.name} {self.score.words(self.scores[last])}"
            figures += ", with the others between" * (len(scored) > 2)
        why = self.unranked or f"no system is ranked ({listed(dict.fromkeys(self.apart[one] for one in scored))})"
        return f"{figures}, but {why}"

    def beside(self, verb: str, *measures: Measure) -> str:
        """Some figures of the first, against the second's; or in a tie, against those of the best in the first."""
        first, *rest = self.subjects
        measures = tuple(one for one in measures if not self.results.machines.bear_on(one.metric))
        if not (shown := [one for one in measures if one.said and self.of(one, first).value is not None]):
            return ""
        rivals = [one for one in self.leaders[1:] or rest[:1] if all(self.of(m, one).value is not None for m in shown)]
        own = f"{first.name} {verb} {listed(one.said.format(one.words(self.of(one, first))) for one in shown)}"
        if not rivals:
            return f"{own}."
        rival = max(rivals, key=lambda one: shown[0].merit(self.of(shown[0], one)))
        ours, theirs = (listed(one.words(self.of(one, series)) for one in shown) for series in (first, rival))
        return f"{own}, as does {rival.name}." if ours == theirs else f"{own}, against {theirs} for {rival.name}."
