"""The chart and the table of one metric against the history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from memcurve_analysis.charts import Chart, topics
from memcurve_analysis.fits import CANNOT_TELL, law_of
from memcurve_analysis.results import Reading
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.findings.caveats import unranked
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import NOT_RUN, Entrant
from memcurve_report.findings.model import Plot
from memcurve_report.laws import verdicts
from memcurve_report.scales import fit_scale
from memcurve_report.tables import sample_size

MOST_IN_A_CHART = 10


def panels(entrants: Sequence[Entrant]) -> list[list[Entrant]]:
    """Few enough in each to be told apart, by name, so that kin stay together. The controls are in all."""
    controls = [one for one in entrants if one.series.control]
    others = [one for one in entrants if not one.series.control]
    count = max(ceil(len(others) / MOST_IN_A_CHART), 1)
    cuts = [round(place * len(others) / count) for place in range(count + 1)]
    return [[*others[cuts[place] : cuts[place + 1]], *controls] for place in range(count)]


def parts_of(whole: Plot, entrants: Sequence[Entrant]) -> Iterator[Plot]:
    """A plot of many systems as several on one axis. Those without a figure are in none."""
    drawn = {reading.series for reading in whole.readings if reading.value is not None}
    groups = panels([one for one in entrants if one.series in drawn]) if drawn else []
    for number, group in enumerate(groups, 1):
        kept = [at for at, reading in enumerate(whole.readings) if reading.series in {one.series for one in group}]
        part = replace(
            whole,
            caption=" ".join([whole.caption, *unranked([one for one in group if not one.series.control])]),
            readings=[whole.readings[at] for at in kept],
            against=[whole.against[at] for at in kept] if whole.against else [],
        )
        if len(groups) > 1:
            part = replace(part, name=f"{whole.name}_{number}", title=f"{whole.title} ({number} of {len(groups)})")
        yield part


def curve_plots(name: str, cohort: Cohort, metric: str, entrants: Sequence[Entrant] | None = None) -> list[Plot]:
    entrants = cohort.entrants if entrants is None else entrants
    chart = _chart(metric, cohort.k)
    readings = [one.reading(metric, stage) for one in entrants for stage in cohort.stages]
    if not (drawn := [reading for reading in readings if reading.value is not None]):
        return []
    size = f" At {cohort.stages[0].label}." if len(cohort.stages) == 1 else ""
    (first, *others) = cohort.runs
    whole = Plot(
        name,
        chart.title,
        f"{chart.caption}{size} n = {sample_size(drawn)}.",
        readings,
        metric,
        fit_scale(readings, allow_log=len(cohort.stages) > 1),
        in_report=None if others else (first.manifest.run, chart.name),
    )
    return list(parts_of(whole, entrants))


def curve_table(name: str, cohort: Cohort, metric: str, entrants: Sequence[Entrant] | None = None) -> Table:
    chart = _chart(metric, cohort.k)
    law = "Growth, without logs" if metric == "disk_bytes" else "Growth"
    table = Table(name, chart.title, chart.caption, [*(stage.label for stage in cohort.stages), law, "Repeats"])
    for one in cohort.entrants if entrants is None else entrants:
        if not one.series.played:
            cells = (cell(table, one.reading(metric, stage)) for stage in cohort.stages)
            table.add(one.series, *cells, law_cell(one, metric), repeats_cell(table, one, metric))
    return table


def cell(table: Table, reading: Reading) -> TableCell:
    """The n of a size is that of its repeats, which have their own column."""
    if reading.gap == NOT_RUN:
        return TableCell(NOT_RUN, tone="quiet")
    return table.figure([reading], n=not reading.unit.startswith("bytes"))


def law_cell(entrant: Entrant, metric: str) -> TableCell:
    fit = entrant.growth(metric)
    if fit is None:
        return NOTHING
    run = next(run for run in entrant.runs if run.growth(metric, entrant.series) is fit)
    detail = next(verdict.detail for verdict in verdicts(run, metric) if verdict.series == entrant.series)
    return TableCell(law_of(fit), detail, "quiet" if law_of(fit) == CANNOT_TELL else "")


def repeats_cell(table: Table, entrant: Entrant, metric: str) -> TableCell:
    """It also says why a system is not ranked."""
    counts = sorted({entrant.repeats(metric, reading.stage) for reading in entrant.curve(metric)})
    text = " to ".join(map(str, dict.fromkeys(counts[:1] + counts[-1:]))) or NOTHING.text
    return TableCell(text + unranked_mark(table, entrant), "single run" if counts == [1] else "")


def unranked_mark(table: Table, entrant: Entrant) -> str:
    return table.mark(f"Not ranked: {entrant.unranked}") if entrant.unranked else ""


def _chart(metric: str, k: int) -> Chart:
    return next(chart for topic in topics(k) for chart in topic.charts if chart.name == metric)
