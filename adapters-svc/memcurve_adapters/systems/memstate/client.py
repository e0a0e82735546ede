"""Memstate's REST API, for which its makers publish no SDK, and its extraction of facts."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from memcurve_adapters.designs.paging import resume_at
from memcurve_adapters.products.hosted.calling import ServiceError, given, key
from memcurve_adapters.products.hosted.memory import PAGE, HostedMemory, listed
from memcurve_contract.wire import Event, Hit, ListReply

_READS_A_PAGE = 20


class MemstateClient(HostedMemory):
    """A project for each agent."""

    version = "REST API v1"

    def connect(self) -> None:
        self.http.base_url = f"{self.endpoint or 'https://api.memstate.ai'}/api/v1"
        self.http.headers["X-API-Key"] = key("MEMCURVE_MEMSTATE_KEY")

    def create(self, name: str) -> str:
        return str(given(self.post("/projects", project_id=name, name=name).get("id"), "project"))

    def search(self, tenant: str, text: str, k: int) -> list[Hit]:
        hits = []
        for result in _list(self.post("/memories/search", project_id=tenant, query=text, limit=k), "results"):
            memory = result.get("memory") or result
            hits.append(Hit(text=_text(memory), event_ids=self._events(tenant, memory), score=result.get("score")))
        return hits

    def page(self, tenant: str, cursor: str | None) -> ListReply:
        reply = self.get("/keypaths", project_id=tenant)
        keypaths, start = sorted(_list(reply, "keypaths")), resume_at(cursor)
        if len(keypaths) < reply.get("total", 0):
            raise ServiceError(f"Memstate listed {len(keypaths)} of {reply['total']} keypaths, and has no paging")
        end = start + _READS_A_PAGE
        found = [self.get(f"/memories/keypath/{quote(keypath)}", project_id=tenant) for keypath in keypaths[start:end]]
        memories = [listed(memory["id"], _text(memory), self._events(tenant, memory)) for memory in found]
        return ListReply(memories=memories, cursor=str(end) if end < len(keypaths) else None)

    def empty(self, tenant: str) -> None:
        self.post("/projects/delete", project_id=tenant)

    def created(self) -> Iterator[str]:
        return (one["id"] for one in _list(self.get("/projects"), "projects") if one["id"].startswith(self.cell))

    def get(self, path: str, **query: str) -> dict[str, Any]:
        return self._call("GET", path, params=query)

    def post(self, path: str, **body: object) -> dict[str, Any]:
        return self._call("POST", path, json=body)

    def _call(self, method: str, path: str, **parts: Any) -> dict[str, Any]:
        reply = self.http.request(method, path, **parts)
        if not reply.is_success:
            raise ServiceError(f"{method} {path} answered {reply.status_code}: {reply.text[:300]}")
        return dict(reply.json())

    def _events(self, tenant: str, memory: dict[str, Any]) -> list[str]:
        return self.events_of(tenant, memory["keypath"].rpartition(".")[2])


def _list(reply: dict[str, Any], name: str) -> list[Any]:
    """The server writes an empty list as null."""
    return list(given(reply[name] or [] if name in reply else None, name))


def _text(memory: dict[str, Any]) -> str:
    return str(given(memory.get("content") or memory.get("summary"), "text"))


class Extraction(MemstateClient):
    """A fact does not say which event it came from, so hits have no ids and nothing can be forgotten."""

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        for event in events:
            reply = self.post("/memories/remember", project_id=tenant, content=event.text)
            if "job_id" in reply:
                self.expect(tenant, reply["job_id"])
            else:  # A server without a queue does the work at once.
                given(reply.get("ingestion_id"), "job")

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        for place, job in enumerate(jobs[:PAGE]):
            reply = self.get(f"/jobs/{job}")
            if given(reply.get("status"), "status") in ("failed", "error"):
                raise ServiceError(f"Memstate's extraction failed: {reply.get('error')}")
            if reply["status"] not in ("complete", "completed"):
                return place
        return len(jobs[:PAGE])
