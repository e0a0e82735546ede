"""Raw observations. They are stored before any figure, and hold all that is needed to compute the figures again."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

_Value = TypeVar("_Value")
Sparse = Annotated[_Value, Field(exclude_if=lambda value: value is None or value is False or value == [])]
"""Not written while None, False or []: it keeps a run's many samples small, and a plan equal to earlier releases'."""

CallOutcome = Literal["ok", "error", "timeout"]


class Sample(BaseModel):
    """What all samples share."""

    stage: int
    """Events per agent; 0 for the baseline."""
    population: Sparse[int | None] = None
    """In the agents suite, the agents of its step. There, a stage's own baseline has 0."""
    started_for: Sparse[int | None] = None
    """On a baseline: the one stage that it is of, where the system starts afresh for each."""
    beside_run: Sparse[bool] = False
    """On the sample that ends a stage or a step: whether another run was going in the same home meanwhile."""
    kind: str = ""
    """Names the file of a bundle in which it stands."""


class Call(Sample):
    """One timed request."""

    ms: float
    """From sending to the end of the reply, as the client sees it."""
    system_ms: float | None = None
    """The system's own time, from `Server-Timing`."""
    outcome: CallOutcome = "ok"
    note: str = ""
    """Why the call failed."""


class QuestionLabels(BaseModel):
    """What only the lab knows of a question, and slices and scores it by."""

    history: int
    entity: str | None = None
    question_class: str | None = None
    age: str | None = None
    headline: bool = True
    """Whether the question counts in `slice=all`."""
    answerable: bool = True
    answer_parts: list[str] = []
    rubric: Sparse[list[str]] = Field(default_factory=list)
    """The points of a good answer, each of which a judge grades."""


class Trial(Sample):
    """A sample of one suite's own. Each subclass has a field `trial`, whose value no other has."""

    kind: Literal["trial"] = "trial"


class StepEnd(Trial):
    """The last sample of a step that was measured whole, in a suite whose stages have steps."""


Use = Literal["sent", "unsupported", "off"]
"""What became of a question's filter or count. Unless it was sent, the system got the text alone."""
FirstKind = Literal[
    "superseded", "rival", "restatement", "distractor", "same-entity", "look-alike", "routine", "unrelated",
    "neighbour", "same-session", "other-session", "unknown", "nothing",
]  # fmt: skip

WORLD_KINDS: dict[FirstKind, str] = {
    "superseded": "an earlier value of what was asked",
    "rival": "another fact of the same kind about the same entity",
    "restatement": "a restatement of another fact of the same entity",
    "distractor": "a note that names the entity and states nothing",
    "same-entity": "any other fact of the same entity",
    "look-alike": "a fact of the same kind about another entity",
    "routine": "a routine job",
    "unrelated": "any other note",
}
FILE_KINDS: dict[FirstKind, str] = {
    "neighbour": "the event just before or after a gold one, in its session",
    "same-session": "another event of a session that holds gold",
    "other-session": "an event of another session",
}
COMMON_KINDS: dict[FirstKind, str] = {
    "unknown": "a hit with no text, no new id, or an id that was not stored",
    "nothing": "no hit but gold",
}
FIRST_KINDS = WORLD_KINDS | FILE_KINDS | COMMON_KINDS


class TimeFilter(BaseModel):
    """A question's time window, in RFC 3339."""

    after: str
    before: str


class CountSample(Call):
    """One `/v1/count`, with the truth."""

    kind: Literal["count"] = "count"
    question: int
    """Its place among the stage's measured queries, from 0."""
    words: str
    count: int | None = None
    """None if the call failed."""
    true_events: int
    """The events that state the question's gold, restatements included."""
    true_count: int | None
    """The number that the question asks for. None if it asks for none."""


class Attempt(BaseModel):
    """A call after the stage's measurements, which cannot fail its cell."""

    outcome: Literal["ok", "error", "timeout", "stopped"] = "ok"
    note: str = ""


class DeeperAsking(Attempt):
    """A missed question, asked again as before but for more hits."""

    depth: int
    ranks: list[int | None] = []
    """For each fact that was missed, its rank now, or None if it lies deeper still."""


class MissSample(Sample):
    """An answered question of which a fact was not in the first k ranks."""

    kind: Literal["miss"] = "miss"
    question: int
    """Its place among the stage's measured queries, from 0."""
    first: FirstKind
    """What stood at the best rank that was not gold."""
    deeper: DeeperAsking | None = None


