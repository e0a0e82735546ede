"""A run's measurements, arranged for looking up: by metric, series and stage."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from memcurve_analysis.across import pooled_afresh
from memcurve_analysis.catalogue import SCALING, metrics_by_name
from memcurve_analysis.facts import NO_FACTS, Facts
from memcurve_analysis.fits import GROWTH, curve_slice
from memcurve_analysis.formatting import format_value, series_label
from memcurve_analysis.machine_names import MachineNames
from memcurve_analysis.machines import UNLIKE
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import ALL, BUDGET_PARAM, CUTOFF_PARAM, Measurement, join_pairs, split_pairs
from memcurve_analysis.noise import NOISY
from memcurve_analysis.notes import remarks_of
from memcurve_analysis.stages import Stage, stages_of
from memcurve_suites.agents.metrics import AGENTS, FITTED
from memcurve_suites.common.scenarios.scorecard import KIND as SCENARIOS

CLIENT_ONLY = "client only"
FULL_SCALES = {"share": 1, "points": 100}
"""The units that run from 0 to a fixed end."""
STAND_IN = "the scripted model, a stand-in"
MISSING, UNSUPPORTED = "missing", "unsupported"
NOT_TRIED = "not tried"
"""The gap at a rate that only other systems' searches came to."""
CONTROLS = ("null", "recent")
_OF_MODELS = ("reader: ", "judge: ")
# These counts differ from trial to trial, and would make a remark for each point of a chart.
_OF_ONE_TRIAL = re.compile(r"^from [\d,]+ reads?$|(?<=^the history had grown) by .*")

_Place = tuple[int | None, int | None]
"""A stage, and in the agents suite a step."""


