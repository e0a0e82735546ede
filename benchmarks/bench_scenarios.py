"""How long a builder waits for all the suites that need no workload and no model."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.lab import Target, run_lab

_SUITES = ("safety", "knowledge", "coding", "auditability")


def measure(scratch: Path) -> Iterator[Target]:
    # The reference has every capability, so no check is skipped as unsupported.
    seconds = {
        suite: run_lab(["--suite", suite, "--system", "supersede"], scratch / suite).seconds for suite in _SUITES
    }
    detail = ", ".join(f"{suite} {taken:.1f} s" for suite, taken in seconds.items())
    yield Target("seconds for the four suites on supersede", sum(seconds.values()), 180, detail)
