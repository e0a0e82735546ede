"""A system's state: what it is, whether it passes the two gates, and the ceiling that theory sets for it."""

from dataclasses import replace

from memcurve_analysis import gates
from memcurve_analysis.ceiling import CEILING_SLICES, CEILING_WORKLOAD
from memcurve_analysis.charts import Ceiling
from memcurve_analysis.formatting import format_bytes, format_value
from memcurve_analysis.gates import RETAINED, STATE_BYTES
from memcurve_analysis.measurements import ALL
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import NOTHING, TONES, Table, TableCell, span

BOUNDED_RULE = (
    "A system that reports a state is judged on that, and all that it retains, payload included, stands beside it. Any "
    "other, and a fused one, is judged on all that it retains. No: the size for each agent grew by more than "
    f"{gates.MOST_GROWTH:.0%}, and by more than {gates.BLOCK_BYTES:,} bytes, since the latest stage with at most "
    f"1/{gates.SPAN} of the events. Yes: it did not, and it takes under {gates.RECORD_BYTES} bytes for each event, so "
    "it is not merely room set aside. Otherwise the run cannot tell. An answer holds for its stage and no further."
)
USEFUL_RULE = (
    "Yes: the whole 95% interval of recall, on the panel where there is one, is at or over the floor of "
    f"{gates.RECALL_FLOOR}, and chance finds under {gates.MOST_CHANCE}. No: the whole interval is under the floor. "
    "Otherwise the run cannot tell. The rules of both gates are the same for every system and every run, and a "
    "design has to pass both to be called a bounded memory that works."
)
CEILING_SCOPE = (
    "Theory, not a measurement: the largest recall for which N x KL(recall, k/N) fits in the bits of an agent's state "
    "after N events. It applies to facts that are stated once and chosen evenly over the history, with one gold event: "
    f"in the {CEILING_WORKLOAD} world, the questions of uniform age in the classes {', '.join(CEILING_SLICES)}. "
    "It does not apply to overall recall, the oldest or newest facts, restated facts or other workloads. Recall whose "
    "whole interval lies over it is flagged as a likely leak. These classes ask about few kinds of event, so a memory "
    "that keeps only those kinds could also exceed it."
)


def has_state(results: Results, series: Series) -> bool:
    return any(results.value(STATE_BYTES, series, stage) is not None for stage in results.stages)


def answers_from_state(results: Results, series: Series) -> bool:
    """A fused system's other parts may search anything."""
    return has_state(results, series) and not results.cells(series)[0].parts


def gate_tables(results: Results) -> list[Table]:
    """None for a run of one stage, in which nothing can be seen to stay."""
    if len(results.stages) < 2:
        return []
    stages = [stage.label for stage in results.stages]
    bounded = Table("gate_bounded", "Does the state stay bounded?", BOUNDED_RULE, ["Judged on", *stages])
    useful = Table("gate_useful", f"Does retrieval stay useful? Recall@{results.k}", USEFUL_RULE, stages)
    for series in results.series:
        bases = {} if series.played else {RETAINED: TableCell("all it retains")}
        if answers_from_state(results, series):
            bases = {
                STATE_BYTES: TableCell("its state", "as reported"),
                RETAINED: TableCell("all it retains", "with payload"),
            }
        for metric, basis in bases.items():
            bounded.add(series, basis, *(_bounded_entry(results, series, stage, metric) for stage in results.stages))
        useful.add(series, *(_useful_entry(results, series, stage) for stage in results.stages))
    return [bounded, useful]


def ceilings(results: Results) -> list[Ceiling]:
    """None where the theory covers neither the system nor the workload."""
    return [
        Ceiling(series, stage, _per_agent(results, STATE_BYTES, series, stage) or 0, recall)
        for series in results.series
        for stage in results.stages
        if (recall := results.value(gates.CEILING, series, stage)) is not None
    ]


