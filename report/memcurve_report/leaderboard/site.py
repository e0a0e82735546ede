"""The site's pages, which hold no script and ask for nothing from elsewhere."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from memcurve_analysis.quoting import clip
from memcurve_analysis.results import Results
from memcurve_report.leaderboard.boards import anchor, boards
from memcurve_report.leaderboard.entrants import Run
from memcurve_report.leaderboard.evidence import evidence_of
from memcurve_results.record import RunRecord
from memcurve_suites.auditability.views import AUDITABILITY
from memcurve_suites.common.scenarios.scorecard import demanded, evidence
from memcurve_suites.common.scenarios.views import spoken

WORKFLOW = ".github/workflows/pages.yml"


def numbered(records: Sequence[RunRecord]) -> list[Run]:
    return [Run(number, one, Results(one.manifest(), one.measurements())) for number, one in enumerate(records, 1)]


def has_board(run: Run) -> bool:
    return run.results.scenarios or run.results.scaling or run.results.suite == AUDITABILITY


def site_files(runs: Sequence[Run]) -> Iterator[tuple[str, str]]:
    """Each file's path and text, less the bundles, which belong in each run's `folder`."""
    loader = PackageLoader("memcurve_report", "templates/site")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {"demanded": demanded, "evidence": evidence}
    templates.filters |= {"anchor": anchor, "clip": clip, "spoken": spoken}
    yield "index.html", templates.get_template("index.html").render(root="", boards=boards(runs), runs=runs)
    yield "guide.html", templates.get_template("guide.html").render(root="")
    for run in (run for run in runs if not run.results.scaling):
        for page in evidence_of(run):
            text = templates.get_template("evidence.html").render(root="../", page=page)
            yield run.evidence_page(page.series, page.stage), text
    yield WORKFLOW, files("memcurve_report").joinpath("templates/site/pages.yml").read_text()
    # Or GitHub Pages would run the bundles' Markdown, and the text that it quotes, through Jekyll.
    yield ".nojekyll", ""
