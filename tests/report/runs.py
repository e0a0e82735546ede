"""Made-up runs for the report to show. Their figures come from samples, by the same path as real ones."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from memcurve_analysis.across import across_run
from memcurve_analysis.figures import Subject
from memcurve_analysis.manifest import CellRecord, Manifest, StageRecord, WorkloadRecord
from memcurve_analysis.measuring import measure_stage
from memcurve_analysis.samples import (
    GoldFact,
    IngestSample,
    LoadSample,
    MemorySample,
    ModelSample,
    PingSample,
    QuerySample,
    ReportedComponent,
    ReturnedHit,
    SizeSample,
    StageSample,
    WriteSample,
)
from memcurve_analysis.tokens import TOKENIZER

AGES = ("oldest", "uniform", "newest")


@dataclass
class System:
    name: str
    params: str = ""
    bytes_per_event: int = 200
    finds_every: int = 2
    """Finds the gold of each question whose number is a multiple of this."""
    watched: bool = True
    gives_ids: bool = True
    embeds: bool = False
    dies_at: int | None = None
    unreadable_disk_at: int | None = None
    fails_question: int | None = None
    noisy_at: int | None = None
    state_bytes: int | None = None
    """Over all agents."""
    set_aside: int = 0
    """The least disk that it takes once it has events."""
    rewrites: bool = False
    record: dict = field(default_factory=dict)
    """Fields of its cells."""


@dataclass
class Run:
    record: Manifest
    rows: list = field(default_factory=list)
    taken: list = field(default_factory=list)

    def manifest(self):
        return self.record

    def measurements(self):
        return self.rows

    def samples(self, kind):
        return ((number, sample) for number, sample in self.taken if sample.kind == kind)


def make_run(
    systems, stages=(1000, 10_000), *, k=10, repeats=1, agents=1, questions=24, classes=("lexical", "semantic"), text=""
):
    """`text` is added to every question, fact and hit."""
    records = [
        StageRecord(stage=s, events=s * agents, questions=questions, events_sha256="e" * 64, questions_sha256="f" * 64)
        for s in stages
    ]
    run = Run(
        Manifest(
            run="r1",
            state="done",
            started=datetime(2030, 1, 2, 3, 4, tzinfo=UTC),
            memcurve="0.1.0",
            plan={"suite": "scaling", "k": k, "repeats": repeats, "seed": 0},
            workload=WorkloadRecord(name="notes", kind="user", agents=agents, stages=records),
            tokenizer=TOKENIZER,
            machine={"cpu": "Test CPU", "cores": 2, "ram_bytes": 8_000_000_000},
            cells=[],
        )
    )
    for repeat in range(1, repeats + 1):
        for system in systems:
            asked = {s: [_query(system, s, n, k, classes, text) for n in range(questions)] for s in stages}
            _add_cell(run, system, repeat, asked)
    run.rows += across_run(run.record, run.rows)
    return run


def _add_cell(run, system, repeat, asked):
    manifest, agents = run.record, run.record.workload.agents
    names = {"system": system.name, "params": system.params, "repeat": repeat}
    info = {"version": "1.2", "capabilities": ["settle"]}
    cell = CellRecord(number=len(manifest.cells) + 1, launcher="local", verified="real", info=info, **names)
    cell = cell.model_copy(update={"state": "done", **system.record})
    manifest.cells.append(cell)
    subject = Subject(run=manifest.run, suite="scaling", workload="notes", k=manifest.plan["k"], **names)
    samples = [_memory(0, "baseline", 0), _size(system, 0, "baseline", 0)]
    for stage, queries in asked.items():
        if system.dies_at and stage >= system.dies_at:
            cell.state, cell.log_tail = "error", "out of memory"
            cell.note = f"stopped at {system.dies_at // 2:,} events, because it exited"
            end = StageSample(stage=stage, agents=agents, events=system.dies_at // 2, outcome="error", note=cell.note)
            samples.append(end)
        else:
            samples += [*_stage(system, stage, stage * agents, repeat), *queries]
            samples.append(StageSample(stage=stage, agents=agents, events=stage * agents))
        run.rows += measure_stage(subject, stage, samples)
    run.taken += [(cell.number, sample) for sample in samples]


def _stage(system, stage, events, repeat):
    held = max(events * system.bytes_per_event, system.set_aside)
    yield from (WriteSample(stage=stage, ms=1 + repeat / 10 + n / 50, mode="single", events=1) for n in range(100))
    seconds = (events + held) / 1e6
    yield IngestSample(
        stage=stage, batched_events=events, batched_s=seconds, settle_s=0, settle_poll_s=0, consolidate_s=None
    )
    yield from (_memory(stage, moment, held + repeat * 10**6) for moment in ("ingest", "idle", "query", "after_query"))
    yield _size(system, stage, "idle", held)
    yield PingSample(stage=stage, ms=0.3)
    if stage == system.noisy_at:
        yield LoadSample(stage=stage, phase="query", seconds=3, cores=2, others_cores=1.5, steal_share=0)
    if system.embeds:
        for phase in ("warm", "ingest"):
            counts = {"calls": 3, "texts": 200, "cache_misses": 7, "tokens": 900, "cut_texts": 25}
            yield ModelSample(stage=stage, phase=phase, model_s=1.5, gateway_ram_bytes=321_000_000, **counts)


def _memory(stage, moment, held):
    return MemorySample(stage=stage, moment=moment, ram_bytes=40_000_000 + held, mapped_file_bytes=17_000_000)


def _size(system, stage, moment, held):
    readable = system.watched and stage != system.unreadable_disk_at
    state = [ReportedComponent(name="state", kind="state", where="ram", bytes=system.state_bytes)]
    return SizeSample(
        stage=stage,
        moment=moment,
        disk_watched=system.watched,
        disk_bytes=held if readable else None,
        disk_note="" if readable else "the folder could not be read",
        components=[ReportedComponent(name="rows", kind="payload", where="disk", bytes=held)]
        + (state if system.state_bytes else []),
    )


def _query(system, stage, number, k, classes, text):
    ids = [f"other{rank}" for rank in range(min(k, 3))]
    if number % system.finds_every == 0:
        ids[-1] = "gold"
    failed = number == system.fails_question
    hits = [
        ReturnedHit(
            text="A summary." if system.rewrites else f"Note {i}.{text}", event_ids=[i] if system.gives_ids else []
        )
        for i in ids
    ]
    return QuerySample(
        stage=stage,
        ms=0.5 + number / 100 + stage * system.bytes_per_event / 1e6,
        outcome="timeout" if failed else "ok",
        note="no reply in 30 s" if failed else "",
        purpose="measured",
        question_id=f"q{number}",
        question=f"What was note {number}?{text}",
        history=0,
        question_class=classes[number // 2 % len(classes)] if classes else None,
        age=AGES[number % 3] if classes else None,
        gold=[GoldFact(event_ids=["gold"], text=f"Note gold.{text}")],
        k=k,
        hits=[] if failed or not system.bytes_per_event else hits,
    )
