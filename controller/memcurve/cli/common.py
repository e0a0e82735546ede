"""What commands share: exit statuses and their errors, the names that the shell completes, and `--suite FOLDER`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from memcurve.errors import CutShortError, InputError
from memcurve_analysis.suites import SuiteError, load_suite

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def run_status(state: str) -> int:
    return {"done": 0, "cancelled": INTERRUPTED}.get(state, FAILED)


@contextmanager
def explaining(*bad_input: type[Exception]) -> Iterator[None]:
    """What is not the program's fault gets a message and a status, not a traceback."""
    from memcurve_results.record import ResultsError
    from memcurve_workloads.model import WorkloadError

    kinds: tuple[type[Exception], ...] = (InputError, ResultsError, SuiteError, WorkloadError, *bad_input)
    try:
        yield
    except kinds as error:
        print(f"memcurve: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    except (CutShortError, OSError) as error:
        print(f"memcurve: {error}", file=sys.stderr)
        raise typer.Exit(FAILED) from None
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None


def packaged_names() -> list[str]:
    from memcurve_adapters.manifest import packaged_systems

    return sorted(packaged_systems())


def system_names() -> list[str]:
    """With the controls that the lab plays, which can be measured and not checked."""
    from memcurve_analysis.controls import CONTROLS

    return sorted([*packaged_names(), *CONTROLS])


def data_set_names() -> list[str]:
    from memcurve.plans.suites import DATA_SETS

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
