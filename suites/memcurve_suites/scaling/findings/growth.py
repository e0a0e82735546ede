"""Questions 1 to 7: how costs, recall and context change with the history."""

from collections.abc import Sequence
from dataclasses import replace

from memcurve_analysis.charts import laws_of
from memcurve_analysis.findings.groups import NOT_RUN, Group, System, amount, telling
from memcurve_analysis.findings.model import Finding, FindingChart, unranked_mark
from memcurve_analysis.findings.words import caveats, each, marked, shown
from memcurve_analysis.formatting import capitalized, counted, format_bytes, listed, named
from memcurve_analysis.gates import RETAINED, STATE_BYTES
from memcurve_analysis.growth import CANNOT_TELL, bend_words, law_of
from memcurve_analysis.measurements import ALL, PANEL
from memcurve_analysis.results import Reading
from memcurve_analysis.standings import at_words
from memcurve_analysis.tables import NOTHING, Table, TableCell, sample_size
from memcurve_analysis.tenfold import EXTRAPOLATED
from memcurve_suites.scaling.headline import SERVING_RAM, recall_direction
from memcurve_suites.scaling.same_questions import panel_chart

CONTEXT = "context_tokens_p50"
_LAWS = {"log": "logarithmic", "power": "a power law"}
_MOST_STATES = 2


def cell(table: Table, reading: Reading) -> TableCell:
    """The n of a size is that of its repeats, which have their own column."""
    if reading.gap == NOT_RUN:
        return TableCell(NOT_RUN, tone="quiet")
    return table.figure([reading], n=not reading.unit.startswith("bytes"))


def _finding(name: str, group: Group, metric: str, sentences: Sequence[str], slice: str = ALL) -> Finding:
    """With the metric's curves, and their figures as a table."""
    run = group.runs[0]
    chart = next(chart for topic in run.views.all_topics(run.k) for chart in topic.charts if chart.name == metric)
    chart = panel_chart(chart) if slice == PANEL else chart
    law = "Growth, without logs" if metric == "disk_bytes" else "Growth"
    table = Table(name, chart.title, chart.caption, [*(stage.label for stage in group.stages), law, "Repeats"])
    readings = []
    for one in (one for one in group.systems if one.curve(metric, slice) or not one.series.played):
        own = [one.reading(metric, stage, slice) for stage in group.stages]
        counts = sorted({one.repeats(metric, reading.stage) for reading in one.curve(metric)})
        repeats = " to ".join(map(str, dict.fromkeys(counts[:1] + counts[-1:]))) or NOTHING.text
        cells = [cell(table, reading) for reading in own]
        table.add(one.series, *cells, _law_cell(one, metric), TableCell(repeats + unranked_mark(table, one)))
        readings += own
    drawn = FindingChart(name, chart.title, f"{chart.caption} n = {sample_size(readings)}.", metric, readings)
    return Finding(group.basis, list(filter(None, sentences)), caveats(group, metric), drawn, [table])


def _law_cell(system: System, metric: str) -> TableCell:
    if (fit := system.growth(metric)) is None:
        return NOTHING
    run = next(run for run in system.runs if run.growth(metric, system.series) is fit)
    law = next(law for law in laws_of(run, metric) if law.series == system.series)
    return TableCell(law.law, law.detail, "quiet" if law.law == CANNOT_TELL else "")


def _ends(group: Group, curves: dict[System, list[Reading]]) -> dict[Reading, Reading]:
    """The last figure of each curve with its first, over sizes that most of them share."""
    spans = {one: {at.stage: at for at in curve} for one, curve in curves.items() if len(curve) > 1}
    reaching = {stage: [at for at in spans.values() if stage in list(at)[1:]] for stage in group.stages}
    if not (last := telling({stage: len(own) for stage, own in reaching.items() if own})):
        return {}
    first = max(group.stages[: group.stages.index(last)], key=lambda stage: sum(stage in at for at in reaching[last]))
    return {at[last]: at[first] for at in reaching[last] if first in at}


def _from_to(group: Group, subject: str, ends: dict[Reading, Reading], verb: str = "goes") -> str:
    (last, first), *_ = ends.items()
    moves = each(list(ends), lambda one: f"from {ends[one].text} to {one.text}")
    return f"From {group.runs[0].sizes_words(first.stage, last.stage)}, {subject} {verb} {moves}."


def growth_finding(metric: str, subject: str, name: str, group: Group) -> Finding | None:
    """None unless a ranked system has figures at two sizes."""
    if not (ends := _ends(group, {one: one.curve(metric) for one in group.ranked})):
        return None
    systems = [group.system(reading.series) for reading in shown(list(ends))]
    return _finding(name, group, metric, [_from_to(group, subject, ends), _pace(systems, metric)])


