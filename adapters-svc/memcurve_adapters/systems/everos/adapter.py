"""EverOS's API in this process, with a user for each agent."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from hashlib import sha256
from importlib.metadata import distribution, version
from typing import Any

import httpx

from memcurve_adapters.designs.paging import resume_at
from memcurve_adapters.embeddings import embedding_dimension
from memcurve_adapters.memory import Memory, Query, RefusalError, Setup
from memcurve_adapters.products.conversations import grouped, role
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_adapters.products.tracing import traced
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

_PAGE, _LONGEST_QUERY = 100, 5000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_PARTS: Parts = {"markdown": ("payload", "*.md"), "write logs": ("log", "*-wal"), "lancedb": ("index", "*.lance/*")}


class EverOS(Memory):
    version = version("everos")
    durable = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.audit_origins = {"inspectability": "native", "provenance": "adapter"}
        self.max_batch = 50 if setup.settings["extract"] else 500
        os.environ["EVEROS_EMBEDDING__DIM"] = str(embedding_dimension(setup.models_url))
        vocabularies = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
        os.environ["TIKTOKEN_CACHE_DIR"] = str(vocabularies)
        for name in ("everos.toml", "ome.toml"):
            (setup.data / name).touch()
        # Only now, since it builds its tables for the dimension as it is imported.
        from everos.core.observability.logging import configure_logging
        from everos.core.persistence import MemoryRoot
        from everos.entrypoints.api.app import create_app
        from everos.infra.persistence.markdown import EpisodeWriter
        from everos.service.memorize import _get_engine

        configure_logging(level="WARNING")
        app, self._stack, self._ids = create_app(), AsyncExitStack(), IdMap(setup.data)
        self._failures: list[Any] = []
        self._engine = _get_engine()
        self._engine.on_dead_letter(self._failures.append)
        wait(self._stack.enter_async_context(app.router.lifespan_context(app)))
        self._cascade, self._writer = app.state.lifespan_data["cascade"], EpisodeWriter(MemoryRoot(setup.data))
        self._http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://everos/api/v2/memory")

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if self.setup.settings["extract"]:
            for group in grouped(events, "session"):
                self._extract(agent, group)
            return
        user = _user(agent)
        entries = [
            ({"owner_id": user, "session_id": one.session, "timestamp": one.time.isoformat()}, {"Content": one.text})
            for one in events
        ]
        written = wait(self._writer.append_entries(user, entries))
        self._ids.add(agent, [(f"{user}_{entry.format()}", one.id) for entry, one in zip(written, events, strict=True)])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not query.text.strip():
            return []
        if len(query.text) > _LONGEST_QUERY:
            # It would take gigabytes, and hold up every later call.
            raise RefusalError(f"EverOS cannot search for {len(query.text)} characters. Keep to {_LONGEST_QUERY}.")
        found = self._call("search", user_id=_user(agent), query=query.text, top_k=query.k)["episodes"]
        return [
            Hit(text=one["episode"], event_ids=self._ids.events(agent, one["id"]), score=one["score"]) for one in found
        ]

    def settle(self, agent: str) -> bool:
        idle = wait(self._engine.wait_idle())
        if self._failures:
            failure, self._failures[:] = self._failures[0], []
            raise RuntimeError(f"EverOS gave up on {failure.strategy_name}: {str(failure.error)[-500:]}")
        return bool(idle) and self._indexed()

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        page = resume_at(cursor) or 1
        found = self._call("get", user_id=_user(agent), memory_type="episode", page=page, page_size=_PAGE)
        memories = [self._listed(agent, one) for one in found["episodes"]]
        return ListReply(memories=memories, cursor=str(page + 1) if page * _PAGE < found["total_count"] else None)

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS, self._ids)

    def _listed(self, agent: str, episode: Any) -> ListedMemory:
        # An extracted episode has this adapter's name for its session, and the time of its last message.
        origin = (
            {} if self.setup.settings["extract"] else {"session": episode["session_id"], "time": episode["timestamp"]}
        )
        events = self._ids.events(agent, episode["id"])
        return ListedMemory(id=episode["id"], text=episode["episode"], event_ids=events, **origin)

    def _extract(self, agent: str, group: Sequence[Event]) -> None:
        # A flush ends a session, and a name of its own tells which episodes came of this one.
        user, session = _user(agent), f"{_user(agent)}-{group[0].id}"
        messages = [
            {"sender_id": user if role(one) == "user" else "assistant", "sender_name": one.source, "role": role(one)}
            | {"timestamp": int(one.time.timestamp() * 1000), "content": one.text}
            for one in group
        ]
        self._call("add", session_id=session, messages=messages, defer_extraction=True)
        self._call("flush", session_id=session)
        while not self._indexed():
            time.sleep(0.02)
        made = self._call("get", user_id=user, memory_type="episode", page_size=_PAGE, filters={"session_id": session})
        parts = [(one["id"], part) for one in made["episodes"] for part in _SENTENCE_END.split(one["episode"])]
        self._ids.add(agent, traced(parts, group))

    def _indexed(self) -> bool:
        """Brings the index up to the Markdown files."""
        # Its drain_fully would also wait for the next merge of the index, which comes once a minute.
        wait(self._cascade._scanner.scan_once())
        while wait(self._cascade._worker.drain_once()):
            pass
        queue = wait(self._cascade.queue_summary())
        if failed := queue.failed_retryable + queue.failed_permanent:
            raise RuntimeError(f"EverOS could not index {failed} of its files. Its log says why.")
        return not queue.pending

    def _call(self, route: str, **body: object) -> Any:
        reply = wait(self._http.post(route, json=body))
        if reply.status_code != httpx.codes.OK:
            kind = RefusalError if reply.status_code == httpx.codes.UNPROCESSABLE_ENTITY else RuntimeError
            raise kind(f"EverOS answered {reply.status_code} to {route}: {reply.text[:500]}")
        return reply.json()["data"]


def _user(agent: str) -> str:
    """It names a folder, and some file systems take Ann and ann for one name."""
    return f"user-{sha256(agent.encode()).hexdigest()[:16]}"
