"""Made-up runs as sides of a comparison, and the command line in this process."""

from typer.testing import CliRunner

from memcurve.cli import app
from memcurve_analysis.comparison.sides import Side
from tests.report.runs import System, make_run


def side_of(run, place=0):
    cell = run.manifest().cells[place]
    return Side(run.manifest(), cell.system, cell.params, run.measurements(), run.samples("query"))


def side(*, repeats=1, stages=(1000,), questions=24, k=10, **traits):
    return side_of(make_run([System("mine", **traits)], stages, repeats=repeats, questions=questions, k=k))


def memcurve(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
