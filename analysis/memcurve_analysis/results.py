"""A run's measurements, arranged for looking up: by metric, series and stage."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol, Self

from memcurve_analysis.across import pooled_afresh
from memcurve_analysis.catalogue import metrics_by_name
from memcurve_analysis.formatting import format_count, format_value, series_label
from memcurve_analysis.growth import BEND, GROWTH, curve_slice
from memcurve_analysis.interim import events_of, interim_name
from memcurve_analysis.machines import UNLIKE, hardware, machines_of, timing_names
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measurements import (
    ALL,
    ERRORS,
    LEFT_OUT,
    NO_FACTS,
    PANEL,
    Facts,
    Measurement,
    join_pairs,
    split_pairs,
)
from memcurve_analysis.measurements import UNSUPPORTED as SOME_UNSUPPORTED
from memcurve_analysis.noise import NOISY
from memcurve_analysis.notes import remarks_of
from memcurve_analysis.samples import Sample
from memcurve_analysis.suites import find_suite
from memcurve_analysis.tenfold import TENFOLD, tenfold_slice

CLIENT_ONLY = "client only"
FULL_SCALES = {"share": 1, "points": 100}
"""The units that run from 0 to a fixed end."""
STAND_IN = "the scripted model, a stand-in"
MISSING, UNSUPPORTED = "missing", "unsupported"
NOT_TRIED = "not tried"
"""The gap at a size that only other systems' searches came to."""
CUT_SHORT = ("error", "timeout", "stopped")
_SOME_FAILED = "some are unsupported or had an error, and so did not pass"
CONTROLS = ("null", "recent")
_YARDSTICKS = {
    "null": "no memory",
    "recent": "keeps only the latest events",
    "no-memory": "gives nothing",
    "gold-evidence": "gives just the right events",
    "history-in-order": "the history from its start",
    "history-hashed": "the history, shuffled",
    "full-context": "the whole history",
}
_LONGEST_SETTINGS = 32

Samples = Callable[[str], Iterable[tuple[int, Sample]]]
"""Gives each sample of a kind, with its cell's number."""


class Stored(Protocol):
    """A run in a bundle or in the database."""

    def manifest(self) -> Manifest: ...

    def measurements(self) -> list[Measurement]: ...

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]: ...


@dataclass(frozen=True, slots=True)
class Axis:
    """What a chart's horizontal axis counts, and how a row says where on it it lies."""

    noun: str
    """In the plural."""
    heading: str
    """Over a column of sizes."""
    title: str
    """Under a chart."""
    column: Literal["stage", "agents", "params", "slice"] = "stage"
    key: str = ""
    """In `params` or `slice`, and in exported points."""
    searched: bool = False
    """Whether each system has sizes of its own, so that one which it lacks is no gap."""


EVENTS = Axis("events", "Events per agent", "events stored per agent")
BACKGROUND = Axis("background events", "Events", "events in the background")


@dataclass(frozen=True, slots=True)
class Stage:
    """A history size at which the run measured, or meant to; or one point within it, such as a budget or a rate."""

    per_agent: int
    events: int | None
    """Over all agents; None where no system got that far."""
    axis: Axis = EVENTS
    at: int | None = None
    """The point on `axis` to which it is narrowed."""
    histories: int = field(default=1, compare=False)
    """The number of agents whose events `events` adds up."""

    def along(self, axis: Axis, at: int) -> Self:
        return replace(self, axis=axis, at=at)

    @property
    def whole(self) -> Self:
        """No longer narrowed by `params` or `slice`."""
        return replace(self, axis=EVENTS, at=None) if self.axis.column in ("params", "slice") else self

    @property
    def agents(self) -> int | None:
        """Where it is narrowed to the rows of so many."""
        return self.at if self.axis.column == "agents" else None

    @property
    def size(self) -> int | None:
        """Its place on a chart's horizontal axis. A history is measured in one agent's events, never in a sum."""
        return self.at or (self.per_agent if self.events and self.histories > 1 else self.events)

    @property
    def uneven(self) -> bool:
        """Whether some agents' histories are shorter than its size."""
        return self.histories > 1 and (self.events or 0) < self.per_agent * self.histories

    @property
    def label(self) -> str:
        if self.size is None:
            return f"{format_count(self.per_agent)} events per agent"
        if self.histories > 1 and not self.at:
            return f"{'up to ' * self.uneven}{format_count(self.size)} {self.axis.noun} per agent"
        noun = self.axis.noun.removesuffix("s") if self.at == 1 else self.axis.noun
        each = f" of {format_count(self.per_agent)} events" if self.agents else ""
        return f"{format_count(self.size)} {noun}{each}"

    def narrow(self, column: str, pairs: str) -> str:
        """The `params` or `slice` of its rows."""
        return join_pairs({**split_pairs(pairs), self.axis.key: self.at}) if self.axis.column == column else pairs


