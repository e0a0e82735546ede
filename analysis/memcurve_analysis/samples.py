"""Raw observations. They are stored before any figure, and hold all that is needed to compute the figures again."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from memcurve_analysis.asking_samples import CountSample, LossSample, MissSample, TimeFilter, Use, WindowsSample
from memcurve_analysis.base_samples import BaseSample as BaseSample
from memcurve_analysis.base_samples import Call as Call
from memcurve_analysis.base_samples import CallOutcome as CallOutcome
from memcurve_analysis.base_samples import QuestionLabels
from memcurve_analysis.ledger.samples import ChatSample
from memcurve_analysis.manifest import DatabaseServer
from memcurve_analysis.reading.samples import AnswerSample, DatesSample, PassSample, VerdictSample
from memcurve_suites.agents.samples import FinishedStep
from memcurve_suites.auditability.samples import AbilityTrial
from memcurve_suites.budget.samples import HandedHistory, Packed
from memcurve_suites.coding.samples import Conversation
from memcurve_suites.common.scenarios.samples import ScenarioSample
from memcurve_suites.durability.samples import DurabilityTrial
from memcurve_suites.knowledge.samples import DecisionSample
from memcurve_suites.load.samples import LoadSuiteTrial

Moment = Literal["baseline", "ingest", "idle", "query", "after_query"]


class GoldFact(BaseModel):
    """A fact that a question needs."""

    event_ids: list[str]
    """Each event that states it, by the id that the system was given."""
    text: str


class TextSize(BaseModel):
    """What scoring takes from a hit's text."""

    tokens: int
    bytes: int
    blank: bool


class ReturnedHit(BaseModel):
    """A hit as the system gave it."""

    text: str
    event_ids: list[str]
    score: float | None = None
    left_out: TextSize | None = Field(default=None, exclude_if=lambda size: size is None)
    """Stands in for the text under `no_text`."""
    owner: Literal["own", "other"] | None = Field(default=None, exclude_if=lambda owner: owner is None)
    """In the agents suite, whose events it holds, where its ids or text tell. Another agent's earn nothing."""
    traced: Literal["by_text", "ambiguous", "no"] | None = Field(default=None, exclude_if=lambda how: how is None)
    """None where its ids were all stored. Otherwise, unless `no`, the lab put in their place an event with its text.

    It is `ambiguous` where only some of the events with that text are gold.
    """


class QuerySample(QuestionLabels, Call):
    """A question, its gold, and what came back."""

    kind: Literal["query"] = "query"
    purpose: Literal["first", "warmup", "idle", "measured"]
    """Only measured queries enter quality, context and latency figures."""
    question_id: str
    question: str
    time: str | None = Field(default=None, exclude_if=lambda time: time is None)
    """The asker's clock, RFC 3339."""
    gold: list[GoldFact] = []
    history_events: int | None = Field(default=None, exclude_if=lambda events: events is None)
    """How many its history held when it was asked."""
    asked_before: bool = Field(default=False, exclude_if=lambda again: not again)
    """Whether the agent had this question before, with no write since. Its time is then no measurement."""
    filter: TimeFilter | None = Field(default=None, exclude_if=lambda window: window is None)
    """The filter that the question carries, whether or not it was sent."""
    filter_use: Use | None = Field(default=None, exclude_if=lambda use: use is None)
    count_use: Use | None = Field(default=None, exclude_if=lambda use: use is None)
    """Both are None for a question that carries no such thing."""
    asks_number: bool = Field(default=False, exclude_if=lambda asks: not asks)
    k: int
    hits: list[ReturnedHit] = []
    """The first k hits."""
    hits_returned: int = 0
    """How many came back before the cut."""
    answer: str | None = None
    """The system's own answer, if it gave one."""
    answer_was_in_context: bool | None = Field(default=None, exclude_if=lambda found: found is None)
    """Stands in for `answer_parts` under `no_text`."""
    packed: list[Packed] = Field(default=[], exclude_if=lambda packed: not packed)
    """In the budget suite, one for each budget."""


class WriteSample(Call):
    """One store request."""

    kind: Literal["write"] = "write"
    mode: Literal["batch", "single"]
    events: int


class PingSample(Call):
    """One `/v1/info` on the connection that queries use."""

    kind: Literal["ping"] = "ping"


class IngestSample(BaseSample):
    """A stage's writing, once it is complete."""

    kind: Literal["ingest"] = "ingest"
    batched_events: int
    batched_s: float
    """From the first batch until the system had settled."""
    settle_s: float | None
    """The longer wait for `settled`, after the batches or after the single writes. None without the capability."""
    settle_poll_s: float
    """The longest pause between two polls, which bounds how much too long a wait can read."""
    consolidate_s: float | None
    """None without the capability."""


class MemoryReading(BaseModel):
    """RAM and VRAM over all of a system's processes, or over those of one container."""

    ram_bytes: int | None = None
    """Anonymous plus shared memory, each page once."""
    heap_bytes: int | None = None
    """Anonymous memory."""
    shmem_bytes: int | None = None
    """Shared memory, tmpfs included."""
    page_cache_bytes: int | None = None
    """Cached pages of files on disk."""
    mapped_file_bytes: int | None = None
    rss_bytes: int | None = None
    working_set_bytes: int | None = None
    note: str = ""
    """Why a value above is missing."""
    vram_bytes: int | None = None
    vram_note: str = ""
    parts: dict[str, "MemoryReading"] = Field(default_factory=dict)
    """The same for each container. Their peaks need not coincide, so they may add up to more than the whole's."""


