"""`memcurve verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memcurve.cli.exits import explaining
from memcurve.cli.suite_option import SuiteFolders

Folder = Annotated[Path, Argument(metavar="DIR", help="A bundle.")]
Root = Annotated[str | None, Option(metavar="HEX", help="The Merkle root that was published for it.")]


def command(folder: Folder, root: Root = None, suite: SuiteFolders = None) -> None:
    """Check a bundle's hashes, and compute its figures again from its samples."""
    from memcurve.cli.verdicts import verify_or_exit

    with explaining():
        verify_or_exit(folder, root)
