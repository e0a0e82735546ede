"""Questions 1 to 7: how costs, recall and context change with the history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

from memcurve_analysis.charts import Chart, laws_of, slope_words
from memcurve_analysis.findings.groups import NOT_RUN, Group, System, amount, direction
from memcurve_analysis.findings.model import Finding, Plot, parts_of, unranked_mark
from memcurve_analysis.findings.words import caveats, extremes, figure, listed, marked, named, sentence
from memcurve_analysis.formatting import counted, format_bytes, format_count, format_value
from memcurve_analysis.gates import RETAINED, STATE_BYTES
from memcurve_analysis.growth import CANNOT_TELL, CONSTANT_WITHIN, law_of
from memcurve_analysis.measurements import ALL, PANEL, Measurement
from memcurve_analysis.results import Reading, Results, Series
from memcurve_analysis.tables import NOTHING, Table, TableCell, sample_size
from memcurve_suites.scaling.same_questions import RECALL_CHANGE, panel_chart

_RISES, _FALLS, _STAYS = "rises twofold or more", "falls by half or more", "moves less than twofold"
_STANDING = {None: ", with no interval to judge that by", 0: ", which is within the noise"}
_PAYLOAD = "payload_bytes"
_LAWS = {"linear": "is linear in the history", "power": "follows a power law", "log": "is logarithmic"}
_MOST_STATES = 2


@dataclass(frozen=True, slots=True)
class Cost:
    """A metric, and what sentences call it."""

    metric: str
    fitted: str
    """The subject of its law."""
    level: str = "it"
    """The subject of its figures, where they are of something else."""


DISK = Cost("disk_bytes", "disk without logs", "disk with logs")
RAM = Cost("ram_idle_bytes", "idle RAM")
KEPT = Cost(RETAINED, "what is retained for each agent")
RETRIEVE = Cost("retrieve_ms_p50", "the median query time")
WRITE = Cost("write_ms_p50", "the median write time")
CONTEXT = Cost("context_tokens_p50", "the context")


def curve_plots(
    name: str, group: Group, metric: str, systems: Sequence[System] | None = None, slice: str = ALL
) -> list[Plot]:
    systems = group.systems if systems is None else systems
    chart = _chart(metric, group.runs[0], slice)
    readings = [one.reading(metric, stage, slice) for one in systems for stage in group.stages]
    if not (drawn := [reading for reading in readings if reading.value is not None]):
        return []
    size = f" At {group.stages[0].label}." if len(group.stages) == 1 else ""
    (first, *others) = group.runs
    whole = Plot(
        name,
        chart.title,
        f"{chart.caption}{size} n = {sample_size(drawn)}.",
        readings,
        metric,
        axis=readings,
        log=len(group.stages) > 1,
        in_report=None if others else (first.manifest.run, chart.name),
    )
    return list(parts_of(whole, systems))


def curve_table(
    name: str, group: Group, metric: str, systems: Sequence[System] | None = None, slice: str = ALL
) -> Table:
    chart = _chart(metric, group.runs[0], slice)
    law = "Growth, without logs" if metric == "disk_bytes" else "Growth"
    table = Table(name, chart.title, chart.caption, [*(stage.label for stage in group.stages), law, "Repeats"])
    for one in group.systems if systems is None else systems:
        if not one.series.played:
            cells = (cell(table, one.reading(metric, stage, slice)) for stage in group.stages)
            table.add(one.series, *cells, law_cell(one, metric), repeats_cell(table, one, metric))
    return table


def cell(table: Table, reading: Reading) -> TableCell:
    """The n of a size is that of its repeats, which have their own column."""
    if reading.gap == NOT_RUN:
        return TableCell(NOT_RUN, tone="quiet")
    return table.figure([reading], n=not reading.unit.startswith("bytes"))


def law_cell(system: System, metric: str) -> TableCell:
    fit = system.growth(metric)
    if fit is None:
        return NOTHING
    run = next(run for run in system.runs if run.growth(metric, system.series) is fit)
    detail = next(law.detail for law in laws_of(run, metric) if law.series == system.series)
    return TableCell(law_of(fit), detail, "quiet" if law_of(fit) == CANNOT_TELL else "")


def repeats_cell(table: Table, system: System, metric: str) -> TableCell:
    """It also says why a system is not ranked."""
    counts = sorted({system.repeats(metric, reading.stage) for reading in system.curve(metric)})
    text = " to ".join(map(str, dict.fromkeys(counts[:1] + counts[-1:]))) or NOTHING.text
    return TableCell(text + unranked_mark(table, system), "single run" if counts == [1] else "")


def _chart(metric: str, run: Results, slice: str) -> Chart:
    chart = next(chart for topic in run.views.all_topics(run.k) for chart in topic.charts if chart.name == metric)
    return panel_chart(chart) if slice == PANEL else chart


@dataclass(frozen=True, slots=True)
class Move:
    """The two ends of one system's curve."""

    first: Reading
    last: Reading

    @property
    def label(self) -> str:
        return self.first.series.label

    @property
    def factor(self) -> float:
        """The larger end over the smaller."""
        low, high = sorted((amount(self.first), amount(self.last)))
        return 1 if low == high else high / low if low > 0 else inf

    @property
    def kind(self) -> str:
        return _STAYS if self.factor < 2 else _RISES if amount(self.last) > amount(self.first) else _FALLS

    @property
    def shown(self) -> int | None:
        """The direction that the intervals bear out."""
        return direction(self.first, self.last)

    @property
    def words(self) -> str:
        return (
            f"from {figure(self.first)} at {self.first.stage.label} to {figure(self.last)} at "
            f"{format_count(self.last.stage.events or 0)}{_STANDING.get(self.shown, '')}"
        )


