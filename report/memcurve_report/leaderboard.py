"""A static site that ranks the systems of several runs, which share a table only if they were measured alike.

Its pages hold no script and ask for nothing from elsewhere. A run is known by its number, from 1, since an id from
elsewhere may be any text.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from math import inf

from jinja2 import Environment, PackageLoader, StrictUndefined

from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.comparison.changes import higher_is_better
from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.findings.groups import why_unranked
from memcurve_analysis.formatting import clip
from memcurve_analysis.manifest import SAMPLE_FILES, SCORING
from memcurve_analysis.places import contests, unpaired_places
from memcurve_analysis.results import Reading, Results, Series, Stage, series_order
from memcurve_analysis.samples import Sample
from memcurve_analysis.tables import NOTHING, Column, Table, TableCell
from memcurve_analysis.ties import Place, QuestionScores, paired_places
from memcurve_analysis.views import Board, Evidence, Ranking
from memcurve_results.record import RunRecord

WORKFLOW = ".github/workflows/pages.yml"
_OWN_CHAT = ("chat_tokens_per_event", "phase=ingest")

_Runs = Mapping[int, Results]
_Scores = Mapping[tuple[Series, int, str, str], QuestionScores]
"""By system, stage, metric and slice."""
_Topics = dict[str, list[tuple[int, Evidence]]]
"""Each case comes with its repeat."""


@dataclass(slots=True)
class Score:
    """A cell, with the way to its evidence."""

    cell: TableCell
    link: str
    n: int
    """The fewest samples behind it in any repeat."""
    reading: Reading
    scores: QuestionScores
    """Empty where the figure is no mean over questions."""
    place: Place | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """A system in one run."""

    run: int
    series: Series
    unranked: str
    scores: list[Score]
    costs: dict[str, TableCell]


@dataclass(frozen=True, slots=True)
class Standings:
    """Those of some runs of one protocol, at one size."""

    title: str
    runs: list[int]
    tables: list[tuple[Table, list[Row]]]
    """A table's columns are those of the scores, and then those of the costs."""


def run_folder(number: int) -> str:
    return f"runs/{number}"


def site_files(records: Sequence[RunRecord]) -> Iterator[tuple[str, str]]:
    """Each file's path and text, less the bundles, which belong in each run's folder."""
    runs = {number: Results.of(one) for number, one in enumerate(records, 1)}
    loader = PackageLoader("memcurve_report", "templates/site")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {"folder": run_folder, "NOTHING": NOTHING}
    templates.filters |= {"anchor": _anchor, "clip": clip}
    yield "index.html", templates.get_template("index.html").render(root="", boards=standings(runs), runs=runs)
    yield "guide.html", templates.get_template("guide.html").render(root="")
    for number, run in runs.items():
        names = [SAMPLE_FILES[kind] for kind in _board(run).kinds]
        for series, stage, topics in _evidence(run):
            page = {"number": number, "run": run, "series": series, "stage": stage, "topics": topics, "files": names}
            yield _page(number, run, series, stage), templates.get_template("evidence.html").render(page, root="../")
    yield WORKFLOW, files("memcurve_report").joinpath("templates/site/pages.yml").read_text()
    # Or GitHub Pages would run the bundles' Markdown, and the text that it quotes, through Jekyll.
    yield ".nojekyll", ""


def standings(runs: _Runs) -> list[Standings]:
    scores = {number: _question_scores(run) for number, run in runs.items()}
    found = (
        Standings(_title(runs[alike[0]], stage), alike, list(_tables(runs, scores, alike, stage)))
        for alike in _alike(runs)
        for stage in runs[alike[0]].stages
    )
    return [one for one in found if one.tables]


def _question_scores(run: Results) -> _Scores:
    columns = {(one.metric, one.slice) for ranking in _board(run).rankings(run) for one in ranking.columns}
    samples = defaultdict[int, list[Sample]](list)
    for number, sample in (one for kind in SAMPLE_FILES for one in run.samples(kind)):
        samples[number].append(sample)
    found = contests(run, samples.__getitem__, lambda row: (row.metric, row.slice) in columns)
    return {
        (series, contest.stage, contest.metric, contest.slice): entry.scores
        for contest, entries in found.items()
        for series, entry in entries.items()
    }


def _board(run: Results) -> Board:
    board = run.views.board
    assert board is not None
    return board


def _title(run: Results, stage: Stage) -> str:
    size = stage.label if stage.per_agent and run.scoring.axis != "none" else ""
    workload = "" if run.manifest.workload.name in ("built-in", "synthetic") else run.manifest.workload.name
    seed, scoring = f"seed {run.manifest.plan['seed']}", f"scoring {run.manifest.scoring}"
    return ", ".join(
        filter(None, (run.suite.capitalize(), workload, size, seed, scoring * (run.manifest.scoring < SCORING)))
    )


def _alike(runs: _Runs) -> list[list[int]]:
    groups: list[list[int]] = []
    for number, run in runs.items():
        fitting = (group for group in groups if all(_same_protocol(run, runs[other]) for other in group))
        if group := next(fitting, None):
            group.append(number)
        else:
            groups.append([number])
    return groups


def _same_protocol(a: Results, b: Results) -> bool:
    return a.manifest.scoring == b.manifest.scoring and not protocol_differences(a.manifest, b.manifest)


