"""OpenViking through its REST API, with a user for each agent."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from memcurve_adapters.designs.paging import PAGE, resume_at
from memcurve_adapters.memory import Memory, Query, Setup, give_up
from memcurve_adapters.products.conversations import grouped, message
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.servers import LocalServer, NotFoundError
from memcurve_adapters.products.tracing import traced
from memcurve_adapters.reranking import Reranker
from memcurve_contract.wire import Component, Event, Hit, ListedMemory, ListReply, SizeReply

_ACCOUNT = "/admin/accounts/lab"
# Both as in its makers' own benchmark.
_MESSAGES_A_COMMIT, _CANDIDATES = 8, 50
_FILES_LEVEL = 2
_POLL_S, _LONGEST_WAIT_S = 0.05, 1200


class OpenViking(Memory):
    """An event is a memory file. With `extract` it is a session's message, from which its model writes the files."""

    durable = True
    concurrency = "agents"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._server, self._ids = LocalServer("OpenViking", setup.backends["openviking"]), IdMap(setup.data)
        self._extract, self._reranker = setup.settings["extract"], Reranker(setup.models_url)
        self.version = self._server.call("GET", "/health")["version"]
        self.max_batch = 3 * _MESSAGES_A_COMMIT if self._extract else 100
        if self._extract:
            # Nothing takes one message out of a session, or out of what was drawn from it.
            give_up(self, "forget")
        if not self._has("admin", _ACCOUNT):
            self._call("admin", "POST", "/admin/accounts", {"account_id": "lab", "admin_user_id": "admin"})

    def store(self, agent: str, events: Sequence[Event]) -> None:
        if not self._has(agent, _user_path(agent)):
            self._call(agent, "POST", f"{_ACCOUNT}/users", {"user_id": _user(agent)})
        if not self._extract:
            self._write(agent, events)
            return
        for session in grouped(events, "session"):
            for start in range(0, len(session), _MESSAGES_A_COMMIT):
                self._commit(agent, session[start : start + _MESSAGES_A_COMMIT])

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        asked = {"query": query.text, "target_uri": _memories(agent), "limit": max(query.k, _CANDIDATES)}
        found = self._call(agent, "POST", "/search/find", asked | {"level": _FILES_LEVEL, "read_content": True})
        uris, texts = ([one[field] for one in found["memories"]] for field in ("uri", "content"))
        ranked = self._reranker.rank(query.text, texts, query.k)
        return [Hit(text=texts[at], event_ids=self._ids.events(agent, uris[at]), score=score) for at, score in ranked]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        start, page, memories = resume_at(cursor), [], []
        with suppress(NotFoundError):
            part = {"offset": start, "limit": PAGE, "recursive": "true", "output": "original"}
            page = self._call(agent, "GET", "/fs/ls", uri=_memories(agent), **part)
        for uri in (entry["uri"] for entry in page if not entry["isDir"]):
            text = self._call(agent, "GET", "/content/read", uri=uri)
            memories.append(ListedMemory(id=uri, text=text, event_ids=self._ids.events(agent, uri)))
        return ListReply(memories=memories, cursor=str(start + PAGE) if len(page) == PAGE else None)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        return self._ids.forget(agent, event_ids, lambda uri: self._call(agent, "DELETE", "/fs", uri=uri, wait="true"))

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return SizeReply(components=[Component(name="OpenViking", kind="payload", where="disk"), self._ids.component()])

    def clear(self, agent: str) -> None:
        with suppress(NotFoundError):
            self._call(agent, "DELETE", _user_path(agent))
        # It lists a user until all of their data is removed.
        _wait_until(lambda: not self._has(agent, _user_path(agent)), "delete a user")
        self._ids.clear(agent)

    def _write(self, agent: str, events: Sequence[Event]) -> None:
        folder = f"{_memories(agent)}/events"
        if not self._has(agent, "/fs/stat", uri=folder):
            self._call(agent, "POST", "/fs/mkdir", {"uri": folder})
        files = {f"{folder}/{event.id.encode().hex()}.md": event for event in events}
        self._ids.add(agent, [(uri, event.id) for uri, event in files.items()])
        writes = [{"uri": uri, "content": event.text, "mode": "upsert"} for uri, event in files.items()]
        batch = {"root_uri": folder, "operations": writes, "processing_mode": "vectors_only"}
        self._call(agent, "POST", "/content/batch-write", batch)

    def _commit(self, agent: str, events: Sequence[Event]) -> None:
        session = f"/sessions/{self._call(agent, 'POST', '/sessions', {})['session_id']}"
        messages = [message(event) | {"created_at": event.time.isoformat()} for event in events]
        self._call(agent, "POST", f"{session}/messages/batch", {"messages": messages})
        commit = self._call(agent, "POST", f"{session}/commit", {})
        _wait_until(lambda: self._completed(agent, commit["task_id"]), "extract memories")
        changes = self._call(agent, "GET", "/content/read", uri=f"{commit['archive_uri']}/memory_diff.json")
        done = json.loads(changes)["operations"]
        self._ids.drop(agent, [one["uri"] for one in done["deletes"]])
        lines = [(one["uri"], line) for one in (*done["adds"], *done["updates"]) for line in _new_lines(one)]
        self._ids.add(agent, traced(lines, events))

    def _completed(self, agent: str, task_id: str) -> bool:
        task = self._call(agent, "GET", f"/tasks/{task_id}")
        if task["status"] in ("failed", "cancelled"):
            raise RuntimeError(f"OpenViking's extraction failed: {task['error']}")
        return bool(task["status"] == "completed")

    def _has(self, agent: str, path: str, **query: str) -> bool:
        with suppress(NotFoundError):
            self._call(agent, "GET", path, **query)
            return True
        return False

    def _call(self, agent: str, method: str, path: str, body: object = None, **query: Any) -> Any:
        caller = {"account_id": "lab", "user_id": _user(agent)}
        return self._server.call(method, f"/api/v1{path}", body, **caller, **query)["result"]


def _user(agent: str) -> str:
    """It names a folder, and some file systems take Ann and ann for one name."""
    return sha256(agent.encode()).hexdigest()[:32]


def _user_path(agent: str) -> str:
    return f"{_ACCOUNT}/users/{_user(agent)}"


def _memories(agent: str) -> str:
    return f"viking://user/{_user(agent)}/memories"


def _new_lines(change: dict[str, str]) -> list[str]:
    """Less its headings, which state nothing."""
    before = set(change.get("before", "").splitlines())
    return [line for line in change["after"].splitlines() if line.strip() and line not in before and line[0] != "#"]


def _wait_until(done: Callable[[], bool], work: str) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT_S
    while not done():
        if time.monotonic() > deadline:
            raise RuntimeError(f"OpenViking did not {work} within {_LONGEST_WAIT_S} s. Its log may say why.")
        time.sleep(_POLL_S)
