"""The option by which a command that reads results is given the code of a suite that is not built in."""

from pathlib import Path
from typing import Annotated

from typer import Option

from memcurve.cli.exits import explaining
from memcurve_analysis.suites import load_suite


def _load(folders: list[Path] | None) -> None:
    with explaining():
        for folder in folders or ():
            load_suite(folder)


SuiteFolders = Annotated[
    list[Path] | None,
    Option(
        metavar="FOLDER", callback=_load, help="Runs this folder's code, for a run of a suite that is not built in."
    ),
]
