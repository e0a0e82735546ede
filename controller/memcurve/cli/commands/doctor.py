"""`memcurve doctor`."""

import typer

from memcurve.cli.exits import FAILED, explaining

_STYLES = {"ok": None, "note": "yellow", "broken": "bold red"}


def command() -> None:
    """Check this machine, and say what is lacking for which systems."""
    from memcurve.terminal import plain_console
    from memcurve.upkeep.doctor import examine

    console, verdicts = plain_console(), set()
    with explaining():
        for found in examine():
            console.print(f"{found.verdict:8}{found.subject:10}{found.said}", style=_STYLES[found.verdict])
            verdicts.add(found.verdict)
    raise typer.Exit(FAILED if "broken" in verdicts else 0)
