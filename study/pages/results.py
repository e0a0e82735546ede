"""The kept parts: choosing among them, and looking up their figures for tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from memcurve.errors import InputError
from memcurve_analysis.growth import GROWTH
from memcurve_analysis.measurements import ALL
from memcurve_analysis.notes import doubts_of
from memcurve_analysis.results import Axis, Reading, Results, Series, series_order
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.markup import escape, table_and_notes
from memcurve_results.bundle import Bundle
from memcurve_suites.api import SYNTHETIC
from study.layout import Study
from study.measuring.keeping import why_unpublishable

Parts = Mapping[str, Results]
"""By name, in the study's order."""


def read_parts(study: Study) -> Parts:
    parts = {}
    for part in (part for part in study.parts if part.state != "not yet measured"):
        # Its samples are not kept.
        kept = Bundle(part.kept)
        parts[part.name] = results = Results(kept.manifest(), kept.measurements())
        if reasons := "; ".join(why_unpublishable(results.manifest)):
            raise InputError(f"{part.kept} cannot be published: {reasons}. Remove it, and measure it again.")
    return parts


def named(parts: Parts, name: str) -> Parts:
    """That part, and those that continue it, such as `NAME-products`."""
    return {key: part for key, part in parts.items() if key.partition("-")[0] == name}


def synthetic(parts: Parts) -> Parts:
    return {name: part for name, part in parts.items() if part.manifest.plan["workload"] == SYNTHETIC}


def earlier_world(parts: Parts) -> str:
    """A warning, where any part was measured in the first synthetic world."""
    if not any(part.manifest.workload.details.get("generator_version") == 1 for part in parts.values()):
        return ""
    return (
        "These figures are of the earlier synthetic world, whose names never recurred. On real text and in today's "
        "world, keyword recall falls as the history grows, and ranks may differ."
    )


def histories(parts: Parts) -> Parts:
    """Those that follow a synthetic history as it grows."""
    return {name: part for name, part in synthetic(parts).items() if part.scoring.has_metric(GROWTH)}


def each_series(parts: Parts) -> list[tuple[Results, Series]]:
    pairs = ((part, series) for part in parts.values() for series in part.series)
    return sorted(pairs, key=lambda pair: series_order(pair[1]))


def curve(part: Results, series: Series, metric: str, slice: str = ALL, **sizes: int) -> list[Reading]:
    """Those that have a row, smallest first. `sizes` may give the `stage`, the `agents`, or a key of `params`."""
    per_agent, agents = sizes.pop("stage", None), sizes.pop("agents", None)
    stages = [at for at in part.stages if per_agent in (None, at.per_agent) and agents in (None, at.agents)]
    for key, size in sizes.items():
        stages = [stage.along(Axis(key, key, key, "params", key), size) for stage in stages]
    return [reading for stage in stages if (reading := part.reading(metric, series, stage, slice)).row]


def figure(part: Results, series: Series, metric: str, slice: str = ALL, **sizes: int) -> Reading | None:
    """At the largest size that fits what is given."""
    return next(reversed(curve(part, series, metric, slice, **sizes)), None)


def reached(part: Results, series: Series, metric: str) -> Reading | None:
    """At the largest size at which there is a value."""
    return next((one for one in reversed(curve(part, series, metric)) if one.value is not None), None)


def cell(table: Table, reading: Reading | None, *, interval: bool = True) -> TableCell:
    """With fewer footnotes than in a report: why there is no figure, and what casts doubt on one."""
    if reading is None or (row := reading.row) is None:
        return NOTHING
    if row.value is None:
        # Why a system stopped is told once, in the table of stops.
        remarks = [row.note] if row.note and row.outcome != "stopped" else []
    else:
        remarks = ["reported by the system, not measured by the lab"] * reading.reported
        remarks += [*doubts_of(row), *["timed on a noisy machine"] * row.facts.noisy]
    shown = replace(reading, gap=row.outcome.replace("_", " "), remarks=tuple(map(sentence, remarks)))
    return table.figure([shown if interval else replace(shown, interval=None)])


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
