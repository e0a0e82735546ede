"""A memory that makes the calls of a mapping, and keeps which events the server's ids stand for."""

import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import uuid4

from memcurve_adapters.memory import Memory, Query, RefusalError, Setup, give_up
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.mapped.calls import Call, Calls, Finding, MappingError
from memcurve_adapters.products.mapped.replies import Found, Reply, check_expressions, ids_in, look_up, memories_in
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply

_METHODS = {"list": "list_memories", "forget": "forget", "consolidate": "consolidate", "settle": "settle"}
_UNNAMED = "no id for "
"""In the id map, this and its own id stand for an event to which the server gave none."""


class MappedMemory(Memory):
    """system.yaml must have the parameters `wait_s` and `durable`. Starting raises MappingError."""

    max_batch = 100  # Each event is a call.

    def __init__(self, setup: Setup, calls: Calls[Any, Any, Any]) -> None:
        super().__init__(setup)
        check_expressions(calls)
        self.calls, self.ids, self._stored_at = calls, IdMap(setup.data), 0.0
        self.durable = setup.settings["durable"]
        offered = {*calls.mapped, *(["settle"] if setup.settings["wait_s"] else [])}
        give_up(self, *(method for name, method in _METHODS.items() if name not in offered))

    @abstractmethod
    def send(self, call: Any, agent: str, values: Mapping[str, object]) -> Reply | None:
        """None if the server says that there is nothing, which is never the answer to a store."""

    @abstractmethod
    def quote(self, agent: str, text: str) -> str:
        """Some of the server's words, fit for an error."""

    def store(self, agent: str, events: Sequence[Event]) -> None:
        call = self.calls.store
        for event in events:
            role = "assistant" if event.source == "assistant" else "user"
            reply = self._call(call, agent, **event.model_dump(mode="json"), time_ms=_ms(event.time), role=role)
            assert reply
            named = ids_in(call.id, reply.data) if call.id else [event.id]
            self.ids.add(agent, [(own, event.id) for own in named or [_UNNAMED + event.id]])
        self._stored_at = time.monotonic()

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        when = {"time": query.time.isoformat(), "time_ms": _ms(query.time)}
        found, _ = self._find(self.calls.search, agent, query=query.text, k=query.k, **when)
        return [Hit(text=one.text, event_ids=self._events(agent, one), score=one.score) for one in found[: query.k]]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        assert self.calls.list
        found, following = self._find(self.calls.list, agent, cursor=cursor)
        memories = [
            ListedMemory(
                id=" ".join(one.ids) or f"{cursor or ''}#{n}", text=one.text, event_ids=self._events(agent, one)
            )
            for n, one in enumerate(found)
        ]
        return ListReply(memories=memories, cursor=str(following) if following else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if unnamed := sum(_UNNAMED + event in self.ids.memories(agent, event) for event in event_ids):
            raise RefusalError(
                f"{unnamed} of these events cannot be deleted, as the reply of {self.calls.store.name} had no id at "
                f"{self.calls.store.id}. Correct {self.calls.KEY}.store.id."
            )
        return self.ids.forget(agent, event_ids, lambda memory: self._call(self.calls.forget, agent, id=memory))

    def consolidate(self, agent: str) -> None:
        self._call(self.calls.consolidate, agent)

    def settle(self, agent: str) -> bool:
        return bool(time.monotonic() - self._stored_at >= self.setup.settings["wait_s"])

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[Component(name="server", kind="payload", where="disk"), self.ids.component()])

    def clear(self, agent: str) -> None:
        self._call(self.calls.clear, agent)
        self.ids.clear(agent)

    def _call(self, call: Call | None, agent: str, **values: object) -> Reply | None:
        return self.send(call, agent, values | {"agent": agent, "request": str(uuid4())}) if call else None

    def _find(self, call: Finding, agent: str, **values: object) -> tuple[list[Found], Any]:
        if (reply := self._call(call, agent, **values)) is None:
            return [], None
        try:
            return memories_in(reply, call), call.next and look_up(call.next, reply.data)
        except ValueError as error:
            raise MappingError(f"The reply of {call.name} {error}. It was: {self.quote(agent, reply.text)}") from None

    def _events(self, agent: str, found: Found) -> list[str]:
        """An id that no store gave stands for no event."""
        return [event for own in found.ids for event in self.ids.events(agent, own)]


def _ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
