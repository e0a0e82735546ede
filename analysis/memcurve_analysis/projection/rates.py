"""How many machines the writes and queries keep busy, from the load suite's highest rates."""

from dataclasses import dataclass, replace
from math import inf
from statistics import fmean

from memcurve_analysis.formatting import counted, format_count, format_value
from memcurve_analysis.intervals import repeats_interval
from memcurve_analysis.measurements import Measurement, join_pairs
from memcurve_analysis.projection.amounts import WIDEST, Amount, total, unknown
from memcurve_analysis.projection.demand import Demand
from memcurve_analysis.projection.evidence import LOAD, Evidence

_PASSED, _FAILED = "max_rate_per_s", "failed_rate_per_s"


@dataclass(frozen=True, slots=True)
class Busy:
    """In machines, and parts of one."""

    writes: Amount
    queries: Amount
    both: Amount


def machines_kept_busy(evidence: Evidence, demand: Demand) -> Busy:
    """Writes and queries share a machine, so their parts add, and by more where a mixed load showed them to clash."""
    write, read = (_seconds_a_call(evidence, mix, demand.events) for mix in ("write", "read"))
    writes, queries = write.times(demand.writes_per_s), read.times(demand.queries_per_s)
    both = total([writes, queries])
    if demand.writes_per_s and demand.queries_per_s and both.high < inf:
        clash = _clash(evidence, demand.events, write, read)
        both = replace(both, guess=both.guess * clash, high=both.high * clash)
    return Busy(writes, queries, both)


def _seconds_a_call(evidence: Evidence, mix: str, events: int) -> Amount:
    """At the smallest history that is no smaller than the one asked for, or else at the largest."""
    name = join_pairs({"mix": mix})
    tried = [row for row in evidence.rows if (row.suite, row.metric, row.slice) == (LOAD, _PASSED, name) and row.repeat]
    if not tried:
        return unknown(f"no load run measured its {mix}s")
    stages = sorted({row.stage or 0 for row in tried})
    stage = next((one for one in stages if one >= events), stages[-1])
    rows = [row for row in tried if row.stage == stage]
    # Leaving out a repeat that collapsed would flatter the rest.
    if gap := next((row for row in rows if not row.value), None):
        return unknown(f"its {mix} load at {format_count(stage)} events gave no rate ({gap.note})")
    passed = [row.value or 0 for row in rows]
    failed = [row.value or 0 for row in evidence.of(LOAD, _FAILED, slice=name) if row.stage == stage]
    ends = [*passed, *failed, *(repeats_interval(passed) or ())]
    slowest, fastest = min(ends), inf if any(row.facts.lower_bound for row in rows) else max(ends)
    # A call's time may not depend on the history at all, or be in proportion to it.
    longer = events / stage
    amount = Amount(
        guess=1 / fmean(passed),
        low=min(longer, 1) / fastest,
        high=max(longer, 1) / slowest if slowest > 0 else inf,
        basis=_basis(evidence, mix, rows, fmean(passed)),
    )
    far = f"its {mix} load ran at {format_count(stage)} events an agent"
    return replace(amount, doubt=far) if longer > WIDEST else amount


def _basis(evidence: Evidence, mix: str, rows: list[Measurement], rate: float) -> str:
    row = rows[0]
    options = next(one.manifest.plan["options"] for one in evidence.sources if one.manifest.run == row.run)
    bound = "at least " if any(one.facts.lower_bound for one in rows) else ""
    where = f"{counted(row.agents, 'agent', 'agents')} of {format_count(row.stage or 0)} events"
    target = f" within a p99 of {options[LOAD]['p99_ms']:g} ms" if LOAD in options else ""
    return f"{bound}{format_value(rate, '')} {mix}s a second{target}, with {where}"


def _clash(evidence: Evidence, events: int, write: Amount, read: Amount) -> float:
    """By how much the mixed load took longer than its writes and its reads alone would have."""
    mixed = _seconds_a_call(evidence, "mixed", events)
    loads = [one.manifest.plan["options"].get(LOAD) for one in evidence.sources if one.suite == LOAD]
    shares = {options["write_share"] for options in loads if options}
    if mixed.high == inf or len(shares) != 1 or not mixed.low:
        return 1
    share = shares.pop()
    alone = total([write.times(share), read.times(1 - share)])
    return float(max(mixed.guess / alone.guess, 1))
