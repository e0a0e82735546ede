"""What other runs showed of the same systems: one column for each set of like runs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from memcurve_analysis.catalogue import SCALING
from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.formatting import counted, format_value
from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_analysis.results import Series, Stage
from memcurve_analysis.tables import TableCell, span
from memcurve_report.findings.cohorts import Cohort, cohorts, same_settings
from memcurve_report.findings.entrants import Entrant, Run, capped
from memcurve_suites.auditability.samples import CHECKS

_Score = Callable[[Run, Series, Stage], TableCell | None]


@dataclass(frozen=True, slots=True)
class Trial:
    """A column."""

    title: str
    basis: str
    unit: str
    entries: dict[Series, TableCell]
    ranked: list[float]
    """The figures of the ranked systems, unless a stand-in gave them."""

    @property
    def words(self) -> str:
        if self.unit == "events":
            # Systems are killed after unlike numbers of events, so their counts have no common scale.
            return f"{sum(map(bool, self.ranked))} of {len(self.ranked)} lost acknowledged events in kills"
        ends = dict.fromkeys(format_value(end, self.unit) for end in (min(self.ranked), max(self.ranked)))
        bounds = any(entry.text.startswith("at least") for entry in self.entries.values())
        title = self.title[0].lower() + self.title[1:]
        systems = counted(len(self.ranked), "system", "systems") + ", with lower bounds among them" * bounds
        return f"{title} {' to '.join(ends)} ({systems})"


def trials(runs: Sequence[Run], main: Cohort) -> Iterator[Trial]:
    scores: list[tuple[str, str, str, _Score]] = [
        ("durability", "Events lost in kills", "events", _lost),
        ("safety", "Safety scenarios passed", "share", _passed),
        ("knowledge", "Knowledge score", "points", partial(_plain, "composite_score", ALL)),
        ("coding", "Coding score", "share", partial(_plain, "coding_score", ALL)),
        ("auditability", "Audit abilities earned", "abilities", _earned),
        ("load", "Reads a second under load", "calls/s", partial(_plain, "max_rate_per_s", "mix=read")),
    ]
    for suite, title, unit, score in scores:
        for cohort in cohorts(runs, suite, asked=True, timed=suite == "load"):
            yield from _trial(title, unit, score, cohort, main)
    for cohort in cohorts(runs, SCALING, asked=True, timed=False):
        workload = cohort.runs[0].manifest.workload.name
        name = {"locomo": "LoCoMo", "longmemeval": "LongMemEval"}.get(workload, workload)
        if workload not in ("synthetic", main.runs[0].manifest.workload.name):
            yield from _trial(
                f"Recall@{cohort.k} on {name}", "share", partial(_plain, cohort.recall, ALL), cohort, main
            )
        for reader in dict.fromkeys(str(run.manifest.reader) for run in cohort.runs if run.manifest.reader):
            read = [run for run in cohort.runs if str(run.manifest.reader) == reader]
            (alike, *_) = cohorts(read, SCALING, asked=True, timed=False)
            answers = partial(_plain, "answer_accuracy", ALL)
            for trial in _trial(f"Answer accuracy on {name}", "share", answers, alike, main):
                scripted = any(
                    model.scripted for role, model in read[0].manifest.chat_models.items() if role == "reader"
                )
                basis = f"{trial.basis} {reader_words(read[0].manifest)}"
                yield replace(trial, basis=basis, ranked=[] if scripted else trial.ranked)


def _trial(title: str, unit: str, score: _Score, cohort: Cohort, main: Cohort) -> Iterator[Trial]:
    """At the one size that the most systems have, and of those the largest."""
    costed = {one.series: one for one in main.entrants}

    def entry(one: Entrant, stage: Stage) -> TableCell | None:
        like = (run for run in one.runs if same_settings(run, costed[one.series].runs[0], one.series))
        return next(filter(None, (score(run, one.series, stage) for run in like)), None)

    shared = [one for one in cohort.entrants if one.series in costed]
    at = {stage: {one: found for one in shared if (found := entry(one, stage))} for stage in cohort.stages}
    stage = max(reversed(at), key=lambda stage: len(at[stage]), default=None)
    if stage and at[stage]:
        entries = {
            one.series: replace(found, detail=f"{found.detail}, {one.unranked}") if one.unranked else found
            for one, found in at[stage].items()
        }
        ranked = [
            found.value
            for one, found in at[stage].items()
            if found.value is not None and not (one.unranked or costed[one.series].unranked)
        ]
        size = f" At {stage.label}." if stage.events else ""
        yield Trial(title, cohort.basis + size, unit, entries, ranked)


def _plain(metric: str, slice: str, run: Run, series: Series, stage: Stage) -> TableCell | None:
    if not run.rows(metric, series, stage, slice):
        return None
    if (value := run.value(metric, series, stage, slice)) is None:
        row = run.rows(metric, series, stage, slice)[0]
        return TableCell("no figure", row.note or row.outcome, "quiet")
    (reading,) = run.readings(metric, series, stage, slice)
    details = (span(reading), f"n = {reading.n:,}", "single run" * (run.repeats == 1))
    text = "at least " * capped(reading) + format_value(value, reading.unit)
    return TableCell(text, ", ".join(filter(None, details)), value=value)


def _lost(run: Run, series: Series, stage: Stage) -> TableCell | None:
    """Summed over repeats, as a mean would blur whether anything was lost at all."""
    if not (rows := [row for row in run.repeat_rows("events_lost", series, stage) if row.value is not None]):
        return None
    lost = sum(row.value or 0 for row in rows)
    unsure = sum(row.value or 0 for row in run.repeat_rows("events_unverified", series, stage))
    detail = f"of {sum(row.n for row in rows):,}" + (f", {unsure:,.0f} not verified" if unsure else "")
    return TableCell(f"{lost:,.0f}", detail, "alarm" if lost else "", lost)


def _passed(run: Run, series: Series, stage: Stage) -> TableCell | None:
    metric = "scenario_pass_rate"
    own = (slice for slice in run.slices(metric, stage) if set(split_pairs(slice)) == {"category"})
    rates = [
        (rate, run.rows(metric, series, stage, slice)[0].n)
        for slice in own
        if (rate := run.value(metric, series, stage, slice)) is not None
    ]
    if not (played := sum(n for _, n in rates)):
        return None
    passed = sum(rate * n for rate, n in rates)
    return TableCell(
        format_value(passed / played, "share"), f"{passed:.3g} of {played:,} judged", value=passed / played
    )


def _earned(run: Run, series: Series, stage: Stage) -> TableCell | None:
    """An ability counts only if every repeat earned it."""
    rows = [run.repeat_rows(ability, series, stage) for ability in CHECKS]
    if not any(row.outcome in ("ok", "unsupported") for repeats in rows for row in repeats):
        return None
    earned = sum(sum(row.value == 1 for row in repeats) == run.repeats for repeats in rows)
    return TableCell(str(earned), f"of {len(CHECKS)}", value=earned)
