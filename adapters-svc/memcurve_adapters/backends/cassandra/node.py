"""Flushing a Cassandra node, which CQL cannot do. Needs only httpx, so that any system's environment can import it."""

import time
from typing import Any

import httpx

from memcurve_adapters.memory import Address

JOLOKIA_USER = "memcurve"

_STORAGE = "org.apache.cassandra.db:type=StorageService"
_METRICS = "org.apache.cassandra.metrics"
_POLL_S = 0.1
# A flush starts its compactions a moment after it returns.
_QUIET_POLLS = 3


class NodeError(Exception):
    """The node refused, or did not come to rest."""


def flush(address: Address, timeout_s: float = 3600) -> None:
    """Writes every memtable to disk. Returns once no compaction is left, and the SSTables that they replaced are gone.

    It forces no compaction, so the files are those that the node would keep by itself.
    """
    deadline = time.monotonic() + timeout_s
    url = f"http://{address.host}:{address.ports['jolokia']}"
    with httpx.Client(base_url=url, auth=(JOLOKIA_USER, address.password), timeout=timeout_s, trust_env=False) as http:
        # The node's own keyspaces too, since one unflushed table keeps a whole segment of the commit log.
        for keyspace in _read(http, _STORAGE, "Keyspaces"):
            operation = "forceKeyspaceFlush(java.lang.String,[Ljava.lang.String;)"
            _ask(http, type="exec", mbean=_STORAGE, operation=operation, arguments=[keyspace, []])
        quiet = 0
        while quiet < _QUIET_POLLS:
            time.sleep(_POLL_S)
            work = _work_left(http)
            quiet = 0 if work else quiet + 1
            if work and time.monotonic() > deadline:
                raise NodeError(f"Cassandra still has {work} after {timeout_s:g} s. Allow it more time.")


def _work_left(http: httpx.Client) -> str:
    if pending := _read(http, f"{_METRICS}:type=Compaction,name=PendingTasks", "Value"):
        return f"{pending} compactions to do"
    if running := _read(http, "org.apache.cassandra.db:type=CompactionManager", "Compactions"):
        return f"{len(running)} compactions running"
    total, live = (
        _read(http, f"{_METRICS}:type=Table,name={kind}DiskSpaceUsed", "Value") for kind in ("Total", "Live")
    )
    return f"{total - live} bytes of replaced SSTables" if total > live else ""


def _read(http: httpx.Client, mbean: str, attribute: str) -> Any:
    return _ask(http, type="read", mbean=mbean, attribute=attribute)


def _ask(http: httpx.Client, **request: object) -> Any:
    try:
        reply = http.post("/jolokia/", json=request).raise_for_status().json()
    except httpx.HTTPError as error:
        raise NodeError(f"Cassandra's Jolokia agent at {http.base_url} cannot be used: {error}") from None
    # Jolokia reports a failed call inside a reply of 200.
    if reply["status"] != 200:
        raise NodeError(f"Cassandra refused a call to {request['mbean']}: {reply['error']}")
    return reply["value"]