def _tables(
    runs: _Runs, scores: Mapping[int, _Scores], alike: Sequence[int], stage: Stage
) -> Iterator[tuple[Table, list[Row]]]:
    shared: dict[tuple[str, str], dict[int, Ranking]] = defaultdict(dict)
    for number in alike:
        for ranking in _board(runs[number]).rankings(runs[number]):
            shared[ranking.title, str(ranking.by_reader and runs[number].manifest.reader)][number] = ranking
    for members in shared.values():
        first, ranking = runs[min(members)], members[min(members)]
        ranking = replace(
            ranking,
            columns=list(dict.fromkeys(column for one in members.values() for column in one.columns)),
            unranked={column for one in members.values() for column in one.unranked},
        )
        lead = f"{ranking.lead} {reader_words(first.manifest) if ranking.by_reader else ''}".strip()
        table = Table("", ranking.title, lead, [column.title for column in ranking.columns], folded=ranking.folded)
        rows = [
            _row(runs, number, scores[number], replace(own, columns=ranking.columns), table, series, stage)
            for number, own in members.items()
            for series in runs[number].series
        ]
        table.columns += dict.fromkeys(title for row in rows for title in row.costs)
        _rank(rows, ranking, first)
        yield table, rows


def _row(
    runs: _Runs, number: int, earned: _Scores, ranking: Ranking, table: Table, series: Series, stage: Stage
) -> Row:
    run, board, scores = runs[number], _board(runs[number]), []
    page = _page(number, run, series, stage) if board.kinds else f"{run_folder(number)}/report.html"
    for column in ranking.columns:
        link = page + (f"#{_anchor(ranking.topics[column])}" if column in ranking.topics else "")
        cell, reading = (
            board.cell(run, table, column, series, stage),
            run.reading(column.metric, series, stage, column.slice),
        )
        each = earned.get((series, stage.per_agent, column.metric, column.slice), {})
        scores.append(Score(cell, link, _fewest(run, series, stage, column), reading, each))
    by_model = ranking.by_reader or run.scoring.model_acts(run.options)
    costs = _costs(run, table, series, stage) if board.costs else _borrowed_costs(runs, table, series)
    return Row(number, series, why_unranked(run, series, by_model=by_model), scores, costs)


def _fewest(run: Results, series: Series, stage: Stage, column: Column) -> int:
    """0 where a repeat broke off before it had the figure: a mean of the others would flatter."""
    counts = {row.repeat: row.n for row in run.repeat_rows(column.metric, series, stage, column.slice)}
    due = (cell.repeat for cell in run.cells(series) if cell.repeat in counts or cell.state != "done")
    return min((counts.get(repeat, 0) for repeat in due), default=0)


def _costs(run: Results, table: Table, series: Series, stage: Stage) -> dict[str, TableCell]:
    costs = {title: table.figure(run.readings(metric, series, stage)) for title, metric in _board(run).costs.items()}
    if run.rows(_OWN_CHAT[0], series, stage, _OWN_CHAT[1]):
        costs["Model tokens an event"] = table.figure(run.readings(_OWN_CHAT[0], series, stage, _OWN_CHAT[1]))
    return costs


def _borrowed_costs(runs: _Runs, table: Table, series: Series) -> dict[str, TableCell]:
    for number, run in runs.items():
        if _board(run).costs and series in run.series:
            costs = _costs(run, table, series, run.stages[0])
            return {title: replace(cell, detail=f"in run {number}") for title, cell in costs.items()}
    return {"Cost": TableCell("not measured", tone="quiet")}


def _rank(rows: list[Row], ranking: Ranking, run: Results) -> None:
    """Each column by itself, and a zero gets no place. Only an overall score orders the rows."""
    rows.sort(key=lambda row: (series_order(row.series), row.run))
    for index, column in enumerate(ranking.columns):
        metric = run.metrics[column.metric]
        scores = [row.scores[index] for row in rows if not row.unranked and column not in ranking.unranked]
        # Or a system would gain by keeping the hardest checks out of the lab's reach.
        needed = max([1, *(score.n for score in scores if metric.is_pass_rate)])
        valued = {at: score for at, score in enumerate(scores) if score.cell.value and score.n >= needed}
        if higher_is_better(metric) and all(score.scores for score in valued.values()):
            found = paired_places({at: score.scores for at, score in valued.items()})
        else:
            found = unpaired_places({at: one.reading for at, one in valued.items()}, higher=higher_is_better(metric))
        for at, place in found.items():
            valued[at].place = place
    if ranking.overall:
        rows.sort(key=lambda row: _order(row.scores[0]))


def _order(score: Score) -> tuple[float, float]:
    return (score.place.rank, -(score.cell.value or 0)) if score.place else (inf, 0)


def _page(number: int, run: Results, series: Series, stage: Stage) -> str:
    return f"evidence/{number}-{run.series.index(series) + 1}-{stage.per_agent}.html"


def _anchor(topic: str) -> str:
    """Users name their own categories."""
    return topic if topic.isascii() and topic.isidentifier() else f"x{topic.encode(errors='replace').hex()}"


def _evidence(run: Results) -> Iterator[tuple[Series, Stage, _Topics]]:
    """What lies behind each system's scores at each size."""
    board, samples = _board(run), defaultdict[tuple[int, int], list[Sample]](list)
    for kind in board.kinds:
        for number, sample in run.samples(kind):
            samples[number, sample.stage].append(sample)
    for series in run.series if board.kinds else ():
        for stage in run.stages:
            topics: _Topics = defaultdict(list)
            for cell in sorted(run.cells(series), key=lambda cell: cell.repeat):
                for case in board.cases(series, samples[cell.number, stage.per_agent]):
                    topics[case.topic].append((cell.repeat, case))
            yield series, stage, topics
