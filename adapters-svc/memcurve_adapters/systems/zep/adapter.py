from collections.abc import Iterator, Sequence
from typing import Any

from zep_cloud.client import Zep as Client

from memcurve_adapters.products.hosted.calling import CALL_TIMEOUT_S, ServiceError, every, given, key
from memcurve_adapters.products.hosted.memory import PAGE, ForgettingMemory, labels, listed
from memcurve_contract.wire import Event, Hit, ListReply


class Zep(ForgettingMemory):
    """A graph for each agent, and an episode for each event."""

    version = "zep-cloud 4.0.1"
    most_hits = 50
    longest_text = 10_000

    def connect(self) -> None:
        url, secret = f"{self.endpoint or 'https://api.getzep.com'}/api/v4", key("MEMCURVE_ZEP_KEY")
        client = Client(api_key=secret, base_url=url, httpx_client=self.http, timeout=CALL_TIMEOUT_S)
        self._graph, self._task = client.graph, client.task

    def create(self, name: str) -> str:
        return str(given(self._graph.create(name=name).uuid_, "graph"))

    def add(self, tenant: str, events: Sequence[Event]) -> None:
        for event in events:
            added = self._graph.episode.add(
                tenant, data=event.text, type="text", metadata=labels(event), reference_time=event.time.isoformat()
            )
            episode = given(added.episode and added.episode.uuid_, "episode")
            self.ids.add(tenant, [(episode, event.id)])
            self.expect(tenant, (episode, added.task))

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
        return (graph.uuid_ for graph in graphs if (graph.name or "").startswith(self.cell))

    def remove(self, created: str) -> None:
        self._graph.delete(created)

    def _await(self, task: Any) -> None:
        self.wait_until(lambda: self._succeeded(task), "a deletion")

    def _succeeded(self, task: Any) -> bool:
        task = self._task.get(given(task and task.uuid_, "task"))
        if given(task.status, "status") in ("failed", "partial"):
            raise ServiceError(f"Zep's task ended as {task.status}: {task.error and task.error.message}")
        return bool(task.status == "succeeded")

    def _text(self, found: Any) -> str:
        return str(given(found.fact if self.extract else found.content, "text"))

    def _events(self, tenant: str, found: Any) -> list[str]:
        return self.events_of(tenant, *((found.episode_uuids or []) if self.extract else [found.uuid_]))


def _opened(pager: Any) -> tuple[list[Any], str | None]:
    """Iterating the pager would stop at the first empty page."""
    return pager.items or [], pager.response.next_cursor or None
