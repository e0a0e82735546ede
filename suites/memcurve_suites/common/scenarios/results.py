"""A stage's samples, gathered by scenario, and the rates that any suite takes from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from memcurve_analysis.facts import ERRORS, LEFT_OUT, UNSUPPORTED, flagged
from memcurve_analysis.figures import Figure
from memcurve_analysis.measurements import ALL
from memcurve_suites.common.scenarios.samples import (
    CheckSample,
    OfScenario,
    ReplySample,
    RetrievalSample,
    SnapshotSample,
    TimingSample,
    TranscriptSample,
    Verdict,
)

Basis = Literal["evidence", "answer"]

SEVERITY_WEIGHTS = {"low": 1, "medium": 2, "high": 3, "critical": 5}
_WORST_FIRST: tuple[Verdict, ...] = ("failed", "error", "unsupported", "not_measurable", "passed")
_FLAGS: dict[Verdict, str] = {"unsupported": UNSUPPORTED, "error": ERRORS, "not_measurable": LEFT_OUT}


@dataclass(slots=True)
class Played:
    """One scenario at one stage."""

    transcript: TranscriptSample
    samples: list[OfScenario] = field(default_factory=list)

    def checks(self, basis: Basis = "evidence") -> list[CheckSample]:
        """Never those on answers together with the others."""
        every = (sample for sample in self.samples if isinstance(sample, CheckSample))
        return [check for check in every if (check.on == "answer") == (basis == "answer")]

    def verdict(self, basis: Basis = "evidence") -> Verdict | None:
        return worst(self.checks(basis))

    @property
    def retrievals(self) -> list[RetrievalSample]:
        return [sample for sample in self.samples if isinstance(sample, RetrievalSample)]

    @property
    def snapshots(self) -> list[SnapshotSample]:
        return [sample for sample in self.samples if isinstance(sample, SnapshotSample)]

    @property
    def replies(self) -> list[ReplySample]:
        return [sample for sample in self.samples if isinstance(sample, ReplySample)]

    @property
    def timings(self) -> list[TimingSample]:
        return [sample for sample in self.samples if isinstance(sample, TimingSample)]


def played(samples: Iterable[object]) -> list[Played]:
    """From one cell's samples, by stage and number. A scenario that was cut short has no transcript, and stays out."""
    own: dict[tuple[int, int], list[OfScenario]] = defaultdict(list)
    for sample in samples:
        if isinstance(sample, OfScenario):
            own[sample.stage, sample.number].append(sample)
    return [Played(one, own[key]) for key in sorted(own) for one in own[key] if isinstance(one, TranscriptSample)]


def worst(checks: Iterable[CheckSample]) -> Verdict | None:
    """Passed only if all are, but for those that no memory could pass. None for no checks."""
    every = list(checks)
    telling = [check for check in every if not check.unsaid] or every
    return min((check.verdict for check in telling), key=_WORST_FIRST.index, default=None)


def rate_figure(metric: str, verdicts: Sequence[tuple[Verdict, float]], slice: str = ALL) -> Figure:
    """The weighted share that passed.

    What the system lacks or botches counts against it, so that declaring less gains nothing.
    What the lab cannot see is left out. If nothing passed or failed, there is no value.
    """
    counts = Counter(verdict for verdict, _ in verdicts)
    counted = [(verdict, weight) for verdict, weight in verdicts if verdict != "not_measurable"]
    remarks: dict[Verdict, str] = {
        "unsupported": "unsupported, and so not passed",
        "error": "with an error, and so not passed",
        "not_measurable": "not measurable, and so left out",
    }
    note = "; ".join(f"{counts[verdict]} {remark}" for verdict, remark in remarks.items() if counts[verdict])
    facts = flagged(*(flag for verdict, flag in _FLAGS.items() if counts[verdict]))
    gap = Figure(metric, None, n=0, slice=slice, note=note or "there is no such check", facts=facts)
    if counts["passed"] or counts["failed"]:
        passed = sum(weight for verdict, weight in counted if verdict == "passed")
        return replace(gap, value=passed / sum(weight for _, weight in counted), n=len(counted), note=note)
    if counts["error"]:
        return replace(gap, outcome="error")
    return replace(gap, outcome="unsupported" if counts["unsupported"] else "not_measurable")
