"""What a suite is, and what it may do. Suites never learn how a system was launched."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from memcurve_analysis.controls import Control
from memcurve_analysis.manifest import WorkloadRecord
from memcurve_analysis.samples import LedgerPhase, Moment, ReportedComponent, Sample
from memcurve_analysis.scoring import Scoring
from memcurve_analysis.views import Views
from memcurve_contract.client import CallError, Client
from memcurve_contract.wire import Info
from memcurve_suites.common.chat import Chat
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.reading.reader import Reader
from memcurve_suites.common.script import Script, Stage
from memcurve_workloads.model import Granularity, Workload

Phase = Literal["warm", "ingest", "write", "idle", "query"]
Advance = Callable[[int], None]
Location = Sequence[str | int]
PlanFault = tuple[Location, str]
"""A place in a plan, and what is wrong there."""
Own = TypeVar("Own")
"""A suite's own options."""

SYNTHETIC = "synthetic"


class CellFailedError(Exception):
    """The cell cannot go on. The message completes "stopped at N events, because …"."""

    def __init__(self, reason: str, outcome: Literal["error", "timeout", "stopped"] = "error") -> None:
        super().__init__(reason)
        self.outcome = outcome


class PlanEndsError(CellFailedError):
    """The system has reached its `until`."""

    def __init__(self) -> None:
        super().__init__("the plan ends it there", "stopped")


class NotMeasurableError(Exception):
    """The lab cannot do or see this, through no fault of the system's."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedSystem:
    """An entry of a plan's `systems`."""

    until: int | None
    params: Mapping[str, Any]
    fused: bool
    reranked: bool = False
    instructed: bool
    """Whether the plan gives it, or a part of it, `instructions`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SuitePlan(Generic[Own]):
    """What a suite sees of a plan. The names are the plan's keys."""

    own: Own
    options: CommonOptions
    systems: Sequence[PlannedSystem]
    workload: str
    scenarios: Sequence[str] | None
    stages: Sequence[int] | None
    queries: int | None
    k: int
    seed: int
    has_reader: bool
    model_urls: Mapping[str, str]
    """By role, the models on servers that a system may call."""
    outside_hosts: Callable[[], Mapping[int, str]]
    """By place among `systems`, where those run that the lab does not start."""

    def refuse(self, why: str, *keys: Literal["workload", "queries", "stages", "until"]) -> Iterator[PlanFault]:
        """A fault for each of these keys that the plan gives."""
        given = {"workload": self.workload != SYNTHETIC, "queries": self.queries, "stages": self.stages}
        yield from (([key], why) for key in keys if given.get(key))
        for index, one in enumerate(self.systems):
            if "until" in keys and one.until:
                yield ["systems", index, "until"], why


class Prepared(NamedTuple):
    """What every cell replays, and what the manifest says of it."""

    script: Script
    workload: WorkloadRecord
    notes: list[str]
    """What a reader of the results must be told."""


class Preparation(Protocol[Own]):
    """What a suite has before the first cell."""

    plan: SuitePlan[Own]

    @property
    def spool(self) -> Path:
        """A scratch file for the script's events."""

    def task(self, label: str, steps: int | None, unit: str) -> AbstractContextManager[Advance]:
        """Shows progress."""

    def replay(self, usual_queries: int | None = None) -> Prepared:
        """The plan's workload, read, checked and cut into the plan's stages.

        The synthetic world asks `usual_queries` a stage, unless the plan gives a number or has a chat model to pay for.
        """

    def workload(self, longest: int) -> AbstractContextManager[Workload]:
        """The plan's workload, for a suite that cuts it up itself. Any filler goes up to `longest` events."""


class Cell(Protocol):
    """One system, started fresh, with the instruments that are on it."""

    @property
    def client(self) -> Client: ...

    @property
    def info(self) -> Info: ...

    @property
    def agent_salt(self) -> str:
        """Makes agent names unique to this cell, where the service outlives it."""

    @property
    def timed(self) -> bool:
        """If not, other cells may be running, and no time or RAM enters a figure."""

    @property
    def agents_at_once(self) -> int:
        """The most agents for which the plan allows calls side by side. 1 in a timed run."""

    def connect(self, among: int) -> Client:
        """One of so many further connections, which the caller closes. Its time limit allows for a queue of all."""

    def uses_embeddings(self) -> bool:
        """Whether the system is known to call the model gateway. Ask once it has stored something."""

    def calls_chat_model(self) -> bool:
        """Whether the system has called the gateway's chat model, so that any call to it may cost money."""

    def unmetered(self) -> AbstractContextManager[None]:
        """For the lab's own readings outside any phase, whose time is not taken from the system's budget."""

    def phase(self, name: Phase, stage: int, steps: int) -> AbstractContextManager[Advance]:
        """Tells the instruments what is going on, and records what they saw once it is complete."""

    def serving(self, stage: int, questions: int) -> AbstractContextManager[None]:
        """Around a query phase of so many questions: records which pages of the system's files it used."""

    def rest_until_steady(self, stage: int) -> None:
        """Within an `idle` phase: until RAM, files and CPU time stand still, and as long as the system asks."""

    def warm_embeddings(self, texts: Sequence[str]) -> None: ...

    def record(self, sample: Sample) -> None: ...

    def record_memory(self, stage: int, moment: Moment) -> None: ...

    def record_size(
        self, stage: int, moment: Moment, components: list[ReportedComponent] | None, components_note: str
    ) -> None:
        """Records the system's own account beside the lab's reading of its disk."""

    def ensure_alive(self, after: CallError) -> None:
        """Raises CellFailedError if a call failed because the system, or a part of it, is gone."""

    def finish_stage(self, stage: int) -> None:
        """Scores the stage and writes its measurements."""