def leaks(results: Results) -> list[tuple[Series, str]]:
    """A warning for each recall that lies over its ceiling by more than its interval."""
    return [
        (
            ceiling.series,
            f"Likely leak at {ceiling.stage.label}: {name} recall of {span(recall)} is over the ceiling of "
            f"{format_value(ceiling.recall, 'share')} for its state. It may search more than the state that it "
            "reports, or the questions may give their events away.",
        )
        for ceiling in ceilings(results)
        for name, questions in CEILING_SLICES.items()
        if results.value(gates.LEAK, ceiling.series, ceiling.stage, questions)
        for recall in results.readings(results.recall, ceiling.series, ceiling.stage, questions)
    ]


def ceiling_table(results: Results) -> Table:
    measured = [f"Recall@{results.k}, {name}" for name in CEILING_SLICES]
    columns = ["At", "State per agent", "Payload, all agents", "Ceiling (theory)", *measured, "Finding"]
    table = Table("ceiling", "The ceiling for each state", CEILING_SCOPE, columns)
    found = ceilings(results)
    for ceiling in found:
        where = ceiling.series, ceiling.stage
        table.add(
            ceiling.series,
            TableCell(ceiling.stage.label),
            TableCell(format_bytes(ceiling.state_bytes), value=ceiling.state_bytes),
            table.figure(results.readings("payload_bytes", *where)),
            TableCell(format_value(ceiling.recall, "share"), "theory", value=ceiling.recall),
            *(table.figure(results.readings(results.recall, *where, name), n=True) for name in CEILING_SLICES.values()),
            _finding(results, ceiling),
        )
    for series in results.series:
        if has_state(results, series) and all(ceiling.series != series for ceiling in found):
            why = "it is fused with other systems" if results.cells(series)[0].parts else "not to this workload"
            table.add(series, *[NOTHING] * (len(columns) - 1), TableCell("does not apply", why, "quiet"))
    return table


def payload_beside(results: Results, series: Series, stage: Stage) -> str:
    """For each agent."""
    payload = _per_agent(results, "payload_bytes", series, stage)
    return "payload not reported" if payload is None else f"payload {format_bytes(payload)}"


def _per_agent(results: Results, metric: str, series: Series, stage: Stage) -> float | None:
    value = results.value(metric, series, stage)
    return value if value is None or metric == RETAINED else value / results.manifest.workload.agents


def _entry(results: Results, series: Series, stage: Stage, gate: str, slice: str = ALL) -> TableCell:
    row = next(iter(results.rows(gate, series, stage, slice)), None)
    answer = gates.answer_of(row) if row else "cannot tell"
    return TableCell(answer, row.note if row else "no figure", TONES[answer])


def _bounded_entry(results: Results, series: Series, stage: Stage, metric: str) -> TableCell:
    entry, size = _entry(results, series, stage, gates.BOUNDED[metric]), _per_agent(results, metric, series, stage)
    if size is None:
        return entry
    beside = f"; {payload_beside(results, series, stage)}" if metric == STATE_BYTES else ""
    return replace(entry, detail=f"{format_bytes(size)}, {entry.detail}{beside}", value=size)


def _useful_entry(results: Results, series: Series, stage: Stage) -> TableCell:
    # Earlier releases judged all questions, though they had a panel.
    asked = ALL if results.rows(gates.USEFUL, series, stage) else results.recall_slice
    entry = _entry(results, series, stage, gates.USEFUL, asked)
    value = results.value(results.recall, series, stage, asked)
    if value is None:
        return entry
    (recall,) = results.readings(results.recall, series, stage, asked)
    details = (format_value(value, "share"), span(recall), entry.detail if entry.tone == "quiet" else "")
    return replace(entry, detail=", ".join(filter(None, details)), value=value)


def _finding(results: Results, ceiling: Ceiling) -> TableCell:
    slices = CEILING_SLICES.values()
    rows = [row for questions in slices for row in results.rows(gates.LEAK, ceiling.series, ceiling.stage, questions)]
    by_answer = {gates.answer_of(row): row for row in rows}
    if not rows:
        return TableCell("cannot tell", "no figure", "quiet")
    if ceiling.recall == 1:
        return TableCell("no limit yet", rows[0].note, "quiet")
    if leak := by_answer.get("yes"):
        return TableCell("likely leak", leak.note, "alarm")
    unsure = by_answer.get("cannot tell")
    return TableCell("cannot tell", unsure.note, "quiet") if unsure else TableCell("under it")
