"""A static site that ranks the systems of several runs. A score's evidence is in the report of its own run.

A run is known by its number, from 1, since an id from elsewhere may be any text.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from urllib.parse import urlencode

from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.results import Results, Series, Stage
from memcurve_analysis.tables import Column
from memcurve_report.boards import boards_of, render_boards
from memcurve_report.explore import size_id
from memcurve_report.html import render_plain
from memcurve_results.record import RunRecord

WORKFLOW = ".github/workflows/pages.yml"


def run_folder(number: int) -> str:
    return f"runs/{number}"


def site_files(records: Sequence[RunRecord]) -> Iterator[tuple[str, str]]:
    """Each file's path and text, less the bundles, which belong in each run's folder."""
    numbers = {Results.of(record): number for number, record in enumerate(records, 1)}
    with_cases = {run for run in numbers if run.views.cases(run)}
    link = partial(_evidence, numbers, with_cases)
    boards = boards_of({run: f"run {number}" for run, number in numbers.items()}, link)
    content = {"numbers": numbers, "folder": run_folder}
    yield "index.html", render_boards("leaderboard.html", boards, content=lambda _: content)
    yield "guide.html", render_plain("guide.html")
    # Short addresses, which published sites have always had.
    for run, number in numbers.items():
        for place, series in enumerate(run.series if run in with_cases else (), 1):
            for stage in run.stages:
                page = render_plain("forward.html", to=f"../{link(run, series, stage, None)}")
                yield f"evidence/{number}-{place}-{stage.per_agent}.html", page
    yield WORKFLOW, files("memcurve_report").joinpath("templates/pages.yml").read_text()
    # Or GitHub Pages would run the bundles' Markdown, and the text that it quotes, through Jekyll.
    yield ".nojekyll", ""


def _evidence(
    numbers: Mapping[Results, int],
    with_cases: set[Results],
    run: Results,
    series: Series,
    stage: Stage,
    column: Column | None,
) -> str:
    """A suite without single cases has its figures to show."""
    state = {"view": "figures"}
    if run in with_cases:
        state = {"view": "evidence", "size": size_id(stage), "system": series.label}
        if column and (category := split_pairs(column.slice).get("category")):
            state["class"] = category
    return f"{run_folder(numbers[run])}/report.html#{urlencode(state)}"
