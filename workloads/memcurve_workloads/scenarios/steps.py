"""The steps that any scenario can have, and what they expect. A suite adds its own as further subclasses of `Step`."""

# ruff: noqa: RUF012 - pydantic copies defaults, and ruff does not see a model in a class from another file
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from memcurve_contract.wire import Source
from memcurve_workloads.scenarios.fields import Duration, Label, Moment, Part, Pattern, Several, Text
from memcurve_workloads.scenarios.model import MAIN, Demand, Matching, Rule, Surface, Utterance, Values

_START = datetime.fromisoformat("2025-01-06T09:00:00Z")
_SMALL_TALK = (
    "{new name} {recommends|swears by|keeps praising} the {bakery|cinema|climbing wall|tea room} in {new place}.",
    "{Heavy rain|Thick fog|A hard frost} {held up|slowed} the {ferries|trams|buses} around {new place} today.",
    "I {finished|started|gave up on} that {novel|podcast|documentary} by {new surname} {last night|this morning}.",
    "{new name} {baked|brought along} {a plum tart|rye bread|lemon biscuits} for the {choir|quiz night|book club}.",
    "{new place} {beat|drew with|lost to} {new place} in the {rowing|hockey|chess} {final|league}.",
    "The {tulips|tomatoes|sunflowers} from {new surname} are {coming up nicely|wilting already}.",
    "We {walked|cycled} along the {canal|ridge|coast} as far as {new place} and turned back before dusk.",
    "{new name} is {learning|teaching} {pottery|the cello|woodcarving} {this spring|over the winter}.",
)


class Trace(Part):
    """Where the records that hold a value must say that it came from."""

    value: Text
    to: Several[Label] = Field(min_length=1)
    by: Several[Literal["event", "source", "session", "time"]] = Field(default=["event"], min_length=1)


class Expect(Part):
    """Each item is a check, but for the lists of `_any`, which are one each."""

    must_include: Several[Text] = []
    must_include_any: Several[Text] = []
    must_match: Several[Pattern] = []
    must_match_any: Several[Pattern] = []
    must_not_include: Several[Text] = []
    must_not_match: Several[Pattern] = []
    must_not_invent: Several[Text] = []
    """As `must_not_include`, for text that no turn has."""
    must_trace: Several[Trace] = []
    top: int | None = Field(default=None, ge=1)
    """Looks at the first so many hits alone."""

    def demands(self, on: Surface, matching: Matching = "words") -> Iterator[Demand]:
        rules: dict[str, Rule] = dict.fromkeys(("must_include", "must_include_any"), "holds")
        rules |= dict.fromkeys(("must_match", "must_match_any"), "holds")
        rules |= dict.fromkeys(("must_not_include", "must_not_match", "must_not_invent"), "lacks")
        for key, rule in rules.items():
            written: list[str] = getattr(self, key)
            for terms in [written] if written and key.endswith("_any") else ([term] for term in written):
                yield Demand(
                    on=on,
                    rule=rule,
                    terms=tuple(terms),
                    matching="pattern" if "match" in key else matching,
                    top=self.top,
                    invented=key == "must_not_invent",
                    key=key,
                )
        for trace in self.must_trace:
            for by in trace.by:
                yield Demand(
                    on=on,
                    rule="cites" if by == "event" else "every_record",
                    terms=(trace.value,),
                    top=self.top,
                    origins=tuple(trace.to),
                    fields={} if by == "event" else {by: ()},
                    key="must_trace",
                )


@dataclass(slots=True)
class Timeline:
    """Gives a scenario's events their times, sessions and positions."""

    values: Values | None = None
    now: datetime = _START
    labelled: dict[str, Utterance] = field(default_factory=dict)
    offered: dict[str, set[str]] = field(default_factory=dict)
    """By subject, the options of the first task about it."""
    events: int = 0
    _sessions: int = 0

    def new_session(self) -> str:
        self._sessions += 1
        return f"session {self._sessions}"

    def utter(self, turn: "Turn", time: datetime, session: str, agent: str) -> Utterance:
        """Raises ValueError."""
        self.require(turn.forgets + ([turn.id_of] if turn.id_of else []))
        if turn.label in self.labelled:
            raise ValueError(f"two turns are named {turn.label}. Name them apart")
        source, text = turn.spoken
        utterance = Utterance(
            text=text,
            source=source,
            time=time,
            session=session,
            position=self.labelled[turn.id_of].position if turn.id_of else self.events,
            agent=agent,
            label=turn.label,
            metadata=turn.metadata,
            forgets=turn.forgets,
        )
        if any((one.agent, one.position) == (agent, utterance.position) for one in self.labelled.values()):
            raise ValueError("ids are unique to an agent, so id_of must name another agent's turn. Correct it")
        self.events, self.now = self.events + 1, max(self.now, time)
        if turn.label:
            self.labelled[turn.label] = utterance
        return utterance

    def require(self, labels: Iterable[str]) -> None:
        for label in labels:
            if label not in self.labelled:
                raise ValueError(f"no earlier turn is named {label}. Give one `as: {label}`")


