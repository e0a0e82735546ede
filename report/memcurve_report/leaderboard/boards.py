"""The leaderboard's tables. Systems share one only if they were measured alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.comparison.changes import higher_is_better
from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.results import Results, Series, Stage, series_order
from memcurve_analysis.tables import Column, Table, TableCell, columns_of
from memcurve_report.leaderboard.entrants import Run, why_unranked
from memcurve_suites.auditability.samples import CHECKS
from memcurve_suites.auditability.views import AUDITABILITY, ability_entry
from memcurve_suites.common.scenarios.views import Basis, Scores, score_tables, spoken

_OVERALL = "Overall"
_COSTS = {
    "Tokens a question": ("evidence_tokens_p50", "context_tokens_p50"),
    "Time a question": ("probe_ms_p50", "retrieve_ms_p50"),
    "Disk": ("disk_bytes",),
    "RAM": ("ram_bytes", "ram_idle_bytes"),
}
_OWN_CHAT = ("chat_tokens_per_event", "phase=ingest")
_UNMEASURED = TableCell("not measured", tone="quiet")
_OF_NO_MEMORY = "unaided_success_rate"
_TIE = 1e-9


@dataclass(slots=True)
class Score:
    """One cell, with the way to its evidence."""

    entry: TableCell
    link: str
    n: int
    """The fewest samples behind it in any repeat."""
    place: int | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """A system in one run."""

    run: Run
    series: Series
    unranked: str
    scores: list[Score]
    costs: dict[str, TableCell]


@dataclass(slots=True)
class Ranking:
    """Its table holds the title, the lead and the footnotes."""

    table: Table
    columns: list[Column]
    headline: bool
    rows: list[Row] = field(default_factory=list)

    @property
    def cost_titles(self) -> list[str]:
        return list(dict.fromkeys(title for row in self.rows for title in row.costs))


@dataclass(frozen=True, slots=True)
class Board:
    """Runs of one protocol, at one size."""

    runs: Sequence[Run]
    stage: Stage
    rankings: list[Ranking]

    @property
    def title(self) -> str:
        results = self.runs[0].results
        size = self.stage.label if self.stage.per_agent and results.suite != AUDITABILITY else ""
        workload = "" if results.manifest.workload.name in ("built-in", "synthetic") else results.manifest.workload.name
        return ", ".join(
            filter(None, (results.suite.capitalize(), workload, size, f"seed {results.manifest.plan['seed']}"))
        )


def boards(runs: Sequence[Run]) -> list[Board]:
    found = (
        Board(alike, stage, _rankings(alike, stage, runs))
        for alike in _alike(runs)
        for stage in alike[0].results.stages
    )
    return [board for board in found if board.rankings]


def _alike(runs: Sequence[Run]) -> list[list[Run]]:
    groups: list[list[Run]] = []
    for run in runs:
        fitting = (group for group in groups if all(_same_protocol(run.results, other.results) for other in group))
        if group := next(fitting, None):
            group.append(run)
        else:
            groups.append([run])
    return groups


def _same_protocol(a: Results, b: Results) -> bool:
    return a.manifest.scoring == b.manifest.scoring and not protocol_differences(a.manifest, b.manifest)


def _rankings(alike: Sequence[Run], stage: Stage, every: Sequence[Run]) -> list[Ranking]:
    parts: dict[tuple[Basis, str, str], list[tuple[Run, Scores]]] = {}
    for run in alike:
        for basis, scores in _scores_of(run.results):
            parts.setdefault((basis, scores.title, str(basis.prefix and run.results.manifest.reader)), []).append(
                (run, scores)
            )
    rankings = []
    for (basis, title, _), members in parts.items():
        run, first = members[0]
        lead = f"{first.lead} {reader_words(run.results.manifest) if basis.prefix else ''}".strip()
        named = title if run.results.suite == AUDITABILITY else f"{title}, {basis.words}"
        columns = list(dict.fromkeys(column for _, scores in members for column in scores.columns))
        ranking = Ranking(Table("", named, lead, []), columns, bool(first.drawn))
        ranking.rows = [
            _row(ranking, run, one, stage, basis, every) for run, _ in members for one in run.results.series
        ]
        _rank(ranking, run.results, overall=title == _OVERALL)
        rankings.append(ranking)
    return rankings


def _scores_of(results: Results) -> Iterator[tuple[Basis, Scores]]:
    if results.scenarios:
        yield from ((basis, ranking) for basis, rankings in score_tables(results).items() for ranking in rankings)
    elif results.suite == AUDITABILITY:
        columns = columns_of({ability: spoken(ability) for ability in CHECKS})
        yield Basis(), Scores("Abilities", "Each is earned by behaviour that the lab checked.", columns, columns)
    elif results.scaling:
        columns = columns_of({results.recall: results.recall, "answer_in_context": "Answer in context"})
        yield Basis(), Scores(_OVERALL, results.metrics[results.recall].meaning, columns, columns)
        if results.manifest.reader:
            columns = columns_of({"answer_accuracy": "Answer accuracy", "token_f1": "Token F1"})
            yield (
                Basis(prefix="answer_"),
                Scores(_OVERALL, results.metrics["answer_accuracy"].meaning, columns, columns),
            )


def _row(ranking: Ranking, run: Run, series: Series, stage: Stage, basis: Basis, every: Sequence[Run]) -> Row:
    results, scores = run.results, []
    for column in ranking.columns:
        if results.suite == AUDITABILITY:
            entry = ability_entry(results, ranking.table, column.metric, series, stage)
        else:
            entry = ranking.table.figure(results.readings(column.metric, series, stage, column.slice), n=True)
        scores.append(Score(entry, _link(run, series, stage, column, basis), _fewest(results, series, stage, column)))
    by_model = bool(basis.prefix) or results.options.get("knowledge", {}).get("agent") == "model"
    costs = _costs(ranking.table, run, series, stage, every)
    return Row(run, series, why_unranked(results, series, by_model=by_model), scores, costs)


def _fewest(results: Results, series: Series, stage: Stage, column: Column) -> int:
    """0 where a repeat broke off before it had the figure: a mean of the others would flatter."""
    counts = {row.repeat: row.n for row in results.repeat_rows(column.metric, series, stage, column.slice)}
    due = (cell.repeat for cell in results.cells(series) if cell.repeat in counts or cell.state != "done")
    return min((counts.get(repeat, 0) for repeat in due), default=0)


def _link(run: Run, series: Series, stage: Stage, column: Column, basis: Basis) -> str:
    if run.results.scaling:
        return f"{run.folder}/report.html"
    measure = column.metric.removeprefix(basis.prefix).removesuffix("_pass_rate")
    topic = split_pairs(column.slice).get("category", measure)
    return run.evidence_page(series, stage) + (f"#{anchor(topic)}" if topic in (*run.categories, *CHECKS) else "")


def anchor(topic: str) -> str:
    """Users name their own categories."""
    return topic if topic.isascii() and topic.isidentifier() else f"x{topic.encode(errors='replace').hex()}"


def _costs(table: Table, run: Run, series: Series, stage: Stage, every: Sequence[Run]) -> dict[str, TableCell]:
    """The auditability suite measures none, and so takes those of another run of the same system."""
    if run.results.suite == AUDITABILITY:
        others = (
            one for one in every if (one.results.scenarios or one.results.scaling) and series in one.results.series
        )
        if not (other := next(others, None)):
            return {"Cost": _UNMEASURED}
        costs = _costs(table, other, series, other.results.stages[0], every)
        return {title: replace(entry, detail=f"in run {other.number}") for title, entry in costs.items()}
    results, costs = run.results, {}
    for title, metrics in _COSTS.items():
        metric = next(metric for metric in metrics if metric in results.metrics)
        costs[title] = table.figure(results.readings(metric, series, stage))
    if results.rows(_OWN_CHAT[0], series, stage, _OWN_CHAT[1]):
        costs["Model tokens an event"] = table.figure(results.readings(_OWN_CHAT[0], series, stage, _OWN_CHAT[1]))
    return costs


def _rank(ranking: Ranking, results: Results, *, overall: bool) -> None:
    """Each column by itself, and a zero gets no place. Only an overall score orders the rows."""
    ranked = [row for row in ranking.rows if not row.unranked] if results.suite != AUDITABILITY else []
    for index, column in enumerate(ranking.columns):
        metric = results.metrics[column.metric]
        sign = 1 if higher_is_better(metric) else -1
        scores = [row.scores[index] for row in ranked if column.metric != _OF_NO_MEMORY]
        # Or a system would gain by keeping the hardest checks out of the lab's reach.
        needed = max([1, *(score.n for score in scores if metric.is_pass_rate)])
        valued = [(score, sign * score.entry.value) for score in scores if score.entry.value and score.n >= needed]
        for score, value in valued:
            score.place = 1 + sum(other > value + _TIE for _, other in valued)
    ranking.rows.sort(key=lambda row: (series_order(row.series), row.run.number))
    if overall:
        ranking.rows.sort(key=lambda row: row.scores[0].place or len(ranking.rows) + 1)
