"""`memcurve report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memcurve.cli.exits import explaining
from memcurve.cli.suite_option import SuiteFolders


def command(
    runs: Annotated[list[str], Argument(metavar="DIR|RUN…", help="Bundles, or ids of runs in this lab.")],
    format: Annotated[
        list[str] | None, Option(metavar="html|markdown|json|svg|png", help="Repeat it for more. [default: html]")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE|DIR", help="[default: figures-RUN/; for html alone, the one bundle or else this folder]"),
    ] = None,
    suite: SuiteFolders = None,
) -> None:
    """Write the report of one or more runs again, or their figures for publishing."""
    from contextlib import ExitStack

    from memcurve.bundles.records import open_record
    from memcurve.bundles.reports import write_report
    from memcurve_results.record import ResultsError

    with explaining(ResultsError), ExitStack() as stack:
        bundle = Path(runs[0]) if len(runs) == 1 and Path(runs[0]).is_dir() else None
        _, said = write_report([open_record(run, stack) for run in runs], format or [], out, bundle)
    print("\n".join(said))
