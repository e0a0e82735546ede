"""`memcurve data`."""

from typing import Annotated

from typer import Argument, Option

from memcurve.cli.completion import data_set_names
from memcurve.cli.exits import explaining


def command(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME…]", help="To download. None lists them.", autocompletion=data_set_names),
    ] = None,
    mirror: Annotated[
        str | None, Option("--from", metavar="URL", help="A folder of the same files, in place of the publisher.")
    ] = None,
) -> None:
    """List the public data sets, or download some from their publishers."""
    from memcurve.cli.data import get_data_sets, list_data_sets

    with explaining():
        if names:
            get_data_sets(names, mirror)
        else:
            list_data_sets()