class WindowQuery(Attempt):
    """A query under a time window in which at least k events share a word with it."""

    events: int
    """In the window."""
    hits: int = 0
    outside: int | None = None
    """Hits that name an event outside the window. None if there were hits, and none named any event."""


class WindowsSample(Sample):
    """A stage's queries under filters that each admit a hundredth of one history."""

    kind: Literal["windows"] = "windows"
    k: int
    supported: bool
    """Whether the system declares `filter`."""
    queries: list[WindowQuery] = Field(default_factory=list)
    """Empty where no such window holds k events."""


class LossSample(Trial):
    """Acknowledged events, drawn at random and looked for once the stage had been measured."""

    trial: Literal["losses"] = "losses"
    events: int
    """That they were drawn from."""
    checked: int = 0
    gone: int = 0
    undecided: int = 0
    """Those that were not found, where nothing shows that they would have been if they were held."""
    by_design: bool
    """Whether the system says that it forgets."""
    learns: bool = False
    """Whether the check was given up, as asking changed the system's answers and questions were still to come."""


LedgerPhase = Literal["ingest", "retrieve", "read", "judge", "other"]
"""`other` is a system's calls outside any timed phase: at its start, at rest, and under the lab's probes."""


class ChatCost(BaseModel):
    """Of answered calls."""

    calls: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    """Both None where a server counted none."""
    seconds: float = 0
    usd: float | None = 0
    """None without a price."""


class ChatSpending(BaseModel):
    paid: ChatCost = ChatCost()
    cached: ChatCost = ChatCost()
    """What the replies from the cache had cost when they were paid for."""
    requests: int = 0
    """Sent to the model, retries and failures included."""
    refused: int = 0
    """Calls turned down for their content, such as a prompt beyond the window."""
    failed: int = 0
    """Calls lost to an outage."""
    capped: int = 0
    """Calls turned down by the spending cap."""


class ChatSample(ChatSpending, Sample):
    """Some of a stage's spending. Samples of one phase add up."""

    kind: Literal["chat"] = "chat"
    phase: LedgerPhase
    served: int = 0
    """The events that were stored meanwhile, or the questions that were asked, read or judged; 0 if not counted."""
    scripted: bool = False
    replayed: Sparse[bool] = False
    """Whether these are a system's own calls, and `cached` came from a recording of them."""
    concurrency: Sparse[int | None] = None
    """The most calls that were at the model during one of these."""


Moment = Literal["baseline", "ingest", "idle", "query", "after_query", "interim"]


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
    left_out: Sparse[TextSize | None] = None
    """Stands in for the text under `no_text`."""
    owner: Sparse[Literal["own", "other"] | None] = None
    """In the agents suite, whose events it holds, where its ids or text tell. Another agent's earn nothing."""
    traced: Sparse[Literal["by_text", "ambiguous", "no"] | None] = None
    """None where its ids were all stored. Otherwise, unless `no`, the lab put in their place an event with its text.

    It is `ambiguous` where only some of the events with that text are gold.
    """


class Packed(BaseModel):
    """What one question's evidence came to within one budget. Under `no_text` this is all that is left of it."""

    budget: int
    tokens: int
    passages: int
    answer_found: bool | None
    """None where no answer is known."""
    matcher: int = 1
    """The revision of the rules by which the answer was looked for."""


class WholeContext(BaseModel):
    """The size of a whole history that was handed over for a question."""

    events: int
    tokens: int
    bytes: int
    answer_found: bool | None
    """None where no answer is known."""


