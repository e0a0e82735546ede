"""`memcurve systems`."""

from typing import Annotated

from typer import Argument

from memcurve.cli.completion import system_names
from memcurve.cli.exits import explaining


def command(
    name: Annotated[
        str | None, Argument(help="One system or ./FOLDER, to be told all about it.", autocompletion=system_names)
    ] = None,
) -> None:
    """List the packaged systems, and whether each can run here."""
    from memcurve.cli.system_pages import print_system, print_systems
    from memcurve_adapters.manifest import ManifestError

    with explaining(ManifestError):
        if name:
            print_system(name)
        else:
            print_systems()
