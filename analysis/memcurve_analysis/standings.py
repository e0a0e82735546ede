"""Who leads a run, by how much and at what cost: the ranked table of a first screen, and its sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from memcurve_analysis.charts import Chart
from memcurve_analysis.findings.groups import direction, telling, why_unranked
from memcurve_analysis.formatting import capitalized, counted, format_value, listed, named
from memcurve_analysis.intervals import CLUSTERS_NEEDED
from memcurve_analysis.measurements import ALL
from memcurve_analysis.places import least_difference, places
from memcurve_analysis.results import FULL_SCALES, MISSING, NOT_TRIED, Reading, Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell, span

_GAPS = {"error": "failed", "timeout": "timed out", "not_measurable": "not measurable"}
_VARYING = ("time", "ram", "gpu", "contention")
"""The families whose figures differ from one run to the next."""
_BEYOND_NOISE = 2
"""The factor by which two timings without intervals must differ to be put in order."""
_WORTH_SAYING = 1.2
"""The least ratio of two costs that a finding gives."""
_WIDE = 0.5
_RANK = (
    "Systems share a rank, marked =, where this run cannot tell them apart. A lead is clear if it holds with 95% "
    "confidence. Without repeats, a time or rate must be over twofold ahead."
)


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
    noun: str = ""
    """For a cost, as in `3 times the disk`."""
    most: float | None = None
    """The most possible, where its unit does not say. 0 for a figure that has no bar."""
    plus: Callable[[Results, Series, Stage], str] | None = None
    """What a figure leaves out, to stand beside it."""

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
        if rough and reading.value and reading.value >= 100:
            reading = replace(reading, value=float(f"{reading.value:.2g}"))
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


def _times(ratio: float) -> str:
    number = f"{float(f'{ratio:.2g}'):,.1f}".removesuffix(".0")
    return "twice" if number == "2" else f"{number} times"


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
    doubt: str = "though this run gives no margin of error"
    """A clause on how sure a lead without intervals is."""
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
        if a.interval and b.interval:
            return bool(direction(a, b))
        if self.kind == "count":
            return self.score.words(a) != self.score.words(b)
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
        return cells | {one: replace(cells[one], best=True) for one in self._best(measure, rivals)}

    def _best(self, measure: Measure, rivals: Sequence[Reading]) -> list[Series]:
        """All that share first place in a column, or none where the run does not set them apart from the rest."""
        if not rivals or not measure.better or self.results.machines.bear_on(measure.metric):
            return []
        if measure is self.score:
            return self.leaders * (len(self.leaders) < len(rivals))
        best = max(rivals, key=measure.merit)
        shown = {one.series: one.words(number=measure.number(one)) for one in rivals}
        rest = [one for one in rivals if shown[one.series] != shown[best.series] and one.value != best.value]
        partial = best.facts.lower_bound or any(self._plus(measure, best) > self._plus(measure, one) for one in rest)
        if not rest or (measure.better == "lower" and partial) or any(self._close(measure, best, one) for one in rest):
            return []
        return [one.series for one in rivals if one not in rest]

    def _close(self, measure: Measure, a: Reading, b: Reading) -> bool:
        """Whether chance or the machine may have put two figures in their order."""
        if (shown := direction(a, b)) == 0 or (shown is None and a.unit in FULL_SCALES and len(self.leaders) > 1):
            return True
        timed = self._family(measure) in ("time", "contention")
        rough = any(one.facts.noisy or (timed and self.results.repeats_of(one.series) == 1) for one in (a, b))
        return rough and not _twofold(a, b)

    def _family(self, measure: Measure) -> str:
        metric = self.results.metrics.get(measure.metric)
        return metric.family if metric else ""

    def _plus(self, measure: Measure, reading: Reading) -> str:
        return measure.plus(self.results, reading.series, self.stage) if measure.plus else ""

    def _cell(self, table: Table, measure: Measure, reading: Reading) -> TableCell:
        if reading.value is None:
            gap = _GAPS.get(reading.row.outcome, reading.row.outcome) if reading.row else reading.gap
            return NOTHING if gap in (MISSING, NOT_TRIED) or reading.series.played else TableCell(gap, tone="quiet")
        ends = {format_value(end, reading.unit) for end in reading.interval or ()}
        detail = span(reading) if measure is self.score and not measure.spell and len(ends) > 1 else ""
        tone: Literal["", "quiet"] = "quiet" if reading.series.control else ""
        cell, most = table.brief(reading, measure.number(reading)), FULL_SCALES.get(reading.unit, measure.most)
        return replace(cell, detail=detail or self._plus(measure, reading), tone=tone, most=most)

    def _caveats(self) -> Iterator[str]:
        results = self.results
        if self.score.metric == results.recall and len(self.ranks) > 1:
            asked = counted(self.scores[self.subjects[0]].n, "question", "questions")
            # A run can find a smaller gap than it is likely to, so beside a lead this would seem to deny it.
            least = least_difference(results, self.stage, self.score.slice) if self.leaders[1:] else None
            gap = f"a gap in recall under {least:.2g}" if least and least < _WIDE else "even a wide gap in recall"
            yield f"{asked} may miss {gap}." if least else f"Recall rests on {asked}."
        if self.ranks and (mixed := self._mixed()):
            yield mixed
        families = set(map(self._family, self._measures))
        if len(repeats := {results.repeats_of(one) for one in self.order}) > 1:
            yield f"Each system was measured {min(repeats)} to {max(repeats)} times."
        elif results.repeats == 1 and families.intersection(_VARYING):
            yield "Measured once (see --repeats)."
        elif results.repeats > 1 and not self.score.spell and self.score.metric in results.metrics:
            alone = any(one.repeat for one in self.scores.values())
            yield "Of one repeat alone." if alone else f"Means of {results.repeats} repeats."
        reasons = defaultdict(list)
        for one, why in self.apart.items():
            if not one.control and self.ranks:
                reasons[why].append(one.name)
        if reasons:
            yield f"Not ranked: {'; '.join(f'{named(names)} ({why})' for why, names in reasons.items())}."

    def _mixed(self) -> str:
        """How little a rank on a data set's questions may say of the log that they were mixed into."""
        workload = self.results.manifest.workload
        record = next((one for one in workload.stages if one.stage == self.stage.per_agent), None)
        if not record or "mix_events" not in workload.details:
            return ""
        filler = round(record.events * float(workload.details.get(f"filler_share_at_{record.stage}", 0)))
        own = max(record.events - int(workload.details["mix_events"]) - filler, 0)
        share = 100 * own / record.events
        return (
            f"Your log is {own:,} of {record.events:,} events ({share:.{1 if share < 10 else 0}f}%). The questions are "
            "the data set's, so another may rank otherwise: `memcurve questions` writes some on your own text."
        )

    def terms(self) -> dict[str, str]:
        terms = {"Rank": _RANK} if len(self.ranks) > 1 else {}
        terms |= {one.title: one.meaning for one in self._measures}
        if not self.score.spell and any(one.interval for one in self.scores.values()):
            terms[self.score.title] += " The range is its 95% interval."
        if "event" in self._at:
            terms["Event"] = "One stored message or note."
        if any(one.control for one in self.order):
            terms["Yardstick"] = "A control that shows what a score is worth, such as keeping nothing."
        return terms

    def lead(self, claim: str = "") -> str:
        """Who leads, by how much, and whether that is certain; or another `claim`, with where it holds."""
        claim = claim or (self._ranking() if self.ranks else self._without_ranks())
        going = self.results.manifest.state in ("queued", "running")
        if (short := [one.name for one in self.order if not (one.control or self._got_here(one))]) and self.scores:
            verb = f"{'has' if len(short) == 1 else 'have'} yet to" if going else "did not"
            claim += f"; {named(short)} {verb} get this far"
        opening, joint = ", ".join(filter(None, ("so far" * going, self._at))), ","
        if len(self.leaders) > 1:
            opening, joint = f"no {'verdict' if self._too_few_clusters else 'clear winner'} {opening}".strip(), ":"
        said = f"{opening}{joint} {claim}." if opening else f"{claim}."
        # A system's name keeps its case.
        return said if not opening and said.startswith(tuple(one.name for one in self.order)) else capitalized(said)

    def _got_here(self, series: Series) -> bool:
        return any(self.of(one, series).value is not None for one in self._measures) or all(
            cell.state == "done" for cell in self.results.cells(series)
        )

    def _said(self, one: Series) -> str:
        return self.score.said.format(self.score.words(self.scores[one]))

    def _has(self, one: Series) -> str:
        return f"{one.name} {(self.score.alone or f'has {self.score.said}').format(self.score.words(self.scores[one]))}"

    @cached_property
    def _too_few_clusters(self) -> bool:
        """Whether the systems share a rank only because no gap between them could be judged."""
        if not self.paired or len(self.leaders) < max(len(self.ranks), 2) or self._family(self.score) == "scenarios":
            return False
        found = places(self.results, self.score.metric, self.stage, self.score.slice)
        return not any(place.behind and place.behind.interval for place in found.values())

    def _range(self, scored: Sequence[Series]) -> str:
        first, last = scored[0], scored[-1]
        other = f" and {last.name} {self.score.words(self.scores[last])}" * (first != last)
        return self._has(first) + other + ", with the others between" * (len(scored) > 2)

    def _ranking(self) -> str:
        first, *rest = self.ranks
        if not rest:
            return self._has(first)
        if self._too_few_clusters:
            of = "histories" if self.results.manifest.workload.agents > 1 else "histories or subjects"
            return (
                f"{self._range(list(self.ranks))}, but the questions cover fewer than the {CLUSTERS_NEEDED} {of} that "
                "a verdict needs; ask about more of them (see --queries)"
            )
        if len(self.leaders) > 1:
            return self._tie()
        second = self.scores[rest[0]]
        shown = direction(self.scores[first], second)
        clear = self.kind == "sample" or bool(shown)
        # Ranges that overlap would seem to deny a lead that pairing shows.
        how = "compared question by question" * (shown == 0) if clear else self.doubt
        leads = f"{first.name} {'clearly ' * clear}leads with {'only ' * (self.score.better == 'lower')}"
        against = f"against {self.score.words(second)} for {rest[0].name}"
        return ", ".join(filter(None, (leads + self._said(first), against, how)))

    def _tie(self) -> str:
        first, last, count = self.leaders[0], self.leaders[-1], len(self.leaders)
        many = f"{'all ' * (count == len(self.ranks))}{count} systems"
        who = listed(one.name for one in self.leaders) if count < 4 else many
        tie = f"{who} tie{' for first' * (count < len(self.ranks))}"
        if self._said(first) == self._said(last):
            return f"{tie}, each with {self._said(first)}"
        least = self.score.words(self.scores[last])
        unrepeated = self.kind == "timing" and not (self.scores[first].interval or self.scores[last].facts.lower_bound)
        rule = "; without repeats, only a twofold gap counts" * unrepeated
        if count == 2:
            return f"{self._has(first)}, {last.name} {least}{rule}"
        return f"{tie}, from {self._said(first)} for {first.name} to {least} for {last.name}{rule}"

    def _without_ranks(self) -> str:
        if not (scored := [one for one in self.subjects if one in self.scores]):
            return "only controls have a result" if self.scores else f"{self.score.title} is known for no system"
        figures = self._range(scored)
        if not self.unranked and all(any(cell.scripted for cell in self.results.cells(one)) for one in scored):
            return f"nothing is ranked, because no real language model was used: {figures}"
        why = self.unranked or f"no system is ranked ({listed(dict.fromkeys(self.apart[one] for one in scored))})"
        return f"{figures}, but {why}"

    def _pair(self, measures: Sequence[Measure]) -> tuple[list[Measure], Series, Series | None]:
        """The figures that the first has, and the second; or in a tie, the best in the first figure."""
        first, *rest = self.subjects
        alike = (one for one in measures if one.said and not self.results.machines.bear_on(one.metric))
        if not (shown := [one for one in alike if self.of(one, first).value is not None]):
            return [], first, None
        rivals = [one for one in self.leaders[1:] or rest[:1] if all(self.of(m, one).value is not None for m in shown)]
        return shown, first, max(rivals, key=lambda one: shown[0].merit(self.of(shown[0], one)), default=None)

    def beside(self, verb: str, *measures: Measure) -> str:
        """Some figures of the first, against its rival's."""
        shown, first, rival = self._pair(measures)
        if not shown:
            return ""

        def figures(series: Series) -> str:
            return listed(one.said.format(one.words(self.of(one, series))) for one in shown)

        own = f"{first.name} {verb} {figures(first)}"
        if not rival or figures(first) == figures(rival):
            return f"{own}, as does {rival.name}." if rival else f"{own}."
        theirs = figures(rival) if shown[1:] else shown[0].words(self.of(shown[0], rival))
        return f"{own}, against {theirs} for {rival.name}."

    def cost(self, *measures: Measure) -> str:
        """The costs in which the first and its rival differ, as ratios. Without such ratios, the figures."""
        shown, first, rival = self._pair(measures)
        more: dict[Series, list[str]] = defaultdict(list)
        for measure in shown if rival else ():
            low, high = sorted((self.of(measure, one) for one in (first, rival) if one), key=lambda one: one.value or 0)
            if low.value == high.value:
                continue
            if not (low.value and high.value) or low.facts.lower_bound or high.facts.lower_bound:
                return self.beside("needs", *measures)
            if (ratio := high.value / low.value) >= _WORTH_SAYING and not self._close(measure, low, high):
                about = "about " * (low.facts.noisy or high.facts.noisy)
                more[high.series].append(f"{about}{_times(ratio)} the {measure.noun}")
        if not (rival and more):
            return self.beside("needs", *measures)
        dear, other = (first, rival) if first in more else (rival, first)
        back = f", which needs {listed(more[other])}" if other in more else ""
        return f"{dear.name} needs {listed(more[dear])} of {other.name}{back}."
