"""What the controller needs of a suite."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from memcurve.plan import Plan
from memcurve.progress import Progress
from memcurve.session import Session
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_suites.script import Script


@dataclass(frozen=True, slots=True)
class Suite:
    """A protocol, as it is set up and run."""

    prepare: Callable[[Plan, Path, Progress], tuple[Script, WorkloadRecord, list[str]]]
    """Before the first cell, with a scratch folder. Gives the stages, the workload, and notes for the manifest."""
    measure: Callable[[Session, Script], None]
    """One cell. It finishes each of the script's stages, or raises."""
    agents: int = 0
    """How many it uses, if more than the script has. All are cleared from a service that outlives the cell."""
