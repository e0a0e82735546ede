"""What a run was: the content of manifest.json."""

import math
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from memcurve_analysis.controls import LAB
from memcurve_analysis.formatting import series_label
from memcurve_analysis.notes import decode_cell, decode_manifest, decode_modes
from memcurve_analysis.samples import ChatSpending, DatabaseServer, Sparse

FORMAT = 1
SAMPLE_FILES = {
    "query": "queries.jsonl",
    "count": "counts.jsonl",
    "miss": "misses.jsonl",
    "windows": "windows.jsonl",
    "dates": "dates.jsonl",
    "answer": "answers.jsonl",
    "verdict": "verdicts.jsonl",
    "pass": "passes.jsonl",
    "write": "writes.jsonl",
    "ping": "pings.jsonl",
    "ingest": "ingests.jsonl",
    "memory": "memory.jsonl",
    "size": "sizes.jsonl",
    "model": "models.jsonl",
    "chat": "chats.jsonl",
    "load": "load.jsonl",
    "stage": "stages.jsonl",
    "trial": "trials.jsonl",
    "transcript": "transcripts.jsonl",
    "retrieval": "retrievals.jsonl",
    "reply": "replies.jsonl",
    "snapshot": "snapshots.jsonl",
    "check": "checks.jsonl",
    "timing": "timings.jsonl",
    "decision": "decisions.jsonl",
}
"""A bundle's files of samples, by their kind."""
SCORECARD, FAILURES = SUITE_FILES = ("scorecard.json", "failures.md")
"""What a suite may add to a bundle."""
SCORING = 5
"""The revision of the way from samples to figures. Raise it whenever the same samples would give other rows."""
SCRIPTED_MARK = "scripted model"
"""In the note of a row that rests on it."""
SCRIPTED_NOTE = "The scripted model, a fixed program that stands in for a language model, was the"
SCRIPTED_CAVEAT = "Measured with the scripted model, a stand-in: its quality and tokens say nothing of a real model's."

RunState = Literal["queued", "running", "done", "failed", "cancelled"]
CellState = Literal["waiting", "running", "done", "error", "timeout", "stopped", "interrupted"]
"""`stopped` is a result: the system reached a limit or a budget. Resuming starts all others over, but for `done`."""
Topic = Literal["scripted", "undated", "no_embedder", "resumed", "replayed"]


class ChatRecord(BaseModel):
    """The model in one role."""

    name: str
    identity: str
    """Changes whenever the replies would, as far as the lab can know."""
    backend: str
    """`scripted`, `local`, `openai` or `anthropic`."""
    device: str
    window: int | None
    """In tokens; None where neither the plan nor a server says."""
    tokenizer: str
    parameters: int | None = None
    """A local model's size."""
    served_as: str | None = None
    """What its server called it."""
    adapted: list[str] = []
    """What the gateway sent it otherwise than asked, such as `no temperature`, since it refused or needed that."""
    scripted: bool
    called_by_systems: bool = False
    """If so, it bears on retrieval's figures too, and only runs that share it can be compared."""

    def served_otherwise(self, now: "ChatRecord") -> bool:
        """Whether its server says that another model stands behind the name."""
        return bool(self.served_as and now.served_as and self.served_as != now.served_as)


class StageRecord(BaseModel):
    """What every system was given at one stage."""

    stage: int
    events: int
    """In total, over all agents."""
    questions: int
    events_sha256: str
    """Of all events up to here, as they were sent."""
    questions_sha256: str
    panel: int = 0
    """How many of the first stage's questions every stage asks."""
    panel_only: int = 0
    """Those of them that are not among `questions`."""
    reworded: int = 0
    """Further queries, which are timed in place of questions that were asked before."""


class WorkloadRecord(BaseModel):
    """The workload, as it was read or generated."""

    name: str
    kind: str
    agents: int
    details: dict[str, str | int | float] = {}
    repairs: dict[str, int] = {}
    """Each fault that was mended or default that was applied, and how often."""
    stages: list[StageRecord] = []

    @property
    def planted(self) -> bool:
        """Whether its questions are on planted facts, which order systems otherwise than real questions do."""
        return "planted_seed" in self.details