@dataclass(frozen=True, slots=True)
class Series:
    """A system in one configuration, over all of its repeats."""

    system: str
    params: str
    client_only: bool = field(default=False, compare=False)
    played: bool = field(default=False, compare=False)
    """Whether it is a control that the lab played itself, and so has no cost."""
    modes_off: tuple[str, ...] = field(default=(), compare=False)
    aside: str = field(default="", compare=False)
    """Ends its label, where a table has several rows for it."""
    short: str = field(default="", compare=False)
    """Set by `with_short_names`."""

    @property
    def label(self) -> str:
        """It carries the warning, so that no legend or table can leave it out."""
        mark = f" [{CLIENT_ONLY}]" if self.client_only else " [control]" if self.played else ""
        return series_label(self.system, self.params, self.modes_off) + mark + self.aside

    @property
    def plain_label(self) -> str:
        return replace(self, modes_off=()).label

    @property
    def name(self) -> str:
        """With only the settings that tell it from the others of its run."""
        mark = f" [{CLIENT_ONLY}]" * self.client_only
        return (self.short or series_label(self.system, self.params, self.modes_off)) + mark + self.aside

    def in_repeat(self, repeat: int, of: int) -> Self:
        return replace(self, aside=f"{self.aside}, repeat {repeat}") if of > 1 else self

    @property
    def control(self) -> bool:
        return self.played or self.system in CONTROLS

    @property
    def role(self) -> str:
        """What a control is, in a few words."""
        return _YARDSTICKS.get(self.system, "") * self.control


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
    row: Measurement | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return self.words()

    def words(self, *, brief: bool = False, number: str | None = None) -> str:
        """A figure as every surface writes it. `number` stands for its value, where that is spelled otherwise.

        A page has footnotes for its remarks. Where there is no room for those, `brief` gives it `marks`.
        """
        if self.value is None:
            return self.gap if not brief else self.row.outcome if self.row and self.row.outcome in CUT_SHORT else "-"
        number = number or format_value(self.value, self.unit)
        if not brief:
            return "at least " * self.facts.lower_bound + number
        marks = "".join(mark for mark in "*+~" if mark in self.marks)
        missing = f" ({self.facts.missing_repeats} missing)" if self.facts.missing_repeats else ""
        return "≥" * self.facts.lower_bound + number + marks + missing

    @property
    def marks(self) -> dict[str, str]:
        """Those of its brief words, each with its meaning."""
        if self.value is None:
            return {} if self.row and self.row.outcome in CUT_SHORT else {"-": "not measurable or unsupported"}
        facts, failed = self.facts, {ERRORS, SOME_UNSUPPORTED}.intersection(self.facts.flags)
        meanings = {
            "≥": "a lower bound" * facts.lower_bound,
            "In brackets": "the repeats that gave no figure, which the mean leaves out" * bool(facts.missing_repeats),
            "*": _SOME_FAILED if failed else "as the system reports it" * self.reported,
            "+": "there are more, which the lab could not measure" * (LEFT_OUT in facts.flags),
            "~": f"timed on a {NOISY}; run it again when the machine is quiet" * facts.noisy,
        }
        return {mark: meaning for mark, meaning in meanings.items() if meaning}


