"""`memcurve leaderboard`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memcurve.cli.exits import explaining
from memcurve.cli.suite_option import SuiteFolders


def command(
    runs: Annotated[list[str], Argument(metavar="DIR|RUN…", help="Bundles, or ids of runs in this lab.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the site. An earlier one there is replaced.")] = Path("site"),
    suite: SuiteFolders = None,
) -> None:
    """Write a static site that ranks the runs' systems, with their cost and evidence."""
    from memcurve.cli.publishing import write_site
    from memcurve_results.record import ResultsError

    with explaining(ResultsError):
        for line in write_site(runs, out):
            print(line)
