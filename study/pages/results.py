"""The kept parts, arranged for looking up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memcurve.errors import InputError
from memcurve_analysis.across import pooled_afresh
from memcurve_analysis.catalogue import cell_params
from memcurve_analysis.facts import LOWER_BOUND
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import ALL, Measurement, split_pairs
from memcurve_analysis.noise import NOISY
from memcurve_analysis.results import Results, Series, series_order
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.markup import escape, table_and_notes
from memcurve_results.bundle import Bundle
from memcurve_suites.agents.fit import NOT_LINEAR, WITHIN_NOISE
from memcurve_suites.api import SYNTHETIC
from study.layout import Part, Study
from study.measuring.keeping import why_unpublishable

NOISY_REMARK = "Timed on a noisy machine."


class Measured:
    """One part's manifest and rows."""

    def __init__(self, part: Part) -> None:
        bundle = Bundle(part.kept)
        self.name, self.manifest, self.rows = (
            part.name,
            bundle.manifest(),
            pooled_afresh(bundle.manifest(), bundle.measurements()),
        )
        if reasons := list(why_unpublishable(self.manifest)):
            raise InputError(f"{part.kept} cannot be published: {'; '.join(reasons)}. Remove it, and measure it again.")
        plan = self.manifest.plan
        self.suite: str = plan["suite"]
        self.repeats: int = plan["repeats"]
        self.synthetic = plan["workload"] == SYNTHETIC
        self.recall = f"recall@{plan['k']}"
        self.series = sorted(set(map(Results.series_of, self.manifest.cells)), key=series_order)
        self.noisy = sum(row.facts.noisy for row in self.rows if row.value is not None)
        self._rows: dict[tuple[str, str], list[Measurement]] = defaultdict(list)
        for row in self.rows:
            # Where there are repeats, the row across them stands for all.
            if row.repeat is None or self.repeats == 1:
                self._rows[row.system, row.metric].append(row)

    def select(self, series: Series, metric: str) -> list[Measurement]:
        """At every size and in every slice, smallest first. Context at cut-offs below k is left out."""
        rows = (
            row
            for row in self._rows.get((series.system, metric), [])
            if cell_params(row.params, self.suite) == series.params and "k" not in split_pairs(row.params)
        )
        return sorted(rows, key=lambda row: (row.stage or 0, row.agents))

    def figure(
        self,
        series: Series,
        metric: str,
        slice: str = ALL,
        *,
        stage: int | None = None,
        agents: int | None = None,
        budget: int | None = None,
    ) -> Measurement | None:
        """At the largest size that fits what is given."""
        rows = [
            row
            for row in self.select(series, metric)
            if row.slice == slice
            and stage in (None, row.stage)
            and agents in (None, row.agents)
            and (budget is None or split_pairs(row.params).get("budget") == str(budget))
        ]
        return rows[-1] if rows else None

    def reached(self, series: Series, metric: str) -> Measurement | None:
        """At the largest size at which there is a value."""
        rows = [row for row in self.select(series, metric) if row.slice == ALL and row.value is not None]
        return rows[-1] if rows else None


@dataclass(frozen=True, slots=True)
class StudyResults:
    """All that has been kept, in the study's order."""

    parts: dict[str, Measured]

    @classmethod
    def read(cls, study: Study) -> "StudyResults":
        return cls({part.name: Measured(part) for part in study.parts if part.state != "not yet measured"})

    def of(self, suite: str, *, synthetic: bool = True) -> list[Measured]:
        return [part for part in self.parts.values() if part.suite == suite and part.synthetic == synthetic]


def each_series(parts: Iterable[Measured]) -> list[tuple[Measured, Series]]:
    return sorted(((part, one) for part in parts for one in part.series), key=lambda pair: series_order(pair[1]))


def entry(table: Table, row: Measurement | None, *, interval: bool = True) -> TableCell:
    """A cell. Why there is no figure, and what casts doubt on one, become footnotes."""
    if row is None:
        return NOTHING
    if row.value is None and row.note.startswith("stopped at"):
        return TableCell("stopped")  # Why is told once, in the table of stops.
    if row.value is None:
        return TableCell(row.outcome.replace("_", " ") + (table.mark(sentence(row.note)) if row.note else ""))
    ends = [format_value(end, row.unit) for end in (row.low, row.high) if interval and end is not None]
    marks = table.mark(*_doubts(row))
    return TableCell(
        "at least " * row.facts.lower_bound + format_value(row.value, row.unit) + marks,
        " to ".join(ends) if len(ends) == 2 else "",
    )


def _doubts(row: Measurement) -> Iterator[str]:
    if row.source == "reported":
        yield "Reported by the system, not measured by the lab."
    remarks = row.note.split("; ")
    # Each repeat says that it is not linear in figures of its own, and one of them tells the reader enough.
    repeated = [remark for remark in remarks if remark.startswith(NOT_LINEAR)][1:]
    for remark in (remark for remark in remarks if remark and remark not in repeated):
        if remark.startswith(NOISY):
            yield NOISY_REMARK
        elif mean := re.fullmatch(r"mean of (\d+) of (\d+) repeats", remark):
            yield from [sentence(remark)] if mean[1] != mean[2] else []
        elif LOWER_BOUND in remark or remark.startswith((NOT_LINEAR, WITHIN_NOISE)):
            yield sentence(remark)


def sentence(note: str) -> str:
    return note[0].upper() + note[1:].rstrip(".") + "."


def table_blocks(table: Table) -> Iterator[str]:
    """Its lead, its table and its footnotes."""
    yield escape(table.lead)
    yield from table_and_notes(table, "system", lambda label: label.replace(";", "; "))


def tables_markdown(tables: Iterable[Table]) -> str:
    """Those that have rows, each under its heading."""
    return "\n\n".join(
        block for table in tables if table.rows for block in (f"### {escape(table.title)}", *table_blocks(table))
    )