def as_read(subject: str, moves: Sequence[Move]) -> Iterator[str]:
    """Clauses. The readings come first, as they are what answers the question."""
    widest, *others = moves = sorted(moves, key=lambda move: -move.factor)
    if not others:
        yield f"as read for {widest.label}, {subject} goes {widest.words}"
        yield "the fit cannot tell its law"
        return
    kinds = {kind: [move.label for move in moves if move.kind == kind] for kind in (_RISES, _FALLS, _STAYS)}
    groups = [f"{kind} for {named(labels)}" for kind, labels in kinds.items() if labels]
    yield f"as read over the sizes that each reached, {subject} {', and '.join(groups)}"
    if widest.kind != _STAYS:
        yield f"that of {widest.label} moves most, {widest.words}"
    beyond = [
        f"a {noun} is beyond the intervals for {named(labels)}"
        for sign, noun in ((1, "rise"), (-1, "fall"))
        if (labels := [move.label for move in moves if move.shown == sign])
    ]
    yield "the fit cannot tell their laws" + (f", though {listed(beyond)}" if beyond else "")


def growth_finding(cost: Cost, name: str, group: Group) -> Finding | None:
    """None unless a ranked system has figures at two sizes."""
    if not (curves := [one for one in group.ranked if len(one.curve(cost.metric)) > 1]):
        return None
    return Finding(
        group.basis,
        [*law_sentences(cost, curves), levels(cost.level, group, cost.metric)],
        caveats(group, cost.metric),
        curve_plots(name, group, cost.metric),
        [curve_table(name, group, cost.metric)],
    )


def state_finding(name: str, group: Group) -> Finding | None:
    """All that is retained, and then each reported state beside the payload that it needs."""
    found = growth_finding(KEPT, name, group)
    having = [one for one in group.systems if one.curve(STATE_BYTES)]
    if found is None or not having:
        return found
    sentences = found.sentences
    if states := [_state(one, group) for one in having if not one.unranked]:
        more = f"the table has {len(states) - _MOST_STATES} more" * (len(states) > _MOST_STATES)
        curves = [one for one in group.ranked if len(one.curve(RETAINED)) > 1]
        laws = sentence(*_growing(KEPT, curves), *_others(KEPT, curves))
        beside = sentence("as reported, " + "; ".join(states[:_MOST_STATES]), more)
        sentences = [laws, levels(KEPT.level, group, RETAINED), beside]
    parts = {f"{name}_bounded": STATE_BYTES, f"{name}_payload": _PAYLOAD}
    return replace(
        found,
        sentences=sentences,
        plots=[*found.plots, *(plot for key, of in parts.items() for plot in curve_plots(key, group, of, having))],
        tables=[*found.tables, *(curve_table(key, group, of, having) for key, of in parts.items())],
    )


