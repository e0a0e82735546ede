"""`memcurve read`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from memcurve.cli.exits import explaining
from memcurve.cli.suite_option import SuiteFolders


def command(
    run: Annotated[str, Argument(metavar="DIR|RUN", help="The run's --out, or its id.")],
    plan: Annotated[Path | None, Argument(help="A plan, of which models and options.reading are used.")] = None,
    reader: Annotated[
        str | None, Option(metavar="MODEL", help="NAME=URL, owner/model, local or scripted. [default: the run's]")
    ] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="Judges the answers. [default: the run's]")] = None,
    mode: Annotated[Literal["cited", "plain"] | None, Option(help="With citations in JSON, or text alone.")] = None,
    cap: Annotated[str | None, Option(metavar="usd=N|tokens=N|calls=N", help="Stop at this spending on chat.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="For the bundle. [default: where it is]")] = None,
    suite: SuiteFolders = None,
) -> None:
    """Add or change a run's reader or judge, without measuring again."""
    from memcurve.cli.summary import print_summary
    from memcurve.cli.verdicts import run_in_lab
    from memcurve.home import Home
    from memcurve.plans.source import PlanSource
    from memcurve.running.read_again import read_again
    from memcurve.terminal import TerminalProgress
    from memcurve_results.record import ResultsError

    with explaining(ResultsError):
        given = PlanSource(plan, {"reader": reader, "judge": judge, "cap": cap}).plan(unless_given=["null"])
        home = Home.from_environment()
        run_id, folder = run_in_lab(run, home)
        result = read_again(run_id, given, mode, out.absolute() if out else folder, home, TerminalProgress())
    print_summary(result)
