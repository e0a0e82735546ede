"""`memcurve clean`."""

from typing import Annotated

import typer
from typer import Argument, Option

from memcurve.cli.exits import FAILED, explaining
from memcurve.errors import InputError, suggest


def command(
    kinds: Annotated[
        list[str] | None,
        Argument(
            metavar="[KIND]…",
            help="services, installs, embeddings or images; all four unless given. Or replies, or uploads.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would go, and remove nothing.")] = False,
) -> None:
    """Free environments, images and caches, and remove leftovers from hosted services. Results stay."""
    from memcurve.home import Home
    from memcurve.terminal import TerminalProgress
    from memcurve.upkeep.cleaning import Cleaning
    from memcurve_results.record import ResultsError

    complete = True
    with explaining(ResultsError):
        known = Cleaning(Home.from_environment(), TerminalProgress(), dry_run).kinds
        for kind in kinds or ():
            if kind not in known:
                raise InputError(f"there is nothing called {kind!r} to clean. {suggest(kind, known)}")
        for kind, clean in known.items():
            # A chat model's replies may have been paid for, and would not come out the same again.
            # An upload may await its plan.
            if kind in kinds if kinds else kind not in ("replies", "uploads"):
                cleaned = clean()
                print(f"{kind}: {cleaned.said}.")
                complete &= cleaned.complete
    raise typer.Exit(0 if complete else FAILED)
