"""`memcurve compare`."""

from typing import Annotated

import typer
from typer import Argument, Option

import memcurve
from memcurve.cli.exits import FAILED, explaining
from memcurve.cli.suite_option import SuiteFolders


def command(
    a: Annotated[str, Argument(metavar="A", help="The baseline: DIR or RUN, optionally with :SYSTEM.")],
    b: Annotated[str, Argument(metavar="B", help="What is judged against it, named in the same way.")],
    run: Annotated[str | None, Option(metavar="DIR|RUN", help="A and B are two systems of this run.")] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="RULE,…", help="Exit 1 on recall@10:-0.02, retrieve_ms_p95:+20%, 'recall@10<0.8' or the like."),
    ] = None,
    stage: Annotated[list[str] | None, Option(metavar="N,…", help="Only these stages. [default: all]")] = None,
    agents: Annotated[
        list[str] | None, Option(metavar="N,…", help="These steps of the agents suite. [default: the last]")
    ] = None,
    format: Annotated[str, Option(metavar="table|markdown|json", help="Of the output.")] = "table",
    every_metric: Annotated[bool, Option("--all", help="Show every metric, as JSON always does.")] = False,
    suite: SuiteFolders = None,
) -> None:
    """Say whether B is better or worse than A, and gate on it."""
    with explaining():
        first, second = (memcurve.load(run)[side] if run else side for side in (a, b))
        comparison = memcurve.compare(first, second, fail_on=fail_on or (), stages=stage or (), agents=agents or ())
        comparison.show(format, every_metric=every_metric)
    raise typer.Exit(0 if comparison.passed else FAILED)
