"""The command line."""

import pkgutil
from importlib import import_module
from typing import Annotated

import typer
from typer import Option

from memcurve.cli import commands

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def main() -> None:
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


for _module in pkgutil.iter_modules(commands.__path__):
    # A trailing underscore keeps a module's name from being a keyword.
    app.command(_module.name.rstrip("_"))(import_module(f"{commands.__name__}.{_module.name}").command)
