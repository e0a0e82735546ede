"""The auditability matrix, and what was wrong where an ability was not earned."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from memcurve_analysis.dashboards import SCORES, Listing, PanelRow, among
from memcurve_analysis.findings.model import AbilityScore
from memcurve_analysis.formatting import clip
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.results import Results, Series, Stage, series_order
from memcurve_analysis.tables import Column, Table, TableCell, columns_of, filled
from memcurve_analysis.views import Line, Views
from memcurve_suites.auditability.cases import trial_cases
from memcurve_suites.auditability.figures import ORIGINS
from memcurve_suites.auditability.headline import earned, headline
from memcurve_suites.auditability.samples import CHECKS, AbilityTrial

AUDITABILITY = "auditability"

_ORIGINS = {1.0: ORIGINS["native"], 0.0: ORIGINS["adapter"]}
_BRIEF = {1.0: "native", 0.0: "adapter", None: "undeclared"}


def auditability_tables(results: Results) -> Iterator[Table]:
    if not results.stages:
        return
    lead = (
        "An ability is earned only if all of the lab's checks on it held, in every repeat. Whether it is native or "
        "added by the adapter is what the adapter declares."
    )
    columns = _columns()
    matrix = Table(AUDITABILITY, "The auditability matrix", lead, [column.title for column in columns])
    for series in results.series:
        at = series, results.stages[0]
        cells = ((_ability_cell(results, matrix, one, *at), results.reading(one.metric, *at)) for one in columns)
        matrix.add(series, *(replace(cell, reading=reading) for cell, reading in cells))
    yield matrix
    yield _faults(results)


def _ability_cell(results: Results, table: Table, column: Column, series: Series, stage: Stage) -> TableCell:
    ability = column.metric
    # A mean over repeats would leave out those that have no value.
    rows = results.repeat_rows(ability, series, stage)
    if failed := [row for row in rows if row.value == 0]:
        repeats = f", in {len(failed)} of {results.repeats} repeats" if results.repeats > 1 else ""
        return TableCell("no", failed[0].note + repeats, "no", 0.0)
    if (earned := sum(row.value == 1 for row in rows)) == results.repeats:
        declared = results.value("declared_native", series, stage, join_pairs({"ability": ability}))
        return TableCell("yes", ORIGINS["undeclared"] if declared is None else _ORIGINS[round(declared)], "yes", 1.0)
    if earned:
        return TableCell("cannot tell", f"earned in {earned} of {results.repeats} repeats", "quiet")
    return table.figure(results.readings(ability, series, stage)[:1])


def _faults(results: Results) -> Table:
    lead = "trials.jsonl has each call and reply."
    table = Table("audit_faults", "What was wrong", lead, ["Ability", "Check", "Fault"], prose=True, picture=False)

    faults: dict[tuple[Series, str, str], str] = {}
    for number, trial in results.samples("trial"):
        if isinstance(trial, AbilityTrial):
            found = {check.name: check.fault for check in trial.checks if check.verdict == "failed"}
            for check, fault in (found | ({} if trial.outcome == "ok" else {"a call failed": trial.note})).items():
                faults.setdefault((results.series_by_cell[number], trial.ability, check), fault)
    for (one, ability, check), fault in sorted(faults.items(), key=lambda item: series_order(item[0][0])):
        table.add(one, TableCell(_title(ability)), TableCell(check), TableCell(clip(fault, 400)))
    return table


def _title(ability: str) -> str:
    return ability.replace("_", " ").capitalize()


def _summary(results: Results) -> Iterator[Table | Line]:
    """With the reason for each ability that is offered and not earned."""
    lead = (
        "Earned: native, adapter (added by it) or undeclared, as the system says. no: a check failed. "
        "-: unsupported. ?: not measurable."
    )
    table, lines = Table("summary", "", lead, [ability.replace("_", " ") for ability in CHECKS]), []
    for one, stage in product(results.series, results.stages):
        for cell in sorted(results.cells(one), key=lambda cell: cell.repeat):
            series, cells = one.in_repeat(cell.repeat, results.repeats), []
            for ability in CHECKS:
                if row := results.reading(ability, series, stage, repeat=cell.repeat).row:
                    native = results.reading("declared_native", series, stage, f"ability={ability}", cell.repeat).value
                    gap = {"ok": "no", "unsupported": "-", "not_measurable": "?"}.get(row.outcome, row.outcome)
                    cells.append(TableCell(_BRIEF[native] if row.value else gap))
                    if not row.value and row.outcome != "unsupported" and cell.state == "done":
                        lines.append(f"{series.label}, {ability}: {row.note}.")
            if cells:
                table.add(series, *cells)
    yield table
    yield from map(Line, lines)


def _earned(run: Results, series: Series, stage: Stage) -> TableCell | None:
    count = earned(run, series, stage)
    return None if count.value is None else TableCell(count.text, f"of {count.n}", value=count.value)


def _columns() -> list[Column]:
    return columns_of({ability: _title(ability) for ability in CHECKS})


_LISTING = Listing("Auditability", "1 is earned. The note gives its declared origin.", among(CHECKS))


VIEWS = Views(
    headline=headline,
    facts=lambda _: {},
    opening=lambda results: filled(AUDITABILITY, "The auditability matrix", auditability_tables(results)),
    topics=lambda _: (),
    cases=trial_cases,
    summary=_summary,
    ability=AbilityScore(5, "Audit abilities earned", "abilities", _earned),
    panels=[PanelRow(SCORES, _LISTING.title, [_LISTING], place=3)],
)
