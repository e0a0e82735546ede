from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from zep_cloud.client import Zep as Client

from memcurve_adapters.products.conversations import is_said, with_speaker
from memcurve_adapters.products.hosted.calling import CALL_TIMEOUT_S, ServiceError, every, given, key
from memcurve_adapters.products.hosted.memory import PAGE, ForgettingMemory, labels, listed
from memcurve_contract.wire import Event, Hit, ListReply

_ITEMS_A_CALL = 350
_BATCH = "batch:"


class Zep(ForgettingMemory):
    """A graph for each agent, and an episode for each event."""

    version = "zep-cloud 4.0.1"
    most_hits = 50
    max_batch = _ITEMS_A_CALL
    longest_text = 10_000 - len("assistant: ")

    def connect(self) -> None:
        url, secret = f"{self.endpoint or 'https://api.getzep.com'}/api/v4", key("MEMCURVE_ZEP_KEY")
        client = Client(api_key=secret, base_url=url, httpx_client=self.http, timeout=CALL_TIMEOUT_S)
        self._graph, self._task, self._batch = client.graph, client.task, client.batch

    def create(self, name: str) -> str:
        return str(given(self._graph.create(name=name).uuid_, "graph"))

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        if len(events) == 1:
            added = self._graph.episode.add(tenant, type=_kind(events[0]), **_episode(events[0]))
            episodes, task = [given(added.episode and added.episode.uuid_, "episode")], added.task
        else:
            episodes, task = self._add_batch(tenant, events)
        self.ids.add(tenant, zip(episodes, (event.id for event in events), strict=True))
        for episode in episodes:
            self.expect(tenant, (episode, task))

    def finished(self, tenant: str, jobs: Sequence[Any]) -> int:
        for start in range(0, len(jobs), PAGE):
            asked = {"mentioned_node_uuids": [episode for episode, _ in jobs[start : start + PAGE]]}
            found = self._graph.episode.list(tenant, page_size=PAGE, filters=asked).items or []
            processed = {episode.uuid_ for episode in found if episode.processed}
            for place, (episode, task) in enumerate(jobs[start : start + PAGE], start):
                if episode not in processed and not self._succeeded(task):
                    return place
        return len(jobs)

    def search(self, tenant: str, text: str, k: int) -> list[Hit]:
        search = self._graph.search_edges if self.extract else self._graph.search_episodes
        found = search(tenant, query=text, page_size=k).items or []
        return [Hit(text=self._text(one), event_ids=self._events(tenant, one), score=one.score) for one in found]

    def page(self, tenant: str, cursor: str | None) -> ListReply:
        kind = self._graph.edge if self.extract else self._graph.episode
        items, cursor = _opened(kind.list(tenant, page_size=PAGE, cursor=cursor))
        memories = [
            listed(one.uuid_, self._text(one), self._events(tenant, one), getattr(one, "metadata", None))
            for one in items
        ]
        for memory, one in zip(memories, items, strict=True):
            memory.status = "superseded" if getattr(one, "expired_at", None) else None
        return ListReply(memories=memories, cursor=cursor)

    def delete(self, tenant: str, memories: Sequence[str]) -> None:
        for episode in memories:
            self._await(self._graph.episode.delete(tenant, episode).task)

    def empty(self, tenant: str) -> None:
        self._await(self._graph.delete(tenant).task)

    def created(self) -> Iterator[str]:
        graphs = every(lambda cursor: _opened(self._graph.list(search=self.cell, page_size=PAGE, cursor=cursor)))
        yield from (graph.uuid_ for graph in graphs if (graph.name or "").startswith(self.cell))
        # Only a batch that was never processed can be deleted.
        for status in ("draft", "invalid"):
            batches = every(partial(self._batches, status))
            yield from (_BATCH + one.uuid_ for one in batches if (one.metadata or {}).get("cell") == self.cell)

    def remove(self, created: str) -> None:
        if created.startswith(_BATCH):
            self._batch.delete(created.removeprefix(_BATCH))
        else:
            self._graph.delete(created)

    def _batches(self, status: str, cursor: str | None) -> tuple[list[Any], str | None]:
        return _opened(self._batch.list(status=status, page_size=PAGE, cursor=cursor))

    def _add_batch(self, tenant: str, events: Sequence[Event]) -> tuple[list[str], Any]:
        """The episodes' ids, and the task that processes them in order."""
        batch, episodes = given(self._batch.create(metadata={"cell": self.cell}).uuid_, "batch"), []
        items = [
            {"type": "graph_episode", "graph_uuid": tenant, "data_type": _kind(one), **_episode(one)} for one in events
        ]
        for start in range(0, len(items), _ITEMS_A_CALL):
            added = self._batch.add_items(batch, items=items[start : start + _ITEMS_A_CALL])
            if added.rejected_items:
                raise ServiceError(f"Zep rejected {len(added.rejected_items)} items: {added.rejected_items[0].reason}")
            episodes += [given(one.episode_uuid or one.source_uuid, "episode") for one in given(added.items, "items")]
        return episodes, given(self._batch.process(batch).task, "task")

    def _await(self, task: Any) -> None:
        self.wait_until(lambda: self._succeeded(task), "a deletion")

    def _succeeded(self, task: Any) -> bool:
        task = self._task.get(given(task and task.uuid_, "task"))
        if given(task.status, "status") in ("failed", "partial", "canceled"):
            raise ServiceError(f"Zep's task ended as {task.status}: {task.error and task.error.message}")
        return bool(task.status == "succeeded")

    def _text(self, found: Any) -> str:
        if not self.extract:
            return str(given(found.content, "text"))
        # It returns facts that no longer hold too, and their dates are how it says so.
        return f"{given(found.fact, 'text')} ({found.valid_at or 'date unknown'} - {found.invalid_at or 'present'})"

    def _events(self, tenant: str, found: Any) -> list[str]:
        return self.events_of(tenant, *((found.episode_uuids or []) if self.extract else [found.uuid_]))


def _kind(event: Event) -> str:
    return "message" if is_said(event) else "text"


def _episode(event: Event) -> dict[str, Any]:
    """Zep reads an episode against the earlier ones of its document, as for a pronoun."""
    return {
        "data": with_speaker(event) if is_said(event) else event.text,
        "document_id": event.session,
        "metadata": labels(event),
        "reference_time": event.time.isoformat(),
    }


def _opened(pager: Any) -> tuple[list[Any], str | None]:
    """Iterating the pager would stop at the first empty page."""
    return pager.items or [], pager.response.next_cursor or None
