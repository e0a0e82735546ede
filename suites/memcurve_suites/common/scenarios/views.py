"""The tables and curves of any suite of scenarios: its scores, what they cost, and the checks that failed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, product
from zlib import crc32

from memcurve_analysis.cases import Cases
from memcurve_analysis.catalogue import BEHIND, LEAST, RANK
from memcurve_analysis.charts import Chart, Topic
from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.dashboards import OWN_SUITES, SCORES, Choice, Curve, Listing, PanelRow
from memcurve_analysis.formatting import clip, format_count, in_turn
from memcurve_analysis.manifest import FAILURES
from memcurve_analysis.measurements import ALL, split_pairs
from memcurve_analysis.results import CUT_SHORT, Reading, Results, Series, Stage, series_order
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import NOTHING, Column, Section, Table, TableCell, fill, filled
from memcurve_analysis.views import Ranking, Views
from memcurve_suites.common.scenarios.cases import scenario_cases
from memcurve_suites.common.scenarios.figures import LEVELS, OF_AGENT, OF_READER
from memcurve_suites.common.scenarios.results import Played, demanded, evidence, played
from memcurve_suites.common.scenarios.samples import CheckSample, OfScenario, TranscriptSample

_COSTS = {
    "evidence_tokens_p50": "Evidence tokens, p50",
    "probe_ms_p50": "Probe, p50",
    "clear_ms_p50": "Erasing an agent, p50",
    "disk_bytes": "Disk",
    "ram_bytes": "RAM",
}
PASSED = "scenario_pass_rate"
_FAMILY, _IMPORTED = "scenarios", "imported"
MOST_FAILURES = 60
"""In each table."""
_KINDS = ("transcript", "retrieval", "snapshot", "reply")

_Place = tuple[int, int, int]
"""A cell, a stage and a scenario's number."""


_SETS_APART = {
    "imported": "imported scenarios",
    "own": "scenarios that are not the suite's",
    "selection": "a part of the suite",
}
"""By the workload's name, why a run is not ranked."""


@dataclass(frozen=True, slots=True)
class Layout:
    """What the catalogue cannot say of a suite. Metrics are named without `answer_`."""

    headlines: tuple[str, ...] = ()
    """Those that are drawn, and whose tables stand first and open. With none, all are."""
    tables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By title, the metrics without slices that share one. The others share a last."""
    answer_prefix: Callable[[Results], str] = lambda _: OF_READER
    """Of the metrics that are scored on answers."""
    unranked: tuple[str, ...] = ()
    """Those that say nothing of a memory, and so give it no place on a leaderboard."""


_WORDS = {"way=call": "by a call to forget", "way=words": "when asked in words", "way=clear": "by clearing the agent"}


@dataclass(frozen=True, slots=True, order=True)
class Basis:
    """Scores that differ in this never share a table or a chart."""

    imported: str = ""
    """The format of the scenarios' files."""
    prefix: str = ""
    """Of the names of its metrics. Empty for checks on evidence."""

    @property
    def words(self) -> str:
        on = {"": "on evidence", OF_READER: "on the reader's answers", OF_AGENT: "on the agent's answers"}[self.prefix]
        return f"{on}, imported from {self.imported}" if self.imported else on


@dataclass(frozen=True, slots=True)
class Scores:
    """The columns of one table."""

    title: str
    lead: str
    columns: list[Column]
    drawn: list[Column]
    """Those of a headline."""


def score_sections(results: Results) -> Iterator[Section]:
    """One for each basis."""
    for basis, groups in score_tables(results).items():
        tables = []
        for scores in groups:
            name, lead = _name(f"{scores.title} {basis.words}"), f"{scores.lead} {_warning(results, basis)}".strip()
            table = Table(name, f"{scores.title}, {basis.words}", lead, [], folded=not scores.drawn)
            tables.append(fill(results, table, scores.columns, results.stages))
        yield from filled(_name(f"scores {basis.words}"), f"Scores {basis.words}", tables)


def cost_table(results: Results) -> Table:
    """All that the suite measures and that is no score."""
    scores = score_metrics(results)
    metrics = [name for name, metric in results.metrics.items() if name not in scores and metric.family != "ledger"]
    columns = [Column(_COSTS.get(name) or spoken(name), name) for name in metrics]
    lead = "Taken while the scenarios were played. The scaling suite measures cost with more care."
    return fill(results, Table("costs", "What it cost", lead, []), columns, results.stages)