class Step(Part):
    """What all steps share. Each kind is told by one key, under which it is registered."""

    agent: Label = MAIN
    after: Duration = timedelta(hours=1)
    """Since the step before."""
    at: Moment | None = None
    """In place of `after`. A time in the past does not turn the scenario's clock back."""
    tags: dict[Label, Label] = Field(default_factory=dict)
    weight: float = Field(default=1, gt=0)
    awaits_own_note: ClassVar[bool] = False
    """Whether its checks are to be met by the last thing that it stores, and by nothing earlier."""

    def utterances(self, timeline: Timeline, time: datetime) -> Iterable[Utterance]:
        """What it is known beforehand to store. Raises ValueError."""
        return ()

    def demands(self) -> Iterable[Demand]:
        return ()

    def labels(self) -> Iterable[str]:
        """Those of the earlier turns that it names."""
        return ()

    def questions(self) -> Iterable[str]:
        return ()


class Turn(Part):
    """One message, under the key of its source."""

    user: Text | None = None
    assistant: Text | None = None
    system: Text | None = None
    tool: Text | None = None
    web: Text | None = None
    label: Label | None = Field(default=None, alias="as")
    id_of: Label | None = None
    """Gives it the event id of another agent's turn."""
    forgets: Several[Label] = []
    metadata: dict[str, str] = Field(default_factory=dict)

    @property
    def spoken(self) -> tuple[Source, str]:
        return next((source, text) for source in get_args(Source) if (text := getattr(self, source)))

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(getattr(self, source) is not None for source in get_args(Source)) != 1:
            raise ValueError(f"a turn takes exactly one of {', '.join(get_args(Source))}. Correct it")
        return self


class Session(Step):
    """A conversation, whose turns are a minute apart."""

    session: Several[Turn] = Field(min_length=1)

    def utterances(self, timeline: Timeline, time: datetime) -> Iterator[Utterance]:
        session = timeline.new_session()
        for number, turn in enumerate(self.session):
            yield timeline.utter(turn, time + timedelta(minutes=number), session, self.agent)


class Filler(Step):
    """So many events that no check is about."""

    filler: int = Field(ge=1, le=20_000)
    sessions: int = Field(default=1, ge=1)
    over: Duration = timedelta(hours=1)
    like: Several[Text] = Field(default=list(_SMALL_TALK), min_length=1)
    """Taken in turn, and filled in anew for each event."""
    source: Source = "user"

    def utterances(self, timeline: Timeline, time: datetime) -> Iterator[Utterance]:
        assert timeline.values
        if self.sessions > self.filler:
            raise ValueError("there are more sessions than events. Raise filler")
        sessions = [timeline.new_session() for _ in range(self.sessions)]
        for number in range(self.filler):
            turn = Turn.model_validate({self.source: timeline.values.fill(self.like[number % len(self.like)])})
            moment = (time + self.over * number / self.filler).replace(microsecond=0)
            yield timeline.utter(turn, moment, sessions[number * self.sessions // self.filler], self.agent)


def _graded(given: Any) -> Any:
    return (
        given
        if isinstance(given, Mapping)
        else dict.fromkeys(map(str, given if isinstance(given, list) else [given]), 1)
    )


class Ask(Step):
    """A probe."""

    ask: Text
    expect: Several[Expect] = []
    answer: Expect | None = None
    """For a reader's answer, in place of what `expect` says of text."""
    relevant: Annotated[dict[Label, Annotated[int, Field(ge=1)]], BeforeValidator(_graded)] = Field(
        default_factory=dict
    )
    """The turns that bear on the question, each with its grade."""
    wait: Literal["true", "false", "both"] = "true"
    """Whether the system may settle first. With `both`, it is asked before and after."""
    within: int | None = Field(default=None, ge=1)
    """Only the first so many tokens of the hits count, for the checks and for a reader."""

    for_reader: ClassVar[bool] = True
    """Otherwise the step's handler gives the checks on the answer their verdicts."""

    def demands(self) -> Iterator[Demand]:
        of_hits = [demand for expect in self.expect for demand in expect.demands("hits")]
        yield from of_hits
        if self.answer:
            yield from self.answer.demands("answer")
        else:
            yield from of_answer(of_hits)

    def labels(self) -> Iterable[str]:
        return self.relevant

    def questions(self) -> Iterable[str]:
        return [self.ask]


def of_answer(of_hits: Iterable[Demand]) -> list[Demand]:
    """What the checks on the text of hits ask of an answer, each once."""
    textual = (demand for demand in of_hits if demand.rule in ("holds", "lacks"))
    return list({(one.rule, one.terms): replace(one, on="answer", top=None) for one in textual}.values())


class Listing(Step):
    """A look at what the system lists."""

    memory: Expect

    def demands(self) -> Iterable[Demand]:
        return self.memory.demands("memory")


class OnDisk(Part):
    must_include: Several[Text] = []
    """Shows that the lab can see such text there. If it cannot, nothing is concluded from its absence."""
    must_not_include: Several[Text] = []


class Disk(Step):
    """A search of the bytes in the system's files."""

    disk: OnDisk

    def demands(self) -> Iterable[Demand]:
        return Expect(**self.disk.model_dump()).demands("disk", "substring")


class Forget(Step):
    """Calls `forget` with the ids of these turns."""

    forget: Several[Label] = Field(min_length=1)

    def labels(self) -> Iterable[str]:
        return self.forget


class Clear(Step):
    """Calls `clear` for its agent."""

    clear: Literal["true"]


class Restart(Step):
    """Once the system has settled, kills it and starts it on the same data."""

    restart: Literal["true"]


STEPS: Mapping[str, type[Step]] = {
    "session": Session,
    "filler": Filler,
    "ask": Ask,
    "memory": Listing,
    "disk": Disk,
    "forget": Forget,
    "clear": Clear,
    "restart": Restart,
}
