"""What stands beside recall: the context that it takes, the plan's floor, what is gone, and a data set's own."""

from collections.abc import Iterator
from itertools import product

from memcurve_analysis.authors import authors_of
from memcurve_analysis.catalogue import FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.chat_models import JUDGED, false_accepts, reader_words
from memcurve_analysis.formatting import join_remarks, series_label
from memcurve_analysis.measurements import ALL, CUTOFF_PARAM
from memcurve_analysis.metric import PERCENTILES, Metric
from memcurve_analysis.ranking import cutoffs
from memcurve_analysis.reading.metrics import READING_METRICS
from memcurve_analysis.results import Axis, Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Section, Table, TableCell, columns_of, fill, filled
from memcurve_analysis.views import Line
from memcurve_suites.common.views.answers import wrong_answer_table

GONE, UNTRACED = "gone_share", "untraced_share"
BESIDE_RECALL = {GONE: "Events gone", UNTRACED: "Hits untraced"}
_CUTOFF = Axis("hits", "k", "hits", "params", CUTOFF_PARAM)
NO_FLOOR = "The plan declares no quality floor, so no saving of tokens is claimed."


def context_table(results: Results) -> Table:
    """At the last stage that each system reached."""
    read = ["answer_accuracy"] * any(results.has_rows("answer_accuracy", stage) for stage in results.stages)
    lead = "Tokens in the first k hits, beside what those hits find."
    lead += " The reader is given the plan's k alone." if read else ""
    lead += "" if results.options.get("floor") else f" {NO_FLOOR}"
    columns = ["At", "k", *(f"Tokens, p{p}" for p in PERCENTILES), "Recall", *["Answer accuracy"] * len(read)]
    table = Table("context", "Context beside quality", lead, columns)
    for series, stage in results.last_stages():
        for k in cutoffs(results.k) if results.rows("context_tokens_p50", series, stage) else ():
            cut = stage if k == results.k else stage.along(_CUTOFF, k)
            cells = [table.figure(results.readings(f"context_tokens_p{p}", series, cut)) for p in PERCENTILES]
            cells.append(table.figure(results.readings(f"recall@{k}", series, stage), n=True))
            for metric in read:
                cells.append(NOTHING if cut != stage else table.figure(results.readings(metric, series, stage), n=True))
            table.add(series, TableCell(stage.label), TableCell(str(k), value=k), *cells)
    return table


def floor_table(results: Results, read_at: list[Stage], size: Metric, noun: str) -> Table:
    """From the floor's own rows, and from nothing else: no other figure amounts to a saving."""
    floor, baseline = results.options.get("floor") or {}, results.options.get("saving_against")
    wanted = " and ".join(f"{name} of at least {least:g}" for name, least in sorted(floor.items()))
    said = (
        f"The plan declared a floor before the run: {wanted}. It is held against the figure, not its interval.",
        baseline and f"A saving is claimed only where a system and {baseline} both meet it, and has no interval.",
        any(metric.name in floor for metric in READING_METRICS) and reader_words(results.manifest),
        JUDGED in floor and false_accepts(results, read_at),
    )
    columns = ["At", f"Smallest {noun}", "Tokens there, p50", *["Saving"] * bool(baseline)]
    table = Table("floor", "At the quality floor", " ".join(str(part) for part in said if part), columns)
    for series, stage in product(results.series, results.stages):
        for row in results.rows(size.name, series, stage):
            entries = [TableCell("not met", row.note), NOTHING]
            if row.value is not None:
                entries = [
                    TableCell(f"{row.value:,.0f}", row.note, value=row.value),
                    table.figure(results.readings(FLOOR_TOKENS.name, series, stage), remarks=False),
                ]
            table.add(
                series, TableCell(stage.label), *entries, *([_saving(results, series, stage)] if baseline else [])
            )
    return table