class Total(NamedTuple):
    """A count over all repeats together."""

    found: int
    among: int
    rows: list[Measurement]
    """Those that have a value."""


class MachineNames:
    """Each is named by the facts in which it differs from the others."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        kinds = [hardware(machine) for machine in machines_of(manifest)]
        self.several = len(kinds) > 1
        self._differing = [key for key in kinds[0] if any(kind.get(key) != kinds[0][key] for kind in kinds)]
        self._timings = timing_names(manifest) if self.several else set()

    def bear_on(self, metric: str) -> bool:
        """Whether its figures are of unlike machines, and depend on them."""
        return metric in self._timings

    def remarks(self, metric: str, cells: Iterable[CellRecord]) -> Iterator[str]:
        """For a figure of these cells. There are none unless the machine bears on it."""
        if self.bear_on(metric):
            for facts in map(hardware, machines_of(self._manifest, cells)):
                named = (f"{key.removesuffix('_bytes').replace('_', ' ')} {facts.get(key)}" for key in self._differing)
                yield f"On the machine with {', '.join(named)}"


class Results:
    """One run. Without `samples`, the tables that quote them have no rows."""

    def __init__(self, manifest: Manifest, rows: Sequence[Measurement], samples: Samples = lambda _: ()) -> None:
        self.manifest, self.samples = manifest, samples
        self.measurements = rows = self._completed(manifest, rows)
        self.k: int = manifest.plan["k"]
        self.repeats: int = manifest.plan["repeats"]
        self.recall = f"recall@{self.k}"
        self.recall_slice = PANEL if any(record.panel for record in manifest.workload.stages) else ALL
        """The questions over which recall is followed from size to size."""
        self.suite: str = manifest.plan["suite"]
        suite = find_suite(self.suite)
        self.scoring, self.views = suite.scoring, suite.views
        self.options = manifest.plan.get("options", {})
        self.metrics = metrics_by_name(self.k, self.suite)
        self.untimed = set[str]() if manifest.timed else timing_names(manifest)
        """The metrics that the run did not set out to measure. Tables and charts leave them out."""
        self.series = with_short_names(map(self.series_of, manifest.cells))
        known = {series: series for series in self.series}
        self.series_by_cell = {cell.number: known[self.series_of(cell)] for cell in manifest.cells}
        self.stages = self.views.stages(manifest, self._whole_stages())
        self._valued = {
            (Series(row.system, row.params), (row.stage, agents))
            for row in rows
            if row.value is not None
            for agents in (None, row.agents)
        }
        valued = {place for _, place in self._valued}
        self.measured_stages = [stage for stage in self.stages if (stage.per_agent, stage.agents) in valued]
        self.machines = MachineNames(manifest)
        self.noisy = any(row.facts.noisy for row in rows if row.value is not None)
        self._rows: dict[tuple[str, int | None], dict[tuple[str, str, str], list[Measurement]]] = defaultdict(dict)
        for row in rows:
            self._rows[row.metric, row.stage].setdefault((row.slice, row.system, row.params), []).append(row)

    @classmethod
    def of(cls, run: Stored) -> Self:
        return cls(run.manifest(), run.measurements(), run.samples)

    @staticmethod
    def _completed(manifest: Manifest, rows: Sequence[Measurement]) -> Sequence[Measurement]:
        return pooled_afresh(manifest, rows)

    def repeats_of(self, series: Series) -> int:
        """They differ among joined runs."""
        return self.repeats

    def set_apart(self, series: Series) -> str:
        """Why it is not ranked among joined runs, if so."""
        return ""

    def _whole_stages(self) -> list[Stage]:
        rows = self.measurements
        # A stage that was cut short has only a part of its events, so a row without a value says nothing of its size.
        events: dict[int, int | None] = {row.stage: None for row in rows if row.stage is not None}
        events |= {row.stage: row.events for row in rows if row.stage is not None and row.value is not None}
        events |= {record.stage: record.events for record in self.manifest.workload.stages}
        axis = BACKGROUND if self.scoring.axis == "background" else EVENTS
        agents = self.manifest.workload.agents
        return [Stage(per_agent, events[per_agent], axis, histories=agents) for per_agent in sorted(events)]

    @staticmethod
    def series_of(cell: CellRecord) -> Series:
        return Series(cell.system, cell.params, cell.verified == CLIENT_ONLY, cell.control, tuple(cell.modes_off))

    def capabilities(self, series: Series) -> list[str]:
        """Those that it declared."""
        return next((cell.info.get("capabilities") or [] for cell in self.cells(series) if cell.info), [])

    def history(self, stage: Stage) -> int:
        """The mean number of events that an agent has."""
        agents = stage.agents or self.manifest.workload.agents
        return max(stage.events // agents, 1) if stage.events else stage.per_agent

    def sizes_words(self, first: Stage, last: Stage) -> str:
        """As in `300 to 3k events`."""
        start, end = (stage.label.removeprefix("up to ") for stage in (first, last))
        return f"{start.split()[0]} to {end}"

    def chance(self, stage: Stage, slice: str = ALL) -> float | None:
        """The recall of picking blindly. Where it was not stored, it is known only if all histories are as long."""
        stored = self._of_questions("chance_recall", stage, slice)
        even = stage.agents or self.manifest.workload.agents == 1
        return min(self.k / self.history(stage), 1) if stored is None and even else stored

    def vacuous_share(self, stage: Stage, slice: str = ALL) -> float:
        stored = self._of_questions("vacuous_share", stage, slice)
        return float(self.history(stage) <= self.k) if stored is None else stored

    def _of_questions(self, metric: str, stage: Stage, slice: str) -> float | None:
        """A figure that is the same for every system."""
        whole = stage.whole if stage.axis.column == "params" else stage
        rows = (row for series in self.series for row in self.rows(metric, series, whole, slice))
        return next((row.value for row in rows if row.value is not None), None)

    def reached(self, series: Series) -> Stage | None:
        """The last stage at which it has any figure."""
        return next((at for at in reversed(self.stages) if (series, (at.per_agent, at.agents)) in self._valued), None)

    def last_stages(self) -> list[tuple[Series, Stage]]:
        """Each series that has any figure, with the stage that it reached."""
        return [(series, stage) for series in self.series if (stage := self.reached(series))]

    def value(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> float | None:
        """The figure that stands for all repeats, where there is one."""
        rows = self.rows(metric, series, stage, slice)
        return rows[0].value if rows and (rows[0].repeat is None or self.repeats_of(series) == 1) else None

    def cells(self, series: Series) -> list[CellRecord]:
        return [cell for cell in self.manifest.cells if Series(cell.system, cell.params) == series]

    def slices(self, metric: str, stage: Stage) -> list[str]:
        """The slices in which any series has a row of a metric."""
        groups = self._rows.get((metric, stage.per_agent), {}).items()
        found = {key[0] for key, rows in groups if any(stage.agents in (None, row.agents) for row in rows)}
        return sorted(found, key=natural)

    def _all_rows(self, metric: str, series: Series, stage: Stage, slice: str) -> list[Measurement]:
        key = stage.narrow("slice", slice), series.system, stage.narrow("params", series.params)
        rows = self._rows.get((metric, stage.per_agent), {}).get(key, [])
        return [row for row in rows if stage.agents in (None, row.agents)]

    def rows(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> list[Measurement]:
        """The row across repeats, or failing that each repeat's own."""
        rows = [row for row in self._all_rows(metric, series, stage, slice) if UNLIKE not in row.facts.flags]
        return [row for row in rows if row.repeat is None] or sorted(rows, key=lambda row: row.repeat or 0)

    def measurable(self, titles: Mapping[str, str]) -> dict[str, str]:
        """Of some metrics with their titles, all but the timings of an untimed run."""
        return {metric: title for metric, title in titles.items() if metric not in self.untimed}

    def has_rows(self, metric: str, stage: Stage, slice: str = ALL) -> bool:
        """Whether any series has one, be it only to say why there is no figure."""
        return metric not in self.untimed and any(self.rows(metric, series, stage, slice) for series in self.series)

    def repeat_rows(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> list[Measurement]:
        """Each repeat's own row."""
        rows = self._all_rows(metric, series, stage, slice)
        return sorted((row for row in rows if row.repeat), key=lambda row: row.repeat or 0)

    def total(self, metric: str, series: Series, stage: Stage) -> Total:
        """For counts of faults, where a mean would blur whether there was any."""
        rows = [row for row in self.repeat_rows(metric, series, stage) if row.value is not None]
        return Total(round(sum(row.value or 0 for row in rows)), sum(row.n for row in rows), rows)

    def growth(self, metric: str, series: Series) -> Measurement | None:
        """The fit of a metric's curve, where there is one."""
        rows = self._rows.get((GROWTH, None), {}).get((curve_slice(metric), series.system, series.params), [])
        return next(iter(rows), None)

    def interim(self, metric: str, series: Series) -> list[tuple[int, float]]:
        """The (events, value) of a curve's readings between stages. Only those of storage lie on the curve itself."""
        name, points = interim_name(metric), []
        for stage in self.stages:
            for own in self.slices(name, stage):
                if (value := self.value(name, series, stage, own)) is not None:
                    points.append((events_of(own), value))
        return sorted(points)

    def bend(self, metric: str, series: Series) -> Measurement | None:
        """Its value is the size at which a curve's floor gives way to growth, or its growth `LEVELS_OFF`."""
        rows = self._rows.get((BEND.name, None), {}).get((curve_slice(metric), series.system, series.params), [])
        return next((row for row in rows if row.value is not None), None)

    def tenfold(self, metric: str, series: Series, through: Stage | None = None, slice: str = ALL) -> Reading:
        """How much a curve grew over the last tenfold before the reading's `stage`. It has no `row` without a curve.

        The curve runs along events, or along agents `through` a step. Its `unit` tells a factor from a difference.
        """
        key = (
            tenfold_slice(metric, slice),
            series.system,
            through.narrow("params", series.params) if through else series.params,
        )
        rows = self._rows.get((TENFOLD.name, through.per_agent if through and through.agents else None), {}).get(key)
        if not rows:
            return Reading(series=series, stage=through or self.stages[-1], unit="")
        row = min(rows, key=lambda row: row.agents)
        last = next((at for at in self.stages if at.events == row.events and at.agents in (None, row.agents)), None)
        return self.reading_of(row, series, last or self.stages[-1])

    def reading(
        self, metric: str, series: Series, stage: Stage, slice: str = ALL, repeat: int | None = None
    ) -> Reading:
        """One repeat's figure, or else the one that stands for all. It has no `row` where there is none."""
        wanted = repeat or (1 if self.repeats_of(series) == 1 else None)
        rows = self._all_rows(metric, series, stage, slice)
        row = next((row for row in rows if row.repeat == wanted), None)
        return self.reading_of(row, series, stage) if row else Reading(series=series, stage=stage, unit="")

    def readings(self, metric: str, series: Series, stage: Stage, slice: str = ALL) -> list[Reading]:
        """Never empty: where there is no row, there is a gap with the best reason known."""
        rows = self.rows(metric, series, stage, slice)
        if rows:
            return [self.reading_of(row, series, stage) for row in rows]
        if stage.axis.searched:
            return [Reading(series=series, stage=stage, unit=self.metrics[metric].unit, gap=NOT_TRIED)]
        if whole := next((row for row in self.rows(metric, series, stage) if row.value is None and row.note), None):
            return [replace(self.reading_of(whole, series, stage), n=0, repeat=None, reported=False)]
        remark = f"Missing: {self._why_no_row(series)}"
        return [Reading(series=series, stage=stage, unit=self.metrics[metric].unit, remarks=(remark,))]

    def _why_no_row(self, series: Series) -> str:
        for cell in self.cells(series):
            if cell.state != "done":
                return cell.note or "the cell had not got this far"
        return "the run has no such figure"

    def reading_of(self, row: Measurement, series: Series, stage: Stage) -> Reading:
        return Reading(
            series=series,
            stage=stage,
            unit=row.unit,
            value=row.value,
            interval=None if row.low is None or row.high is None else (row.low, row.high),
            n=row.n,
            repeat=row.repeat if self.repeats_of(series) > 1 else None,
            reported=row.source == "reported",
            remarks=tuple(self._remarks(row, series, stage)),
            gap=_gap(row),
            facts=row.facts,
            row=row,
        )

    def shared_model(self, series: Series, stage: Stage) -> str:
        """The name and RAM of the embedding model that a system uses, or nothing."""
        model = self.manifest.embedder
        if not model or not self.rows("embedding_calls", series, stage):
            return ""
        size = self.shared_model_bytes(series, stage)
        return f"{model.name}, {'of unknown size' if size is None else format_value(size, 'bytes')}"

    def shared_model_bytes(self, series: Series, stage: Stage) -> float | None:
        model = self.manifest.embedder
        return None if not model or model.device == "remote" else self.value("shared_ram_bytes", series, stage)

    def _remarks(self, row: Measurement, series: Series, stage: Stage) -> Iterator[str]:
        note = "; ".join(remarks_of(row.note, of_a_trial=stage.axis.searched))
        if row.value is None:
            yield f"{_gap(row).capitalize()}: {note or row.outcome}"
            return
        yield from [f"By {STAND_IN}"] * row.facts.scripted
        cells = (cell for cell in self.manifest.cells if self.series_of(cell) == series)
        yield from self.machines.remarks(row.metric, (cell for cell in cells if row.repeat in (None, cell.repeat)))
        if row.source == "reported":
            yield "Reported by the system, not measured by the lab"
        if row.metric == self.recall and (share := self.vacuous_share(stage, row.slice)):
            some = "" if share == 1 else f" for {share:.0%} of the questions"
            yield f"Vacuous{some}: k = {self.k} reaches the number of an agent's events, so returning them all would do"
        if row.metric == "serving_ram_bytes" and (model := self.shared_model(series, stage)):
            yield f"Without the shared model {model}"
        if row.metric == "ingest_events_per_s" and any(cost.value for cost in self.rows("embedding_s", series, stage)):
            yield "Leaves out the embedding model's time, which is given under Embedding cost"
        # By itself, since a long note is clipped.
        yield from [f"{NOISY.capitalize()}: other work was competing for its cores"] * row.facts.noisy
        yield from [f"Note: {note}"] * bool(note)


def _gap(row: Measurement) -> str:
    return UNSUPPORTED if row.outcome == UNSUPPORTED else MISSING


def natural(text: str) -> list[tuple[str, float]]:
    """Sorts 40 before 200."""
    return [(words, float(number or -1)) for words, number in re.findall(r"([^0-9]*)([0-9]+(?:\.[0-9]+)?)?", text)]


def series_order(series: Series) -> tuple[bool, list[tuple[str, float]], str]:
    """By name, with the controls last. The order of cells will not do, as it is shuffled."""
    return series.control, natural(series.plain_label), series.plain_label


def with_short_names(series: Iterable[Series]) -> list[Series]:
    """In order. Each keeps the settings in which those of its system differ, or is numbered where they are long."""
    ordered = sorted(set(series), key=series_order)
    shorts: dict[Series, str] = {}
    for system in {one.system for one in ordered}:
        kin = {one: split_pairs(one.params).items() for one in ordered if one.system == system}
        common = set.intersection(*map(set, kin.values()))
        own = {one: ", ".join(map("=".join, sorted(pairs - common))) for one, pairs in kin.items()}
        long = max(map(len, own.values())) > _LONGEST_SETTINGS
        for number, one in enumerate(kin, 1):
            name, params = (f"{system} #{number}", "") if long else (system, own[one])
            shorts[one] = series_label(name, params, one.modes_off)
    return [replace(one, short=shorts[one]) for one in ordered]