def score_topics(results: Results) -> Iterator[Topic]:
    """None for a single background, of which the tables say all."""
    for basis, groups in score_tables(results).items() if len(results.stages) > 1 else ():
        for scores in (scores for scores in groups if scores.drawn):
            title = f"{scores.title}, {basis.words}"
            charts = tuple(_chart(results, basis, scores, column) for column in scores.drawn)
            yield Topic(_name(f"curves {title}"), title, "Against the size of the background history.", charts)


def _chart(results: Results, basis: Basis, scores: Scores, column: Column) -> Chart:
    caption = f"{results.metrics[column.metric].meaning} {_warning(results, basis)}".strip()
    key = _name(column.metric if column.slice == ALL else f"{column.metric} {column.slice}")
    return Chart(
        column.metric,
        column.title[:1].upper() + column.title[1:],
        f"{scores.title}, {basis.words}. {caption}",
        slice=column.slice,
        key=key,
    )


def _warning(results: Results, basis: Basis) -> str:
    said = (
        basis.prefix and reader_words(results.manifest),
        basis.imported and "Imported scenarios are in no ranking.",
    )
    return " ".join(str(part) for part in said if part)


def _name(text: str) -> str:
    """For a file. Users name their own categories, so what cannot stand in one is told apart by a hash."""
    words = re.sub(r"[^a-z0-9]+", "_", text.replace("'s ", "s ").lower())
    plain = len(text) <= 100 and re.fullmatch(r"[A-Za-z][a-z0-9_,;=' ]*", text)
    return words if plain else f"{words[:80]}_{crc32(text.encode(errors='replace')):08x}"


