"""Reading every cell of a run, after the last has been measured."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from memcurve.chats import ChatOutageError, GatewayChat, SpendingCapError
from memcurve.gateway import Gateway
from memcurve.progress import Progress
from memcurve.reading.cell import PHASES, CellReading
from memcurve.reading.protocol import reading_record, settled_options
from memcurve.suites.registry import SUITES
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import SCORING, Manifest
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.reading.samples import AnswerSample, PassSample, Role, VerdictSample
from memcurve_analysis.reading.tasks import ReadingTask
from memcurve_results.database import StoredRun
from memcurve_suites.chat import PromptTooLongError
from memcurve_suites.reading.judge import Judge
from memcurve_suites.reading.options import ReadingOptions
from memcurve_suites.reading.passes import answering, judging, results
from memcurve_suites.reading.reader import Reader

_PAUSES: dict[type[BaseException], str] = {
    ChatOutageError: "the model was not available",
    SpendingCapError: "the run reached its spending cap",
    KeyboardInterrupt: "the run was interrupted",
}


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
    _pause: BaseException | None = None

    def run(self) -> None:
        """An outage, the cap or Ctrl-C is raised only once every unfinished pass says why it is so."""
        tasks_of = SUITES[self.manifest.plan["suite"]].tasks
        roles: list[Role] = [role for role in get_args(Role) if role in self.roles]
        if not (tasks_of and roles):
            return
        self._drop_what_changed(roles)
        for record in self.manifest.cells:
            cell = CellReading(self.stored, self.manifest, record)
            try:
                for end in (end for end in cell.stages() if end.outcome == "ok"):
                    passes = defaultdict[str, list[ReadingTask]](list)
                    for task in tasks_of(self.manifest.plan, cell.samples, end.stage):
                        passes[join_pairs(task.params)].append(task)
                    for tasks in passes.values():
                        for role in roles:
                            self._make_pass(role, cell, tasks)
            finally:
                cell.save()
        if self._pause:
            raise self._pause

    def _drop_what_changed(self, roles: Sequence[Role]) -> None:
        """From all cells before any is read anew, so that a run never holds two readers' answers."""
        manifest, options = self.manifest, settled_options(self.options, self.manifest)
        wanted = {role: reading_record(role, options, manifest) for role in roles}
        reader, judge = wanted.get("reader", manifest.reader), wanted.get("judge")
        stale: list[Role] = []
        if manifest.reader and reader != manifest.reader:
            stale = ["reader", "judge"]
        elif manifest.judge and judge and judge != manifest.judge:
            stale = ["judge"]
        if stale or manifest.scoring != SCORING:
            for record in manifest.cells:
                cell = CellReading(self.stored, manifest, record)
                cell.drop(stale)
                cell.save()
        manifest.reader, manifest.judge = reader, judge or (None if stale else manifest.judge)
        manifest.scoring = SCORING
        self.stored.save_manifest(manifest)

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
        chat = GatewayChat(self.gateway, end.role, f"{self.manifest.run}-{cell.record.number}", PHASES[end.role])
        options, answers = settled_options(self.options, self.manifest), cell.of(AnswerSample, end.stage, end.group)
        jobs: Sequence[Callable[[], AnswerSample | VerdictSample]]
        if end.role == "reader":
            jobs = answering(Reader(chat, options), tasks, answers)
        else:
            jobs = judging(Judge(chat, options), answers, cell.of(VerdictSample, end.stage, end.group))
        name = " ".join(filter(None, (series_label(cell.record.system, cell.record.params), join_pairs(end.group))))
        served = 0
        made: Iterator[AnswerSample | VerdictSample] = results(jobs, options.parallel)
        try:
            with self.progress.task(f"the {end.role} on {name} at {end.stage:,}", len(jobs), "questions") as advance:
                for sample in made:
                    cell.samples.append(sample)
                    served += isinstance(sample, AnswerSample) or not sample.decoy
                    advance(1)
        finally:
            cell.samples.append(chat.take_sample(end.stage, served))
