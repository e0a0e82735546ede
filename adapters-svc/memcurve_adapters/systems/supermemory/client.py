"""Supermemory's documents and search, and its extraction of memories."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any
from uuid import uuid4

from supermemory import Supermemory as Client

from memcurve_adapters.products.conversations import grouped
from memcurve_adapters.products.hosted.calling import CALL_TIMEOUT_S, ServiceError, every, given, key
from memcurve_adapters.products.hosted.memory import PAGE, ForgettingMemory, listed
from memcurve_adapters.products.transcripts import Transcripts, Turn, text_of, turns_of
from memcurve_adapters.variables import drop_variables
from memcurve_contract.wire import Event, Hit, ListReply


class SupermemoryClient(ForgettingMemory):
    """A namespace for each agent."""

    version = "supermemory 5.0.1"
    max_batch = 600

    def connect(self) -> None:
        drop_variables("SUPERMEMORY_")
        url, secret = self.endpoint or "https://api.supermemory.ai", key("MEMCURVE_SUPERMEMORY_KEY")
        # The SDK would send a write again after a 503, with nothing to tell the two apart.
        self._api = Client(api_key=secret, base_url=url, http_client=self.http, timeout=CALL_TIMEOUT_S, max_retries=0)

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        # One call shows whether a look at them all is worth its share of the quota.
        if not _is_done(self._api.documents.get(tenant, jobs[-1])):
            return 0
        wanted, newest_first = set(jobs), every(lambda page: self._list(tenant, "documents", page, "desc"))
        ours = islice((document for document in newest_first if document.id in wanted), len(wanted))
        done = {document.id for document in ours if _is_done(document)}
        return len(list(takewhile(done.__contains__, jobs)))

    def search(self, tenant: str, text: str, k: int) -> list[Hit]:
        found = self._api.search(tenant, query=text, limit=k, threshold=0, include={"documents": True})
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

    def _send(self, tenant: str, documents: list[dict[str, Any]], **mode: str) -> list[str]:
        """Their ids, in order."""
        results = given(self._api.documents.batch_add(tenant, documents=documents, **mode).results, "results")
        accepted = [one.id for one in results if one.status != "error"]
        if len(accepted) != len(documents):
            reasons = {one.error for one in results if one.error} or "it gives no reason"
            raise ServiceError(f"Supermemory took {len(accepted)} of {len(documents)} documents: {reasons}")
        for document in accepted:
            self.expect(tenant, document)
        return accepted

    @abstractmethod
    def _events(self, tenant: str, found: Any) -> list[str]: ...


class Extraction(SupermemoryClient):
    """A document for each conversation. Its search gives memories and passages together."""

    def prepare(self) -> None:
        self._transcripts = Transcripts(self.setup.data)

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        self._converse(tenant, *map(turns_of, grouped(events, self.setup.settings["unit"])))

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        if not (tenant := self.settled_tenant(agent)):
            return 0
        return self._transcripts.forget(
            tenant,
            event_ids,
            read=lambda document: given(self._api.documents.get(tenant, document).content, "content"),
            delete=lambda document: self.delete(tenant, [document]),
            send=lambda turns: self._converse(tenant, turns),
        )

    def clear(self, agent: str) -> None:
        if tenant := self.tenant(agent):
            super().clear(agent)
            self._transcripts.clear(tenant)

    def _converse(self, tenant: str, *conversations: list[Turn]) -> None:
        # A listed memory has its document's metadata, but not its id, so the id map leads from one to the other.
        documents: list[dict[str, Any]] = [
            {"content": text_of(turns), "date": turns[-1].time, "metadata": {"conversation": uuid4().hex}}
            for turns in conversations
        ]
        added = self._send(tenant, documents, task_type="memory", dreaming="instant")
        for document, sent, turns in zip(added, documents, conversations, strict=True):
            self.ids.add(tenant, [(sent["metadata"]["conversation"], document)])
            self._transcripts.add(tenant, document, turns)

    def _events(self, tenant: str, found: Any) -> list[str]:
        labelled = self.ids.events(tenant, (found.metadata or {}).get("conversation", ""))
        document = document_of(found) or next(iter(labelled), "")
        trace = self._transcripts.origin if found.memory else self._transcripts.quoted
        return list(dict.fromkeys(turn.event for turn in trace(tenant, document, found.memory or found.chunk)))


def document_of(found: Any) -> str | None:
    included = getattr(found, "included", None)
    return included.document.id if included and included.document else getattr(found, "document_id", None)


def _is_done(document: Any) -> bool:
    state = given(document.system, "status")
    if state.status == "failed":
        raise ServiceError(f"Supermemory failed to process document {document.id}")
    return bool(state.status == state.dreaming_status == "done")


def _following(reply: Any) -> str | None:
    pages = given(reply.pagination, "pagination")
    return str(int(pages.current_page) + 1) if pages.current_page < pages.total_pages else None