class Activity(BaseModel):
    """The work of a system, or of one container."""

    cpu_s: float | None = None
    """User plus system time."""
    cpu_note: str = ""
    block_read_bytes: int | None = None
    block_write_bytes: int | None = None
    block_note: str = ""
    """Why they are missing, or what they leave out."""
    parts: dict[str, "Activity"] = Field(default_factory=dict)
    """The same for each container."""


class MemorySample(MemoryReading, BaseSample):
    """A phase's peaks for `ingest` and `query`, otherwise one reading."""

    kind: Literal["memory"] = "memory"
    moment: Moment
    phase: str | None = None
    """The phase that the peaks are of. Both `ingest` and `write` have the moment `ingest`."""
    activity: Activity | None = None
    """The work done during that phase."""


class DatabaseSize(BaseModel):
    """A PostgreSQL database as its server counts it."""

    bytes: int | None = None
    """Its tables, indexes and catalogues, without WAL. None if it could not be read."""
    tables: dict[str, int] = {}
    """With their TOAST data."""
    indexes: dict[str, int] = {}
    wal_bytes: int | None = None
    """The whole server's."""
    note: str = ""
    """Why a value is missing."""
    server: DatabaseServer | None = None
    is_the_disk: bool = False
    """Whether nothing else was watched, so that this is what `disk_bytes` holds."""


class StoreSize(BaseModel):
    """A back end as its own server counts it."""

    service: str
    bytes: dict[str, int] = {}
    """For each table, collection or topic."""
    records: dict[str, int] = {}
    """The same, where the server counts them."""
    backlog: int | None = None
    """A bus's messages that wait for a consumer."""
    note: str = ""
    """Why sizes are missing, or what they leave out."""


class ReportedComponent(BaseModel):
    """One entry of `/v1/snapshot-size`."""

    name: str
    kind: str
    where: str
    bytes: int | None
    part: str = Field(default="", exclude_if=lambda part: not part)
    """The part of a fused system that reported it."""


class SizeSample(BaseSample):
    """Storage at one moment, as the lab sees it and as the system reports it."""

    kind: Literal["size"] = "size"
    moment: Moment
    disk_watched: bool
    """Whether the lab was meant to look. Only where it was not does the reported sum stand in."""
    disk_bytes: int | None = None
    """Allocated blocks."""
    disk_note: str = ""
    """Why they are missing, or what they leave out."""
    disk_parts: dict[str, int] = {}
    """The same for each container or service."""
    disk_roles: dict[str, dict[str, int]] = Field(default={}, exclude_if=lambda roles: not roles)
    """For each service of a back end, its part by what the files hold."""
    database: DatabaseSize | None = None
    """None where none is watched."""
    stores: list[StoreSize] = Field(default=[], exclude_if=lambda stores: not stores)
    components: list[ReportedComponent] | None = None
    """None if the system failed to report."""
    components_note: str = ""
    ram_unseen: bool = Field(default=False, exclude_if=lambda unseen: not unseen)
    vram_unseen: bool = Field(default=False, exclude_if=lambda unseen: not unseen)
    """Whether the components there are far more than the watched processes hold, so that those are not the system."""


class ModelSample(BaseSample):
    """What the model gateway metered in one phase."""

    kind: Literal["model"] = "model"
    phase: Literal["warm", "ingest", "write", "query"]
    """`warm` is the lab filling the cache with the stage's new events; `ingest` is batches, `write` the rest."""
    calls: int
    texts: int
    cache_misses: int
    tokens: int | None
    cut_texts: int | None
    """Texts longer than the model's limit; None where the limit is unknown."""
    model_s: float
    """The model's time for these texts, whether spent now or when they entered the cache."""
    gateway_ram_bytes: int | None = None


class LoadSample(BaseSample):
    """How busy the machine was with other work during one timed phase."""

    kind: Literal["load"] = "load"
    phase: Literal["ingest", "write", "query"]
    seconds: float
    cores: int
    others_cores: float | None
    """The mean number of cores that were busy with neither the lab nor the system; None where that is unknown."""
    steal_share: float | None
    """The share of CPU time that a hypervisor took away."""


class StageSample(BaseSample):
    """The last sample of a stage, also of one that was cut short or never begun."""

    kind: Literal["stage"] = "stage"
    agents: int
    events: int
    """Acknowledged events in the store, over all agents."""
    outcome: Literal["ok", "error", "timeout", "stopped"] = "ok"
    note: str = ""


SuiteTrial = Annotated[
    HandedHistory | FinishedStep | DurabilityTrial | LoadSuiteTrial | AbilityTrial | Conversation | LossSample,
    Field(discriminator="trial"),
]
"""The samples that suites bring in modules of their own."""

Sample = Annotated[
    QuerySample
    | CountSample
    | MissSample
    | DatesSample
    | AnswerSample
    | VerdictSample
    | PassSample
    | WindowsSample
    | WriteSample
    | PingSample
    | IngestSample
    | MemorySample
    | SizeSample
    | ModelSample
    | ChatSample
    | LoadSample
    | StageSample
    | ScenarioSample
    | DecisionSample
    | SuiteTrial,
    Field(discriminator="kind"),
]
SAMPLE: TypeAdapter[Sample] = TypeAdapter(Sample)