class Lab(Protocol[Own]):
    """One system over all of its starts. The lab ends it when the suite returns or raises."""

    plan: SuitePlan[Own]

    @property
    def cell(self) -> Cell:
        """Of the latest start."""

    @property
    def until(self) -> int | None:
        """The system's `until`. The script already ends there, unless it counts agents."""

    @property
    def instructions(self) -> str:
        """For a model that drives the system."""

    @property
    def address(self) -> tuple[str, str | None]:
        """The system's URL and token, for a suite that brings its own HTTP client."""

    @property
    def can_be_killed(self) -> bool:
        """False where the lab did not start all of it. It is then neither killed nor restarted."""

    @property
    def can_be_edited(self) -> bool:
        """Whether it can be killed, and its files are in the lab's reach."""

    def start(self, events_an_agent: int = 0) -> Cell:
        """Starts it empty, and discards any earlier start. A suite that goes by `step` gives its histories' length."""

    def kill(self) -> None:
        """From any thread: SIGKILL for all of its processes, back ends too. Returns once they are gone."""

    def restart(self) -> float:
        """On the data that the kill left. Gives the seconds until it was ready, or raises CellFailedError."""

    def connect(self) -> Client:
        """A further connection, which the caller closes."""

    def on_disk(self, texts: Collection[str]) -> Mapping[str, Sequence[str]]:
        """Those that its files hold, in any case, each with the files' names. Raises NotMeasurableError."""

    def edit(self, old: bytes, new: bytes) -> int:
        """While it is down: overwrites these bytes in its files with as many others. Gives the number of places."""

    def increment(self, way: Literal["naive", "safe"], processes: int, each: int) -> Mapping[str, Any]:
        """Has processes add to one counter, on the `family` of storage that the system is built on, if it names one."""

    def chat(self, phase: LedgerPhase) -> Chat:
        """The reader's model, which the plan must have. Its spending enters the ledger as each stage ends."""

    def reader(self) -> Reader | None:
        """The plan's, for a suite that reads inside its cells."""

    def task(self, label: str, steps: int | None, unit: str) -> AbstractContextManager[Advance]:
        """Shows progress."""

    def step(self, stage: int, agents: int) -> AbstractContextManager[None]:
        """The samples that are taken within are those of so many agents."""

    def stop_stage(self, stage: int) -> None:
        """Ends a stage at the system's `until`, where later stages are still to be measured."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    """What follows from a suite's options for the lab's own planning."""

    replays: bool = False
    """Whether it stores the whole script and little else, so that its time and disk can be estimated."""
    fresh_stages: bool = False
    """Whether the system starts empty for each stage."""
    agents: Sequence[int] = ()
    """The steps within each stage, if it grows by agents. `until` then counts agents."""
    lengths: Sequence[int] = ()
    """Its stages, where its options give them and the plan does not."""
    stage_s: float | None = None
    """About how long a stage takes beside storing and asking, if not `idle_s`."""
    budgets: Sequence[int] = ()
    """The tokens of evidence at which a reader answers, if not once from all hits."""
    controls: Sequence[Control] = ()
    """Added to the plan's systems."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite(Generic[Own]):
    """A suite's folder has one, as `SUITE` in its `__init__.py`."""

    name: str
    run: Callable[[Lab[Own], Script], None]
    """Measures one system. It finishes each of the script's stages, or raises CellFailedError."""
    scoring: Scoring = field(default_factory=Scoring)
    views: Views = field(default_factory=Views)
    prepare: Callable[[Preparation[Own]], Prepared] = lambda preparation: preparation.replay()
    """Runs once, before the first cell."""

    options: type[Own] | None = None
    """A pydantic model with a default for every key. A plan gives them under `options`, below the suite's name."""
    flat_options: bool = False
    """Its keys stand directly under `options`."""
    guarded_options: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By key, what it has a server do, and the permission that a posted plan needs for it."""
    check: Callable[[SuitePlan[Own]], Iterable[PlanFault]] = lambda plan: ()
    check_others: Callable[[SuitePlan[Any]], Iterable[PlanFault]] = lambda plan: ()
    """For the plans of other suites, which may give what only this one takes."""
    outline: Callable[[Own], Outline] = lambda own: Outline()

    untimed: bool = False
    """Whether it takes `timed: false`: no score of its own rests on a time, and its cells may run on any thread."""
    k: int = 10
    """Unless the plan gives one. So too the next two."""
    stages: Sequence[int] = (1000, 10_000)
    """Of the synthetic world."""
    granularity: Granularity = "turn"
    small_run: str = ""
    """Flags for a short run of it, from which a larger one can be estimated."""
    sized: Callable[[int, int], dict[str, Any]] | None = None
    """A plan's keys that measure up to so many agents, of so many events each, where a projection lacks that."""

    agents: int = 0
    """How many it uses, if more than the script has. All are cleared from a service that outlives the cell."""
    control: Callable[[SuitePlan[Own], Script, Stage, Control], Iterable[Sample]] | None = None
    """A control's samples at a stage. Only a suite that has this takes controls, or `exact_system`."""
    floors: Collection[str] = ()
    """The metrics that `options.floor` may name."""
    scenarios: Path | None = None
    """The folder of its built-in scenarios, if it is made of scenarios."""
    scenario_formats: Collection[str] = ()
    """A plan that names a file in one of these, and no suite, means this suite."""
