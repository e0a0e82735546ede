"""Question 9: what a system declares, and what other runs showed of it, beside its costs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from memcurve_analysis.authors import authors_of
from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.findings.groups import Group, System, like_groups, same_settings
from memcurve_analysis.findings.model import AbilityScore, Finding, FindingChart, figure_cell, unranked_mark
from memcurve_analysis.findings.words import caveats
from memcurve_analysis.formatting import counted, format_value, listed
from memcurve_analysis.gates import RETAINED
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.standings import at_words
from memcurve_analysis.suites import find_suite, suite_names
from memcurve_analysis.tables import NOTHING, Table, TableCell
from memcurve_suites.scaling.findings.growth import cell

_DECLARED = {
    "forget": "deletion",
    "filter": "time filters",
    "count": "counts",
    "list": "listing",
    "durable": "durability",
}
_COSTS = {RETAINED: "Retained per agent", "ram_idle_bytes": "RAM when idle", "retrieve_ms_p50": "Query, p50"}
_MOST_TESTS = 4
"""In one table, so that it fits a page."""


@dataclass(frozen=True, slots=True)
class TestColumn:
    """A column."""

    ability: AbilityScore
    basis: str
    entries: dict[Series, TableCell]
    ranked: list[float]
    """The figures of the ranked systems, unless a stand-in gave them."""

    @property
    def words(self) -> str:
        if self.ability.said:
            return self.ability.said(self.ranked)
        ends = dict.fromkeys(format_value(end, self.ability.unit) for end in (min(self.ranked), max(self.ranked)))
        bounds = any(entry.text.startswith("at least") for entry in self.entries.values())
        title = self.ability.title[0].lower() + self.ability.title[1:]
        systems = counted(len(self.ranked), "system", "systems") + ", with lower bounds among them" * bounds
        return f"{title} {' to '.join(ends)} ({systems})"


def capability_finding(runs: Sequence[Results], name: str, group: Group) -> Finding | None:
    if not (stage := group.telling_stage(RETAINED)):
        return None
    if not (started := [one for one in group.ranked if _started(one)]):
        return None
    tested = list(tested_columns(runs, group))
    # Of unlike runs of one test, the sentence has the one with the most systems, and the table all.
    largest = {test.ability.title: test for test in sorted(tested, key=lambda test: len(test.ranked))}
    spans = "; ".join(test.words for test in tested if test.ranked and largest[test.ability.title] is test)
    sentences = [_declarations(started), spans and f"Where tested: {spans}."]
    untested = "What a system declares is not tested here" + (
        "." if tested else f": the {listed(_abilities())} suites do that."
    )
    return Finding(
        group.basis,
        list(filter(None, sentences)),
        [untested, *caveats(group, RETAINED)],
        _chart(name, group, stage),
        [_table(name, group, stage), *_trial_tables(name, group, tested)],
    )


def _started(system: System) -> bool:
    """One that never answered has declared nothing, which is not the same as none."""
    return any(cell.info is not None for run in system.runs for cell in run.cells(system.series))


def _declared(system: System) -> list[str]:
    own = next(filter(None, (run.capabilities(system.series) for run in system.runs)), [])
    return [words for capability, words in _DECLARED.items() if capability in own]


def _declarations(systems: Sequence[System]) -> str:
    counts = Counter(words for one in systems for words in _declared(one))
    if len(systems) == 1:
        offers = listed(counts) if counts else f"none of {listed(_DECLARED.values())}"
        return f"{systems[0].name} says that it offers {offers}."
    groups: dict[int, list[str]] = defaultdict(list)
    for words in _DECLARED.values():
        groups[counts[words]].append(words)
    who = {len(systems): "all offer", 1: "one offers", 0: "none offers"}
    clauses = (
        f"{who.get(count, f'{count} offer')} {listed(groups[count], 'and' if count else 'or')}"
        for count in sorted(groups, reverse=True)
    )
    return f"Of {len(systems)} systems, by their own word, {'; '.join(clauses)}."


def _chart(name: str, group: Group, stage: Stage) -> FindingChart:
    drawn = [one for one in group.ranked if one.source(RETAINED, stage)]
    return FindingChart(
        name,
        "Declared capabilities against what is retained",
        f"{at_words(stage)}. How many it declares of {listed(_DECLARED.values())}.",
        "declared_capabilities",
        [Reading(series=one.series, stage=stage, unit="count", value=len(_declared(one))) for one in drawn],
        [one.reading(RETAINED, stage) for one in drawn],
        ("retained per agent", "capabilities declared"),
    )


def _table(name: str, group: Group, stage: Stage) -> Table:
    lead = f"At {stage.label}, or at the last size of a system that did not get so far. Compare only rows of one size."
    costs = {metric: title for run in group.runs for metric, title in run.measurable(_COSTS).items()}
    table = Table(name, "Capabilities beside costs", lead, ["Declares", "At", f"Recall@{group.k}", *costs.values()])
    for one in group.systems:
        if not one.series.played:
            declared = ", ".join(_declared(one)) or "none of these" if _started(one) else "not known"
            reached = [at.stage for at in one.curve(group.recall) or one.curve(RETAINED)]
            size = next((at for at in reversed(reached) if at.per_agent <= stage.per_agent), stage)
            figures = (cell(table, one.reading(metric, size)) for metric in (group.recall, *costs))
            table.add(one.series, TableCell(declared + unranked_mark(table, one)), TableCell(size.label), *figures)
    return table


def _trial_tables(name: str, group: Group, tested: Sequence[TestColumn]) -> Iterator[Table]:
    lead = "From other runs of a system of the same name and settings. A dash is a test that it was not given."
    for first in range(0, len(tested), _MOST_TESTS):
        part = tested[first : first + _MOST_TESTS]
        table = Table(f"{name}_tested_{first // _MOST_TESTS + 1}", "What tests showed", lead, [])
        table.columns = [test.ability.title + table.mark(test.basis) for test in part]
        for one in group.systems:
            if any(one.series in test.entries for test in part):
                table.add(one.series, *(test.entries.get(one.series, NOTHING) for test in part))
        yield table


def _abilities() -> dict[str, AbilityScore]:
    """By suite."""
    found = {suite: ability for suite in suite_names() if (ability := find_suite(suite).views.ability)}
    return dict(sorted(found.items(), key=lambda item: item[1].place))


def _share(title: str, metric: str) -> AbilityScore:
    return AbilityScore(0, title, "share", partial(figure_cell, metric))


def tested_columns(runs: Sequence[Results], main: Group) -> Iterator[TestColumn]:
    for suite, ability in _abilities().items():
        own = (run for run in runs if run.suite == suite)
        for group in like_groups(own, asked=True, timed=find_suite(suite).scoring.machine_bound):
            yield from _test_column(ability, group, main)
    for group in like_groups((run for run in runs if run.suite == main.runs[0].suite), asked=True, timed=False):
        workload = group.runs[0].manifest.workload.name
        name = authors_of(workload).title or workload
        if workload not in ("synthetic", main.runs[0].manifest.workload.name):
            yield from _test_column(_share(f"Recall@{group.k} on {name}", group.recall), group, main)
        for reader in dict.fromkeys(str(run.manifest.reader) for run in group.runs if run.manifest.reader):
            read = [run for run in group.runs if str(run.manifest.reader) == reader]
            (alike, *_) = like_groups(read, asked=True, timed=False)
            for test in _test_column(_share(f"Answer accuracy on {name}", "answer_accuracy"), alike, main):
                scripted = any(
                    model.scripted for role, model in read[0].manifest.chat_models.items() if role == "reader"
                )
                basis = f"{test.basis} {reader_words(read[0].manifest)}"
                yield replace(test, basis=basis, ranked=[] if scripted else test.ranked)


def _test_column(ability: AbilityScore, group: Group, main: Group) -> Iterator[TestColumn]:
    """At the one size that the most systems have, and of those the largest."""
    costed = {one.series: one for one in main.systems}

    def entry(one: System, stage: Stage) -> TableCell | None:
        like = (run for run in one.runs if same_settings(run, costed[one.series].runs[0], one.series))
        return next(filter(None, (ability.cell(run, one.series, stage) for run in like)), None)

    shared = [one for one in group.systems if one.series in costed]
    at = {stage: {one: found for one in shared if (found := entry(one, stage))} for stage in group.stages}
    stage = max(reversed(at), key=lambda stage: len(at[stage]), default=None)
    if stage and at[stage]:
        entries = {
            one.series: replace(found, detail=f"{found.detail}, {one.unranked}") if one.unranked else found
            for one, found in at[stage].items()
        }
        ranked = [
            found.value
            for one, found in at[stage].items()
            if found.value is not None and not (one.unranked or costed[one.series].unranked)
        ]
        size = f" At {stage.label}." if stage.events else ""
        yield TestColumn(ability, group.basis + size, entries, ranked)
