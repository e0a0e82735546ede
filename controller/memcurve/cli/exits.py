"""Exit statuses, and the errors that lead to them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from memcurve.errors import CutShortError, InputError
from memcurve_analysis.suites import SuiteError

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
