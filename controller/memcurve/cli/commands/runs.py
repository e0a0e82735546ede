"""`memcurve runs`."""

from typing import Annotated

from typer import Option

from memcurve.cli.exits import explaining


def command(as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """List the runs that this lab holds, newest first."""
    from memcurve.cli.runs import print_runs
    from memcurve.home import Home
    from memcurve_results.record import ResultsError

    with explaining(ResultsError):
        print_runs(Home.from_environment(), as_json=as_json)
