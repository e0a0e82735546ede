"""Boards: the systems of like runs in one ranking. The leaderboard and the study show them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memcurve_analysis.chat_models import reader_words
from memcurve_analysis.comparison.protocol import Difference
from memcurve_analysis.findings.groups import same_settings, why_unranked
from memcurve_analysis.formatting import capitalized, clip, listed
from memcurve_analysis.joining import Joined, differences, join
from memcurve_analysis.places import places
from memcurve_analysis.results import Reading, Results, Series, Stage
from memcurve_analysis.tables import Column, Table, TableCell
from memcurve_analysis.views import Headline, Ranking
from memcurve_report import assets
from memcurve_report.contents import page_styles, plain
from memcurve_report.explore import explorer
from memcurve_report.gallery import Gallery
from memcurve_report.html import render_page
from memcurve_report.styles import assign_styles

_IN_COLOUR = 8
"""So many of the first board's leaders get colours that differ."""

Link = Callable[[Results, Series, Stage, Reading | None], str]
"""To the evidence in one run: of a figure, which may have none, or else of the system at that size."""


@dataclass(slots=True)
class Board:
    """Runs that were measured alike."""

    results: Joined
    title: str
    headline: Headline
    """At the size that tells the most."""
    sizes: dict[Stage, Headline]
    details: dict[Stage, list[Table]]
    """The suite's other scores, with places in each column."""
    unlike: list[tuple[int, str]]
    """The number of each other board of its suite, and how they differ."""
    sources: list[str]
    """A sentence for each system that is in several of its runs."""
    warnings: list[str] = field(default_factory=list)


def boards_of(runs: Mapping[Results, str], link: Link = lambda *_: "") -> list[Board]:
    """`runs` have the names by which the page knows them, as in `run 2`."""
    joined = join(runs)
    return [_board(one, joined, runs, link) for one in joined]


def render_boards(
    template: str,
    boards: Sequence[Board],
    also: Iterable[Series] = (),
    content: Callable[[Gallery], Mapping[str, object]] = lambda _: {},
) -> str:
    """The template extends boards.html. `also` are the series of its own `content`."""
    styles = page_styles({board.results: board.headline for board in boards})
    leaders = [series for board in boards[:1] for series, _ in board.headline.table.rows[:_IN_COLOUR]]
    gallery = Gallery(assign_styles([*styles, *also], [*leaders, *styles]))
    explorers = [explorer(board.results, board.headline, gallery) for board in boards]
    shown = [
        {
            "number": number,
            "id": f"board{number}",
            "board": board,
            "results": board.results,
            "headline": board.headline,
            "curves": [gallery.add(board.results, chart, inline=number == 1) for chart in board.headline.charts],
            "explorer": replace(own, tables={stage: one.table for stage, one in board.sizes.items()}),
            "cases": None,
        }
        for number, (board, own) in enumerate(zip(boards, explorers, strict=True), 1)
    ]
    explore = assets.packed("explore", [one.data() for one in explorers])
    return render_page(
        template, gallery, ("views", "boards", "explore"), runs=shown, explore=explore, **content(gallery)
    )


def _board(results: Joined, every: Sequence[Joined], names: Mapping[Results, str], link: Link) -> Board:
    unlike = {
        number: next(filter(None, (differences(a, b) for a in results.runs for b in other.runs)))
        for number, other in enumerate(every, 1)
        if other is not results and other.suite == results.suite
    }
    chief = sorted((first for first, *_ in unlike.values()), key=lambda one: one.what != "workload")
    marks = dict.fromkeys(map(_mark, chief))
    headline = results.views.headline(results)
    sizes = {stage: _linked(results, results.views.headline(results, stage), link) for stage in results.measured_stages}
    sizes = {stage: one for stage, one in sizes.items() if one.table.rows}
    rankings = list(results.views.rankings(results))
    details = {
        stage: [_table(results, ranking, at, link, f"scores_{number}") for number, ranking in enumerate(rankings, 1)]
        for stage, at in sizes.items()
    }
    said = [(number, listed(map(_said, found))) for number, found in unlike.items()]
    title = ", ".join([capitalized(results.suite), *marks])
    return Board(results, title, headline, sizes, details, said, list(_sources(results, names)))


def _mark(difference: Difference) -> str:
    if difference.what.startswith("fingerprint"):
        return f"{'events' if 'events' in difference.what else 'questions'} {str(difference.a)[:6]}"
    if difference.what.startswith("questions at"):
        return f"{difference.a} questions"
    name = "" if difference.what == "workload" else difference.what.rpartition(".")[2]
    return f"{name} {clip(plain(difference.a), 30)}".strip()


def _said(difference: Difference) -> str:
    if difference.what.startswith("fingerprint"):
        return difference.what.removeprefix("fingerprint of ")
    here, there = (clip(plain(value), 80) for value in (difference.a, difference.b))
    return f"{difference.what.removeprefix('options.')} ({here} here, {there} there)"


def _sources(results: Joined, names: Mapping[Results, str]) -> Iterator[str]:
    for series in results.series:
        source = results.sources[series]
        others = [
            names[run] + " (with other settings)" * (not same_settings(source, run, series))
            for run in results.runs
            if run is not source and series in run.series
        ]
        if others and not series.control:
            yield f"{series.name} is from {names[source]}, and not from {listed(others, 'or')}."


def _linked(results: Joined, headline: Headline, link: Link) -> Headline:
    for series, cells in headline.table.rows:
        assert headline.stage
        to = partial(link, results.sources[series], series, headline.stage)
        cells[1:] = (_with_link(cell, to, is_score=place == 0) for place, cell in enumerate(cells[1:]))
    return headline


def _with_link(cell: TableCell, to: Callable[[Reading | None], str], *, is_score: bool) -> TableCell:
    """A score that no single case adds up to, such as a composite, leads to them all."""
    if cell.value is None:
        return cell
    return replace(cell, link=(cell.reading and to(cell.reading)) or (to(None) if is_score else ""))


def _table(results: Joined, ranking: Ranking, headline: Headline, link: Link, name: str) -> Table:
    """Its rows stand as in the headline's."""
    stage = headline.stage
    assert stage
    lead = f"{ranking.lead} {reader_words(results.manifest) if ranking.by_reader else ''}".strip()
    table = Table(name, ranking.title, lead, [column.title for column in ranking.columns], folded=ranking.folded)
    columns = [_column(results, ranking, table, column, stage) for column in ranking.columns]
    for series, _ in headline.table.rows:
        to = partial(link, results.sources[series], series, stage)
        table.add(series, *(_with_link(column[series], to, is_score=True) for column in columns))
    return table


def _column(results: Joined, ranking: Ranking, table: Table, column: Column, stage: Stage) -> dict[Series, TableCell]:
    """A zero has no place, and there is a best only among figures that differ."""
    cells = {
        one: table.figure(results.readings(column.metric, one, stage, column.slice), n=True) for one in results.series
    }
    found = {} if column in ranking.unranked else places(results, column.metric, stage, column.slice)
    found = {one: at for one, at in found.items() if not why_unranked(results, one, by_model=ranking.by_reader)}
    values = [cells[one].value for one in found]
    for series, place in found.items():
        if (cell := cells[series]).value:
            best = cell.value == values[0] and len(set(values)) > 1
            cells[series] = replace(cell, detail=f"#{place.text}, {cell.detail}", best=best)
    return cells
