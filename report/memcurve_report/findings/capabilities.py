"""Question 9: what a system declares and what tests showed of it, beside its costs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from memcurve_analysis.results import Reading, Stage
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_report.findings.caveats import caveats
from memcurve_report.findings.cohorts import Cohort
from memcurve_report.findings.entrants import Entrant, Run
from memcurve_report.findings.exhibits import cell, parts_of, unranked_mark
from memcurve_report.findings.model import Finding, Plot
from memcurve_report.findings.trials import Trial, trials
from memcurve_report.findings.words import extremes, figure, listed, sentence
from memcurve_report.scales import Scale
from memcurve_suites.common.views.working_memory import RETAINED

_DECLARED = {
    "forget": "deletion",
    "filter": "time filters",
    "count": "counts",
    "list": "listing",
    "durable": "durability",
}
_COSTS = {RETAINED: "Retained per agent", "ram_idle_bytes": "RAM when idle", "retrieve_ms_p50": "Query, p50"}
_MOST_TRIALS = 4
"""In one table, so that it fits a page."""


def capability_finding(runs: Sequence[Run], name: str, cohort: Cohort) -> Finding | None:
    if not (stages := cohort.telling_stages(RETAINED) or cohort.telling_stages(cohort.recall)):
        return None
    if not (started := [one for one in cohort.ranked if _started(one)]):
        return None
    tested = list(trials(runs, cohort))
    # Of unlike runs of one test, the sentence has the one with the most systems, and the table all.
    largest = {trial.title: trial for trial in sorted(tested, key=lambda trial: len(trial.ranked))}
    spans = "; ".join(trial.words for trial in tested if trial.ranked and largest[trial.title] is trial)
    sentences = [_declarations(started), _price(cohort, started, stages[0]), spans and f"Where tested: {spans}."]
    untested = "What a system declares is not tested here" + (
        "." if tested else ": the durability, safety, knowledge, coding, auditability and load suites do that."
    )
    return Finding(
        cohort.basis,
        list(filter(None, sentences)),
        [untested, *caveats(cohort, RETAINED)],
        list(_plots(name, cohort, stages[0])),
        [_table(name, cohort, stages[0]), *_trial_tables(name, cohort, tested)],
    )


def _started(entrant: Entrant) -> bool:
    """One that never answered has declared nothing, which is not the same as none."""
    return any(cell.info is not None for run in entrant.runs for cell in run.cells(entrant.series))


def _declared(entrant: Entrant) -> list[str]:
    own = next(filter(None, (run.capabilities(entrant.series) for run in entrant.runs)), [])
    return [words for capability, words in _DECLARED.items() if capability in own]


def _declarations(entrants: Sequence[Entrant]) -> str:
    if len(entrants) == 1:
        own = _declared(entrants[0])
        what = listed(own) if own else f"none of {listed(_DECLARED.values())}"
        return f"The one ranked system, {entrants[0].label}, declares {what}."
    counts = Counter(words for one in entrants for words in _declared(one))
    first, *others = ((words, counts[words] or "none") for words in _DECLARED.values())
    said = ["{} is declared by {}".format(*first), *(f"{words} by {count}" for words, count in others)]
    return f"Of {len(entrants)} systems, {listed(said)}."


def _price(cohort: Cohort, entrants: Sequence[Entrant], stage: Stage) -> str:
    """What those that declare the most retain, each beside its recall."""
    of = {one.series: one for one in entrants if one.source(RETAINED, stage)}
    if not of:
        return ""
    most = max(len(_declared(one)) for one in of.values())
    kept = [one.reading(RETAINED, stage) for one in of.values() if len(_declared(one)) == most]

    def said(cost: Reading) -> str:
        recall = of[cost.series].reading(cohort.recall, stage)
        return (
            f"{figure(cost)} at a recall {'that is not measurable' if recall.value is None else 'of ' + figure(recall)}"
        )

    share = f"all {most}" if most == len(_DECLARED) else f"{most} of the {len(_DECLARED)}"
    among = f", among those that declare {share}," if len(kept) < len(of) else ""
    return sentence(f"at {stage.label}{among} what is retained for each agent {extremes(kept, said)}")


def _plots(name: str, cohort: Cohort, stage: Stage) -> Iterator[Plot]:
    drawn = [one for one in cohort.entrants if one.source(RETAINED, stage) and not one.series.control]
    counts = [Reading(series=one.series, stage=stage, unit="count", value=len(_declared(one))) for one in drawn]
    whole = Plot(
        name,
        "Declared capabilities against what is retained",
        f"At {stage.label}. How many it declares of {listed(_DECLARED.values())}.",
        counts,
        "declared_capabilities",
        Scale(tuple(range(len(_DECLARED) + 1))),
        against=[one.reading(RETAINED, stage) for one in drawn],
        axes=("retained per agent", "capabilities declared"),
    )
    return parts_of(whole, drawn)


def _table(name: str, cohort: Cohort, stage: Stage) -> Table:
    lead = f"At {stage.label}, or at the last size of a system that did not get so far. Compare only rows of one size."
    table = Table(name, "Capabilities beside costs", lead, ["Declares", "At", f"Recall@{cohort.k}", *_COSTS.values()])
    for one in cohort.entrants:
        if not one.series.played:
            declared = ", ".join(_declared(one)) or "none of these" if _started(one) else "not known"
            reached = [at.stage for at in one.curve(cohort.recall) or one.curve(RETAINED)]
            size = next((at for at in reversed(reached) if at.per_agent <= stage.per_agent), stage)
            figures = (cell(table, one.reading(metric, size)) for metric in (cohort.recall, *_COSTS))
            table.add(one.series, TableCell(declared + unranked_mark(table, one)), TableCell(size.label), *figures)
    return table


def _trial_tables(name: str, cohort: Cohort, tested: Sequence[Trial]) -> Iterator[Table]:
    lead = "From other runs of a system of the same name and settings. A dash is a test that it was not given."
    for first in range(0, len(tested), _MOST_TRIALS):
        part = tested[first : first + _MOST_TRIALS]
        table = Table(f"{name}_tested_{first // _MOST_TRIALS + 1}", "What tests showed", lead, [])
        table.columns = [trial.title + table.mark(trial.basis) for trial in part]
        for one in cohort.entrants:
            if any(one.series in trial.entries for trial in part):
                table.add(one.series, *(trial.entries.get(one.series, NOTHING) for trial in part))
        yield table
