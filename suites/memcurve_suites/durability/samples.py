"""What the durability suite observes. Events are named by their numbers, so that no text is kept."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from memcurve_analysis.redaction.rules import Rules
from memcurve_analysis.samples import Trial

CORRECTION_DEPTH = 10
"""The hits through which a fact is corrected, whatever the plan's k."""

Method = Literal["list", "lookup"]
StorageFamily = Literal["files", "sqlite", "postgresql"]
Runs = list[list[int]]
"""A set of numbers, as the first and last of each unbroken run."""


class Sighting(BaseModel):
    """One look at what a system holds."""

    sought: Runs
    missing: Runs = []
    """Those of them of which no record was seen."""
    repeated: list[int] = []
    """Events with more than one record."""
    altered: list[int] = []
    """Events with a record that lacks a part of their text."""
    strays: list[int] = []
    """The CRC-32 of each record's text that belongs to no event that was sent."""


class Baseline(Trial):
    """The system before its first kill, holding the events from 0 up to the stage."""

    trial: Literal["baseline"] = "baseline"
    durable: bool
    """As it declared."""
    kills: int
    """How many are to come: none for a system that the lab did not start."""
    method: Method
    found: Sighting


class Crash(Trial):
    """One kill during writes, and the restart on the same data."""

    trial: Literal["crash"] = "crash"
    number: int
    acknowledged: Runs
    """Since the kill before."""
    in_flight: Runs
    """The request that the kill left unanswered."""
    recovery_s: float | None = None
    found: Sighting | None = None
    """None if the store could not be read."""
    unreadable: str = ""
    """What failed after the restart."""
    control: Sighting | None = None
    """After a miss or an unreadable store: the same history, written to fresh data with no kill."""


class ConcurrentWrites(Trial):
    """Several connections that wrote to one agent at once."""

    trial: Literal["concurrent"] = "concurrent"
    writers: int
    requests: int
    failed_requests: int
    acknowledged: Runs
    found: Sighting
    control: Sighting
    """The same events, written to another agent by one writer."""


class Increments(Trial):
    """Processes that each added to one counter, beside the system and on its kind of storage."""

    trial: Literal["increments"] = "increments"
    way: Literal["naive", "safe"]
    family: StorageFamily | None
    """None for a system of no family, which is then not tried."""
    completed: list[int] = []
    """For each process, the increments that it saw succeed."""
    failed: int = 0
    counter: int = 0
    """Its value at the end."""
    overlapped: bool = False
    """Whether any two of the processes were at work at the same time."""


class CorrectedFact(BaseModel):
    """The restatements of one fact, by their numbers."""

    before: list[int]
    """Seen to assert the old value before the correction."""
    forgotten: list[int]
    """Retrieved with the old value, and so given to `forget`."""
    after: list[int]
    """Seen to assert it afterwards."""


class Corrections(Trial):
    """Facts that were corrected through retrieval."""

    trial: Literal["corrections"] = "corrections"
    restatements: int
    """Of each fact."""
    facts: list[CorrectedFact] | None
    """None for a system without `forget`."""


def as_runs(numbers: Iterable[int]) -> Runs:
    runs: Runs = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return runs


def numbers_in(runs: Runs) -> set[int]:
    return {number for first, last in runs for number in range(first, last + 1)}


KEPT_NOTES = r"These trials test process death, not power loss: [a-z ,'-]+\."

_STEP = re.compile(r"it (did not start|could not be read|could not be written)")


def _unreadable(crash: Crash) -> str:
    """The step that failed is the lab's word, and what follows it is the system's."""
    return crash.unreadable and (match[0] if (match := _STEP.match(crash.unreadable)) else "the reason was left out")


RULES: Rules = {Crash: {"unreadable": _unreadable}}