def _law(system: System, metric: str) -> str:
    """With its bend. Empty where the fit has neither."""
    if (fit := system.growth(metric)) is None:
        return ""
    bend = next(run for run in system.runs if run.growth(metric, system.series) is fit).bend(metric, system.series)
    law = _LAWS.get(fit.facts.law, fit.facts.law)
    return ", ".join(filter(None, (law, bend_words(bend.value or 0, *bend.facts.flags) if bend else "")))


def _pace(systems: Sequence[System], metric: str) -> str:
    factors, laws = [], []
    for one in systems:
        law, factor = _law(one, metric), one.tenfold(metric)
        laws += [f"{law} in {one.name}"] * bool(law)
        if factor and EXTRAPOLATED not in factor.facts.flags:
            factors.append(f"by {factor.words(number=f'{amount(factor):,.1f}')} in {one.name}{law and f' ({law})'}")
    if factors:
        return f"The last tenfold of history multiplies it {listed(factors)}."
    return f"Its growth is {listed(laws)}." if laws else ""


def ram_of(group: Group) -> tuple[str, str]:
    """A metric and its name: the RAM for serving, unless a system was measured without it."""
    watched = [one for one in group.ranked if one.curve("ram_idle_bytes")]
    if watched and all(one.curve(SERVING_RAM.metric) for one in watched):
        return SERVING_RAM.metric, "RAM for serving"
    return "ram_idle_bytes", "idle RAM"


def ram_finding(name: str, group: Group) -> Finding | None:
    return growth_finding(*ram_of(group), name, group)


def state_finding(name: str, group: Group) -> Finding | None:
    """All that is retained, and then a reported state beside the payload that it needs."""
    found = growth_finding(RETAINED, "what is kept for each agent", name, group)
    states = [_state(one, group) for one in group.ranked if one.curve(STATE_BYTES)]
    if not found or not states:
        return found
    return replace(found, sentences=[found.sentences[0], f"Of that, {'; '.join(states[:_MOST_STATES])}."])


def _state(system: System, group: Group) -> str:
    state, agents = system.curve(STATE_BYTES)[-1], group.runs[0].manifest.workload.agents
    payload = system.reading("payload_bytes", state.stage).value
    text = "text that it does not report" if payload is None else f"{format_bytes(payload / agents)} of text"
    fixed = "fixed " * bool((fit := system.growth(STATE_BYTES)) and law_of(fit) == "constant")
    size = state.stage.label
    return f"{system.name} reports a {fixed}state of {format_bytes(amount(state) / agents)}, beside {text} at {size}"


def recall_finding(name: str, group: Group) -> Finding | None:
    """It leaves out sizes at which returning every event would do."""
    slice = group.runs[0].recall_slice
    curves = {one: [at for at in one.curve(group.recall, slice) if group.chance(at.stage) < 1] for one in group.ranked}
    if not (ends := _ends(group, curves)):
        return None
    moves: dict[int, list[str]] = {-1: [], 1: [], 0: []}
    for last, first in ends.items():
        run = group.system(last.series).source(group.recall, last.stage, slice)
        moves[recall_direction(run, first, last) if run else 0].append(last.series.name)
    subject = "recall"
    if slice == PANEL:
        subject += f" on the same {counted(next(iter(ends)).n, 'question', 'questions')}"
    verb = "falls" if len(moves[-1]) == len(ends) else "goes"
    return _finding(name, group, group.recall, [_from_to(group, subject, ends, verb), _certainty(moves)], slice)


def _certainty(moves: dict[int, list[str]]) -> str:
    everyone = sum(map(len, moves.values()))
    if len(moves[0]) == everyone:
        return "No change is larger than chance could explain."
    claims = {-1: "the fall is too large to be chance in", 1: "it clearly rises in", 0: "the change may be chance in"}
    said = (
        f"{claims[move]} {'each' if len(own) == everyone > 1 else named(own)}" for move, own in moves.items() if own
    )
    return f"{capitalized('; '.join(said))}."


def context_finding(name: str, group: Group) -> Finding | None:
    """No figure of tokens stands without the recall that they buy."""
    if not (stage := group.telling_stage(CONTEXT)):
        return None
    recalls = {one.series: one for one in group.figures(group.recall, stage) if group.beats_chance(one)}
    tokens, at = group.figures(CONTEXT, stage), at_words(stage)
    said = f"{at}, no system is shown to find more than chance, so no context is compared."
    if useful := [one for one in tokens if one.series in recalls]:
        bought = each(useful, lambda one: f"{amount(one):,.0f} tokens for a recall of {recalls[one.series].text}")
        said = f"{at}, the top {group.k} results hold a median of {bought}."
    found = _finding(name, group, CONTEXT, [said])
    idle = (one.series.name for one in tokens if one.series not in recalls)
    return replace(found, caveats=[*marked("Left out, for want of recall above chance", idle), *found.caveats])
