"""The context curve beside quality, the plan's floor, and LongMemEval's own metrics."""

from dataclasses import replace

from memcurve_analysis.catalogue import PERCENTILES
from memcurve_analysis.floor.metrics import FLOOR_BUDGET, FLOOR_K, FLOOR_TOKENS, TOKEN_SAVING
from memcurve_analysis.longmemeval import CUTOFFS, LONGMEMEVAL_METRICS
from memcurve_analysis.ranking import cutoffs
from memcurve_analysis.reading.metrics import READING_METRICS
from memcurve_analysis.results import RunView, Series, Stage
from memcurve_analysis.tables import NOTHING, Entry, Sheet
from memcurve_report.models import JUDGED, false_accepts, reader_words

NO_FLOOR = "The plan declares no quality floor, so no saving of tokens is claimed."


def context_sheet(view: RunView) -> Sheet:
    """At the last stage that each system reached."""
    read = ["answer_accuracy"] * any(view.has_rows("answer_accuracy", stage) for stage in view.stages)
    lead = "Tokens in the first k hits, beside what those hits find."
    lead += " The reader is given the plan's k alone." if read else ""
    lead += "" if view.options.get("floor") else f" {NO_FLOOR}"
    columns = ["At", "k", *(f"Tokens, p{p}" for p in PERCENTILES), "Recall", *["Answer accuracy"] * len(read)]
    sheet = Sheet("context", "Context beside quality", lead, columns)
    for series, stage in view.last_stages():
        for k in cutoffs(view.k) if view.rows("context_tokens_p50", series, stage) else ():
            cut = stage if k == view.k else replace(stage, cutoff=k)
            sheet.add(
                series,
                Entry(stage.label),
                Entry(str(k), value=k),
                *(sheet.figure(view.readings(f"context_tokens_p{p}", series, cut)) for p in PERCENTILES),
                sheet.figure(view.readings(f"recall@{k}", series, stage), n=True),
                *(sheet.figure(view.readings(one, series, stage), n=True) if k == view.k else NOTHING for one in read),
            )
    return sheet


def floor_sheet(view: RunView, read_at: list[Stage]) -> Sheet:
    """From the floor's own rows, and from nothing else: no other figure amounts to a saving."""
    floor, baseline = view.options.get("floor") or {}, view.options.get("saving_against")
    size, noun = (FLOOR_K, "k") if view.scaling else (FLOOR_BUDGET, "budget")
    wanted = " and ".join(f"{name} of at least {least:g}" for name, least in sorted(floor.items()))
    said = (
        f"The plan declared a floor before the run: {wanted}. It is held against the figure, not its interval.",
        baseline and f"A saving is claimed only where a system and {baseline} both meet it, and has no interval.",
        any(metric.name in floor for metric in READING_METRICS) and reader_words(view.manifest),
        JUDGED in floor and false_accepts(view, read_at),
    )
    columns = ["At", f"Smallest {noun}", "Tokens there, p50", *["Saving"] * bool(baseline)]
    sheet = Sheet("floor", "At the quality floor", " ".join(str(part) for part in said if part), columns)
    for series in view.series:
        for stage in view.stages:
            for row in view.rows(size.name, series, stage):
                entries = [Entry("not met", row.note.partition("not met: ")[2]), NOTHING]
                if row.value is not None:
                    entries = [
                        Entry(f"{row.value:,.0f}", row.note.partition("; ")[2], value=row.value),
                        sheet.figure(view.readings(FLOOR_TOKENS.name, series, stage), remarks=False),
                    ]
                sheet.add(series, Entry(stage.label), *entries, *([_saving(view, series, stage)] if baseline else []))
    return sheet


def _saving(view: RunView, series: Series, stage: Stage) -> Entry:
    if not (rows := view.rows(TOKEN_SAVING.name, series, stage)):
        return Entry("the baseline", tone="quiet")
    if (saving := rows[0].value) is None:
        met = view.value(FLOOR_TOKENS.name, series, stage) is not None
        return Entry("none claimed", rows[0].note if met else "", "quiet")
    if saving > 0:
        return Entry(f"saves {saving:.1%}", tone="yes", value=saving)
    return Entry("no saving", f"it needs {-saving:.1%} more" if saving else "", value=saving)


def longmemeval_sheet(view: RunView) -> Sheet:
    stems = [metric.name.removesuffix("@k") for metric in LONGMEMEVAL_METRICS]
    lead = (
        "Under their names and at their cut-offs, over the questions that have gold. recall_any is the lab's hit, and "
        "recall_all its all. In their nDCG, ranks 1 and 2 count alike."
    )
    sheet = Sheet("longmemeval", "LongMemEval's own metrics", lead, ["At", "k", *stems])
    for series, stage in view.last_stages():
        for k in (k for k in CUTOFFS if view.rows(f"{stems[0]}@{k}", series, stage)):
            entries = (sheet.figure(view.readings(f"{stem}@{k}", series, stage), n=True) for stem in stems)
            sheet.add(series, Entry(stage.label), Entry(str(k), value=k), *entries)
    return sheet
