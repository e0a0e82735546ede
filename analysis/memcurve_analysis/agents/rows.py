"""The fits as rows, from the rows of the steps alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.agents.fit import fit_line
from memcurve_analysis.agents.metrics import AGENTS, COSTS, FITTED, Cost
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.intervals import repeats_interval
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.repeats import across_repeats

REUSED = "histories are reused"
"""Begins a remark on each figure of a step at which a file has too few."""

_ONE_REPEAT = "interval not estimable from one repeat"


def fit_rows(steps: Sequence[Measurement]) -> list[Measurement]:
    """Two for each cost, from the rows of one repeat of one system at one stage."""
    rows = (row for cost in COSTS for row in _fitted(cost, _levels(cost, steps)))
    return [row if row.value is None else replace(row, note=join_remarks(row.note, _ONE_REPEAT)) for row in rows]


def across_agents_repeats(rows: Sequence[Measurement], repeats: int, k: int) -> list[Measurement]:
    """Each step's figures and each fit, with `repeat` empty."""
    combined = across_repeats((row for row in rows if row.metric not in FITTED), repeats, k, AGENTS)
    starts: dict[tuple[str, str, int], dict[int, list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.repeat and row.stage:
            starts[row.system, row.params, row.stage][row.repeat].append(row)
    for key in sorted(starts):
        for cost in COSTS:
            fits = list(_over_common_steps(cost, [_levels(cost, own) for own in starts[key].values()]))
            combined += (_unclamped(row, fits) for row in across_repeats(fits, repeats, k, AGENTS))
    return combined


def _levels(cost: Cost, rows: Iterable[Measurement]) -> list[Measurement]:
    return sorted((row for row in rows if (row.metric, row.slice) == (cost.level, ALL)), key=lambda row: row.agents)


def _over_common_steps(cost: Cost, repeats: Sequence[Sequence[Measurement]]) -> Iterator[Measurement]:
    """Repeats may stop at different steps, and slopes over unlike ranges have no mean."""
    measured = [{row.agents for row in levels if row.value is not None} for levels in repeats]
    enough = [counts for counts in measured if len(counts) > 1]
    common = set.intersection(*enough) if enough else set()
    fits = [row for levels in repeats for row in _fitted(cost, levels, common or None)]
    widest = max(fits, key=lambda row: (row.value is not None, row.agents), default=None)
    return (replace(row, agents=widest.agents, events=widest.events) for row in fits if widest)


def _unclamped(row: Measurement, fits: Sequence[Measurement]) -> Measurement:
    """A slope within noise can be below zero, and so can its bound."""
    interval = repeats_interval([fit.value for fit in fits if fit.metric == row.metric and fit.value is not None])
    return replace(row, low=interval[0]) if interval and row.unit == "bytes/agent" else row


def _fitted(cost: Cost, levels: Sequence[Measurement], counts: set[int] | None = None) -> Iterator[Measurement]:
    if not levels:
        return
    values = {
        row.agents: row.value for row in levels if row.value is not None and row.agents in (counts or [row.agents])
    }
    line = fit_line(values, cost.noise_bytes)
    # Where no step has a value, the row still tells how far the cell came.
    finished = [row for row in levels if row.outcome in ("ok", "unsupported", "not_measurable")]
    last = ([row for row in levels if row.agents in values] or finished or levels[:1])[-1]
    gap = next((row for row in levels if row.value is None), None)
    reused = [remark for remark in last.note.split("; ") if remark.startswith(REUSED)]
    note = join_remarks(line.note if values else "", *reused, gap.note if gap else "")
    missing = gap.outcome if gap and len(values) < 2 else "not_measurable"
    for metric, unit, value in ((cost.per_agent, "bytes/agent", line.per_agent), (cost.shared, "bytes", line.shared)):
        outcome = missing if value is None else "ok"
        yield replace(last, metric=metric, unit=unit, value=value, n=len(values), outcome=outcome, note=note)
