"""What an answer is made of. All text is plain, and each format escapes it."""

from dataclasses import dataclass, field

from memcurve_analysis.results import Reading, Series
from memcurve_analysis.tables import Table
from memcurve_report.drawing import Scale
from memcurve_report.styles import Style


@dataclass(frozen=True, slots=True)
class Plot:
    """A chart that has yet to be drawn."""

    name: str
    """In file names. No two plots of the same findings share one."""
    title: str
    caption: str
    readings: list[Reading]
    metric: str = ""
    scale: Scale | None = None
    """The value axis that it shares with others."""
    against: list[Reading] = field(default_factory=list)
    """For a chart of one figure against another: the horizontal figure of each reading."""
    axes: tuple[str, str] = ("", "")
    """The titles of such a chart's horizontal and vertical axes."""
    front: list[Reading] = field(default_factory=list)
    """Those of its readings that no other beats."""
    background: list[tuple[Reading, Reading]] = field(default_factory=list)
    """Further points of such a chart, drawn small and without names: each vertical figure with its horizontal one."""
    in_report: tuple[str, str] | None = None
    """The run and the name of a chart in that run's own report that shows the same."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What one set of like runs shows."""

    basis: str
    """The workload, k and sizes that it holds for."""
    sentences: list[str]
    caveats: list[str]
    """Who stopped where, single runs, stand-ins and what could not be measured. To be shown with the sentences."""
    plots: list[Plot]
    tables: list[Table]


@dataclass(frozen=True, slots=True)
class Answer:
    """A question, with its findings or else the reason why there are none."""

    name: str
    """In file names and links."""
    question: str
    findings: list[Finding] = field(default_factory=list)
    """Several only where the runs are unlike, with the one that has the most systems first."""
    why_not: str = ""
    command: str = ""
    """One that would answer it."""


@dataclass(frozen=True, slots=True)
class Findings:
    """All that some runs say."""

    answers: list[Answer]
    """The nine, in order."""
    frontier: Answer
    styles: dict[Series, Style]

    @property
    def numbered(self) -> list[tuple[int | None, Answer]]:
        """The nine, and then the frontier, which has no number."""
        return [*enumerate(self.answers, 1), (None, self.frontier)]
