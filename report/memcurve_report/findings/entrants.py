"""A system's figures, from whichever of some like runs measured it best. Nothing is pooled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from memcurve_analysis.formatting import format_count
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_report.leaderboard.entrants import why_unranked

CUT_SHORT = ("stopped", "error", "timeout")
NOT_RUN = "not run"


class Run(Results):
    """A view, as the findings use it."""

    def reading_of(self, row: Measurement, series: Series, stage: Stage) -> Reading:
        return self._reading(row, series, stage)

    def unranked(self, series: Series) -> str:
        return why_unranked(self, series, by_model=False)


@dataclass(frozen=True, eq=False)
class Entrant:
    """One system, with the runs that have it: the one with the most repeats first."""

    series: Series
    runs: Sequence[Run]
    _sources: dict[tuple[str, Stage, str], Run | None] = field(default_factory=dict, repr=False)

    @property
    def label(self) -> str:
        return self.series.label

    @cached_property
    def unranked(self) -> str:
        """Why no sentence sets it against the others, if so."""
        return next(filter(None, (run.unranked(self.series) for run in self.runs)), "")

    @cached_property
    def stages(self) -> list[Stage]:
        """Those at which it was meant to be measured."""
        return sorted({stage for run in self.runs for stage in run.stages}, key=lambda stage: stage.per_agent)

    def source(self, metric: str, stage: Stage, slice: str = ALL) -> Run | None:
        """The run that gives a figure."""
        if (metric, stage, slice) not in self._sources:
            having = (run for run in self.runs if run.value(metric, self.series, stage, slice) is not None)
            self._sources[metric, stage, slice] = next(having, None)
        return self._sources[metric, stage, slice]

    def reading(self, metric: str, stage: Stage, slice: str = ALL) -> Reading:
        """The figure that stands for all repeats, or the gap with its reason."""
        if run := self.source(metric, stage, slice):
            return run.readings(metric, self.series, stage, slice)[0]
        planned = next((run for run in self.runs if stage in run.stages), None)
        gap = Reading(series=self.series, stage=stage, unit=self.runs[0].metrics[metric].unit, gap=NOT_RUN)
        if planned is None:
            return gap
        first = planned.readings(metric, self.series, stage, slice)[0]
        if self.stopped_at is not None and stage.per_agent > self._reached:
            why = first.remarks if first.value is None and planned.rows(metric, self.series, stage, slice) else ()
            return replace(gap, gap=f"stopped at {format_count(self.stopped_at)}", remarks=why)
        if first.value is None:
            return replace(first, repeat=None)
        return replace(gap, gap="unfinished", remarks=("Its repeats have yet to be combined",))

    def curve(self, metric: str) -> list[Reading]:
        """Its figures, without the gaps."""
        return [self.reading(metric, stage) for stage in self.stages if self.source(metric, stage)]

    def repeats(self, metric: str, stage: Stage) -> int:
        """How many stand behind a figure."""
        run = self.source(metric, stage)
        if run is None:
            return 0
        return sum(row.value is not None for row in run.repeat_rows(metric, self.series, stage))

    def growth(self, metric: str) -> Measurement | None:
        """The fit that reaches furthest, and of those the one over the most stages."""
        fits = (fit for run in self.runs if (fit := run.growth(metric, self.series)))
        return max(fits, key=lambda fit: (fit.events, fit.n), default=None)

    @cached_property
    def stopped_at(self) -> int | None:
        """The events that it held when it was cut short, unless another run or repeat took it further."""
        held = [
            row.events
            for run in self.runs
            for stage in run.stages
            for row in run.repeat_rows(run.recall, self.series, stage)
            if stage.per_agent > self._reached and row.outcome in CUT_SHORT
        ]
        return max(held, default=None)

    @cached_property
    def _reached(self) -> int:
        return max((stage.per_agent for run in self.runs if (stage := self._finished(run))), default=0)

    def _finished(self, run: Run) -> Stage | None:
        def whole(stage: Stage) -> bool:
            return any(row.outcome not in CUT_SHORT for row in run.repeat_rows(run.recall, self.series, stage))

        return next(filter(whole, reversed(run.stages)), None)


def amount(reading: Reading) -> float:
    """The value of one that is known to have one."""
    assert reading.value is not None
    return reading.value


def capped(reading: Reading) -> bool:
    """Whether timeouts made it a lower bound."""
    return reading.facts.lower_bound


def direction(a: Reading, b: Reading) -> int | None:
    """1 or -1 where b's interval lies wholly over or under a's, 0 where they overlap, and None where one has none."""
    if not (a.interval and b.interval):
        return None
    if b.interval[0] > a.interval[1] and not capped(a):
        return 1
    return -1 if b.interval[1] < a.interval[0] and not capped(b) else 0
