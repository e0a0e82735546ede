"""The report of a durability run: counts of what went wrong, and no curves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from memcurve_analysis.dashboards import CURVES, Listing, PanelRow, among
from memcurve_analysis.findings.model import AbilityScore
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.tables import Section, Table, TableCell, filled
from memcurve_analysis.views import Line, Views
from memcurve_suites.durability.cases import trial_cases
from memcurve_suites.durability.figures import DURABILITY_METRICS
from memcurve_suites.durability.headline import headline

_TRIALS = {
    "crashes": (
        "Crash trials",
        "The system was killed with SIGKILL during writes, and started again on the same data. This tests process "
        "death, not power loss: what a killed process has handed to the kernel still reaches the disk, so a system "
        "that never syncs can pass. No loss in these kills does not show that there is none in others.",
        {
            "declares_durable": "Declares durable",
            "events_lost": "Acknowledged events lost",
            "kills_with_loss": "Kills with a loss",
            "events_unverified": "Events not verified",
            "events_duplicated": "Duplicated",
            "records_torn": "Torn records",
            "stores_unreadable": "Kills that left it unreadable",
            "recovery_s_p50": "Recovery, p50",
            "recovery_s_max": "Recovery, longest",
        },
    ),
    "writers": (
        "Concurrent writers",
        "Several clients wrote at once through the contract. Every acknowledged event should be there afterwards.",
        {
            "concurrent_events_lost": "Acknowledged events lost",
            "concurrent_records_damaged": "Duplicated or torn",
            "concurrent_writes_failed": "Requests not acknowledged",
        },
    ),
    "updates": (
        "Lost updates",
        "Separate processes each read, changed and wrote one counter. This is a figure of the storage family, not of "
        "the system. Losses are to be expected of the naive way; compare families by the safe one.",
        {"lost_updates_naive": "Lost, naive way", "lost_updates_safe": "Lost, with a lock or transaction"},
    ),
    "anomaly": (
        "The update anomaly",
        "A fact that was stated many times was corrected through the hits of one query.",
        {"stale_share": "Restatements that still assert the old value"},
    ),
}
_FAULTS = {
    "events_lost", "kills_with_loss", "events_duplicated", "records_torn", "stores_unreadable",
    "concurrent_events_lost", "concurrent_records_damaged", "lost_updates_safe",
}  # fmt: skip
"""Counts that ought to be zero."""
_BRIEF = {
    "declares_durable": "says durable",
    "events_lost": "events lost",
    "events_duplicated": "duplicated",
    "records_torn": "torn",
    "stores_unreadable": "unreadable of kills",
    "recovery_s_p50": "recovery p50",
    "concurrent_events_lost": "lost by writers",
    "lost_updates_naive": "updates lost, naive",
    "lost_updates_safe": "updates lost, safe",
    "stale_share": "stale share",
}
_WITH_TOTAL = ("events_lost", "stores_unreadable", "concurrent_events_lost", "lost_updates_naive", "lost_updates_safe")
_SHOWN_IF_ANY = {
    "events_unverified": "acknowledged events could be neither found nor shown to be lost",
    "concurrent_records_damaged": "events of concurrent writers were duplicated or torn",
    "concurrent_writes_failed": "requests of concurrent writers failed",
}


def durability_sections(results: Results) -> list[Section]:
    """One for each trial of which any system has a row."""
    sections = []
    for name, (title, lead, metrics) in _TRIALS.items():
        table = Table(name, title, lead, list(metrics.values()))
        for stage, series in product(results.stages, results.series):
            if any(results.has_rows(metric, stage) for metric in metrics):
                table.add(series, *(_entry(results, table, metric, series, stage) for metric in metrics))
        sections += filled(name, title, [table])
    return sections


def _entry(results: Results, table: Table, metric: str, series: Series, stage: Stage) -> TableCell:
    readings, unit = results.readings(metric, series, stage), results.metrics[metric].unit
    if unit == "flag" and readings[0].value is not None:
        return TableCell("yes" if readings[0].value else "no", value=readings[0].value)
    if unit in ("s", "share") or readings[0].value is None:
        return table.figure(readings, n=True)
    count, checked, rows = results.total(metric, series, stage)
    marks = table.mark(*(f"Note: {row.note}" for row in rows if row.note))
    repeats = f", in {len(rows)} of {results.repeats} repeats together" if results.repeats > 1 else ""
    entry = TableCell(f"{count:,}{marks}", f"of {checked:,} {unit}{repeats}", value=count)
    return replace(entry, tone="alarm") if count and metric in _FAULTS else entry


def _summary(results: Results) -> Iterator[Table | Line]:
    """Each repeat has a row, since a mean would blur a loss."""
    table, lines = Table("summary", "", "A/B: A of B.", list(_BRIEF.values())), []
    for one, repeat, stage in product(results.series, range(1, results.repeats + 1), results.stages):
        series = one.in_repeat(repeat, results.repeats)
        found = {name: results.reading(name, series, stage, repeat=repeat) for name in (*_BRIEF, *_SHOWN_IF_ANY)}
        if found["events_lost"].row:
            table.add(series, *(_brief(table, metric, found[metric]) for metric in _BRIEF))
            counts = ((found[metric], what) for metric, what in _SHOWN_IF_ANY.items())
            lines += [f"{series.label}: {count.text} of {count.n:,} {what}." for count, what in counts if count.value]
    yield table
    yield from map(Line, lines)


def _brief(table: Table, metric: str, reading: Reading) -> TableCell:
    if reading.unit == "flag" and reading.value is not None:
        return TableCell("yes" if reading.value else "no", value=reading.value)
    return table.brief(reading, f"{reading.value or 0:,.0f}/{reading.n:,}" if metric in _WITH_TOTAL else None)


def _facts(results: Results) -> dict[str, str]:
    return {"Events before the first kill": f"{results.stages[0].per_agent:,}"} if results.stages else {}


def _events_lost(results: Results, series: Series, stage: Stage) -> TableCell | None:
    lost, unsure = (results.total(metric, series, stage) for metric in ("events_lost", "events_unverified"))
    detail = f"of {lost.among:,}" + (f", {unsure.found:,} not verified" if unsure.found else "")
    return TableCell(f"{lost.found:,}", detail, "alarm" if lost.found else "", lost.found) if lost.rows else None


def _who_lost(counts: Sequence[float]) -> str:
    """Systems are killed after unlike numbers of events, so their counts have no common scale."""
    return f"{sum(map(bool, counts))} of {len(counts)} lost acknowledged events in kills"


_LISTING = Listing(
    "Durability",
    "These trials test process death, not power loss.",
    among(metric.name for metric in DURABILITY_METRICS),
)


VIEWS = Views(
    headline=headline,
    facts=_facts,
    opening=durability_sections,
    topics=lambda _: (),
    cases=trial_cases,
    summary=_summary,
    ability=AbilityScore(1, "Events lost in kills", "events", _events_lost, _who_lost),
    panels=[PanelRow(CURVES, _LISTING.title, [_LISTING], place=1)],
)
