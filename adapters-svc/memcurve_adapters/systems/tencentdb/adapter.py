"""TencentDB Agent Memory, through its gateway's v3 API: raw messages (L0), or the facts drawn from them (L1)."""

import math
import time
from collections.abc import Sequence
from datetime import UTC
from itertools import groupby
from typing import Any

from memcurve_adapters.designs.paging import resume_at
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup, give_up
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.servers import SuppliedServer
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply

_PAGE = 100
_ROWS = {"conversation": "messages", "atomic": "items"}
_TIMER_SLACK_S = 0.5


class TencentDb(Memory):
    max_batch = 20  # Of 8,192 characters each, within a body of 1 MiB however they are escaped.
    durable = True
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # It wants a bearer token even where it has no key.
        headers = {"x-tdai-service-id": "default", "Authorization": "Bearer none"}
        self._server, self._ids = SuppliedServer("tencentdb", setup, headers), IdMap(setup.data)
        self._layer, self._idle_since = setup.settings["layer"], math.inf
        self.version = str(self._server.health.get("version", "unknown"))
        # A fact does not say which message it came from, so none can be forgotten by its event.
        give_up(self, "forget" if self._layer == "atomic" else "settle")

    def store(self, agent: str, events: Sequence[Event]) -> None:
        for session, run in groupby(events, lambda event: event.session):
            part = list(run)
            added = self._call("conversation/add", agent, session_id=session, messages=list(map(_message, part)))
            if self._layer == "conversation":
                self._ids.add(agent, zip(added["accepted_ids"], (event.id for event in part), strict=True))
        self._idle_since = math.inf

    def settle(self, agent: str) -> bool:
        """Its status ignores the timers that start an extraction, so it must stay idle for longer than they run."""
        idle, now = self._server.data("POST", "v2/pipeline/status", {})["l1"]["idle"], time.monotonic()
        self._idle_since = min(self._idle_since, now) if idle else math.inf
        return bool(now - self._idle_since > self.setup.settings["idle_s"] + _TIMER_SLACK_S)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        rows = self._call(f"{self._layer}/search", agent, query=query.text, limit=query.k)[_ROWS[self._layer]]
        return [Hit(text=r["content"], event_ids=self._ids.events(agent, r["id"]), score=r["score"]) for r in rows]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        offset = resume_at(cursor)
        rows = self._page(self._layer, agent, offset)
        found = [
            ListedMemory(
                id=r["id"], text=r["content"], event_ids=self._ids.events(agent, r["id"]), session=r.get("session_id")
            )
            for r in rows
        ]
        return ListReply(memories=found, cursor=str(offset + _PAGE) if len(rows) == _PAGE else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        deleted: list[int] = []

        def delete(messages: list[str]) -> None:
            deleted.append(int(self._call("conversation/delete", agent, message_ids=messages)["deleted_count"]))

        self._ids.forget_in_batches(agent, event_ids, delete)
        return sum(deleted)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[Component(name="server", kind="payload", where="disk"), self._ids.component()])

    def clear(self, agent: str) -> None:
        for layer, key in ("conversation", "message_ids"), ("atomic", "ids"):
            while ids := [row["id"] for row in self._page(layer, agent, 0)]:
                if not self._call(f"{layer}/delete", agent, **{key: ids})["deleted_count"]:
                    raise RuntimeError(f"tencentdb deleted none of the {len(ids)} rows that it lists under {layer}.")
        self._ids.clear(agent)

    def close(self) -> None:
        self._server.close()

    def _page(self, layer: str, agent: str, offset: int) -> list[dict[str, Any]]:
        return list(self._call(f"{layer}/query", agent, limit=_PAGE, offset=offset)[_ROWS[layer]])

    def _call(self, route: str, agent: str, **body: object) -> Any:
        return self._server.data("POST", f"v3/{route}", dict(team_id="memcurve", agent_id=agent, user_id=agent, **body))


def _message(event: Event) -> dict[str, str]:
    """It knows two roles, and only times in UTC."""
    role = "assistant" if event.source == "assistant" else "user"
    stamp = event.time.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return {"role": role, "content": event.text, "timestamp": stamp}