class QuerySample(QuestionLabels, Call):
    """A question, its gold, and what came back."""

    kind: Literal["query"] = "query"
    purpose: Literal["first", "warmup", "idle", "measured", "variant", "panel", "reworded"]
    """Only measured queries enter the usual figures. `panel` counts in `slice=panel` alone, and `reworded` in time."""
    panel: Sparse[int | None] = None
    """Its place among the questions that every stage asks, from 0."""
    question_id: str
    question: str
    time: str | None = None
    """The asker's clock, RFC 3339."""
    gold: list[GoldFact] = []
    history_events: int | None = None
    """How many its history held when it was asked."""
    asked_before: Sparse[bool] = False
    """Whether the agent had this question before, so that its time is no measurement.

    A write to the agent makes it new again, except in the scaling suite's runs of a file.
    """
    filter: Sparse[TimeFilter | None] = None
    """The filter that the question carries, whether or not it was sent."""
    filter_use: Sparse[Use | None] = None
    count_use: Sparse[Use | None] = None
    """Both are None for a question that carries no such thing."""
    asks_number: Sparse[bool] = False
    k: int
    hits: list[ReturnedHit] = []
    """The first k hits."""
    hits_returned: int = 0
    """How many came back before the cut."""
    answer: str | None = None
    """The system's own answer, if it gave one."""
    answer_was_in_context: bool | None = None
    """Stands in for `answer_parts` under `no_text`."""
    packed: Sparse[list[Packed]] = Field(default_factory=list)
    """In the budget suite, one for each budget."""
    whole: Sparse[WholeContext | None] = None
    """What `full-context` has in place of hits."""


class WriteSample(Call):
    """One store request."""

    kind: Literal["write"] = "write"
    mode: Literal["batch", "single"]
    events: int


class PingSample(Call):
    """One `/v1/info` on the connection that queries use."""

    kind: Literal["ping"] = "ping"


class IngestSample(Sample):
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
    text_bytes: int = 0
    """Of the stage's new events' texts, in UTF-8. In the agents suite, whose steps stand alone, of all so far."""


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


class MemorySample(MemoryReading, Sample):
    """A phase's peaks for `ingest` and `query`, otherwise one reading."""

    kind: Literal["memory"] = "memory"
    moment: Moment
    phase: str | None = None
    """The phase that the peaks are of. Both `ingest` and `write` have the moment `ingest`."""
    activity: Activity | None = None
    """The work done during that phase."""


class TouchedFiles(BaseModel):
    """The pages of a system's own files that were used, however they were read."""

    touched_bytes: int | None = None
    file_bytes: int = 0
    """The length of all its files."""
    parts: dict[str, int] = {}
    """What was used of each container's or service's."""
    sampled: bool = False
    """Whether the files were so many that a sample stands for the smaller ones."""
    note: str = ""
    """Why it is unknown."""


class ServingSample(TouchedFiles, Trial):
    """Those of a stage's query phase."""

    trial: Literal["serving"] = "serving"
    questions: int
    """All that were asked meanwhile."""


class DatabaseServer(BaseModel):
    """A watched PostgreSQL."""

    version: str
    extensions: dict[str, str]
    """Each one's version."""
    settings: dict[str, str]
    """Those that differ from the built-in defaults. Free text is left out, as it may hold a password."""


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
    part: str = ""
    """The part of a fused system that reported it."""


class SizeSample(Sample):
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
    disk_roles: dict[str, dict[str, int]] = {}
    """For each service of a back end, its part by what the files hold."""
    database: DatabaseSize | None = None
    """None where none is watched."""
    stores: list[StoreSize] = []
    components: list[ReportedComponent] | None = None
    """None if the system failed to report."""
    components_note: str = ""
    ram_unseen: bool = False
    vram_unseen: bool = False
    """Whether the components there are far more than the watched processes hold, so that those are not the system."""


class Reranking(BaseModel):
    """What the reranker was asked. A text is a pair of a query and a document."""

    calls: int
    texts: int
    tokens: int
    cut_texts: int
    model_s: float


class ModelSample(Sample):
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
    reranking: Sparse[Reranking | None] = None


class LoadSample(Sample):
    """How busy the machine was with other work during one timed phase."""

    kind: Literal["load"] = "load"
    phase: Literal["ingest", "write", "query"]
    seconds: float
    cores: int
    others_cores: float | None
    """The mean number of cores that were busy with neither the lab nor the system; None where that is unknown."""
    steal_share: float | None
    """The share of CPU time that a hypervisor took away."""


class StageSample(Sample):
    """The last sample of a stage, also of one that was cut short or never begun."""

    kind: Literal["stage"] = "stage"
    agents: int
    events: int
    """Acknowledged events in the store, over all agents."""
    outcome: Literal["ok", "error", "timeout", "stopped"] = "ok"
    note: str = ""


COMMON_SAMPLES: tuple[type[Sample], ...] = (
    QuerySample, CountSample, MissSample, WindowsSample, LossSample, WriteSample, PingSample, IngestSample,
    MemorySample, ServingSample, SizeSample, ModelSample, ChatSample, LoadSample, StageSample,
)  # fmt: skip
