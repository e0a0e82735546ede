"""The agents suite's charts and tables: what one more agent costs, and whether agents stay apart."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from memcurve_analysis.charts import Chart, Topic, chart_readings
from memcurve_analysis.dashboards import ANY_K, FIGURE, Curve, Dashboard, Listing, PanelRow, curves_of
from memcurve_analysis.formatting import format_count
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.results import CUT_SHORT, Axis, Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Section, Table, TableCell, columns_of, fill, filled, size_cell, span
from memcurve_analysis.views import Line, Views
from memcurve_suites.agents.figures import COSTS, NOT_LINEAR, WITHIN_NOISE, Cost
from memcurve_suites.agents.findings import answers
from memcurve_suites.agents.headline import LEAKED, headline
from memcurve_suites.common.views.context import GONE, loss_sections, recall_warnings
from memcurve_suites.common.views.questions import agent_cases

LEAK_RULE = (
    "Agents share names and differ in facts. A hit leaks if its ids or its text are another agent's. "
    "No leak in these hits does not show that there is none in others."
)
FIT_RULE = (
    "A cost is parted into what all agents share and what one more adds, by the line through the last steps. "
    "Disk is without logs. A line holds for its own range, which its note gives."
)

_COST_NAMES = ("Disk", "RAM", "State", "VRAM")
_AGENTS = Axis("agents", "Agents", "agents", "agents", "agents")


def agent_charts(k: int) -> list[Topic]:
    """All charts that a run that asks for k hits can have."""
    size = (
        Chart("disk_bytes", "Disk", "All on disk once settled: payload, indexes and logs."),
        Chart("disk_without_logs_bytes", "Disk without logs", "What the cost of an agent is fitted to."),
        Chart("ram_idle_bytes", "RAM when idle", "Anonymous plus shared memory, after storing and a rest."),
    )
    state = (
        Chart("state_bytes", "State", "Bounded associative state, without the payload that it needs."),
        Chart("payload_bytes", "Payload", "The events' own content."),
    )
    serving = (Chart("serving_ram_bytes", "RAM for serving", "Its own query peak, plus the file pages used."),)
    vram = (Chart("vram_idle_bytes", "VRAM when idle", "GPU memory of a system's own processes."),)
    quality = (
        Chart(f"recall@{k}", f"Recall@{k}", f"Share of gold facts in the top {k} hits."),
        Chart("short_reply_share", "Short replies", "Replies with fewer hits than both k and the agent's events."),
        Chart("leak_share", "Leaked hits", "Share of hits that hold another agent's event."),
    )
    latency = (
        Chart("retrieve_ms_p50", "Query latency, p50", "50% of queries are no slower than this."),
        Chart("retrieve_ms_p99", "Query latency, p99", "99% of queries are no slower than this."),
        Chart("idle_query_ms_p50", "Idle first query, p50", "To an agent that was left alone since the step before."),
        Chart("write_ms_p50", "Write latency, p50", "50% of single writes are no slower than this."),
    )
    return [
        Topic("size", "Disk and RAM against agents", "Over all agents, with what they share.", size),
        Topic("serving", "Serving against agents", "For the agents that were asked.", serving, optional=True),
        Topic("state", "State against agents", "As the systems report it, over all agents.", state, optional=True),
        Topic("vram", "VRAM against agents", "The model gateway is in no system's figure.", vram, optional=True),
        Topic("recall", "Recall against agents", "Histories keep their length; only their number grows.", quality),
        Topic("latency", "Latency against agents", "One call at a time, as the client sees it.", latency),
    ]


def agent_topics(results: Results) -> Iterator[Topic]:
    """For each length of history. An optional topic is of the systems that have a figure in its first chart."""
    lengths = _lengths(results)
    for length in dict.fromkeys(step.per_agent for step in results.measured_stages):
        suffix, at = (f"_{length}", f", {format_count(length)} events each") if len(lengths) > 1 else ("", "")
        for topic in agent_charts(results.k):
            own = topic.narrowed(_steps(results, length), suffix, at)
            having = tuple(
                dict.fromkeys(one.series for one in chart_readings(results, own.charts[0]) if one.value is not None)
            )
            if not topic.optional:
                yield own
            elif having:
                yield replace(own, charts=tuple(replace(chart, series=having) for chart in own.charts))


def leaks_between_agents(results: Results) -> list[tuple[Series, str]]:
    """A warning for each system that gave any agent another's event."""
    warnings = []
    for series in results.series:
        totals = {step: results.total(LEAKED, series, step) for step in results.stages}
        if leaking := [step for step, total in totals.items() if total.found]:
            leaked, traced = sum(one.found for one in totals.values()), sum(one.among for one in totals.values())
            said = f"{leaked:,} of {traced:,} hits held another agent's event, first at {leaking[0].label}."
            warnings.append((series, f"It leaks between agents: {said}"))
    return warnings


