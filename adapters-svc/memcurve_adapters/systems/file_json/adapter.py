import threading
from collections.abc import Sequence

import orjson

from memcurve_adapters.designs.files import FileForEachAgent, Row, scan, sync_folder, write
from memcurve_adapters.designs.paging import page_of, resume_at
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Query, Setup
from memcurve_adapters.storage import event_row
from memcurve_contract.wire import Event, Hit, ListReply


class FileJson(FileForEachAgent):
    """One JSON document for each agent, read whole for each call and written whole for each store."""

    suffix = ".json"
    concurrency = "agents"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.durable = setup.settings["atomic"]
        self._draft, self._drafting = setup.data / "draft", threading.Lock()
        self._draft.unlink(missing_ok=True)

    def store(self, agent: str, events: Sequence[Event]) -> None:
        document, fsync = orjson.dumps([*self._rows(agent), *map(event_row, events)]), self.setup.settings["fsync"]
        if not self.setup.settings["atomic"]:
            write(self._path(agent), document, "wb", fsync)
            return
        with self._drafting:
            write(self._draft, document, "wb", fsync)
            self._draft.replace(self._path(agent))
        if fsync:
            sync_folder(self.setup.data)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        return scan(self._rows(agent), query)

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        first = resume_at(cursor)
        return page_of((number, *row) for number, row in enumerate(self._rows(agent)[first:], first))

    def _rows(self, agent: str) -> list[Row]:
        path = self._path(agent)
        return orjson.loads(path.read_bytes()) if path.exists() else []
