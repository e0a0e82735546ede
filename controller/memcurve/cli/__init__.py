"""The command line."""

import atexit
import gc
from inspect import getmembers, isfunction
from typing import Annotated

import typer
from typer import Option

from memcurve.cli.commands import lab, measuring, results
from memcurve.cli.common import explaining

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def main() -> None:
    # Otherwise the collector walks the whole heap several times during the imports, and again on the way out.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)
    app(prog_name="memcurve")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"memcurve {version('memcurve')}")
        raise typer.Exit


@app.callback()
def _memcurve(
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Print it.")] = False,
) -> None:
    """What grows when an agent's history grows, and what do you get for it?"""


_COMMANDS = {
    # A trailing underscore keeps a name from being a keyword.
    name.rstrip("_"): function
    for module in (lab, measuring, results)
    for name, function in getmembers(module, isfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}
for _name in sorted(_COMMANDS):
    app.command(_name)(explaining()(_COMMANDS[_name]))
