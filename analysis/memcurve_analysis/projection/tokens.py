"""Model tokens for each event and each query, as the gateway metered them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement, join_pairs
from memcurve_analysis.projection.curves import Amount, Curve, exactly, spanning, total, unknown
from memcurve_analysis.projection.evidence import SECONDS_A_MONTH, Demand, Evidence, events_each, kind_of, readings

_METERED = {
    "embedding": ("embedding_tokens", ("ingest", "write"), ("query",)),
    "chat_input": ("chat_prompt_tokens", ("ingest",), ("retrieve",)),
    "chat_output": ("chat_completion_tokens", ("ingest",), ("retrieve",)),
}
"""Each kind's metric, and its phases of storing and of asking."""

_FLAT_WITHIN = 1.5
_Step = dict[tuple[str, str], Measurement]


@dataclass(frozen=True, slots=True)
class Tokens:
    """By kind: `embedding`, `chat_input`, `chat_output` and, for a month, `context`."""

    a_month: dict[str, Amount]
    to_fill: dict[str, Amount]
    """For storing the histories, once."""


def model_tokens(evidence: Evidence, demand: Demand) -> Tokens:
    steps = list(_finished_steps(evidence))
    writes, queries = demand.writes_per_s * SECONDS_A_MONTH, demand.queries_per_s * SECONDS_A_MONTH
    a_month, to_fill = {}, {}
    for kind, (metric, storing, asking) in _METERED.items():
        an_event = _rate(evidence, metric, storing, [(step, events) for step, events, _ in steps])
        a_query = _rate(evidence, metric, asking, [(step, asked) for step, _, asked in steps])
        a_month[kind] = total([an_event.times(writes), a_query.times(queries)])
        to_fill[kind] = an_event.times(demand.agents * demand.events)
    return Tokens(a_month | {"context": _context(evidence, demand.events).times(queries)}, to_fill)


def _finished_steps(evidence: Evidence) -> Iterator[tuple[_Step, int, int]]:
    """Each one's rows by metric and slice, the events that it added, and the queries that were metered."""
    starts: dict[tuple[object, ...], dict[tuple[int, int, int], _Step]] = defaultdict(lambda: defaultdict(dict))
    for row in evidence.rows:
        if kind_of(row.suite) in ("events", "agents") and row.repeat and row.stage:
            start = row.run, row.repeat, row.stage if kind_of(row.suite) == "agents" else None
            # A step that stored nothing has the events of the one before it.
            starts[start][row.events, row.stage, row.agents or 0][row.metric, row.slice] = row
    manifests = {source.manifest.run: source.manifest for source in evidence.sources}
    for steps in starts.values():
        before = 0
        for (events, *_), step in sorted(steps.items()):
            timed = step.get(("retrieve_ms_p50", "all"))
            # A stage that was cut short has only a part of its spending.
            if timed and timed.outcome in ("ok", "not_measurable"):
                yield step, events - before, _asked(manifests[timed.run], timed)
                before = events


def _asked(manifest: Manifest, timed: Measurement) -> int:
    """The agents suite warms up, and wakes its idle agents, outside the phase of asking."""
    if kind_of(timed.suite) != "events":
        return timed.n
    # The row's n leaves out the questions that are not in the headline.
    questions = next((one.questions for one in manifest.workload.stages if one.stage == timed.stage), timed.n)
    return questions + int(manifest.plan.get("options", {}).get("warmups", 0))


def _rate(evidence: Evidence, metric: str, phases: tuple[str, ...], steps: list[tuple[_Step, int]]) -> Amount:
    """Over all steps, in a range from the cheapest step to the dearest."""
    spent = []
    for step, served in steps:
        rows = [step[key] for phase in phases if (key := (metric, join_pairs({"phase": phase}))) in step]
        if gap := next((row for row in rows if row.value is None), None):
            return unknown(gap.note)
        if served > 0:
            spent.append((sum(row.value or 0 for row in rows), served))
    if not spent:
        return unknown("no scaling or agents run finished a step")
    if not any(tokens for tokens, _ in spent):
        outside = any("external" in source.cell.launcher for source in evidence.sources)
        return unknown("an outside service's own models are not metered") if outside else exactly(0)
    mean = sum(tokens for tokens, _ in spent) / sum(served for _, served in spent)
    return spanning(mean, [tokens / served for tokens, served in spent])


def _context(evidence: Evidence, events: int) -> Amount:
    """The median reply's. Where it is flat, as k hits are, its scatter is no growth to carry on."""
    rows = evidence.of_sizes("context_tokens_p50")
    found = readings(rows, events_each)
    levels = [fmean(values.values()) for _, values in sorted(found.items())]
    curve = Curve(found)
    if curve.can_go_beyond and events > curve.sizes[-1] and max(levels) <= _FLAT_WITHIN * min(levels):
        return spanning(levels[-1], levels)
    return curve.at(events)
