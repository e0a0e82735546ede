"""Reading and judging every cell of a run, after the last has been measured."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, get_args

from memcurve.interrupts import shielded
from memcurve.models.chat_setup import PHASES, reading_record, settled_options
from memcurve.models.chats import ChatOutageError, GatewayChat, SpendingCapError
from memcurve.models.gateway import Gateway
from memcurve.progress import Progress
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import SCORING, CellRecord, Manifest, ReadingRecord
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.measuring import measure_stage, subject_of
from memcurve_analysis.reading.samples import UNREAD_NOTES, AnswerSample, Grouped, PassSample, Role, VerdictSample
from memcurve_analysis.reading.tasks import ReadingTask
from memcurve_analysis.samples import ChatSample, Sample, StageSample
from memcurve_analysis.suites import find_suite
from memcurve_results.database import Revision, StoredRun
from memcurve_suites.common.chat import HOPELESS_AFTER, PromptTooLongError
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.judge import Judge
from memcurve_suites.common.reading.passes import answering, judging, too_many_unread
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.side_by_side import results

Kind = TypeVar("Kind", bound=Grouped)

_KINDS = ("answer", "verdict", "pass", "chat")
_PAUSES: dict[type[BaseException], str] = {
    ChatOutageError: "the model was not available",
    SpendingCapError: "the run reached its spending cap",
    KeyboardInterrupt: "the run was interrupted",
}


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
            self._stored.revise([self.revision()])


def _place(sample: object) -> int:
    """Answers come in any order, and are kept in that of their questions."""
    return sample.place if isinstance(sample, AnswerSample | VerdictSample) else 0


def _role(sample: Sample) -> Role | None:
    if isinstance(sample, ChatSample):
        return next((role for role, phase in PHASES.items() if phase == sample.phase), None)
    if isinstance(sample, PassSample):
        return sample.role
    return "reader" if isinstance(sample, AnswerSample) else "judge" if isinstance(sample, VerdictSample) else None


class NotReplacedError(ChatOutageError):
    """A new reading is not whole, and the earlier one stands."""


@dataclass(slots=True, kw_only=True)
class RunReading:
    """`roles` are those whose models the gateway has ready, and the manifest names."""

    manifest: Manifest
    stored: StoredRun
    gateway: Gateway
    progress: Progress
    roles: Collection[str]
    options: ReadingOptions | None
    retry_unsupported: bool = False
    """The window may have grown since, in the plan or on a server that does not state it."""
    afresh: Collection[Role] = ()
    """Roles whose model may be another than before, under the same name."""
    may_lose_passes: bool = False
    """Whether a new reading may lack passes of the earlier one because they do not fit its window."""
    _pause: BaseException | None = None
    _refusal: ChatOutageError | None = None
    _unread: set[str] = field(default_factory=set)
    """The notes of passes that a model left unread."""
    _number: int = 0

    def run(self) -> None:
        """An outage, the cap or Ctrl-C is raised only once every unfinished pass says why it is so."""
        if not (find_suite(self.manifest.plan["suite"]).scoring.tasks and self._own_roles()):
            return
        stale = self.stale()
        self._number = self.manifest.readings_replaced + bool(stale)
        if stale:
            self._replace(stale)
            return
        if self.manifest.scoring != SCORING:
            for cell in self._cells():
                cell.save()
        self._restate(stale)
        self.stored.save_manifest(self.manifest)
        for cell in self._cells():
            try:
                self._read(cell)
            finally:
                cell.save()
        if stop := self._pause or self._refusal:
            raise stop

    def stale(self) -> list[Role]:
        """The roles whose earlier replies this reading would replace."""
        manifest, wanted = self.manifest, self._records()
        if manifest.reader and ("reader" in self.afresh or wanted.get("reader", manifest.reader) != manifest.reader):
            return ["reader", "judge"]
        if manifest.judge and ("judge" in self.afresh or wanted.get("judge", manifest.judge) != manifest.judge):
            return ["judge"]
        return []

    def _replace(self, stale: Sequence[Role]) -> None:
        """Nothing is saved until all is read, and then all at once. Meanwhile the gateway's cache has the replies."""
        revisions, lost, any_whole = [], list[PassSample](), False
        for cell in self._cells():
            whole = [end for end in cell.samples if isinstance(end, PassSample) and end.outcome == "ok"]
            cell.drop(stale)
            self._read(cell)
            if stop := self._pause or self._refusal:
                raise stop
            ends = [end for one in whole if (end := cell.end_of(one.role, one.stage, one.group))]
            lost += [end for end in ends if end.outcome != "ok"]
            any_whole |= any(end.outcome == "ok" and end.role == stale[0] for end in ends)
            if unread := next((end for end in lost if end.note in self._unread), None):
                raise NotReplacedError(f"The new reading is not whole: {unread.note}.")
            revisions.append(cell.revision())
        if lost and not (any_whole and self.may_lose_passes):
            remedy = " To do without such passes, give --out a new folder." * any_whole
            raise NotReplacedError(f"The new reading is not whole: at {lost[0].stage:,}, {lost[0].note}.{remedy}")
        with shielded():
            self._restate(stale)
            self.stored.revise(revisions, self.manifest)

    def _own_roles(self) -> list[Role]:
        return [role for role in get_args(Role) if role in self.roles]

    def _records(self) -> dict[Role, ReadingRecord]:
        options = settled_options(self.options, self.manifest)
        return {role: reading_record(role, options, self.manifest) for role in self._own_roles()}

    def _restate(self, stale: Sequence[Role]) -> None:
        manifest, wanted = self.manifest, self._records()
        manifest.reader = wanted.get("reader", manifest.reader)
        manifest.judge = wanted.get("judge") or (None if stale else manifest.judge)
        manifest.scoring, manifest.readings_replaced = SCORING, self._number

    def _cells(self) -> Iterator[CellReading]:
        return (CellReading(self.stored, self.manifest, record) for record in self.manifest.cells)

    def _read(self, cell: CellReading) -> None:
        tasks_of = find_suite(self.manifest.plan["suite"]).scoring.tasks
        assert tasks_of
        for end in (end for end in cell.stages() if end.outcome == "ok"):
            passes = defaultdict[str, list[ReadingTask]](list)
            for task in tasks_of(self.manifest.plan, cell.samples, end.stage):
                passes[join_pairs(task.params)].append(task)
            for tasks in passes.values():
                for role in self._own_roles():
                    self._make_pass(role, cell, tasks)

    def _make_pass(self, role: Role, cell: CellReading, tasks: Sequence[ReadingTask]) -> None:
        stage, group, model = tasks[0].query.stage, dict(tasks[0].params), self.manifest.chat_models[role]
        final = ("ok",) if self.retry_unsupported else ("ok", "unsupported")
        if (earlier := cell.end_of(role, stage, group)) and earlier.outcome in final:
            return
        end = PassSample(
            stage=stage, group=group, role=role, model=model.name, scripted=model.scripted, questions=len(tasks)
        )
        read = cell.end_of("reader", stage, group)
        if role == "judge" and not (read and read.outcome == "ok"):
            end.outcome, end.note = (read.outcome, read.note) if read else ("stopped", "its questions were not read")
        else:
            try:
                if self._pause:
                    raise self._pause
                self._ask(cell, tasks, end)
            except PromptTooLongError:
                window = f" of {model.window:,} tokens" if model.window else ""
                end.outcome, end.note = (
                    "unsupported",
                    f"it does not fit the {role}'s window{window}, and nothing is cut",
                )
            except (ChatOutageError, SpendingCapError, KeyboardInterrupt) as pause:
                self._pause = pause
                end.outcome, end.note = "stopped", f"paused, because {_PAUSES[type(pause)]}"
        cell.end_pass(end)

    def _ask(self, cell: CellReading, tasks: Sequence[ReadingTask], end: PassSample) -> None:
        account = f"{self.manifest.run}-{cell.record.number}"
        chat = GatewayChat(self.gateway, end.role, account, PHASES[end.role], self._number)
        cell.drop_unread(end.role, end.stage, end.group)
        options, answers = settled_options(self.options, self.manifest), cell.of(AnswerSample, end.stage, end.group)
        jobs: Sequence[Callable[[], AnswerSample | VerdictSample]]
        if end.role == "reader":
            jobs = answering(Reader(chat, options), tasks, answers)
        else:
            jobs = judging(Judge(chat, options), answers, cell.of(VerdictSample, end.stage, end.group))
        name = " ".join(filter(None, (series_label(cell.record.system, cell.record.params), join_pairs(end.group))))
        served = cut_off = 0
        made: Generator[AnswerSample | VerdictSample] = results(
            jobs, lambda: min(chat.room, options.parallel), lambda: HOPELESS_AFTER - cut_off if cut_off else len(jobs)
        )
        try:
            with self.progress.task(f"the {end.role} on {name} at {end.stage:,}", len(jobs), "questions") as advance:
                for sample in made:
                    cell.samples.append(sample)
                    served += isinstance(sample, AnswerSample) or not sample.decoy
                    advance(1)
                    if _has_asked(sample):
                        cut_off = cut_off + 1 if sample.unread == "cut_off" else 0
                    if cut_off == HOPELESS_AFTER:
                        break
        finally:
            made.close()
            cell.samples.append(chat.take_sample(end.stage, served))
        self._weigh_unread(cell, end, chat.refusal, given_up=cut_off == HOPELESS_AFTER)

    def _weigh_unread(self, cell: CellReading, end: PassSample, refusal: str, *, given_up: bool) -> None:
        """One prompt that gets no reply must not cost a pass its figures, nor one pass the others theirs."""
        asked = list(filter(_has_asked, cell.replies(end.role, end.stage, end.group)))
        if not (causes := Counter(one.unread for one in asked if one.unread)):
            return
        cause = causes.most_common(1)[0][0]
        note = f"for {causes.total():,} of the {len(asked):,} prompts of the {end.role}, {UNREAD_NOTES[cause]}"
        said = refusal * (cause == "refused")
        if given_up or too_many_unread(causes.total(), len(asked)):
            end.outcome, end.note = "unsupported", note
            if causes["refused"] == len(asked):
                # It is the settings or the server, then, and `resume` will try again.
                end.outcome, self._refusal = "stopped", ChatOutageError(f"The {end.role} refused every prompt. {said}")
                return
        if note not in self._unread:
            left = "They are left out" if end.outcome == "ok" else "That pass has no figures"
            self.progress.warn(f"F{note[1:]}. {left}. {said}".strip())
        self._unread.add(note)


def _has_asked(sample: AnswerSample | VerdictSample) -> bool:
    """A failed query is not read, and an abstention needs no judge."""
    return bool(sample.replies or sample.unread)
