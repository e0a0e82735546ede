"""A dump of mem0's memories, as `get_all` returns them: a list, or pages that hold one under `results`."""

import re
from collections.abc import Iterator, Mapping

from memcurve_workloads.files import chats, paths
from memcurve_workloads.files.columns import Columns, label, text
from memcurve_workloads.files.formats import ChatFormat, TextFormat
from memcurve_workloads.files.json_records import Cursor
from memcurve_workloads.files.records import Record, TextFile
from memcurve_workloads.files.store import Store

_OPENING = re.compile(r'\s*\{[^{}\[]*"(results|memories)"\s*:\s*\[\s*\{(?:[^{}]|\{[^{}]*\})*?"memory"\s*:')
_OWNERS = ("userid", "agentid", "appid")


def _read(file: TextFile, _: Columns) -> Iterator[Record]:
    cursor, key = Cursor(file), _OPENING.findall(file.start)[0]
    for page in cursor.pruned(key, 0):
        if not isinstance(page, dict):
            raise cursor.error(f'this is no page of memories. Write each as {{"{key}": […]}}.')
        yield from paths.records_at(file.record(cursor.place, page), key)


def _plain(fields: Mapping[str, object]) -> dict[str, object]:
    """The SDK for Python writes user_id, and that for TypeScript userId."""
    return {key.lower().replace("_", ""): value for key, value in fields.items()}


def _recognises(first: Mapping[str, object]) -> bool:
    keys = _plain(first).keys()
    return "text" not in keys and {"id", "memory"} <= keys and bool(keys & {"hash", "createdat", *_OWNERS})


def _rows(records: Iterator[Record], _: Columns, store: Store) -> Iterator[Record]:
    """A dump is in the order of mem0's store, and not of time."""
    return chats.in_time_order(map(_row, records), store, within_sessions=True)


def _row(record: Record) -> Record:
    memory = Record(record.file, record.place, _plain(record.fields))
    source = chats.source_of(label(memory, "role") or "user", memory)
    session = label(memory, "runid") or label(memory, "sessionid") or "default"
    owner = next(filter(None, (label(memory, key) for key in _OWNERS)), "user")
    time = label(memory, "createdat") or label(memory, "updatedat")
    return chats.row(memory, text(memory, "memory"), source, session, time, agent=owner, id=label(memory, "id"))


FORMAT = ChatFormat("mem0", _recognises, _rows, text=TextFormat(_OPENING, _read))
