from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from supermemory import Supermemory as Client

from memcurve_adapters.products.hosted.calling import CALL_TIMEOUT_S, ServiceError, every, given, key
from memcurve_adapters.products.hosted.memory import PAGE, ForgettingMemory, labels, listed
from memcurve_adapters.variables import drop_variables
from memcurve_contract.wire import Event, Hit, ListReply


class Supermemory(ForgettingMemory):
    """A namespace for each agent, and a document for each event."""

    version = "supermemory 5.0.1"

    def connect(self) -> None:
        drop_variables("SUPERMEMORY_")
        url, secret = self.endpoint or "https://api.supermemory.ai", key("MEMCURVE_SUPERMEMORY_KEY")
        # The SDK would send a write again after a 503, with nothing to tell the two apart.
        self._api = Client(api_key=secret, base_url=url, http_client=self.http, timeout=CALL_TIMEOUT_S, max_retries=0)

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        mode = {"task_type": "memory", "dreaming": "instant"} if self.extract else {"task_type": "superrag"}
        for event in events:
            added = self._api.add(
                tenant, content=event.text, metadata=labels(event), date=event.time.isoformat(), **mode
            )
            self.ids.add(tenant, [(given(added.id, "document id"), event.id)])
            self.expect(tenant, added.id)

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        # One call shows whether a look at them all is worth its share of the quota.
        if not _is_done(self._api.documents.get(tenant, jobs[-1])):
            return 0
        wanted, newest_first = set(jobs), every(lambda page: self._list(tenant, "documents", page, "desc"))
        ours = islice((document for document in newest_first if document.id in wanted), len(wanted))
        done = {document.id for document in ours if _is_done(document)}
        return len(list(takewhile(done.__contains__, jobs)))

    def search(self, tenant: str, text: str, k: int) -> list[Hit]:
        mode = "memories" if self.extract else "chunks"
        found = self._api.search(
            tenant, query=text, limit=k, search_mode=mode, threshold=0, include={"documents": True}
        )
        return [
            Hit(text=given(one.memory or one.chunk, "text"), event_ids=self._events(tenant, one), score=one.similarity)
            for one in given(found.results, "results")
        ]

    def page(self, tenant: str, cursor: str | None) -> ListReply:
        items, following = self._list(tenant, "memories" if self.extract else "chunks", cursor, "asc")
        memories = [
            listed(one.id, one.memory if self.extract else one.content, self._events(tenant, one), one.metadata)
            for one in items
        ]
        for memory, one in zip(memories, items, strict=True):
            memory.status = "superseded" if getattr(one, "is_latest", None) is False else None
        return ListReply(memories=memories, cursor=following)

    def delete(self, tenant: str, memories: Sequence[str]) -> None:
        if errors := self._api.documents.delete(tenant, ids=memories).errors:
            raise ServiceError(f"{len(errors)} documents were not deleted: {errors[0].error}")

    def empty(self, tenant: str) -> None:
        self._api.namespaces.delete(tenant)

    def created(self) -> Iterator[str]:
        def page(number: str | None) -> tuple[list[Any], str | None]:
            reply = self._api.namespaces.list(q=self.cell, page=int(number or 1), limit=PAGE)
            return given(reply.namespaces, "namespaces"), _following(reply)

        return (one.namespace for one in every(page) if one.namespace.startswith(self.cell))

    def _list(self, tenant: str, kind: str, page: str | None, order: str) -> tuple[list[Any], str | None]:
        reply = self._api.list(tenant, kind, page=int(page or 1), limit=PAGE, sort="createdAt", order=order)
        return given(getattr(reply, kind), kind), _following(reply)

    def _events(self, tenant: str, found: Any) -> list[str]:
        included = getattr(found, "included", None)
        if document := included.document.id if included and included.document else getattr(found, "document_id", None):
            return self.events_of(tenant, document)
        return [event] if (event := (found.metadata or {}).get("event_id")) else []


def _is_done(document: Any) -> bool:
    state = given(document.system, "status")
    if state.status == "failed":
        raise ServiceError(f"Supermemory failed to process document {document.id}")
    return bool(state.status == state.dreaming_status == "done")


def _following(reply: Any) -> str | None:
    pages = given(reply.pagination, "pagination")
    return str(int(pages.current_page) + 1) if pages.current_page < pages.total_pages else None