class EmbedderProbe(BaseModel):
    """What a server's model made of a few fixed texts."""

    address: str
    """A hash of the URL, the model's name and its dimensions. It was the identity in the first release."""
    sketch: list[float]
    radius: float
    """How far another sketch of the same model may lie from this one."""


class EmbedderRecord(BaseModel):
    """The embedding model that all systems shared."""

    name: str
    identity: str
    """Changes whenever the vectors would, by more than their rounding."""
    dimensions: int
    token_limit: int | None
    """None where a server does not say."""
    device: str
    precision: Literal["fp32", "bf16", "fp16"] | None = Field(
        default_factory=lambda given: None if given.get("device") == "remote" else "fp32"
    )
    """Of its arithmetic; None for a server. It bears on time and RAM, and runs' quality is compared across it."""
    probe: EmbedderProbe | None = None
    """None for a local model, whose files say which it is."""

    def is_same_model(self, other: "EmbedderRecord") -> bool:
        """A server's vectors vary slightly from call to call, so its model may have another identity in another lab."""
        if self.probe and other.probe:
            ours, theirs = self.probe, other.probe
            near = math.dist(ours.sketch, theirs.sketch) <= ours.radius
            return self.identity == other.identity or (ours.address == theirs.address and near)
        return len({one.probe.address if one.probe else one.identity for one in (self, other)}) == 1

    def identity_beside(self, other: "EmbedderRecord | None") -> str:
        """The other's identity if it is the same model, and else its own."""
        return other.identity if other and self.is_same_model(other) else self.identity


class RerankerRecord(BaseModel):
    """The cross-encoder that all systems shared."""

    name: str
    identity: str
    """Changes whenever the scores would."""
    token_limit: int | None
    """Of a query and a text together."""
    device: str


class ReadingRecord(BaseModel):
    """How one model read or judged. Answers or verdicts are kept only while this stays the same."""

    model: str
    """The identity of its entry in `chat_models`."""
    mode: Literal["cited", "plain"] | None = None
    prompt_sha256: str
    max_tokens: int
    attempts: int


class Software(BaseModel):
    """The lab's own code."""

    commit: str
    """Of memcurve's checkout, or of the repository that it was installed from; otherwise `unknown`."""
    dirty: bool | None
    """Whether the code differed from that commit; None where that is unknown."""
    packages: dict[str, str]
    """The version of each package that memcurve requires."""


class ReplayRecord(BaseModel):
    """How a cell's own model calls met the recording that it started with."""

    recorded: int
    replayed: int
    redated: int
    """Those of the replayed that had today's date where the recorded request had its own."""
    missed: int


class CellRecord(BaseModel):
    """One system, one repeat."""

    number: int
    """From 1, in the order in which cells run."""
    system: str
    params: str
    """The settings that the plan chose, as in measurements.csv."""
    repeat: int
    launcher: str
    settings: dict[str, Any] = {}
    """All settings, defaults included."""
    env_names: list[str] = []
    """The variables that the plan set for it. Their values are kept nowhere."""
    verified: str | None = None
    """How a packaged system was verified; None for an outside service."""
    caveat: str = ""
    """What the system's folder says that a reader of its figures must know."""
    modes_off: list[str] = []
    """Such as `no extraction`: the main modes that it ran without, which its label names."""
    scripted: bool = False
    """Whether some of its figures rest on the scripted model. The caveat then says so."""
    backends: dict[str, str] = {}
    """The servers that it ran on, each with its version or image."""
    parts: dict[str, dict[str, Any]] = {}
    """The settings of each part of a fused system."""
    info: dict[str, Any] | None = None
    """The system's reply to `/v1/info`."""
    images: dict[str, str] = {}
    """For each service, its image's digest in a registry, or else its id."""
    packages: dict[str, str] = {}
    """What the system's own environment held: each one's version, and where it came from if not from an index."""
    code: str = ""
    """A digest of the user's own code, libraries or image. A system's finished cells all have the same."""
    database: DatabaseServer | None = None
    machine: dict[str, str | int] | None = None
    """Where it ran: a cluster's node, or where the run was resumed. Unless set, the manifest's machine."""
    attempts: int = 0
    """How often a cluster's node has begun it. Only the last attempt's samples are kept."""
    node_spending: dict[str, ChatSpending] = {}
    """On chat, by a hash of each node that took it to an end. The run's `chat_spending` includes it."""
    replay: ReplayRecord | None = None
    state: CellState = "waiting"
    note: str = ""
    """Why the cell did not finish."""
    log_tail: str = ""
    """The end of a failed system's output."""

    _decode = model_validator(mode="before")(decode_cell)

    @property
    def label(self) -> str:
        return series_label(self.system, self.params, self.modes_off)

    @property
    def control(self) -> bool:
        """Whether the lab played it itself, with no system."""
        return self.launcher == LAB


