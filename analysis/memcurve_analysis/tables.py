"""Tables whose cells are already in words, so that every format shows the same."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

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
    quotes: bool = False
    """Whether it quotes samples, and so is no figure to make a picture of."""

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
        texts = [one.text for one in readings]
        if len(readings) > 1:
            return TableCell(", ".join(texts) + marks, "each repeat")
        (one,) = readings
        if one.value is None:
            return TableCell(texts[0] + marks, tone="quiet")
        details = [span(one), f"n = {one.n:,}" if n else "", f"repeat {one.repeat}" if one.repeat else ""]
        detail = ", ".join(filter(None, details))
        shade = one.value / FULL_SCALES[one.unit] if heat and one.unit in FULL_SCALES else None
        return TableCell(texts[0] + marks, detail, value=one.value, heat=shade)


@dataclass(frozen=True, slots=True)
class Section:
    """Tables under one heading."""

    name: str
    title: str
    tables: list[Table]


def filled(name: str, title: str, tables: Iterable[Table]) -> list[Section]:
    """A section of the tables that have rows, if any has."""
    kept = [table for table in tables if table.rows]
    return [Section(name, title, kept)] if kept else []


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
    """Less the columns and stages in which no system has a row. Each figure has its interval and n."""
    columns = [one for one in columns if any(results.has_rows(one.metric, stage, one.slice) for stage in stages)]
    shown = [stage for stage in stages if any(results.has_rows(one.metric, stage, one.slice) for one in columns)]
    heads = ["At"] * (len(results.stages) > 1) + ["Budget"] * any(stage.budget for stage in shown)
    table.columns = [*heads, *(column.title for column in columns)]
    for series in results.series:
        for stage in shown:
            place = {"At": replace(stage, budget=None).label, "Budget": stage.label}
            entries = (_entry(results, table, column, series, stage) for column in columns)
            table.add(series, *(TableCell(place[head]) for head in heads), *entries)
    return table


def _entry(results: Results, table: Table, column: Column, series: Series, stage: Stage) -> TableCell:
    if not results.has_rows(column.metric, stage, column.slice):
        return NOTHING
    readings = results.readings(column.metric, series, stage, column.slice)
    return table.figure(readings, heat=column.heat, n=True)
