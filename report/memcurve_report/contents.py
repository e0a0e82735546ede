"""The tables of a run: its suite's own, between those that every report has on its systems and its ledger."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import attrgetter
from typing import get_args

from memcurve_analysis.charts import Chart, chart_series, chart_stages
from memcurve_analysis.formatting import format_value
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.results import CLIENT_ONLY, NOT_TRIED, Results, Series, Stage
from memcurve_analysis.samples import LedgerPhase
from memcurve_analysis.tables import NOTHING, Column, Section, Table, TableCell, filled, sample_size, size_cell
from memcurve_analysis.views import Headline
from memcurve_report.styles import Styles, assign_styles

_STAND_IN = "tested against a stand-in, never against the real system"
_PLAYED = "played by the lab"
_PHASES = {phase: join_pairs({"phase": phase}) for phase in get_args(LedgerPhase)} | {"all phases": ALL}
_USED = {
    "chat_calls": "Calls",
    "chat_prompt_tokens": "Prompt tokens",
    "chat_completion_tokens": "Reply tokens",
    "chat_tokens_per": "Tokens for each",
    "chat_s": "Model time",
    "chat_usd": "USD",
    "chat_usd_per": "USD for each",
}
_PAID = {
    "chat_cached_calls": "Calls from the cache",
    "chat_paid_tokens": "Tokens paid for",
    "chat_paid_usd": "USD paid",
    "chat_requests": "Requests, with retries",
    "chat_refused_calls": "Calls refused",
}


def page_styles(headlines: Mapping[Results, Headline]) -> Styles:
    """Of many systems, the runs' leaders are in colour."""
    places = zip_longest(*(headline.table.rows for headline in headlines.values()))
    ranked = [row[0] for place in places for row in place if row]
    return assign_styles((series for results in headlines for series in results.series), ranked)


def opening_sections(results: Results) -> list[Section]:
    return [*filled("systems", "What the figures are of", [_standing_table(results)]), *results.views.opening(results)]


def closing_sections(results: Results) -> list[Section]:
    return [*results.views.closing(results), *filled("ledger", "The ledger", _ledger_tables(results))]


def is_among(chart: Chart, others: Iterable[Chart]) -> bool:
    """Whether one of them has its name, or shows the same figures."""
    figures = attrgetter("metric", "slice", "stages", "series", "ceilings")
    return any(one.name == chart.name or figures(one) == figures(chart) for one in others)


def chart_numbers(results: Results, chart: Chart) -> Table:
    """A row for each of its points. The remarks stand at the chart."""
    stages, beside = chart_stages(results, chart), [chart.beside] if chart.beside else []
    columns = [Column(chart.title, chart.metric, chart.slice), *beside]
    table = Table(
        f"numbers_{chart.name}", chart.title, "", [stages[0].axis.heading, *(one.title for one in columns), "n"]
    )
    for series in chart_series(results, chart):
        for stage in stages:
            readings = [results.readings(one.metric, series, stage, one.slice) for one in columns]
            if readings[0][0].gap != NOT_TRIED:
                figures = (table.figure(one, remarks=False) for one in readings)
                table.add(series, size_cell(stage.size), *figures, TableCell(sample_size(readings[0])))
    return table


@dataclass(frozen=True, slots=True)
class Standing:
    """What a reader must know of a system before trusting its figures. Any field but `verified` may be empty."""

    verified: str
    backends: str
    parts: str
    caveat: str

    @property
    def words(self) -> str:
        """Empty for a real system that stands alone and has no caveat."""
        verified = f"{CLIENT_ONLY}, {_STAND_IN}" if self.verified == CLIENT_ONLY else self.verified
        said = (
            "" if self.verified in ("real", _PLAYED) else f"Verified: {verified}.",
            self.backends and f"Back ends: {self.backends}.",
            self.parts and f"Fused from {self.parts}.",
            self.caveat,
        )
        return " ".join(filter(None, said))


