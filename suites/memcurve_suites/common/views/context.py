"""The context curve beside quality, the plan's floor, and LongMemEval's own metrics."""

from dataclasses import replace

from memcurve_analysis.catalogue import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.chat_models import JUDGED, false_accepts, reader_words
from memcurve_analysis.longmemeval import CUTOFFS, LONGMEMEVAL_METRICS
from memcurve_analysis.metric import PERCENTILES
from memcurve_analysis.ranking import cutoffs
from memcurve_analysis.reading.metrics import READING_METRICS
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell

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
            cut = stage if k == results.k else replace(stage, cutoff=k)
            table.add(
                series,
                TableCell(stage.label),
                TableCell(str(k), value=k),
                *(table.figure(results.readings(f"context_tokens_p{p}", series, cut)) for p in PERCENTILES),
                table.figure(results.readings(f"recall@{k}", series, stage), n=True),
                *(
                    table.figure(results.readings(one, series, stage), n=True) if k == results.k else NOTHING
                    for one in read
                ),
            )
    return table


def floor_table(results: Results, read_at: list[Stage]) -> Table:
    """From the floor's own rows, and from nothing else: no other figure amounts to a saving."""
    floor, baseline = results.options.get("floor") or {}, results.options.get("saving_against")
    size, noun = (FLOOR_K, "k") if results.scaling else (FLOOR_BUDGET, "budget")
    wanted = " and ".join(f"{name} of at least {least:g}" for name, least in sorted(floor.items()))
    said = (
        f"The plan declared a floor before the run: {wanted}. It is held against the figure, not its interval.",
        baseline and f"A saving is claimed only where a system and {baseline} both meet it, and has no interval.",
        any(metric.name in floor for metric in READING_METRICS) and reader_words(results.manifest),
        JUDGED in floor and false_accepts(results, read_at),
    )
    columns = ["At", f"Smallest {noun}", "Tokens there, p50", *["Saving"] * bool(baseline)]
    table = Table("floor", "At the quality floor", " ".join(str(part) for part in said if part), columns)
    for series in results.series:
        for stage in results.stages:
            for row in results.rows(size.name, series, stage):
                entries = [TableCell("not met", row.note.partition("not met: ")[2]), NOTHING]
                if row.value is not None:
                    entries = [
                        TableCell(f"{row.value:,.0f}", row.note.partition("; ")[2], value=row.value),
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


def longmemeval_table(results: Results) -> Table:
    stems = [metric.name.removesuffix("@k") for metric in LONGMEMEVAL_METRICS]
    lead = (
        "Under their names and at their cut-offs, over the questions that have gold. recall_any is the lab's hit, and "
        "recall_all its all. In their nDCG, ranks 1 and 2 count alike."
    )
    table = Table("longmemeval", "LongMemEval's own metrics", lead, ["At", "k", *stems])
    for series, stage in results.last_stages():
        for k in (k for k in CUTOFFS if results.rows(f"{stems[0]}@{k}", series, stage)):
            entries = (table.figure(results.readings(f"{stem}@{k}", series, stage), n=True) for stem in stems)
            table.add(series, TableCell(stage.label), TableCell(str(k), value=k), *entries)
    return table