def agent_sections(results: Results) -> list[Section]:
    """Those before the charts."""
    return [
        *filled("leaks", "Hits from other agents", [_leak_table(results)]),
        *filled("agent-costs", "What one more agent costs", [_cost_table(results), _reach_table(results)]),
    ]


def idle_table(results: Results) -> Table:
    titles = {
        "idle_query_ms_p50": "Idle first query, p50",
        "retrieve_ms_p50": "Other queries, p50",
        "idle_for_s": "Idle for",
    }
    lead = "Idle means that no call named the agent. The operating system may still have held its files in RAM."
    later = [step for step in results.stages if step != _steps(results, step.per_agent)[0]]
    return fill(results, Table("idle", "The first query to an idle agent", lead, []), columns_of(titles), later)


def _lengths(results: Results) -> list[int]:
    return list(dict.fromkeys(step.per_agent for step in results.stages))


def _steps(results: Results, length: int) -> tuple[Stage, ...]:
    return tuple(step for step in results.stages if step.per_agent == length)


def _leak_table(results: Results) -> Table:
    counts = sorted({step.agents for step in results.stages if step.agents and step.agents > 1})
    lead = LEAK_RULE + (" Counts are of all repeats together." if results.repeats > 1 else "")
    columns = ["Events each", *(f"{format_count(count)} agents" for count in counts)]
    table = Table("leaks", "Hits from other agents", lead, columns)
    for series in results.series if counts and results.measured_stages else ():
        for length in _lengths(results):
            entries = (
                _leak_entry(results, table, series, step) for step in _steps(results, length) if step.agents in counts
            )
            table.add(series, TableCell(f"{length:,}"), *entries)
    return table


def _leak_entry(results: Results, table: Table, series: Series, step: Stage) -> TableCell:
    leaked, traced, _ = results.total(LEAKED, series, step)
    if not traced:
        return table.figure(results.readings(LEAKED, series, step))
    marks = table.mark(*(f"Note: {row.note}" for row in results.repeat_rows(LEAKED, series, step) if row.note))
    return TableCell(f"{leaked:,}{marks}", f"of {traced:,} hits", "alarm" if leaked else "", leaked)


def _cost_table(results: Results) -> Table:
    spread = "One repeat gives no interval." if results.repeats == 1 else "Ranges are 95% intervals over fresh repeats."
    columns = ["Events each", "Cost", "For each agent", "Shared", "Fitted up to", "Doubts"]
    table = Table("agent_costs", "What one more agent costs", f"{FIT_RULE} {spread}", columns)
    for series, length in product(results.series, _lengths(results)):
        whole = Stage(length, None)
        for name, cost in zip(_COST_NAMES, COSTS, strict=True):
            rows = results.rows(cost.per_agent, series, whole)
            # Every system has disk and RAM, so their gaps are shown. Few have a state or a GPU.
            held = any(row.value for step in _steps(results, length) for row in results.rows(cost.level, series, step))
            if rows and (held or cost in COSTS[:2]):
                table.add(series, TableCell(f"{length:,}"), TableCell(name), *_fit(results, table, cost, series, whole))
    return table


def _fit(results: Results, table: Table, cost: Cost, series: Series, whole: Stage) -> Iterator[TableCell]:
    yield from (table.figure(results.readings(metric, series, whole)) for metric in (cost.per_agent, cost.shared))
    fitted = [row.agents for row in results.rows(cost.per_agent, series, whole) if row.value is not None]
    yield TableCell(f"{min(fitted):,} agents", value=min(fitted)) if fitted else NOTHING
    flags = {flag for row in results.repeat_rows(cost.per_agent, series, whole) for flag in row.facts.flags}
    doubts = [doubt for doubt in (NOT_LINEAR, WITHIN_NOISE) if doubt in flags]
    yield TableCell(", ".join(doubts), tone="no") if doubts else NOTHING


def _reach_table(results: Results) -> Table:
    """Without rows where every cell finished every step."""
    lead = "Nothing is carried beyond the last step that a system finished."
    table = Table("reach", "Where systems stopped", lead, ["Events each", "Repeat", "Last step", "Why"], prose=True)
    for series, length in product(results.series, _lengths(results)):
        rows = [row for step in _steps(results, length) for row in results.repeat_rows("disk_bytes", series, step)]
        for repeat in sorted({row.repeat or 0 for row in rows}):
            own = [row for row in rows if row.repeat == repeat]
            done = max((row.agents for row in own if row.outcome not in CUT_SHORT), default=0)
            if cut := next((row for row in own if row.agents > done), None):
                last = TableCell(f"{done:,} agent{'s' * (done > 1)}", value=done) if done else TableCell("none")
                table.add(series, TableCell(f"{length:,}"), TableCell(str(repeat)), last, TableCell(cut.note))
    return table