@dataclass(frozen=True, slots=True)
class Series:
    """A system in one configuration, over all of its repeats."""

    system: str
    params: str
    client_only: bool = field(default=False, compare=False)
    played: bool = field(default=False, compare=False)
    """Whether it is a control that the lab played itself, and so has no cost."""

    @property
    def label(self) -> str:
        """It carries the warning, so that no legend or table can leave it out."""
        mark = f" [{CLIENT_ONLY}]" if self.client_only else " [control]" if self.played else ""
        return series_label(self.system, self.params) + mark

    @property
    def control(self) -> bool:
        return self.played or self.system in CONTROLS


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A figure as it is shown, or the gap where it would be."""

    series: Series
    stage: Stage
    unit: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    n: int = 0
    repeat: int | None = None
    """Set only where one of several repeats stands alone."""
    reported: bool = False
    remarks: tuple[str, ...] = ()
    """What must be read with the figure, or why there is none."""
    gap: str = MISSING
    """The word that stands for it where there is no value."""
    facts: Facts = NO_FACTS

    @property
    def text(self) -> str:
        return (
            self.gap
            if self.value is None
            else "at least " * self.facts.lower_bound + format_value(self.value, self.unit)
        )


class Results:
    """One run, less its samples."""

    def __init__(self, manifest: Manifest, rows: Sequence[Measurement]) -> None:
        self.manifest = manifest
        self.measurements = rows = pooled_afresh(manifest, rows)
        self.k: int = manifest.plan["k"]
        self.repeats: int = manifest.plan["repeats"]
        self.recall = f"recall@{self.k}"
        self.suite: str = manifest.plan["suite"]
        self.scaling = self.suite == SCALING
        self.options = manifest.plan.get("options", {})
        self._even_histories = manifest.workload.agents == 1 or self.suite == AGENTS
        self.scenarios = manifest.workload.kind == SCENARIOS
        self.metrics = metrics_by_name(self.k, self.suite)
        self.series = sorted(set(map(self.series_of, manifest.cells)), key=series_order)
        self.stages = [replace(stage, background=self.scenarios) for stage in stages_of(manifest, rows)]
        self._valued = {(Series(row.system, row.params), self._place(row)) for row in rows if row.value is not None}
        valued = {place for _, place in self._valued}
        self.measured_stages = [stage for stage in self.stages if _place(stage) in valued]
        self.machines = MachineNames(manifest)
        self.noisy = any(row.facts.noisy for row in rows if row.value is not None)
        self._rows: dict[tuple[str, str, Series, _Place], list[Measurement]] = defaultdict(list)
        for row in rows:
            self._rows[row.metric, row.slice, Series(row.system, row.params), self._place(row)].append(row)

    def _place(self, row: Measurement) -> _Place:
        return row.stage, row.agents if self.suite == AGENTS and row.metric not in FITTED else None

    @staticmethod
    def series_of(cell: CellRecord) -> Series:
        return Series(cell.system, cell.params, cell.verified == CLIENT_ONLY, cell.control)

    def capabilities(self, series: Series) -> list[str]:
        """Those that it declared."""
        return next((cell.info.get("capabilities") or [] for cell in self.cells(series) if cell.info), [])

    def history(self, stage: Stage) -> int:
        """The mean number of events that an agent has."""
        agents = stage.agents or self.manifest.workload.agents
        return max(stage.events // agents, 1) if stage.events else stage.per_agent

    def chance(self, stage: Stage, slice: str = ALL) -> float | None:
        """The recall of picking blindly. Where it was not stored, it is known only if all histories are as long."""
        stored = self._of_questions("chance_recall", stage, slice)
        return min(self.k / self.history(stage), 1) if stored is None and self._even_histories else stored

    def vacuous_share(self, stage: Stage, slice: str = ALL) -> float:
        stored = self._of_questions("vacuous_share", stage, slice)
        return float(self.history(stage) <= self.k) if stored is None else stored

    def _of_questions(self, metric: str, stage: Stage, slice: str) -> float | None:
        """A figure that is the same for every system."""
        whole = replace(stage, budget=None, cutoff=None)
        rows = (row for series in self.series for row in self.rows(metric, series, whole, slice))
        return next((row.value for row in rows if row.value is not None), None)

    def reached(self, series: Series) -> Stage | None:
        """The last stage at which it has any figure."""
        return next((stage for stage in reversed(self.stages) if (series, _place(stage)) in self._valued), None)

    def last_stages(self) -> list[tuple[Series, Stage]]:
        """Each series that has any figure, with the stage that it reached."""
        return [(series, stage) for series in self.series if (stage := self.reached(series))]

    def value(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> float | None:
        """The figure that stands for all repeats, where there is one."""
        rows = self.rows(metric, series, stage, slice)
        return rows[0].value if rows and (rows[0].repeat is None or self.repeats == 1) else None

    def cells(self, series: Series) -> list[CellRecord]:
        return [cell for cell in self.manifest.cells if Series(cell.system, cell.params) == series]

    def slices(self, metric: str, stage: Stage) -> list[str]:
        """The slices in which any series has a row of a metric."""
        return sorted({key[1] for key in self._rows if key[0] == metric and key[3] == _place(stage)}, key=natural)

    def rows(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> list[Measurement]:
        """The row across repeats, or failing that each repeat's own."""
        rows = self._rows.get((metric, stage.narrow(slice), _narrowed(series, stage), _place(stage)), [])
        rows = [row for row in rows if UNLIKE not in row.facts.flags]
        return [row for row in rows if row.repeat is None] or sorted(rows, key=lambda row: row.repeat or 0)

    def has_rows(self, metric: str, stage: Stage, slice: str = ALL) -> bool:
        """Whether any series has one, be it only to say why there is no figure."""
        return any(self.rows(metric, series, stage, slice) for series in self.series)

    def repeat_rows(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> list[Measurement]:
        """Each repeat's own row."""
        rows = self._rows.get((metric, stage.narrow(slice), _narrowed(series, stage), _place(stage)), [])
        return sorted((row for row in rows if row.repeat), key=lambda row: row.repeat or 0)

    def growth(self, metric: str, series: Series) -> Measurement | None:
        """The fit of a metric's curve, where there is one."""
        return next(iter(self._rows.get((GROWTH, curve_slice(metric), series, (None, None)), [])), None)

    def readings(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> list[Reading]:
        """Never empty: where there is no row, there is a gap with the best reason known."""
        rows = self.rows(metric, series, stage, slice)
        if rows:
            return [self._reading(row, series, stage) for row in rows]
        if stage.load:
            return [Reading(series=series, stage=stage, unit=self.metrics[metric].unit, gap=NOT_TRIED)]
        if whole := next((row for row in self.rows(metric, series, stage) if row.value is None and row.note), None):
            return [replace(self._reading(whole, series, stage), n=0, repeat=None, reported=False)]
        remark = f"Missing: {self._why_no_row(series)}"
        return [Reading(series=series, stage=stage, unit=self.metrics[metric].unit, remarks=(remark,))]

    def _why_no_row(self, series: Series) -> str:
        for cell in self.cells(series):
            if cell.state != "done":
                return cell.note or "the cell had not got this far"
        return "the run has no such figure"

    def _reading(self, row: Measurement, series: Series, stage: Stage) -> Reading:
        return Reading(
            series=series,
            stage=stage,
            unit=row.unit,
            value=row.value,
            interval=None if row.low is None or row.high is None else (row.low, row.high),
            n=row.n,
            repeat=row.repeat if self.repeats > 1 else None,
            reported=row.source == "reported",
            remarks=tuple(self._remarks(row, series, stage)),
            gap=_gap(row),
            facts=row.facts,
        )

    def _remarks(self, row: Measurement, series: Series, stage: Stage) -> Iterator[str]:
        # By itself, since a long note is clipped and the model may be a stand-in.
        models = [part for part in remarks_of(row.note) if part.startswith(_OF_MODELS)]
        remarks = [part for part in remarks_of(row.note) if part not in models]
        if stage.load:
            remarks = list(dict.fromkeys(filter(None, (_OF_ONE_TRIAL.sub("", part) for part in remarks))))
        if row.value is None:
            yield f"{_gap(row).capitalize()}: {'; '.join(remarks) or row.outcome}"
            return
        yield from [f"By {STAND_IN}"] * row.facts.scripted
        yield from (part[0].upper() + part[1:] for part in models)
        cells = (cell for cell in self.manifest.cells if self.series_of(cell) == series)
        yield from self.machines.remarks(row.metric, (cell for cell in cells if row.repeat in (None, cell.repeat)))
        if row.source == "reported":
            yield "Reported by the system, not measured by the lab"
        if row.metric == self.recall and (share := self.vacuous_share(stage, row.slice)):
            some = "" if share == 1 else f" for {share:.0%} of the questions"
            yield f"Vacuous{some}: k = {self.k} reaches the number of an agent's events, so returning them all would do"
        if row.metric == "ingest_events_per_s" and any(cost.value for cost in self.rows("embedding_s", series, stage)):
            yield "Leaves out the embedding model's time, which is given under Embedding cost"
        yield from (remark.capitalize() for remark in remarks if remark.startswith(NOISY))
        if note := "; ".join(remark for remark in remarks if not remark.startswith(NOISY)):
            yield f"Note: {note}"


def _place(stage: Stage) -> _Place:
    return stage.per_agent, stage.agents


def _gap(row: Measurement) -> str:
    return UNSUPPORTED if row.outcome == UNSUPPORTED else MISSING


def _narrowed(series: Series, stage: Stage) -> Series:
    added = {name: size for name, size in ((BUDGET_PARAM, stage.budget), (CUTOFF_PARAM, stage.cutoff)) if size}
    return Series(series.system, join_pairs({**split_pairs(series.params), **added})) if added else series


def natural(text: str) -> list[tuple[str, float]]:
    """Sorts 40 before 200."""
    return [(words, float(number or -1)) for words, number in re.findall(r"([^0-9]*)([0-9]+(?:\.[0-9]+)?)?", text)]


def series_order(series: Series) -> tuple[bool, list[tuple[str, float]], str]:
    """By name, with the controls last. The order of cells will not do, as it is shuffled."""
    return series.control, natural(series.label), series.label
