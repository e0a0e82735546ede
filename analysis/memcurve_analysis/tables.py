"""Tables whose cells are already in words, so that every format shows the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from memcurve_analysis.formatting import format_value
from memcurve_analysis.gates import Answer
from memcurve_analysis.results import FULL_SCALES, Reading, Series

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
