"""The order of a run's systems at one stage, with ties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from memcurve_analysis.charts import Chart
from memcurve_analysis.findings.groups import direction, telling, why_unranked
from memcurve_analysis.measurements import ALL
from memcurve_analysis.places import places
from memcurve_analysis.results import FULL_SCALES, Reading, Results, Series, Stage

_BEYOND_NOISE = 2
"""The factor by which two timings without intervals must differ to be put in order."""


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
    def at(self) -> str:
        at = at_words(self.stage)
        return at[0].lower() + at[1:] if self.where is None else self.where

    def close(self, measure: Measure, a: Reading, b: Reading) -> bool:
        """Whether chance or the machine may have put two figures in their order."""
        if (shown := direction(a, b)) == 0 or (shown is None and a.unit in FULL_SCALES and len(self.leaders) > 1):
            return True
        timed = self.family(measure) in ("time", "contention")
        rough = any(one.facts.noisy or (timed and self.results.repeats_of(one.series) == 1) for one in (a, b))
        return rough and not _twofold(a, b)

    def family(self, measure: Measure) -> str:
        metric = self.results.metrics.get(measure.metric)
        return metric.family if metric else ""

    @cached_property
    def measures(self) -> list[Measure]:
        """Without those that no system has."""
        had = (one for one in self.others if any(self.of(one, series).value is not None for series in self.order))
        return [self.score, *had]
