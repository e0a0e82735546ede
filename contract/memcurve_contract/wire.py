"""The JSON bodies of adapter contract version 1."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    GetPydanticSchema,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import core_schema

CONTRACT_VERSION = 1
DEFAULT_MAX_BATCH = 1000

Item = TypeVar("Item")


def _null_is(empty: Callable[[], object]) -> GetPydanticSchema:
    """Reads null as empty, after validation: a validator that ran before would slow the parsing of JSON."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.no_info_after_validator_function(
            lambda value: empty() if value is None else value, core_schema.nullable_schema(handler(source))
        )
    )


def _unless_unreadable(value: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    """A service may have a field of this name with a meaning of its own, which is ignored like any unknown field."""
    try:
        return validate(value)
    except ValidationError:
        if info.mode == "json":
            return None
        raise


def _is_null(value: object) -> bool:
    return value is None


Listed = Annotated[list[Item], _null_is(list)]
IfKnown = Annotated[Item | None, WrapValidator(_unless_unreadable), Field(exclude_if=_is_null)]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Count = Annotated[int, Field(ge=0)]
Source = Literal["user", "assistant", "system", "tool", "web"]
ComponentKind = Literal["payload", "index", "state", "snapshot", "log", "other"]
Place = Literal["disk", "ram", "vram"]
Status = Literal["current", "superseded", "quarantined"]
Ability = Literal[
    "inspectability", "provenance", "retrieval_transparency", "deletion_evidence", "mutation_lineage", "tamper_evidence"
]
Origin = Literal["native", "adapter"]
AfterClear = Literal["kept", "renamed"]
Concurrency = Literal["serial", "reads", "agents", "all"]


class Info(BaseModel):
    """What a service says of itself. Answering at all means that it is ready."""

    contract: int
    name: str
    version: str
    capabilities: Listed[str] = []
    max_batch: int = Field(default=DEFAULT_MAX_BATCH, ge=1, description="The most events that one store may carry.")
    keeps_nothing: bool = Field(
        default=False, description="True only for a control that never returns what it was given."
    )
    forgets_by_design: bool = Field(
        default=False,
        exclude_if=lambda forgets: not forgets,
        description="True for a system that is meant to let events go, such as a window or a bounded state.",
    )
    idle_s: float = Field(
        default=0, ge=0, le=600, description="Rest that the system needs before its idle RAM is read."
    )
    audit_origins: dict[Ability, Origin] | None = Field(
        default=None, exclude_if=_is_null, description="Whether the system has an ability, or its adapter added it."
    )
    after_clear: IfKnown[AfterClear] = Field(
        default=None,
        description="Set where a cleared agent goes on under a new name: `kept` if its history then stays, and "
        "`renamed` if that is deleted.",
    )
    concurrency: IfKnown[Concurrency] = Field(
        default=None,
        description="Which calls are served side by side: none, reads while nothing writes, those of different agents, "
        "or all stores and reads.",
    )


class Event(BaseModel):
    """One thing to remember."""

    id: Name
    text: str
    time: AwareDatetime
    session: Name
    source: Source
    metadata: dict[str, str] = Field(default_factory=dict)


class AgentRequest(BaseModel):
    """A call about one agent's history."""

    agent: Name


class StoreRequest(AgentRequest):
    """Events in history order."""

    events: Listed[Event]


class StoreReply(BaseModel):
    """The whole batch was accepted."""

    stored: Count


class Filter(BaseModel):
    """Limits on which events count. All that are given must hold."""

    session: Name | None = None
    after: AwareDatetime | None = Field(default=None, description="Inclusive.")
    before: AwareDatetime | None = Field(default=None, description="Exclusive.")
    metadata: dict[str, str] | None = None


class RetrieveRequest(AgentRequest):
    """A question."""

    query: str
    k: int = Field(ge=1, lt=2**31, description="The most hits to return.")
    time: AwareDatetime = Field(description="The asker's clock, never a cut-off.")
    filter: Filter | None = None


class Hit(BaseModel):
    """A piece of context, and the events that it came from."""

    text: Annotated[str, _null_is(str)] = ""
    event_ids: Listed[str] = []
    score: float | None = Field(default=None, description="Never used for ordering.")


class RetrieveReply(BaseModel):
    """Hits, best first. None is an abstention."""

    hits: Listed[Hit]
    answer: str | None = None


class Component(BaseModel):
    """A part of what a system holds. Components never overlap."""

    name: str
    kind: ComponentKind
    where: Place
    bytes: Count | None = Field(default=None, description="Null if unknown.")


class SizeReply(BaseModel):
    """What a system holds, by its own account."""

    components: Listed[Component]
    agent: Name | None = Field(default=None, description="Present only if shared bytes were left out.")


class SettleReply(BaseModel):
    """True once all is searchable, flushed and checkpointed."""

    settled: bool


class CountRequest(AgentRequest):
    """How many events match."""

    query: str
    filter: Filter | None = None


class CountReply(BaseModel):
    """The number of matching events."""

    count: Count


class ListRequest(AgentRequest):
    """One page of an agent's memories. A null cursor asks for the first."""

    cursor: str | None = None


class ListedMemory(BaseModel):
    """One thing that a system keeps. Source, session and time are those of the first of its events."""

    id: str
    text: str
    event_ids: Listed[str] = []
    source: IfKnown[Source] = None
    session: IfKnown[Name] = None
    time: IfKnown[AwareDatetime] = None
    status: IfKnown[Status] = None


class ListReply(BaseModel):
    """A page. A null cursor ends the list."""

    memories: Listed[ListedMemory]
    cursor: str | None = None


class ForgetRequest(AgentRequest):
    """Events to erase."""

    event_ids: Listed[Name]


class ForgetReply(BaseModel):
    """How many of the named events were held, and are now gone."""

    forgotten: Count


class Done(BaseModel):
    """The work is finished."""


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str = ""
    status: int | None = None
    detail: str = ""


def describe_faults(error: ValidationError, most: int = 3) -> str:
    """The first few faults of a body on one line, each with its place."""
    faults = error.errors(include_url=False, include_input=False)
    shown = "; ".join(f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in faults[:most])
    return shown if len(faults) <= most else f"{shown}; and {len(faults) - most} more"
