"""What the controller needs of a suite."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memcurve.cells.session import Session
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_analysis.reading.tasks import ReadingTask
from memcurve_analysis.samples import Sample
from memcurve_analysis.scoring import Scoring
from memcurve_analysis.views import Views
from memcurve_suites.common.script import Script


@dataclass(frozen=True, slots=True)
class Suite:
    """A protocol, as it is set up and run."""

    prepare: Callable[[Plan, Path, Progress], tuple[Script, WorkloadRecord, list[str]]]
    """Before the first cell, with a scratch folder. Gives the stages, the workload, and notes for the manifest."""
    measure: Callable[[Session, Script], None]
    """One cell. It finishes each of the script's stages, or raises."""
    agents: int = 0
    """How many it uses, if more than the script has. All are cleared from a service that outlives the cell."""
    name: str = ""
    scoring: Scoring = field(default_factory=Scoring)
    views: Views = field(default_factory=Views)
    tasks: Callable[[Mapping[str, Any], Sequence[Sample], int], Iterable[ReadingTask]] | None = None
    """What a reader gets after the last cell, from the manifest's plan, a cell's samples and a stage."""
