"""Runs of any suite, from samples. The real reader and judge take them, with a model that follows a rule."""

from dataclasses import dataclass

from memcurve_analysis.across import across_run
from memcurve_analysis.figures import measure_stage
from memcurve_analysis.ledger.records import ChatRecord
from memcurve_analysis.ledger.samples import ChatCost, ChatSample
from memcurve_analysis.manifest import CellRecord, ReadingRecord, StageRecord
from memcurve_analysis.reading.samples import PassSample
from memcurve_analysis.recomputing import subject_of
from memcurve_analysis.samples import StageSample
from memcurve_suites.reading.decoys import decoys
from memcurve_suites.reading.judge import Judge
from memcurve_suites.reading.options import ReadingOptions
from memcurve_suites.reading.reader import Reader
from tests.reading.asked import Parrot
from tests.report.runs import make_run

PROMPT = "5ca1ab1e" * 8


def run_of(suite, samples, *, kind="user", options=None, repeats=1):
    """`samples` has each cell's, under its system and repeat. A system named like `gold-evidence` is a control."""
    run = make_run([], ())
    manifest = run.record
    manifest.plan |= {"suite": suite, "options": options or {}, "repeats": repeats}
    manifest.workload.kind = kind
    sizes = sorted({one.stage for own in samples.values() for one in own if isinstance(one, StageSample)})
    digests = {"events_sha256": "e" * 64, "questions_sha256": "f" * 64}
    manifest.workload.stages = [StageRecord(stage=size, events=size, questions=1, **digests) for size in sizes]
    for number, ((system, repeat), own) in enumerate(samples.items(), 1):
        how = {"launcher": "lab"} if system == "gold-evidence" else {"launcher": "local", "verified": "real"}
        manifest.cells.append(CellRecord(number=number, system=system, params="", repeat=repeat, state="done", **how))
        run.taken += [(number, sample) for sample in own]
    return scored(run)


def scored(run):
    manifest, run.rows = run.record, []
    for cell in manifest.cells:
        own = [sample for number, sample in run.taken if number == cell.number]
        for end in (sample for sample in own if isinstance(sample, StageSample)):
            run.rows += measure_stage(subject_of(manifest, cell), end.stage, own)
    run.rows += across_run(manifest, run.rows, run.samples("query"))
    return run


@dataclass
class Models:
    """`reply` gives the reader's text for a task. The judge accepts everything."""

    reply: object
    scripted: bool = False
    usd: float | None = None

    def name_in(self, manifest):
        model = ChatRecord(
            name="parrot", identity="p1", backend="local", device="cpu", window=9, tokenizer="t", scripted=self.scripted
        )
        manifest.chat_models = {"reader": model, "judge": model}
        manifest.judge = ReadingRecord(model="p1", prompt_sha256="f" * 64, max_tokens=8, attempts=5)
        manifest.reader = manifest.judge.model_copy(update={"mode": "plain", "prompt_sha256": PROMPT})

    def read(self, tasks):
        options = ReadingOptions(mode="plain")
        answers = [Reader(Parrot(self.reply(task)), options).answer(task, place) for place, task in enumerate(tasks)]
        judge, count = Judge(Parrot("Yes"), options), len(answers)
        cost = ChatCost(calls=count, prompt_tokens=100 * count, completion_tokens=10 * count, usd=self.usd)
        return [
            *answers,
            *map(judge.verdict, answers),
            *(judge.verdict(*decoy) for decoy in decoys(answers)),
            *(self.end(tasks, role) for role in ("reader", "judge")),
            ChatSample(stage=answers[0].stage, phase="read", served=count, paid=cost, scripted=self.scripted),
        ]

    def end(self, tasks, role, **how):
        named = {"model": "parrot", "scripted": self.scripted, "group": dict(tasks[0].params)}
        return PassSample(stage=tasks[0].query.stage, role=role, questions=len(tasks), **named, **how)
