"""The fits as rows, from the rows of the steps alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from memcurve_analysis.facts import REUSED, Facts, flagged
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.measurements import ALL, Measurement
from memcurve_analysis.noise import NOISY
from memcurve_analysis.repeats import across_repeats
from memcurve_suites.agents.fit import NOT_LINEAR, WITHIN_NOISE, fit_line
from memcurve_suites.agents.metrics import AGENTS, COSTS, FITTED, Cost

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
            combined += across_repeats(fits, repeats, k, AGENTS)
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
    reused = REUSED if REUSED in last.facts.flags else ""
    noisy = any(row.facts.noisy for row in levels if row.agents in values)
    note = join_remarks(line.note if values else "", reused, NOISY if noisy else "", gap.note if gap else "")
    facts = flagged(reused, NOT_LINEAR if line.linear is False else "", WITHIN_NOISE if line.within_noise else "")
    fit = replace(last, n=len(values), note=note, facts=facts | Facts(noisy=noisy))
    missing = gap.outcome if gap and len(values) < 2 else "not_measurable"
    for metric, unit, value in ((cost.per_agent, "bytes/agent", line.per_agent), (cost.shared, "bytes", line.shared)):
        outcome = missing if value is None else "ok"
        yield replace(fit, metric=metric, unit=unit, value=value, outcome=outcome)
