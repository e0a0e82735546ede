"""The keys of a plan's `options` that belong to no one suite, and the kinds of value that options are made of."""

from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator

from memcurve_analysis.formatting import format_count
from memcurve_analysis.quantities import Count
from memcurve_analysis.reading.samples import Mode
from memcurve_analysis.samples import Sparse
from memcurve_workloads.opening import FileOptions

FILE_OPTIONS = ("filler", "mix")
AGENTS_AT_ONCE = 32
FULL_REST_S = 2.0
"""For a system that is not seen to be steady sooner."""
_FileName = Annotated[str, Field(min_length=1)]


def as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _split(given: Any) -> Any:
    return given.split(",") if isinstance(given, str) else as_list(given)


def _rising(counts: list[int]) -> list[int]:
    if any(earlier >= later for earlier, later in pairwise(counts)):
        raise ValueError("each count must be larger than the one before. Write them as 10,100,1k")
    return counts


RisingCounts = Annotated[
    list[Count],
    Field(min_length=1, max_length=100),
    BeforeValidator(_split, json_schema_input_type=list[int | str] | int | str),
    AfterValidator(_rising),
]


class Section(BaseModel):
    """A part of a plan. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ReadingOptions(Section):
    """The same for every system of a run."""

    mode: Mode | None = None
    """Unless set, plain for a local model that is known to be small, and otherwise cited."""
    max_tokens: Sparse[StrictInt | None] = Field(default=None, ge=8, le=100_000)
    """Of one reply, thinking included. Unless set, enough for an answer, and more for a model that thinks."""
    attempts: StrictInt = Field(default=5, ge=1, le=10)
    """For a reply that keeps the format."""
    parallel: StrictInt = Field(default=64, ge=1, le=64)
    """The most questions at a time. Below that, as many as the model keeps up with."""


class CommonOptions(FileOptions, Section):
    """How events are stored and questions asked, and what the workload is made of. The same for every system."""

    batch: int = Field(default=1000, ge=1)
    """Events in a bulk request; fewer where a system's `max_batch` says so."""
    single_writes: int = Field(default=200, ge=0)
    """How many of a stage's last events are stored one at a time."""
    warmups: int = Field(default=10, ge=0)
    idle_s: Sparse[Annotated[float, Field(ge=0)] | None] = None
    """The rest before idle RAM and disk are read. Unless set, it ends once they are steady."""
    readings_per_tenfold: int = Field(default=4, ge=0, le=20, exclude_if=lambda readings: readings == 4)
    """Of disk, RAM and a few queries, between the stages of a growing history."""
    agents_at_once: Sparse[Annotated[StrictInt, Field(ge=1, le=256)] | None] = None
    """In an untimed run, the most agents that are stored or asked side by side."""
    timeout_s: float = Field(default=300, gt=0)
    """For one request."""
    settle_timeout_s: float = Field(default=3600, gt=0)
    structured: bool = True
    """Sends a question's filter or count to a system that has the capability."""
    exact_system: str | None = None
    """The plan's system whose hits the others' are held against."""
    miss_depth: int = Field(default=100, ge=0, le=10_000)
    """Hits to ask for when a miss is asked again. At k or less, none is."""
    probe_s: float = Field(default=60, ge=0)
    """The time allowed for those queries, and again for those under narrow filters."""
    probe_every_stage: bool = False
    """Otherwise both are made at the last stage alone, where they can disturb nothing."""
    portuguese_share: float = Field(default=0, ge=0, le=1)
    """Of the synthetic world's text."""
    plant: bool = True
    """Plants facts in a file that comes with no questions, and asks about them."""
    planted_share: float = Field(default=0.05, ge=0.001, le=0.25)
    """Of a history's events, near misses included."""
    filler: bool | _FileName = Field(default=False, union_mode="left_to_right")
    """Extends each history of a file to the last stage: with a data set's or a file's sessions, or generated text."""
    mix: Sparse[_FileName | None] = None
    """A data set whose labelled sessions, with their questions, join the histories of a file that has none."""
    spread: bool | None = Field(default=None, exclude_if=lambda spread: spread is None)
    """Starts afresh at each size, with the gold spread through the history. It implies `pool`; `mix` implies it."""
    pool: bool = Field(default=False, exclude_if=lambda pool: not pool)
    """Joins the histories of a labelled file into one agent's, which begins with the gold."""
    split: Sparse[Annotated[Count, Field(ge=20)] | None] = None
    """Splits a file's longer events into pieces of at most so many characters, each of which is then an event."""
    floor: dict[str, Annotated[float, Field(gt=0, le=1, strict=True)]] | None = Field(
        default=None, exclude_if=lambda floor: not floor
    )
    """The least of each figure of quality at which a context counts as good enough."""
    saving_against: Sparse[str | None] = None
    """The plan's system against whose context at the floor the others' is held."""
    reading: Sparse[ReadingOptions | None] = None

    @model_validator(mode="before")
    @classmethod
    def _add_what_is_implied(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return ({"spread": True} if given.get("mix") else {"pool": True} if given.get("spread") else {}) | given

    def untimed(self) -> Self:
        """Without the calls that are made only to be timed, unless the plan asks for them."""
        unset = {"single_writes", "warmups"} - self.model_fields_set
        return self.model_copy(update=dict.fromkeys((*unset, "readings_per_tenfold"), 0))

    @property
    def files(self) -> dict[str, str]:
        """The keys that name a file or a data set."""
        return {key: name for key in FILE_OPTIONS if isinstance(name := getattr(self, key), str)}


def rungs(first: int, last: int) -> list[int]:
    """1, 3, 10, 30 and so on: close steps tell a law from its rivals."""
    sizes = (digit * 10**power for power in range(len(str(last))) for digit in (1, 3))
    return [size for size in sizes if first <= size < last] + [last]


def ladder(first: int, last: int) -> list[int | str]:
    """Those, as a plan writes them."""
    return list(map(spelled, rungs(first, last)))


def spelled(count: int) -> int | str:
    text = format_count(count)
    return text if text[-1] in "kM" and "," not in text else count
