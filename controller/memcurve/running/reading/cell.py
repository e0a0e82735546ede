"""One cell's samples, while its answers and verdicts are added."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from memcurve.interrupts import shielded
from memcurve.models.reading import PHASES
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.reading.samples import AnswerSample, Grouped, PassSample, Role, VerdictSample
from memcurve_analysis.recomputing import subject_of
from memcurve_analysis.samples import ChatSample, Sample, StageSample
from memcurve_results.database import Revision, StoredRun

Kind = TypeVar("Kind", bound=Grouped)

_KINDS = ("answer", "verdict", "pass", "chat")


class CellReading:
    """Nothing reaches the database until `save`. After a kill, the gateway's cache still has the replies."""

    def __init__(self, stored: StoredRun, manifest: Manifest, record: CellRecord) -> None:
        self._stored, self._subject, self.record = stored, subject_of(manifest, record), record
        self.samples = list(stored.cell_samples(record.number))

    def stages(self) -> list[StageSample]:
        return [sample for sample in self.samples if isinstance(sample, StageSample)]

    def of(self, kind: type[Kind], stage: int, group: Mapping[str, int]) -> list[Kind]:
        own = (sample for sample in self.samples if isinstance(sample, kind))
        return sorted((sample for sample in own if (sample.stage, sample.group) == (stage, group)), key=_place)

    def end_of(self, role: Role, stage: int, group: Mapping[str, int]) -> PassSample | None:
        return next((end for end in self.of(PassSample, stage, group) if end.role == role), None)

    def end_pass(self, end: PassSample) -> None:
        if earlier := self.end_of(end.role, end.stage, end.group):
            self.samples.remove(earlier)
        self.samples.append(end)

    def drop(self, roles: Collection[Role]) -> None:
        self.samples = [sample for sample in self.samples if _role(sample) not in roles]

    def drop_unread(self, role: Role, stage: int, group: Mapping[str, int]) -> None:
        """So that a pass that is tried again asks them again."""
        unread = [one for one in self.replies(role, stage, group) if one.unread]
        self.samples = [sample for sample in self.samples if not any(sample is one for one in unread)]

    def replies(self, role: Role, stage: int, group: Mapping[str, int]) -> Sequence[AnswerSample | VerdictSample]:
        return self.of(AnswerSample, stage, group) if role == "reader" else self.of(VerdictSample, stage, group)

    def revision(self) -> Revision:
        self.samples.sort(key=_place)
        rows = [row for end in self.stages() for row in measure_stage(self._subject, end.stage, self.samples)]
        return Revision(self.record, _KINDS, [sample for sample in self.samples if sample.kind in _KINDS], rows)

    def save(self) -> None:
        with shielded():
            self._stored.revise(*self.revision())


def _place(sample: object) -> int:
    """Answers come in any order, and are kept in that of their questions."""
    return sample.place if isinstance(sample, AnswerSample | VerdictSample) else 0


def _role(sample: Sample) -> Role | None:
    if isinstance(sample, ChatSample):
        return next((role for role, phase in PHASES.items() if phase == sample.phase), None)
    if isinstance(sample, PassSample):
        return sample.role
    return "reader" if isinstance(sample, AnswerSample) else "judge" if isinstance(sample, VerdictSample) else None
