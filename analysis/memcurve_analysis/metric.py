"""What a catalogue says of each metric."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from memcurve_analysis.measurements import FigureSource

Family = Literal[
    "storage", "stores", "ram", "gpu", "time", "retrieval", "context", "models", "growth", "integrity", "contention",
    "structure", "forensics", "ledger", "answers", "reading", "authors", "floor", "scenarios", "gates", "ranks",
]  # fmt: skip

PERCENTILES = (50, 95, 99)
UNBOUNDED = (-inf, inf)
_BOUNDS = {"share": (0, 1), "score": (0, 1), "flag": (0, 1), "points": (0, 100), "bytes/event": UNBOUNDED}
_OF_QUESTIONS = ("retrieval", "structure", "forensics", "context", "answers", "authors", "scenarios")


@dataclass(frozen=True, slots=True)
class Metric:
    """A kind of figure. In a name, `@k` stands for any cut-off and `_pN` for any of `PERCENTILES`."""

    name: str
    family: Family
    unit: str
    meaning: str
    source: FigureSource = "measured"
    """The usual source. `disk_bytes` and its kin are reported where the lab cannot look."""
    higher_is_better: bool = False
    """For one of which neither its unit nor its family says so."""
    bounds: tuple[float, float] | None = None
    """Unless given, those of its unit, or from 0 upward."""
    pooling: Literal["mean", "mean of all", "max"] = "mean"
    """Over repeats. `mean of all` is for a figure that a repeat lacks when it did worse, which a mean would hide."""
    fitted: bool = False
    """Whether its rows span a stage's steps. Their `agents` is then the largest count that was fitted."""
    raced: bool = False
    """Whether it turns on how soon a system is done, though it is no time."""
    revised: int = 1
    """The scoring revision that last changed its rule. The rows of earlier bundles are not held to today's."""

    @property
    def is_pass_rate(self) -> bool:
        """It leaves out what the lab could not measure, so two of them may rest on different checks."""
        return self.name.endswith("_pass_rate")

    @property
    def of_questions(self) -> bool:
        """Whether its uncertainty comes from the questions, which every repeat shares."""
        return self.family in _OF_QUESTIONS

    def clip(self, interval: tuple[float, float]) -> tuple[float, float]:
        """Without the values that it cannot take."""
        least, most = self.bounds or _BOUNDS.get(self.unit, (0, inf))
        return float(max(interval[0], least)), float(min(interval[1], most))