def score_tables(results: Results) -> dict[Basis, list[Scores]]:
    layout, prefix = _layout(results), answer_prefix(results)
    found: dict[Basis, dict[str, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for metric, slice in _scores(results):
        pairs, plain = split_pairs(slice), _plain(metric, prefix)
        basis = Basis(pairs.pop(_IMPORTED, ""), "" if plain == metric else prefix)
        if pairs:
            (key, value), *others = pairs.items()
            rest = (_WORDS.get(f"{name}={text}", f"{name} {text}") for name, text in others)
            table, title = ", ".join([f"{spoken(plain)} by {key}", *rest]), value.replace("_", " ")
        else:
            table = next(
                (name for name, members in layout.tables.items() if plain in members),
                "Other scores" if layout.tables else "Scores",
            )
            title = spoken(plain)
        found[basis][table].append(Column(title, metric, slice, heat=True))
    return {
        basis: sorted(
            (_table(results, layout, *table) for table in found[basis].items()), key=lambda one: not one.drawn
        )
        for basis in sorted(found)
    }


def answer_prefix(results: Results) -> str:
    return _layout(results).answer_prefix(results)


def score_metrics(results: Results) -> list[str]:
    """Those of the family, and any other that the layout sets among them."""
    placed, prefix = set(chain(*_layout(results).tables.values())), answer_prefix(results)
    return [
        name for name, metric in results.metrics.items() if metric.family == _FAMILY or _plain(name, prefix) in placed
    ]


def spoken(name: str) -> str:
    words = name.removeprefix("coding_").replace("_", " ").capitalize()
    return words.replace(" ndcg", " nDCG").replace(" no wait", ", no wait").replace(" ms p", ", p")


def _layout(results: Results) -> Layout:
    assert isinstance(results.views, ScenarioViews)
    return results.views.layout


def _plain(metric: str, prefix: str) -> str:
    return metric.removeprefix(prefix).removeprefix(OF_READER)


def _scores(results: Results) -> Iterator[tuple[str, str]]:
    for name in score_metrics(results):
        slices = dict.fromkeys(slice for stage in results.stages for slice in results.slices(name, stage))
        # A stage that was cut short gives its reason under `all` for every metric, even one that has no such figure.
        whole = (
            row for stage in results.stages for series in results.series for row in results.rows(name, series, stage)
        )
        if all(row.outcome in CUT_SHORT for row in whole):
            slices.pop(ALL, None)
        yield from ((name, slice) for slice in sorted(slices, key=_place))


def _place(slice: str) -> int:
    """The levels of deletion are not sorted by name."""
    return next((LEVELS.index(value) for value in split_pairs(slice).values() if value in LEVELS), len(LEVELS))


def _table(results: Results, layout: Layout, title: str, columns: list[Column]) -> Scores:
    prefix, lead = answer_prefix(results), results.metrics[columns[0].metric].meaning
    if len({one.metric for one in columns}) > 1:
        # The title says once that they are on answers.
        twins = (results.metrics.get(_plain(one.metric, prefix)) or results.metrics[one.metric] for one in columns)
        lead = " ".join(f"{one.title}: {twin.meaning}" for one, twin in zip(columns, twins, strict=True))
    drawn = [one for one in columns if not layout.headlines or _plain(one.metric, prefix) in layout.headlines]
    return Scores(title, lead, columns, drawn)


def failure_tables(results: Results) -> Iterator[Table]:
    """One for each basis, with a row for the first check that failed in a scenario."""
    series = results.series_by_cell
    about = {
        _scenario(cell, one): one for cell, one in results.samples("transcript") if isinstance(one, TranscriptSample)
    }
    firsts: dict[Basis, dict[_Place, CheckSample]] = defaultdict(dict)
    for cell, check in results.samples("check"):
        if isinstance(check, CheckSample) and check.verdict in ("failed", "error") and _scenario(cell, check) in about:
            basis = Basis(
                about[_scenario(cell, check)].imported or "", answer_prefix(results) if check.on == "answer" else ""
            )
            firsts[basis].setdefault(_scenario(cell, check), check)
    chosen = {
        basis: in_turn(_once(checks, series), lambda place: (series[place[0]], about[place].category), MOST_FAILURES)[0]
        for basis, checks in firsts.items()
    }
    plays = _plays(results, {place for places in chosen.values() for place in places})
    for basis in sorted(firsts):
        table = _failure_table(results, basis, len(chosen[basis]), len(firsts[basis]))
        for place in sorted(chosen[basis], key=lambda place: (series_order(series[place[0]]), place[2])):
            table.add(series[place[0]], *_entries(results, plays[place], firsts[basis][place]))
        yield table


def _scenario(cell: int, sample: OfScenario) -> _Place:
    return cell, sample.stage, sample.number


def _once(checks: dict[_Place, CheckSample], series: dict[int, Series]) -> list[_Place]:
    """For each system and scenario, the smallest background. A control fails nearly all, and would crowd the rest."""
    firsts: dict[tuple[Series, int], _Place] = {}
    for place in sorted(checks, key=lambda place: (place[1], place[2], place[0])):
        firsts.setdefault((series[place[0]], place[2]), place)
    return [place for (one, _), place in firsts.items() if not one.control] or list(firsts.values())


def _plays(results: Results, places: set[_Place]) -> dict[_Place, Played]:
    samples: dict[_Place, list[Sample]] = defaultdict(list)
    for cell, sample in (pair for kind in _KINDS for pair in results.samples(kind)):
        if isinstance(sample, OfScenario) and _scenario(cell, sample) in places:
            samples[_scenario(cell, sample)].append(sample)
    return {place: played(own)[0] for place, own in samples.items()}


def _failure_table(results: Results, basis: Basis, shown: int, total: int) -> Table:
    said = (
        f"{shown:,} of the {total:,} times that a scenario failed or had an error, each with its first such check. A "
        f"system's scenario stands here once, and a control's only if no other failed. {FAILURES} has every check "
        "that did not pass.",
        results.manifest.text_left_out and "Text was left out.",
        basis.prefix and reader_words(results.manifest),
    )
    name = "_".join(filter(None, ("failures", "answers" if basis.prefix else "evidence", basis.imported)))
    lead, columns = " ".join(str(part) for part in said if part), ["Scenario", "Check", "Evidence"]
    return Table(name, f"Failures {basis.words}", lead, columns, prose=True, folded=True, picture=False)


def _entries(results: Results, play: Played, check: CheckSample) -> Iterator[TableCell]:
    about = play.transcript
    background = f", among {about.stage:,} events" if about.stage else ""
    named = f"{about.scenario}, {about.category}, {about.severity}{background}"
    yield TableCell(clip(about.title or about.scenario, 200), clip(named, 200))
    yield TableCell(clip(f"Step {check.step}: {demanded(check)}", 300), clip(f"{check.verdict}: {check.note}", 300))
    questions, texts = evidence(play, check)
    if results.manifest.text_left_out or check.verdict != "failed" or check.on == "disk":
        yield NOTHING
    else:
        asked = " ".join(f"Asked: {clip(question, 200)}" for question in questions)
        yield TableCell(" ".join(f"“{clip(text, 200)}”" for text in texts) or "nothing came back", asked)


@dataclass(frozen=True, slots=True)
class SummaryRow:
    """One repeat of one system at one background."""

    results: Results
    series: Series
    stage: Stage
    repeat: int

    def figure(self, metric: str, slice: str = ALL) -> Reading:
        return self.results.reading(metric, self.series, self.stage, slice, self.repeat)

    def passed(self, table: Table, metric: str, slice: str) -> TableCell:
        """So many of so many. A stage that was cut short gives its reason under `all`."""
        share = own if (own := self.figure(metric, slice)).row else self.figure(metric)
        return table.brief(share, f"{round((share.value or 0) * share.n)}/{share.n}")

    def slices(self, metric: str) -> list[str]:
        """Those in which it has a row, but for `all`."""
        return [one for one in self.results.slices(metric, self.stage) if one != ALL and self.figure(metric, one).row]


def summary_rows(results: Results) -> list[SummaryRow]:
    """Those that have any row."""
    found = {(row.system, row.params, row.stage, row.repeat) for row in results.measurements}
    return [
        SummaryRow(results, _at(series, stage).in_repeat(repeat, results.repeats), stage, repeat)
        for series, stage, repeat in product(results.series, results.stages, range(1, results.repeats + 1))
        if (series.system, series.params, stage.per_agent, repeat) in found
    ]


def _at(series: Series, stage: Stage) -> Series:
    return replace(series, aside=f" at {format_count(stage.per_agent)}") if stage.per_agent else series


def _facts(results: Results) -> dict[str, str]:
    sizes = " · ".join(format_count(stage.per_agent) for stage in results.stages if stage.per_agent)
    return {"Backgrounds, in events": sizes or "none", "Hits asked for": f"k = {results.k}"}


def _closing(results: Results) -> Iterator[Section]:
    yield from filled("costs", "What it cost", [cost_table(results)])
    yield from filled("failures", "Failures", failure_tables(results))


def _rankings(results: Results) -> Iterator[Ranking]:
    for basis, groups in score_tables(results).items():
        for scores in groups:
            yield Ranking(
                f"{scores.title}, {basis.words}",
                scores.lead,
                scores.columns,
                folded=not scores.drawn,
                by_reader=bool(basis.prefix),
                unranked=[one for one in scores.columns if one.metric in _layout(results).unranked],
            )


def _panels() -> PanelRow:
    own = f"{OWN_SUITES} AND metric NOT IN {RANK, BEHIND, LEAST}"
    scores, imported = f"{own} AND unit IN ('share', 'points')", "strpos(slice, 'imported=') > 0"
    of_answers = "starts_with(metric, 'answer_')"
    chart = Chart("${score}", "${score}, by background", "Empty for a run without a background.")
    tables = (
        Listing(f"{which} {basis}", "", f"{scores} AND {origin} AND {on}", width=12)
        for which, origin in (("Scores", f"NOT {imported}"), ("Imported scenarios", imported))
        for basis, on in (("on evidence", f"NOT {of_answers}"), ("on the reader's answers", of_answers))
    )
    costs = f"{own} AND unit NOT IN ('share', 'points') AND NOT starts_with(metric, 'chat_')"
    curve = Curve(chart, slices=f"NOT {imported}", series="series || ', ' || slice", width=24)
    order = "metric NOT IN ('scenario_pass_rate', 'composite_score', 'coding_score'), metric"
    choice = Choice("score", "Score", "metric", f"{scores} AND value IS NOT NULL", order)
    return PanelRow(SCORES, "Scores", [curve, *tables, Listing("What the scenarios cost", "", costs)], choice, place=2)


@dataclass(frozen=True, kw_only=True)
class ScenarioViews(Views):
    """A suite gives its layout and its summary."""

    layout: Layout
    facts: Callable[[Results], dict[str, str]] = _facts
    opening: Callable[[Results], Iterable[Section]] = score_sections
    topics: Callable[[Results], Iterable[Topic]] = score_topics
    closing: Callable[[Results], Iterable[Section]] = _closing
    cases: Callable[[Results], Cases | None] = lambda results: scenario_cases(results, answer_prefix(results))
    rankings: Callable[[Results], Iterable[Ranking]] = _rankings
    unranked: Callable[[Results], str] = lambda results: _SETS_APART.get(results.manifest.workload.name, "")
    panels: Sequence[PanelRow] = (_panels(),)
