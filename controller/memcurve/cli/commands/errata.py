"""`memcurve errata`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from memcurve.cli.exits import FAILED, explaining
from memcurve.cli.suite_option import SuiteFolders


def command(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="A run on a data set, or on your own questions.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Lists the questions whose answer keys are wrong.")],
    suite: SuiteFolders = None,
) -> None:
    """Score a run with and without the questions of an errata list, and flag scores above its ceiling."""
    from contextlib import ExitStack

    from memcurve.bundles.records import open_record
    from memcurve.cli.errata import print_rescored
    from memcurve_results.record import ResultsError

    with explaining(ResultsError), ExitStack() as stack:
        plausible = print_rescored(open_record(run, stack), file)
    raise typer.Exit(0 if plausible else FAILED)
