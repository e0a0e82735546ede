"""`memcurve new`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from memcurve.cli.exits import explaining


def command(
    name: Annotated[Path, Argument(metavar="NAME", help="Of the system and its folder; a path will do.")],
) -> None:
    """Write a working system's folder, to put your own system's calls in."""
    from memcurve.new_system import write_system

    with explaining():
        write_system(name)
    use = shlex.quote(str(name) if name.is_absolute() else f"./{name}")
    print(f"Wrote adapter.py and system.yaml in {name}. Put your system's calls in adapter.py, and try it with:")
    print(f"  memcurve check {use}\n  memcurve run --system {use} --system sqlite-fts --stages 1k")