def law_sentences(cost: Cost, curves: Sequence[System]) -> list[str]:
    """One for the laws that have a slope, and one for the constant curves and those without a law."""
    return list(filter(None, (sentence(*_growing(cost, curves)), sentence(*_others(cost, curves)))))


def levels(subject: str, group: Group, metric: str) -> str:
    """The extremes, each at a size that all of the systems in question reached."""
    clauses = []
    for place, stage in enumerate(group.telling_stages(metric)):
        figures = group.figures(metric, stage)
        among = f", among the {len(figures)} measured there," if 1 < len(figures) < len(group.ranked) else ""
        clauses.append(f"at {stage.label}{among} {'it' if place else subject} {extremes(figures)}")
    return sentence(*clauses)


def _law(system: System, metric: str) -> str:
    return law_of(fit) if (fit := system.growth(metric)) else CANNOT_TELL


def _growing(cost: Cost, curves: Sequence[System]) -> Iterator[str]:
    fits: dict[str, list[tuple[System, Measurement]]] = defaultdict(list)
    for one in curves:
        if (fit := one.growth(cost.metric)) and law_of(fit) in _LAWS:
            fits[law_of(fit)].append((one, fit))
    unit = curves[0].curve(cost.metric)[0].unit
    for place, law in enumerate(sorted(fits, key=lambda law: (-len(fits[law]), law))):
        slopes: dict[str, list[str]] = defaultdict(list)
        for one, fit in sorted(fits[law], key=lambda pair: pair[1].value or 0):
            slopes[slope_words(fit, unit)].append(one.label)
        (least, first), *others = slopes.items()
        claim = f"{'it' if place else cost.fitted} {_LAWS[law]} for"
        if others:
            most, last = others[-1]
            yield f"{claim} {len(fits[law])} systems, from {least} for {named(first)} to {most} for {named(last)}"
        else:
            yield f"{claim} {named(first)}, at {least}"


def _others(cost: Cost, curves: Sequence[System]) -> Iterator[str]:
    subject = "it" if any(_law(one, cost.metric) in _LAWS for one in curves) else cost.fitted
    if constant := [one.label for one in curves if _law(one, cost.metric) == "constant"]:
        yield f"{subject} is constant, to within {CONSTANT_WITHIN:.0%} over the sizes measured, for {named(constant)}"
        subject = "it"
    if unknown := [one.curve(cost.metric) for one in curves if _law(one, cost.metric) == CANNOT_TELL]:
        # Logs may rise by themselves, and the law is of the disk without them.
        yield from as_read(subject if cost.level == "it" else cost.level, [Move(one[0], one[-1]) for one in unknown])


def _state(system: System, group: Group) -> str:
    state, agents = system.curve(STATE_BYTES)[-1], group.runs[0].manifest.workload.agents
    payload = system.reading(_PAYLOAD, state.stage).value
    beside = (
        "a payload that it does not report" if payload is None else f"a payload of {format_bytes(payload / agents)}"
    )
    law = {"constant": "a constant state", CANNOT_TELL: "a state"}.get(_law(system, STATE_BYTES), "a changing state")
    return f"{system.label} has {law} of {format_bytes(amount(state) / agents)} at {state.stage.label}, beside {beside}"


