"""What a catalogue says of each metric."""

from dataclasses import dataclass
from typing import Literal

from memcurve_analysis.measurements import FigureSource

Family = Literal[
    "storage", "stores", "ram", "gpu", "time", "retrieval", "context", "models", "growth", "integrity", "contention",
    "structure", "forensics", "ledger", "answers", "reading", "longmemeval", "floor", "scenarios",
]  # fmt: skip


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
