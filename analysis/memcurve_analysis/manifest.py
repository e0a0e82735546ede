"""What a run was: the content of manifest.json."""

import math
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from memcurve_analysis.controls import LAB
from memcurve_analysis.longmemeval import CUTOFFS, authors_scores
from memcurve_analysis.samples import ChatSpending, DatabaseServer

SCRIPTED_MARK = "scripted model"
"""In the note of a row that rests on it."""
SCRIPTED_NOTE = "The scripted model, a fixed program that stands in for a language model, was the"
SCRIPTED_CAVEAT = "Measured with the scripted model, a stand-in: its quality and tokens say nothing of a real model's."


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
    served_as: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """What its server called it."""
    adapted: list[str] = Field(default=[], exclude_if=lambda changes: not changes)
    """What the gateway sent it otherwise than asked, such as `no temperature`, since it refused or needed that."""
    scripted: bool
    called_by_systems: bool = False
    """If so, it bears on retrieval's figures too, and only runs that share it can be compared."""

    def served_otherwise(self, now: "ChatRecord") -> bool:
        """Whether its server says that another model stands behind the name."""
        return bool(self.served_as and now.served_as and self.served_as != now.served_as)


FORMAT = 1
SCORING = 4
"""The revision of the way from samples to figures. Raise it whenever the same samples would give other rows."""
REVISED_METRICS: dict[str, int] = dict.fromkeys(
    (
        "filter_sent_share",
        "count_accuracy",
        "event_count_accuracy",
        "filter_short_share",
        "filter_leak_share",
        "miss_first_share",
        "miss_rank_share",
        "miss_rank_p50",
        "exact_overlap",
        "store_bytes",
        "store_records",
        "bus_backlog",
    ),
    2,
) | dict.fromkeys(authors_scores([None], max(CUTOFFS)), 3)
"""The revision, after the first, that added a metric or last changed its rows. Older bundles are not held to it."""
REVISED_METRICS |= dict.fromkeys(("chance_recall", "vacuous_share"), 4)
REVISED_METRICS |= dict.fromkeys(
    (
        *("answer_in_context", "answer_accuracy", "exact_match", "token_f1", "tokens_per_correct_answer"),
        *("wrong_by_retrieval_rate", "wrong_by_reading_rate"),
        *("floor_k", "floor_budget", "floor_tokens_p50", "token_saving"),
    ),
    4,
)
REVISED_METRICS |= dict.fromkeys(
    ("state_stays_bounded", "retained_stays_bounded", "recall_stays_useful", "recall_ceiling", "likely_leak"), 4
)
REVISIONS_THAT_KEPT_NOTES = frozenset({2, 3})
"""Those under which older samples give the same notes as before, so that these can still be checked."""

RunState = Literal["queued", "running", "done", "failed", "cancelled"]
CellState = Literal["waiting", "running", "done", "error", "timeout", "stopped", "interrupted"]
"""`stopped` is a result: the system reached a limit or a budget. Resuming starts all others over, but for `done`."""


class StageRecord(BaseModel):
    """What every system was given at one stage."""

    stage: int
    events: int
    """In total, over all agents."""
    questions: int
    events_sha256: str
    """Of all events up to here, as they were sent."""
    questions_sha256: str


class WorkloadRecord(BaseModel):
    """The workload, as it was read or generated."""

    name: str
    kind: str
    agents: int
    details: dict[str, str | int | float] = {}
    repairs: dict[str, int] = {}
    """Each fault that was mended or default that was applied, and how often."""
    stages: list[StageRecord] = []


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
    """Changes whenever the vectors would."""
    dimensions: int
    token_limit: int | None
    """None where a server does not say."""
    device: str
    probe: EmbedderProbe | None = Field(default=None, exclude_if=lambda probe: probe is None)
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
    backends: dict[str, str] = {}
    """The servers that it ran on, each with its version or image."""
    parts: dict[str, dict[str, Any]] = {}
    """The settings of each part of a fused system."""
    info: dict[str, Any] | None = None
    """The system's reply to `/v1/info`."""
    images: dict[str, str] = {}
    """For each service, its image's digest in a registry, or else its id."""
    packages: dict[str, str] = Field(default={}, exclude_if=lambda packages: not packages)
    """What the system's own environment held: each one's version, and where it came from if not from an index."""
    code: str = Field(default="", exclude_if=lambda code: not code)
    """A digest of the user's own code, libraries or image. A system's finished cells all have the same."""
    database: DatabaseServer | None = None
    machine: dict[str, str | int] | None = Field(default=None, exclude_if=lambda machine: machine is None)
    """Where it ran: a cluster's node, or where the run was resumed. Unless set, the manifest's machine."""
    attempts: int = Field(default=0, exclude_if=lambda count: not count)
    """How often a cluster's node has begun it. Only the last attempt's samples are kept."""
    node_spending: dict[str, ChatSpending] = Field(default={}, exclude_if=lambda spent: not spent)
    """On chat, by a hash of each node that took it to an end. The run's `chat_spending` includes it."""
    state: CellState = "waiting"
    note: str = ""
    """Why the cell did not finish."""
    log_tail: str = ""
    """The end of a failed system's output."""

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
    workload: WorkloadRecord
    tokenizer: str
    """What counted `context_tokens`."""
    embedder: EmbedderRecord | None = None
    chat_models: dict[str, ChatRecord] = Field(default={}, exclude_if=lambda models: not models)
    """By role: `reader`, `judge`, and `chat` for the systems' own calls."""
    readings_replaced: int = Field(default=0, exclude_if=lambda count: not count)
    """How often its answers or verdicts were replaced. A server's cached replies serve one reading."""
    chat_spending: ChatSpending | None = Field(default=None, exclude_if=lambda spending: spending is None)
    """All of the run's. Beyond its cells' ledgers, it holds the trial calls and what cells spent that started over."""
    reader: ReadingRecord | None = Field(default=None, exclude_if=lambda record: record is None)
    judge: ReadingRecord | None = Field(default=None, exclude_if=lambda record: record is None)
    machine: dict[str, str | int]
    """On a cluster, what its cells' machines have in common."""
    cells: list[CellRecord]
    notes: list[str] = []
    """What a reader must know, such as a system that was left out."""
    imported_from: str | None = None
    """The Merkle root of the bundle from which this lab took the run."""
