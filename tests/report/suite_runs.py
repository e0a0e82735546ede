"""Runs of any suite, from samples. The real reader and judge take them, with a model that follows a rule."""

from dataclasses import dataclass
from itertools import chain

from memcurve_analysis.manifest import CellRecord, ChatRecord, ReadingRecord, StageRecord
from memcurve_analysis.measuring import measure_stage, subject_of
from memcurve_analysis.places import spanning_rows
from memcurve_analysis.reading.samples import PassSample
from memcurve_analysis.reading.tasks import hits_as_they_came
from memcurve_analysis.samples import ChatCost, ChatSample, QuerySample, ReturnedHit, StageSample
from memcurve_results.bundle import Bundle, samples_by_cell
from memcurve_suites.budget.figures import reading_tasks
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.judge import Judge, decoys
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.scenarios.samples import CheckSample, TranscriptSample
from tests.budget.runs import run_here
from tests.reading.asked import Parrot
from tests.report.runs import Run, System, make_run

PROMPT = "5ca1ab1e" * 8
HOSTILE = "../<script>[x](y)"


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
    run.rows += spanning_rows(manifest, run.rows, run.samples("query"), samples_by_cell(run).__getitem__)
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


def _misreading(task):
    """Misreads one question in four, all of them among those whose gold `half` finds."""
    found = any("gold" in passage.event_ids for passage in task.passages)
    return "Porto" if found and int(task.query.question_id[1:]) % 4 else "<b>Faro</b>"


def read_run(stages=(1000,), options=None, kind="locomo", **models):
    control = System("gold-evidence", finds_every=1, record={"launcher": "lab", "verified": None, "info": None})
    run = make_run([System("half"), System("all", finds_every=1), control], stages)
    run.record.plan["options"], run.record.workload.kind = options or {}, kind
    model = Models(_misreading, **models)
    model.name_in(run.record)
    for number, query in run.taken:
        if isinstance(query, QuerySample):
            query.answer_parts, query.entity = ["Porto"], query.question_id
            query.hits = [ReturnedHit(text="Note gold.", event_ids=["gold"])] if number == 3 else query.hits
    for cell in run.record.cells:
        own = [sample for number, sample in run.taken if number == cell.number]
        run.taken += [(cell.number, one) for at in stages for one in model.read(list(hits_as_they_came(own, at)))]
    return scored(run)


def budget_run(folder):
    budget = {"budgets": [30, 100, 300, "1k"], "controls": ["gold-evidence", "no-memory"]}
    plan = {"suite": "budget", "systems": ["sqlite-fts"], "stages": [200], "queries": 20, "options": {"budget": budget}}
    return Bundle(run_here(folder, **plan).out)


def read_budgets(bundle):
    """Not at 100, and 1k is beyond the reader's window."""
    run, model = Run(bundle.manifest().model_copy(deep=True)), Models(_copying)
    model.name_in(run.record)
    for number, own in samples_by_cell(bundle).items():
        tasks = list(reading_tasks(run.record.plan, own, 200))
        at = {size: [task for task in tasks if task.params["budget"] == size] for size in (30, 300, 1000)}
        beyond = model.end(at[1000], "reader", outcome="unsupported", note="beyond the reader's window")
        run.taken += [(number, one) for one in (*own, *model.read(at[30]), *model.read(at[300]), beyond)]
    return scored(run)


def _copying(task):
    return " ".join(passage.text for passage in task.passages) or "Not mentioned"


def scenario(stage, number, category, *verdicts, imported=None):
    """Its verdicts are on evidence, and then on the answer."""
    about = {"stage": stage, "number": number, "scenario": f"s{number}", "built_in": False}
    for place, (on, verdict) in enumerate(zip(("hits", "answer"), verdicts, strict=False), 1):
        yield CheckSample(**about, step=1, place=place, on=on, rule="holds", terms=[HOSTILE], verdict=verdict)
    kinds = {"category": category, "category_number": number, "severity": "low", "imported": imported}
    yield TranscriptSample(**about, **kinds, title=f"Title {number}", checks=1, lines=[])


def scenario_run(stages):
    """The scenario of `recall` passes on evidence in the first background alone."""
    samples = [
        sample
        for stage in stages
        for sample in chain(
            scenario(stage, 1, "recall", "passed" if stage == stages[0] else "failed", "failed"),
            scenario(stage, 2, HOSTILE, "unsupported"),
            scenario(stage, 3, "recall", "failed", imported="engram"),
            [StageSample(stage=stage, agents=1, events=stage)],
        )
    ]
    run = run_of("safety", {("mine", 1): samples}, kind="scenarios")
    Models(None, scripted=True).name_in(run.record)
    return run
