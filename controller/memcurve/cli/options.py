"""What commands share: the names that the shell completes, imported only when asked, and `--suite FOLDER`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from memcurve.cli.exits import explaining
from memcurve_analysis.suites import load_suite


def packaged_names() -> list[str]:
    from memcurve_adapters.manifest import packaged_systems

    return sorted(packaged_systems())


def system_names() -> list[str]:
    """With the controls that the lab plays, which can be measured and not checked."""
    from memcurve_analysis.controls import CONTROLS

    return sorted([*packaged_names(), *CONTROLS])


def data_set_names() -> list[str]:
    from memcurve.plans.data_sets import DATA_SETS

    return sorted(DATA_SETS)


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
