"""The auditability matrix, and what was wrong where an ability was not earned."""

from collections.abc import Iterable, Iterator

from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.quoting import clip
from memcurve_analysis.results import RunView, Series, Stage, series_order
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import Entry, Sheet
from memcurve_analysis.views import Views
from memcurve_suites.auditability.figures import ORIGINS
from memcurve_suites.auditability.samples import CHECKS, AbilityTrial

AUDITABILITY = "auditability"

_ORIGINS = {1.0: ORIGINS["native"], 0.0: ORIGINS["adapter"]}


def auditability_sheets(view: RunView, trials: Iterable[tuple[int, Sample]]) -> Iterator[Sheet]:
    if not view.stages:
        return
    lead = (
        "An ability is earned only if all of the lab's checks on it held, in every repeat. Whether it is native or "
        "added by the adapter is what the adapter declares."
    )
    matrix = Sheet(AUDITABILITY, "The auditability matrix", lead, [_title(ability) for ability in CHECKS])
    for series in view.series:
        matrix.add(series, *(ability_entry(view, matrix, ability, series, view.stages[0]) for ability in CHECKS))
    yield matrix
    yield _faults(view, trials)


def ability_entry(view: RunView, sheet: Sheet, ability: str, series: Series, stage: Stage) -> Entry:
    # A mean over repeats would leave out those that have no value.
    rows = view.repeat_rows(ability, series, stage)
    if failed := [row for row in rows if row.value == 0]:
        repeats = f", in {len(failed)} of {view.repeats} repeats" if view.repeats > 1 else ""
        return Entry("no", failed[0].note + repeats, "no", 0.0)
    if (earned := sum(row.value == 1 for row in rows)) == view.repeats:
        declared = view.value("declared_native", series, stage, join_pairs({"ability": ability}))
        return Entry("yes", ORIGINS["undeclared"] if declared is None else _ORIGINS[round(declared)], "yes", 1.0)
    if earned:
        return Entry("cannot tell", f"earned in {earned} of {view.repeats} repeats", "quiet")
    return sheet.figure(view.readings(ability, series, stage)[:1])


def _faults(view: RunView, trials: Iterable[tuple[int, Sample]]) -> Sheet:
    lead = "trials.jsonl has each call and reply."
    sheet = Sheet("audit_faults", "What was wrong", lead, ["Ability", "Check", "Fault"], prose=True, quotes=True)
    series = {cell.number: view.series_of(cell) for cell in view.manifest.cells}
    faults: dict[tuple[Series, str, str], str] = {}
    for number, trial in trials:
        if isinstance(trial, AbilityTrial):
            found = {check.name: check.fault for check in trial.checks if check.verdict == "failed"}
            for check, fault in (found | ({} if trial.outcome == "ok" else {"a call failed": trial.note})).items():
                faults.setdefault((series[number], trial.ability, check), fault)
    for (one, ability, check), fault in sorted(faults.items(), key=lambda item: series_order(item[0][0])):
        sheet.add(one, Entry(_title(ability)), Entry(check), Entry(clip(fault, 400)))
    return sheet


def _title(ability: str) -> str:
    return ability.replace("_", " ").capitalize()


VIEWS = Views()
