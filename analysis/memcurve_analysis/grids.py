"""Tables of figures: a row for each system at each stage, and a column for each metric or slice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell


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
