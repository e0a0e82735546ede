"""What a rule is, and the service under check as rules see it: typed calls, scratch agents and recognisable events."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from memcurve_contract import wire
from memcurve_contract.check.transport import Body, Exchange, Transport
from memcurve_contract.routes import ROUTES

Shape = TypeVar("Shape", bound=BaseModel)
Call = tuple[str, Body]
CALL_LIMIT_S = 120.0
CHECK_LIMIT_S = 600.0
PROBE_LIMIT_S = 15.0
NOW = "2025-06-01T12:00:00Z"


@dataclass(frozen=True)
class RuleResult:
    """How one rule fared."""

    rule: str
    """A short name that never changes."""
    statement: str
    verdict: Literal["held", "broken", "skipped"]
    detail: str = ""
    """If broken, what was sent and what came back. If skipped, why."""


class BrokenError(Exception):
    """The rule being tried is broken."""


class CallFailedError(BrokenError):
    """A call gave no reply of the contract's shape."""

    def __init__(self, route: str, detail: str) -> None:
        super().__init__(detail)
        self.route = route


class SkippedError(Exception):
    """The rule being tried cannot be judged on this service."""


def _made_up_word() -> str:
    return "".join(secrets.choice("bdfgklmnprtvz") + secrets.choice("aiou") for _ in range(6))


@dataclass(frozen=True)
class Note:
    """An event whose id and code word are its own, so it can be recognised without ids, or rewritten."""

    id: str = field(default_factory=lambda: f"e{secrets.token_hex(8)}")
    word: str = field(default_factory=_made_up_word)

    @property
    def text(self) -> str:
        return f"My code word for the harbour gate is {self.word}."

    def event(self, **changes: object) -> dict[str, Any]:
        usual = {"time": "2025-03-01T09:00:00Z", "session": "s1", "source": "user", "metadata": {}}
        return {"id": self.id, "text": self.text, **usual, **changes}

    def shows_in(self, *hits: wire.Hit | wire.ListedMemory) -> bool:
        return any(self.id in hit.event_ids or self.word in hit.text.lower() for hit in hits)


class Service:
    """Each call returns a reply of the contract's shape, or raises CallFailedError."""

    info: wire.Info

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.failed_routes: set[str] = set()
        self._deadline = time.monotonic() + CHECK_LIMIT_S
        self._agents: list[str] = []
        self._stopped_because: str | None = None

    def agents(self, *suffixes: str) -> list[str]:
        """New agents, whose names are 24 characters that they share and then these suffixes."""
        stem = f"check-{secrets.token_hex(9)}"
        names = [stem + suffix for suffix in suffixes]
        self._agents += names
        return names

    def agent(self) -> str:
        return self.agents("")[0]

    def declares(self, capability: str) -> bool:
        return capability in self.info.capabilities

    def require(self, capability: str) -> None:
        if not self.declares(capability):
            raise SkippedError(f"The capability {capability} is not declared.")

    def broken(self, fault: str) -> BrokenError:
        """An accusation, with the latest exchange as its evidence."""
        return BrokenError(f"{fault}. {self.transport.exchanges[-1]}")

    def send(self, route: str, body: Body = None, hang_up: bool = False) -> Exchange:
        """Any reply will do. Hang up where a refusal is likely: a body left unread would garble the next call."""
        if self._stopped_because:
            raise SkippedError(self._stopped_because)
        if route in self.failed_routes:
            raise SkippedError(f"It needs the rule {route}, which is broken.")
        exchange = self.transport.send(route, body, min(CALL_LIMIT_S, self._deadline - time.monotonic()), hang_up)
        if not exchange.failure:
            return exchange
        if time.monotonic() >= self._deadline:
            self._stopped_because = f"The check's {CHECK_LIMIT_S:g} s ran out."
        elif route == "info" or self.transport.send("info", None, PROBE_LIMIT_S).failure:
            self._stopped_because = "The service has stopped answering."
        raise CallFailedError(route, f"{self._stopped_because or 'The call failed.'} {exchange}")

    def call(self, route: str, body: Body, shape: type[Shape]) -> Shape:
        return _read(self.send(route, body), shape)

    def together(self, calls: Sequence[Call]) -> list[tuple[Any, Exchange]]:
        """Makes these calls at once. Each reply comes with its evidence."""
        if self._stopped_because:
            raise SkippedError(self._stopped_because)
        exchanges = self.transport.send_together(calls, min(CALL_LIMIT_S, self._deadline - time.monotonic()))
        return [(_read(exchange, ROUTES[exchange.route].reply), exchange) for exchange in exchanges]

    def store(self, agent: str, events: Sequence[dict[str, Any]] | None, **more: object) -> int:
        return self.call("store", {"agent": agent, "events": events, **more}, wire.StoreReply).stored

    def settle(self, agent: str) -> None:
        deadline = time.monotonic() + CALL_LIMIT_S
        while self.declares("settle") and not self.call("settle", {"agent": agent}, wire.SettleReply).settled:
            if time.monotonic() >= deadline:
                last = self.transport.exchanges[-1]
                raise CallFailedError("settle", f"It had not settled after {CALL_LIMIT_S:g} s. {last}")
            time.sleep(0.05)

    def remember(self, agent: str, events: Sequence[dict[str, Any]]) -> None:
        """Stores within max_batch, and settles."""
        for start in range(0, len(events), self.info.max_batch):
            self.store(agent, events[start : start + self.info.max_batch])
        self.settle(agent)

    def history(self, length: int) -> tuple[str, list[Note]]:
        """A new agent, and the notes that it now remembers."""
        agent, notes = self.agent(), [Note() for _ in range(length)]
        self.remember(agent, [note.event() for note in notes])
        return agent, notes

    def ask(self, agent: str, query: str, **more: object) -> list[wire.Hit]:
        body = {"agent": agent, "query": query, "k": 10, "time": NOW, **more}
        return self.call("retrieve", body, wire.RetrieveReply).hits

    def size(self, agent: str | None = None) -> wire.SizeReply:
        return self.call("snapshot-size", {"agent": agent} if agent else None, wire.SizeReply)

    def clear(self, agent: str) -> None:
        self.call("clear", {"agent": agent}, wire.Done)

    def clean_up(self) -> None:
        """Clears the check's own agents, as far as the service allows."""
        deadline = time.monotonic() + CALL_LIMIT_S
        for agent in self._agents:
            if self.transport.send("clear", {"agent": agent}, deadline - time.monotonic()).failure:
                return


def _read(exchange: Exchange, shape: type[Shape]) -> Shape:
    if not exchange.succeeded:
        hint = " The token is missing or wrong." if exchange.status in (401, 403) else ""
        raise CallFailedError(exchange.route, f"The status is not 2xx.{hint} {exchange}")
    try:
        return shape() if shape is wire.Done else shape.model_validate_json(exchange.content)
    except ValidationError as error:
        raise CallFailedError(exchange.route, f"{wire.describe_faults(error)}. {exchange}") from None


@dataclass(frozen=True)
class Rule:
    """A statement, and the calls that try it."""

    name: str
    statement: str
    attempt: Callable[[Service], None]
    needs: tuple[str, ...]
    """Rules without which this one would accuse falsely. It is skipped if one of them is broken."""
    strains: tuple[str, ...]
    """Routes that it sends unusual requests to. A call that fails on any other breaks that route's own rule."""


def rule(
    name: str, statement: str, needs: tuple[str, ...] = (), strains: tuple[str, ...] = ()
) -> Callable[[Callable[[Service], None]], Rule]:
    """Makes a rule of the function that tries it."""
    return lambda attempt: Rule(name, statement, attempt, needs, strains)