def recall_finding(name: str, group: Group) -> Finding | None:
    """Each system's last size against its first, leaving out sizes at which returning every event would do."""
    slice = group.runs[0].recall_slice
    moves: dict[int | None, list[tuple[Reading, Reading]]] = defaultdict(list)
    changes: dict[Series, Reading] = {}
    for one in group.ranked:
        if len(curve := [at for at in one.curve(group.recall, slice) if group.chance(at.stage) < 1]) < 2:
            continue
        first, last = curve[0], curve[-1]
        shown = direction(first, last)
        if first.stage == group.stages[0] and one.source(RECALL_CHANGE, last.stage, PANEL):
            change = changes[one.series] = one.reading(RECALL_CHANGE, last.stage, PANEL)
            shown = None if change.interval is None else (change.interval[0] > 0) - (change.interval[1] < 0)
        moves[shown].append((first, last))
    if not moves:
        return None
    total, subject = sum(map(len, moves.values())), f"recall@{group.k}"
    if slice == PANEL:
        subject = f"on the same questions at every size, {subject}"
    who = {move: named(first.series.label for first, _ in pairs) for move, pairs in moves.items()}
    beyond = "its paired interval" if changes else "the intervals"
    fall = f"{subject} is not shown to fall for any system"
    if falls := moves.get(-1):
        first, last = max(falls, key=lambda pair: amount(pair[0]) - amount(pair[1]))
        among = f"{len(falls)} of {total} systems, most for " if len(falls) > 1 else ""
        fall = (
            f"{subject} falls beyond {beyond} for {among}{first.series.label}, from {figure(first)} at "
            f"{first.stage.label} to {figure(last)} at {format_count(last.stage.events or 0)}"
        )
        if paired := changes.get(first.series):
            fall += f", a change of {figure(paired)}"
    others = {
        1: f"it rises beyond {beyond} for {{}}",
        0: f"any change from the first size to the last is within {beyond} for {{}}",
        None: "there are too few questions for an interval for {}",
    }
    rest = sentence(*(words.format(who[move]) for move, words in others.items() if move in who))
    level = levels("recall over all of that size's questions" if slice == PANEL else "recall", group, group.recall)
    return Finding(
        group.basis,
        list(filter(None, (sentence(fall), rest, level))),
        [_questions(group, slice), *caveats(group, group.recall)],
        curve_plots(name, group, group.recall, slice=slice),
        [curve_table(name, group, group.recall, slice=slice)],
    )


def context_finding(name: str, group: Group) -> Finding | None:
    """No figure of tokens stands without the recall that they buy."""
    if not (stages := group.telling_stages(CONTEXT.metric)):
        return None
    stage, tokens = stages[0], group.figures(CONTEXT.metric, stages[0])
    recalls = {one.series: one for one in group.figures(group.recall, stage) if group.beats_chance(one)}
    useful = [one for one in tokens if one.series in recalls]

    def bought(context: Reading) -> str:
        return f"{format_value(amount(context), 'tokens')} tokens at a recall of {figure(recalls[context.series])}"

    if useful:
        sentences = [sentence(f"at {stage.label} the median context {extremes(useful, bought)}")]
        best = max(amount(recalls[one.series]) for one in useful)
        leaders = [one for one in useful if recalls[one.series].value == best]
        if not {min(useful, key=amount), max(useful, key=amount)} & set(leaders):
            sentences.append(sentence(f"with the highest recall that was read, it {extremes(leaders, bought)}"))
    else:
        sentences = [f"At {stage.label} no system is shown to find more than chance, so no context is compared."]
    if curves := [one for one in group.ranked if one.series in recalls and len(one.curve(CONTEXT.metric)) > 1]:
        first, *rest = (said.removesuffix(".") for said in law_sentences(CONTEXT, curves))
        sentences.append(sentence(first, *(said[0].lower() + said[1:] for said in rest)))
    idle = [one.series.label for one in tokens if one.series not in recalls]
    left_out = marked("Left out, as their recall is not measurable or not shown to be above chance", idle, 0)
    return Finding(
        group.basis,
        sentences,
        [*left_out, _questions(group), *caveats(group, CONTEXT.metric)],
        curve_plots(name, group, CONTEXT.metric),
        [_context_table(f"{name}_beside_recall", group)],
    )


def _questions(group: Group, slice: str = ALL) -> str:
    size = sample_size(reading for one in group.ranked for reading in one.curve(group.recall, slice))
    return f"n = {size or 0} questions{' at each size' * (len(group.stages) > 1)}."


def _context_table(name: str, group: Group) -> Table:
    lead = f"The median tokens in {counted(group.k, 'hit', 'hits')}, over the recall@{group.k} that they give."
    table = Table(name, "Context beside recall", lead, [*(stage.label for stage in group.stages), "Growth", "Repeats"])
    for one in group.systems:
        cells = []
        for stage in group.stages:
            entry, recall = cell(table, one.reading(CONTEXT.metric, stage)), one.reading(group.recall, stage)
            bought = "not measurable" if recall.value is None else format_value(recall.value, "share")
            cells.append(entry if entry.value is None else replace(entry, detail=f"recall {bought}, {entry.detail}"))
        table.add(one.series, *cells, law_cell(one, CONTEXT.metric), repeats_cell(table, one, CONTEXT.metric))
    return table