def _summary(results: Results) -> Iterator[Table | Line]:
    cutoff = min(results.k, 10)
    columns = {
        "disk_bytes": "disk",
        "ram_idle_bytes": "RAM idle",
        "retrieve_ms_p50": "query p50",
        "idle_query_ms_p50": "idle query",
        f"recall@{cutoff}": f"recall @{cutoff}",
        GONE: "events gone",
        "short_reply_share": "short replies",
        LEAKED: "leaked hits",
    }
    table = Table("summary", "", "n: questions behind recall.", ["events each", "agents", *columns.values(), "n"])
    lines = []
    for series in results.series:
        for step in results.stages:
            # A run whose process was killed has no rows for the stages that it did not finish.
            if recall := results.reading(f"recall@{cutoff}", series, step).row:
                cells = (table.brief(results.reading(metric, series, step)) for metric in columns)
                table.add(series, size_cell(step.per_agent), size_cell(step.agents), *cells, size_cell(recall.n))
        for length in _lengths(results):
            if costs := list(_cost_lines(results, table, series, Stage(length, None))):
                lines += [f"{series.label}, {length:,} events each:", *costs]
    yield table
    yield from map(Line, lines)
    yield from recall_warnings(results)


def _cost_lines(results: Results, table: Table, series: Series, whole: Stage) -> Iterator[str]:
    for name, cost in zip(("disk", "RAM", "state", "VRAM"), COSTS, strict=True):
        slope, shared = (results.reading(metric, series, whole) for metric in (cost.per_agent, cost.shared))
        if slope.row and slope.value is not None:
            parts = [f"{table.brief(slope).text} an agent" + (f" ({span(slope)})" if slope.interval else "")]
            parts += [f"{table.brief(shared).text} shared"] if shared.value is not None else []
            parts += [f"fitted up to {slope.row.agents:,} agents"]
            parts += [doubt for doubt in (NOT_LINEAR, WITHIN_NOISE) if doubt in slope.facts.flags]
            yield f"  {name}: {', '.join(parts)}"


def _facts(results: Results) -> dict[str, str]:
    keys = {"Steps, in agents": "agents", "Events per agent": "events_per_agent"}
    sizes = {title: " · ".join(map(format_count, results.options[key])) for title, key in keys.items()}
    return sizes | {"Hits asked for": f"k = {results.k}"}


def _all_steps(manifest: Manifest, stages: list[Stage]) -> list[Stage]:
    counts = manifest.plan["options"]["agents"]
    return [Stage(one.per_agent, one.per_agent * count, _AGENTS, count) for one in stages for count in counts]


def _closing(results: Results) -> list[Section]:
    return [*loss_sections(results), *filled("idle", "The first query to an idle agent", [idle_table(results)])]


def _panels() -> Iterator[PanelRow]:
    board = Dashboard("Many agents", "What grows with the number of agents.", "agent_figures")
    leaks = Listing(
        "Hits from other agents",
        f"{LEAK_RULE} With repeats, a count is their mean.",
        "metric = 'leaked_hits' AND agents > 1",
        "series, stage AS events_each, agents, value AS leaked_hits, outcome, note",
        "value DESC NULLS LAST, series, stage, agents",
        all_stages=True,
    )
    costs = Listing(
        "What one more agent costs",
        FIT_RULE,
        "fitted AND outcome <> 'unsupported' AND (value IS NOT NULL OR metric ~ '^(disk|ram)_')",
        f"series, metric, agents AS fitted_up_to, {FIGURE}",
        "series, metric",
    )
    stops = Listing(
        "Where systems stopped",
        "In every repeat. The report gives the reason.",
        "metric = 'disk_bytes' AND slice = 'all' AND outcome IN ('error', 'timeout', 'stopped')",
        "series, stage AS events_each, min(agents) AS first_unfinished_step",
        "series, stage",
        group="series, stage",
        all_stages=True,
        height=5,
    )
    yield from (PanelRow(board, "Leaks", [leaks]), PanelRow(board, "Costs", [costs, stops]))
    for topic in agent_charts(ANY_K):
        curves = [Curve(chart, "agents", where="outcome <> 'unsupported'") for chart in curves_of(topic)]
        yield PanelRow(board, topic.title, curves)
    lead, keys = "Spending on chat models, for each step alone.", "series, agents, metric, slice"
    ledger = Listing("The ledger", lead, "starts_with(metric, 'chat_')", f"{keys}, {FIGURE}", keys)
    yield PanelRow(board, ledger.title, [ledger])


VIEWS = Views(
    headline=headline,
    facts=_facts,
    alarms=leaks_between_agents,
    opening=agent_sections,
    topics=agent_topics,
    closing=_closing,
    cases=agent_cases,
    summary=_summary,
    stages=_all_steps,
    answers=answers,
    panels=list(_panels()),
)