def standing(results: Results, series: Series) -> Standing:
    cells = results.cells(series)
    # A cell learns its back ends' versions as it starts, and a resumed run may have had others.
    backends = dict.fromkeys(f"{name} ({version})" for cell in cells for name, version in cell.backends.items())
    parts = []
    for name, settings in cells[0].parts.items():
        pairs = ", ".join(f"{key}={plain(value)}" for key, value in settings.items())
        parts.append(f"{name} ({pairs})" if pairs else name)
    verified = _PLAYED if series.played else cells[0].verified or "not by the lab"
    return Standing(verified, ", ".join(backends), " + ".join(parts), cells[0].caveat)


def standing_lines(results: Results, series: list[Series]) -> list[tuple[Series, str]]:
    """For those of some series of which there is something to say."""
    return [(one, words) for one in series if (words := standing(results, one).words)]


def _standing_table(results: Results) -> Table:
    """Without rows where there is nothing to say of any system."""
    lead = "How each was verified, what it ran on, and what must be read with its figures."
    table = Table("systems", "What the figures are of", lead, ["Verified", "Runs on", "Caveat"], prose=True)
    for series, _ in standing_lines(results, results.series):
        known = standing(results, series)
        stand_in = known.verified == CLIENT_ONLY
        stack = "; ".join(filter(None, (known.parts and f"fused from {known.parts}", known.backends)))
        table.add(
            series,
            TableCell(known.verified, _STAND_IN, "alarm") if stand_in else TableCell(known.verified),
            TableCell(stack) if stack else NOTHING,
            TableCell(known.caveat) if known.caveat else NOTHING,
        )
    return table


def plain(value: object) -> str:
    """A setting as a plan would write it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _ledger_tables(results: Results) -> Iterator[Table]:
    places = list(_places(results))
    priced = any(
        row.value for _, series, stage, slice in places for row in results.rows("chat_usd", series, stage, slice)
    )
    lead = (
        "Ingest and retrieve are a system's own calls; read and judge are the lab's, on its hits. Tokens are by each "
        "model's own count, for each stage alone, and a reply from the cache counts at what it first cost."
    )
    lead += " Figures are means over repeats." if results.repeats > 1 else ""
    lead += "" if priced else " No call had a price above zero, so money is left out."
    paid = Table("ledger_paid", "What this run paid for", _whole_run(results), [], folded=True)
    for table, titles in ((Table("ledger", "The ledger", lead, []), _USED), (paid, _PAID)):
        metrics = [metric for metric in titles if (priced or "usd" not in metric) and metric not in results.untimed]
        table.columns = ["At", "Phase", *(titles[metric] for metric in metrics)]
        for phase, series, stage, slice in places:
            entries = (_entry(results, table, metric, series, stage, slice) for metric in metrics)
            table.add(series, TableCell(stage.label), TableCell(phase), *entries)
        yield table


def _places(results: Results) -> Iterator[tuple[str, Series, Stage, str]]:
    """The sum over phases only where there are several."""
    for series in results.series:
        for stage in results.stages:
            phases = [name for name, slice in _PHASES.items() if results.rows("chat_calls", series, stage, slice)]
            yield from ((name, series, stage, _PHASES[name]) for name in (phases if len(phases) > 2 else phases[:1]))


def _entry(results: Results, table: Table, metric: str, series: Series, stage: Stage, slice: str) -> TableCell:
    if not metric.endswith("_per"):
        return table.figure(results.readings(metric, series, stage, slice))
    for unit in ("event", "question"):
        # Across repeats, n counts the repeats and is no longer the denominator.
        if rows := results.repeat_rows(f"{metric}_{unit}", series, stage, slice):
            entry = _entry(results, table, f"{metric}_{unit}", series, stage, slice)
            over = f"over {rows[0].n:,} {unit}s" if rows[0].n else ""
            return replace(entry, detail="; ".join(filter(None, (over, entry.detail))))
    return NOTHING


def _whole_run(results: Results) -> str:
    lead = "A reply from the cache cost this run nothing."
    if not (spending := results.manifest.chat_spending):
        return lead
    paid = spending.paid
    amounts = [f"{paid.calls:,} calls"]
    if paid.prompt_tokens is not None and paid.completion_tokens is not None:
        amounts.append(f"{paid.prompt_tokens + paid.completion_tokens:,} tokens")
    amounts += [f"{format_value(paid.usd, 'USD')} USD"] if paid.usd else []
    return f"{lead} With trial calls and cells that started over, it paid for {', '.join(amounts)}."
