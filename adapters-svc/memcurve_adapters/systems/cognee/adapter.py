"""Cognee's SDK on its embedded stores, with a dataset for each agent."""

from collections.abc import Sequence
from concurrent import futures
from pathlib import Path
from types import MappingProxyType
from urllib.parse import unquote
from uuid import UUID, uuid4

import cognee
from cognee.tasks.ingestion.data_item import DataItem

from memcurve_adapters.memory import Memory, Query, Setup
from memcurve_adapters.products.ids import IdMap
from memcurve_adapters.products.loop import wait
from memcurve_adapters.products.sizes import Parts, folder_size
from memcurve_contract.wire import Event, Hit, ListedMemory, ListReply, SizeReply

from . import pipelines

_PARTS: Parts = {
    "logs": ("log", "logs/*"),
    "write-ahead logs": ("log", "*wal"),
    "documents": ("payload", "documents/*"),
    "vectors": ("index", "*.lance.db/*"),
    "graph": ("payload", "*.lbug"),
}


class Cognee(Memory):
    """A store is its `add`. Settling is its second step, which makes what was added searchable."""

    version = cognee.__version__
    durable = True
    audit_origins = MappingProxyType({"inspectability": "native", "provenance": "native"})
    max_batch = 20

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._extract, self._ids = setup.settings["extract"], IdMap(setup.data)
        self._worker = futures.ThreadPoolExecutor(1)
        self._processing: dict[str, futures.Future[None]] = {}
        pipelines.prepare(setup.models_url)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._unsettle(agent)
        # Without literal_text, it would fetch a text that is a URL and read one that is a path.
        items = [DataItem(event.text, label=event.id, data_id=uuid4(), literal_text=True) for event in events]
        self._ids.add(agent, [(str(item.data_id), item.label) for item in items])
        pipelines.succeeded(wait(cognee.add(items, dataset_name=pipelines.dataset_name(agent))))

    def settle(self, agent: str) -> bool:
        if agent not in self._processing:
            self._processing[agent] = self._worker.submit(wait, pipelines.process(agent, self._extract))
        if not futures.wait([self._processing[agent]], timeout=1).done:
            return False
        self._processing[agent].result()
        return True

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        found = wait(pipelines.search(agent, query, self._extract))
        return [Hit(text=text, event_ids=self._ids.events(agent, document)) for text, document in found]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        memories = []
        for one in wait(pipelines.documents(agent)):
            text = Path(unquote(one.raw_data_location.removeprefix("file://"))).read_text(encoding="utf-8")
            memories.append(ListedMemory(id=str(one.id), text=text, event_ids=[one.label]))
        return ListReply(memories=memories)

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        self._unsettle(agent)
        dataset = pipelines.dataset_name(agent)
        return self._ids.forget(agent, event_ids, lambda one: wait(cognee.forget(data_id=UUID(one), dataset=dataset)))

    def snapshot_size(self, agent: str | None) -> SizeReply:
        return folder_size(self.setup.data, _PARTS, self._ids)

    def clear(self, agent: str) -> None:
        self._unsettle(agent)
        if dataset := wait(pipelines.dataset_id(agent)):
            wait(cognee.forget(dataset_id=dataset))
        self._ids.clear(agent)

    def _unsettle(self, agent: str) -> None:
        if running := self._processing.pop(agent, None):
            futures.wait([running])
