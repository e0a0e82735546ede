"""Tables as plain data. Their cells are already in words, so that every surface shows the same."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Literal, Self

from memcurve_analysis.formatting import format_value
from memcurve_analysis.gates import Answer
from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_analysis.results import FULL_SCALES, Reading, Results, Series, Stage

Tone = Literal["", "yes", "no", "quiet", "alarm"]
TONES: dict[Answer, Tone] = {"yes": "yes", "no": "no", "cannot tell": "quiet"}


@dataclass(frozen=True, slots=True)
class TableCell:
    """One cell."""

    text: str
    detail: str = ""
    """In smaller type."""
    tone: Tone = ""
    value: float | None = None
    """The figure, unrounded, for programs."""
    heat: float | None = None
    """From 0 to 1, for a shaded cell."""
    best: bool = False
    """Whether it is in first place in its column."""
    most: float | None = None
    """The value that fills its bar, where one is the most possible. 0 for no bar."""
    link: str = ""
    """The address of its evidence, where that is on another page."""
    reading: Reading | None = field(default=None, compare=False, repr=False)
    """What it shows, so that a report can lead from it to its evidence."""

    @property
    def words(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


NOTHING = TableCell("\N{EN DASH}", tone="quiet")


@dataclass(slots=True)
class Table:
    """A table with a row, or several, for each system."""

    name: str
    """In file names and JSON."""
    title: str
    lead: str
    columns: list[str]
    """Less the first, which names the system."""
    rows: list[tuple[Series, list[TableCell]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Numbered from 1."""
    prose: bool = False
    """Whether its cells hold sentences."""
    folded: bool = False
    """Whether a page shows it only on request."""
    picture: bool = True
    """Whether it is exported as one. A table that quotes samples is no figure."""
    sizes: list[str] = field(default_factory=list)
    """The n of each column, where its cells do not give their own."""
    across: str = ""
    """What its columns are, if it is to be shown with them as rows and the systems across."""
    legend: list[str] = field(default_factory=list)
    """The meanings of the marks in its brief cells."""

    def add(self, series: Series, *entries: TableCell) -> None:
        self.rows.append((series, list(entries)))

    def mark(self, *notes: str) -> str:
        """The footnote marks of some notes, which are added where they are new."""
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]
        return "".join(f" [{self.notes.index(note) + 1}]" for note in dict.fromkeys(notes))

    def figure(
        self, readings: Sequence[Reading], *, heat: bool = False, n: bool = False, remarks: bool = True
    ) -> TableCell:
        """A cell of readings, with their remarks as footnotes. There are several only for uncombined repeats."""
        marks = self.mark(*(remark for reading in readings for remark in reading.remarks if remarks))
        if len(readings) > 1:
            ranged = (f"{one.text} ({span(one)})" if one.interval else one.text for one in readings)
            return TableCell(", ".join(ranged) + marks, f"repeats {', '.join(str(one.repeat) for one in readings)}")
        (one,) = readings
        if one.value is None:
            return TableCell(one.text + marks, tone="quiet")
        details = [span(one), f"n = {one.n:,}" if n else "", f"repeat {one.repeat}" if one.repeat else ""]
        detail = ", ".join(filter(None, details))
        shade = one.value / FULL_SCALES[one.unit] if heat and one.unit in FULL_SCALES else None
        return TableCell(one.text + marks, detail, value=one.value, heat=shade, reading=one)

    def brief(self, reading: Reading, number: str | None = None) -> TableCell:
        """A cell for a run's summary: marks in place of footnotes, and no interval."""
        meanings = (f"{mark}: {meaning}." for mark, meaning in reading.marks.items())
        self.legend += [meaning for meaning in meanings if meaning not in self.legend]
        return TableCell(reading.words(brief=True, number=number), value=reading.value, reading=reading)

    def add_figures(self, rows: Sequence[tuple[Series, Sequence[list[Reading]]]], heat: Container[int] = ()) -> Self:
        """Rows of figures alone, with an n for each column. `heat` has the places of those that are shaded."""
        for series, cells in rows:
            self.add(series, *(self.figure(cell, heat=place in heat) for place, cell in enumerate(cells)))
        self.sizes = [sample_size(chain(*column)) for column in zip(*(cells for _, cells in rows), strict=True)]
        return self

    def grid(self) -> list[list[Series | TableCell]]:
        """As it is shown, with the headings as its first row and column."""
        lines: list[list[Series | TableCell]] = [[TableCell(self.across or "System"), *map(TableCell, self.columns)]]
        lines += ([series, *cells] for series, cells in self.rows)
        if self.sizes:
            lines.append([TableCell(size, tone="quiet") for size in ("n", *self.sizes)])
        return list(map(list, zip(*lines, strict=True))) if self.across else lines


@dataclass(frozen=True, slots=True)
class Section:
    """Tables under one heading."""

    name: str
    title: str
    tables: list[Table]
    lead: str = ""


def filled(name: str, title: str, tables: Iterable[Table]) -> list[Section]:
    """A section of the tables that have rows, if any has."""
    kept = [table for table in tables if table.rows]
    return [Section(name, title, kept)] if kept else []


def size_cell(size: int | None) -> TableCell:
    """Empty for none."""
    return TableCell(f"{size:,}" if size else "", value=size)


def sample_size(readings: Iterable[Reading]) -> str:
    """The n of some figures, or its range where they differ. Empty where all are gaps."""
    sizes = sorted({reading.n for reading in readings if reading.value is not None})
    return " to ".join(f"{size:,}" for size in dict.fromkeys(sizes[:1] + sizes[-1:]))


def span(reading: Reading) -> str:
    """Its interval in words, if it has one."""
    return " to ".join(format_value(end, reading.unit) for end in reading.interval or ())


@dataclass(frozen=True, slots=True)
class Column:
    """One figure for each row."""

    title: str
    metric: str
    slice: str = ALL
    heat: bool = False


def columns_of(titles: Mapping[str, str]) -> list[Column]:
    """From metrics and their titles."""
    return [Column(title, metric) for metric, title in titles.items()]


def columns_by(results: Results, metric: str, key: str, stages: Sequence[Stage]) -> list[Column]:
    """One for each slice that has this key and no other."""
    names = dict.fromkeys(name for stage in stages for name in results.slices(metric, stage))
    return [Column(pairs[key], metric, name, heat=True) for name in names if set(pairs := split_pairs(name)) == {key}]


def fill(results: Results, table: Table, columns: Sequence[Column], stages: Sequence[Stage]) -> Table:
    """A row for each system at each stage, less the columns and stages in which no system has a figure or a gap."""
    columns = [one for one in columns if any(results.has_rows(one.metric, stage, one.slice) for stage in stages)]
    shown = [stage for stage in stages if any(results.has_rows(one.metric, stage, one.slice) for one in columns)]
    places: dict[str, Callable[[Stage], str]] = (
        {"At": lambda stage: stage.whole.label} if len(results.stages) > 1 else {}
    )
    places |= {stage.axis.heading: attrgetter("label") for stage in shown if stage != stage.whole}
    table.columns = [*places, *(column.title for column in columns)]
    for series in results.series:
        for stage in shown:
            cells = (_cell(results, table, column, series, stage) for column in columns)
            table.add(series, *(TableCell(label(stage)) for label in places.values()), *cells)
    return table


def _cell(results: Results, table: Table, column: Column, series: Series, stage: Stage) -> TableCell:
    if not results.has_rows(column.metric, stage, column.slice):
        return NOTHING
    readings = results.readings(column.metric, series, stage, column.slice)
    return table.figure(readings, heat=column.heat, n=True)
