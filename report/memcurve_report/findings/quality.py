"""Questions 6 and 7: whether recall falls, and how much context it takes."""

from collections import defaultdict
from dataclasses import replace

from memcurve_analysis.formatting import counted, format_count, format_value
from memcurve_analysis.results import Reading
from memcurve_analysis.tables import Table
from memcurve_report.findings.caveats import caveats, marked
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import amount, direction
from memcurve_report.findings.exhibits import cell, curve_plots, curve_table, law_cell, repeats_cell
from memcurve_report.findings.growth import Cost, law_sentences, levels
from memcurve_report.findings.model import Finding
from memcurve_report.findings.words import extremes, figure, named, sentence
from memcurve_report.tables import sample_size

CONTEXT = Cost("context_tokens_p50", "the context")


def recall_finding(name: str, cohort: Cohort) -> Finding | None:
    """Each system's last size against its first, leaving out sizes at which returning every event would do."""
    moves: dict[int | None, list[tuple[Reading, Reading]]] = defaultdict(list)
    for one in cohort.ranked:
        if len(curve := [at for at in one.curve(cohort.recall) if cohort.chance(at.stage) < 1]) > 1:
            moves[direction(curve[0], curve[-1])].append((curve[0], curve[-1]))
    if not moves:
        return None
    total, subject = sum(map(len, moves.values())), f"recall@{cohort.k}"
    who = {move: named(first.series.label for first, _ in pairs) for move, pairs in moves.items()}
    fall = f"{subject} is not shown to fall for any system"
    if falls := moves.get(-1):
        first, last = max(falls, key=lambda pair: amount(pair[0]) - amount(pair[1]))
        among = f"{len(falls)} of {total} systems, most for " if len(falls) > 1 else ""
        fall = (
            f"{subject} falls beyond the intervals for {among}{first.series.label}, from {figure(first)} at "
            f"{first.stage.label} to {figure(last)} at {format_count(last.stage.events or 0)}"
        )
    others = {
        1: "it rises beyond the intervals for {}",
        0: "any change from the first size to the last is within the intervals for {}",
        None: "there are too few questions for an interval for {}",
    }
    rest = sentence(*(words.format(who[move]) for move, words in others.items() if move in who))
    return Finding(
        cohort.basis,
        list(filter(None, (sentence(fall), rest, levels("recall", cohort, cohort.recall)))),
        [_questions(cohort), *caveats(cohort, cohort.recall)],
        curve_plots(name, cohort, cohort.recall),
        [curve_table(name, cohort, cohort.recall)],
    )


def context_finding(name: str, cohort: Cohort) -> Finding | None:
    """No figure of tokens stands without the recall that they buy."""
    if not (stages := cohort.telling_stages(CONTEXT.metric)):
        return None
    stage, tokens = stages[0], cohort.figures(CONTEXT.metric, stages[0])
    recalls = {one.series: one for one in cohort.figures(cohort.recall, stage) if cohort.beats_chance(one)}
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
    if curves := [one for one in cohort.ranked if one.series in recalls and len(one.curve(CONTEXT.metric)) > 1]:
        first, *rest = (said.removesuffix(".") for said in law_sentences(CONTEXT, curves))
        sentences.append(sentence(first, *(said[0].lower() + said[1:] for said in rest)))
    idle = [one.series.label for one in tokens if one.series not in recalls]
    left_out = marked("Left out, as their recall is not measurable or not shown to be above chance", idle, 0)
    return Finding(
        cohort.basis,
        sentences,
        [*left_out, _questions(cohort), *caveats(cohort, CONTEXT.metric)],
        curve_plots(name, cohort, CONTEXT.metric),
        [_context_table(f"{name}_beside_recall", cohort)],
    )


def _questions(cohort: Cohort) -> str:
    size = sample_size(reading for one in cohort.ranked for reading in one.curve(cohort.recall))
    return f"n = {size or 0} questions{' at each size' * (len(cohort.stages) > 1)}."


def _context_table(name: str, cohort: Cohort) -> Table:
    lead = f"The median tokens in {counted(cohort.k, 'hit', 'hits')}, over the recall@{cohort.k} that they give."
    table = Table(name, "Context beside recall", lead, [*(stage.label for stage in cohort.stages), "Growth", "Repeats"])
    for one in cohort.entrants:
        cells = []
        for stage in cohort.stages:
            entry, recall = cell(table, one.reading(CONTEXT.metric, stage)), one.reading(cohort.recall, stage)
            bought = "not measurable" if recall.value is None else format_value(recall.value, "share")
            cells.append(entry if entry.value is None else replace(entry, detail=f"recall {bought}, {entry.detail}"))
        table.add(one.series, *cells, law_cell(one, CONTEXT.metric), repeats_cell(table, one, CONTEXT.metric))
    return table
