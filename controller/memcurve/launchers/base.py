"""What every launcher offers."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from memcurve.plans.candidates import Candidate
from memcurve.plans.versions import Version
from memcurve_collector.watch import WatchSpec
from memcurve_suites.api import CellFailedError


@dataclass(frozen=True, slots=True, kw_only=True)
class LaunchRequest:
    """What a cell asks for."""

    candidate: Candidate
    folder: Path
    """Fresh, and removed afterwards."""
    models_url: str
    watch: WatchSpec
    """Has the cell's labels; the launcher adds where to look."""
    agents: Callable[[str], Sequence[str]]
    """Every agent name that the cell may use, given a salt."""
    part_of: str = ""
    """For a part of a fused system, the name of its cell's folder."""


@dataclass(frozen=True, slots=True)
class Revival:
    """How to kill a system, and to start it again."""

    kill: Callable[[], None]
    """From any thread: SIGKILL for all of its processes, back ends too. Returns once they are gone."""
    restart: Callable[[], "Launched"]
    """On the same data, and perhaps at another address. Raises CellFailedError."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Launched:
    """A system that has been started, though it may not be ready yet."""

    url: str
    watch: WatchSpec
    start_timeout_s: float
    agent_salt: str = ""
    images: Mapping[str, str] = field(default_factory=dict)
    backends: Mapping[str, str] = field(default_factory=dict)
    """Each one's version or image."""
    parts: Mapping[str, "Launched"] = field(default_factory=dict)
    """Of a fused system, which has no URL of its own."""
    ending: Callable[[float], CellFailedError | None] = lambda wait_s: None
    """How the system ended, waiting so long for it; None while it runs or where the lab cannot see."""
    log_tail: Callable[[], str] = str
    revival: Revival | None = None
    """None unless the lab has started all of it."""
    run_module: Callable[[Sequence[str], float], str] | None = None
    """Runs `python -m` with these words for at most so many seconds, in the environment of a system that has a folder.
    Gives the last line that it printed, or raises CellFailedError."""


class Launcher(Protocol):
    """Gives cells their systems."""

    def prepare(self, candidate: Candidate) -> object:
        """Before the first cell. Raises CellFailedError, with what to install, if the system cannot run here."""

    def version(self, candidate: Candidate) -> Version:
        """What a cell would run, if it started now. Raises as `prepare` does."""

    def launch(self, request: LaunchRequest) -> AbstractContextManager[Launched]:
        """Leaves nothing of the cell behind once the context ends."""