class Manifest(BaseModel):
    """A run's protocol, inputs, machine and cells."""

    format: int = FORMAT
    scoring: int = Field(default=SCORING, ge=1)
    run: str
    state: RunState
    started: datetime
    finished: datetime | None = None
    memcurve: str
    """The version that measured."""
    software: Software | None = None
    results_database: str | None = None
    """The kind and version of the database that took the samples. Its writes share the machine with the system."""
    plan: dict[str, Any]
    """With defaults filled in; `suite`, `k`, `repeats` and `seed` are always there."""
    suite_folder: str | None = None
    """Of a suite that is not built in. It is never imported for being named here."""
    suite_code: str | None = None
    """A digest of that folder's code."""
    workload: WorkloadRecord
    tokenizer: str
    """What counted `context_tokens`."""
    embedder: EmbedderRecord | None = None
    reranker: Sparse[RerankerRecord | None] = None
    chat_models: dict[str, ChatRecord] = {}
    """By role: `reader`, `judge`, and `chat` for the systems' own calls."""
    readings_replaced: int = 0
    """How often its answers or verdicts were replaced. A server's cached replies serve one reading."""
    chat_spending: ChatSpending | None = None
    """All of the run's. Beyond its cells' ledgers, it holds the trial calls and what cells spent that started over."""
    reader: ReadingRecord | None = None
    judge: ReadingRecord | None = None
    machine: dict[str, str | int]
    """On a cluster, what its cells' machines have in common."""
    cells: list[CellRecord]
    notes: list[str] = []
    """What a reader must know, such as a system that was left out."""
    notes_by_topic: dict[Topic, list[str]] = {}
    """Those of them that may be replaced, withdrawn or shown apart."""
    text_left_out: bool = False
    """Whether this is a run as `no_text` publishes it."""
    machine_differed: bool = False
    """Whether it was resumed on another machine."""
    imported_from: str | None = None
    """The Merkle root of the bundle from which this lab took the run."""

    _decode = model_validator(mode="before")(decode_manifest)
    _decode_modes = model_validator(mode="before")(decode_modes)

    @property
    def timed(self) -> bool:
        return bool(self.plan.get("timed", True))

    def add_note(self, topic: Topic, note: str) -> None:
        self.notes = [*self.notes, note]
        self.notes_by_topic = self.notes_by_topic | {topic: [*self.notes_by_topic.get(topic, []), note]}

    def withdraw_notes(self, topic: Topic) -> None:
        self.notes_by_topic = dict(self.notes_by_topic)
        withdrawn = self.notes_by_topic.pop(topic, [])
        self.notes = [one for one in self.notes if one not in withdrawn]

    def cells_by_system(self) -> dict[tuple[str, str], list[CellRecord]]:
        """By name and params, each system's repeats in order."""
        cells = sorted(self.cells, key=attrgetter("system", "params", "repeat"))
        return {name: list(own) for name, own in groupby(cells, attrgetter("system", "params"))}
