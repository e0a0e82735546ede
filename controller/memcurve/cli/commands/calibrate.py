"""`memcurve calibrate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from memcurve.cli.exits import FAILED, explaining


class _Launcher(StrEnum):
    LOCAL = "local"
    DOCKER = "docker"


def command(
    launcher: Annotated[_Launcher, Option(help="How the planted systems are started.")] = _Launcher.LOCAL,
    no_timings: Annotated[bool, Option("--no-timings", help="Leave out what needs a quiet machine.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the run's bundle here.")] = None,
) -> None:
    """Measure systems with planted behaviour, and print planted against measured."""
    from memcurve.calibration.cases import CHECKS
    from memcurve.calibration.measuring import calibrate
    from memcurve.cli.calibration import print_calibration
    from memcurve_results.record import ResultsError

    checks = [check for check in CHECKS if not (no_timings and check.is_timing)]
    with explaining(ResultsError):
        results = calibrate(checks, launcher.value, out)
    print_calibration(results, left_out=len(CHECKS) - len(checks))
    raise typer.Exit(FAILED if any(result.verdict == "off" for result in results) else 0)
