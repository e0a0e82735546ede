"""`memcurve predictions`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memcurve.cli.exits import explaining
from memcurve.cli.suite_option import SuiteFolders


def command(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="A run on LongMemEval that a reader has read.")],
    out: Annotated[Path, Option(metavar="DIR", help="For one file of each system, repeat and budget.")],
    suite: SuiteFolders = None,
) -> None:
    """Write a reader's answers in the format that LongMemEval's judge reads."""
    from contextlib import ExitStack

    from memcurve.bundles.predictions import write_predictions
    from memcurve.bundles.records import open_record
    from memcurve_results.record import ResultsError

    with explaining(ResultsError), ExitStack() as stack:
        for path in write_predictions(open_record(run, stack), out):
            print(path)