def _saving(results: Results, series: Series, stage: Stage) -> TableCell:
    if not (rows := results.rows(TOKEN_SAVING.name, series, stage)):
        return TableCell("the baseline", tone="quiet")
    if (saving := rows[0].value) is None:
        met = results.value(FLOOR_TOKENS.name, series, stage) is not None
        return TableCell("none claimed", rows[0].note if met else "", "quiet")
    if saving > 0:
        return TableCell(f"saves {saving:.1%}", tone="yes", value=saving)
    return TableCell("no saving", f"it needs {-saving:.1%} more" if saving else "", value=saving)


def floor_lines(results: Results) -> Iterator[Line]:
    """None unless the plan has a floor."""
    baseline = results.options.get("saving_against")
    for stage, series in product(results.stages, results.series):
        for row in results.rows(FLOOR_TOKENS.name, series, stage):
            said = row.note if row.value is None else f"{row.value:,.0f} tokens for {row.note}"
            for saving in results.rows(TOKEN_SAVING.name, series, stage) if row.value is not None else ():
                if saving.value is None:
                    said += f"; no saving, as {saving.note}"
                else:
                    saved = f"saves {saving.value:.1%}" if saving.value > 0 else "no saving"
                    said += f"; {saved} against {baseline}"
            yield Line(f"{series.label} at {row.events:,} events: {said}.", "")


def loss_sections(results: Results) -> list[Section]:
    """None for a run from before this was checked."""
    lead = "Recall may be low because events are no longer held. A sample of them is looked for after each stage."
    stages = [stage for stage in results.stages if any(results.has_rows(metric, stage) for metric in BESIDE_RECALL)]
    columns = columns_of({results.recall: f"Recall@{results.k}", **BESIDE_RECALL})
    table = fill(results, Table("losses", "Recall, and what is gone", lead, []), columns, stages)
    return filled(table.name, table.title, [table])


def recall_warnings(results: Results) -> Iterator[Line]:
    """Questions that failed; and what is gone or untraced, from the last stage at which there was something to tell."""
    rows = [row for row in results.measurements if row.slice == ALL and row.repeat]
    for row in rows:
        if row.metric == "error_rate" and row.value:
            name = Series(row.system, row.params).in_repeat(row.repeat or 1, results.repeats).label
            said = f"{round(row.value * row.n)} of {row.n} questions failed at {row.events:,} events"
            yield Line(f"{name}: {said}, and count as misses.", "alarm")
    telling = (row for row in rows if row.metric == UNTRACED or (row.metric == GONE and row.value != 0))
    for row in {(row.system, row.params, row.metric): row for row in telling}.values():
        if row.value is None:
            said = f"cannot tell whether events are gone: {row.note}"
        elif row.metric == GONE:
            said = f"about {row.value:.0%} of the events are gone: {row.note}"
        elif not row.value:
            said = row.note
        else:
            said = join_remarks(f"{row.value:.1%} of the hits could not be traced to an event", row.note)
        yield Line(f"{series_label(row.system, row.params)} at {row.events:,} events: {said}.", "alarm")


def reading_sections(results: Results) -> Iterator[Section]:
    yield from filled((theirs := _authors_table(results)).name, theirs.title, [theirs])
    yield from filled("wrong", "Some wrong answers", [wrong_answer_table(results)])


def _authors_table(results: Results) -> Table:
    """Empty, unless the run is on a data set whose authors have metrics of ranks."""
    authors = authors_of(kind := results.manifest.workload.kind)
    stems = [metric.name.removesuffix("@k") for metric in authors.rank_metrics]
    theirs = dict.fromkeys(int(name.partition("@")[2]) for name in authors.rank_scores([None], results.k))
    lead = f"Under their names and at their cut-offs, over the questions that have gold. {authors.about_ranks}"
    table = Table(kind, f"{authors.title}'s own metrics", lead, ["At", "k", *stems])
    for series, stage in results.last_stages():
        for k in (k for k in theirs if results.rows(f"{stems[0]}@{k}", series, stage)):
            entries = (table.figure(results.readings(f"{stem}@{k}", series, stage), n=True) for stem in stems)
            table.add(series, TableCell(stage.label), TableCell(str(k), value=k), *entries)
    return table
