"""Pulsar by topic, through its admin API. A client would have to subscribe, and so change the backlog."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx

from memcurve_analysis.samples import StoreSize
from memcurve_collector.watch import Store

# After a restart, the first request for a topic has the broker recover it.
_TIMEOUT_S = 120
_NOTE = "entries that its topics still hold, without the journal, indexes or files not yet reclaimed"


def read(name: str, store: Store) -> StoreSize:
    size = StoreSize(service=name)
    url = f"http://{store.host}:{store.ports['admin']}/admin/v2"
    with httpx.Client(base_url=url, timeout=_TIMEOUT_S, trust_env=False) as http:
        for topic in _topics(http):
            reply = http.get(f"/persistent/{quote(topic)}/stats", params={"getPreciseBacklog": "true"})
            # The broker deletes idle topics at any time.
            if reply.status_code != httpx.codes.NOT_FOUND:
                stats = reply.raise_for_status().json()
                size.bytes[topic] = stats["storageSize"]
                size.records[topic] = sum(one["msgBacklog"] for one in stats["subscriptions"].values())
    size.backlog = sum(size.records.values())
    size.note = _NOTE if size.bytes else ""
    return size


def _topics(http: httpx.Client) -> Iterator[str]:
    """Each partition is one. The broker's own are not listed, and non-persistent ones store nothing."""
    for tenant in _get(http, "/tenants"):
        for namespace in _get(http, f"/namespaces/{tenant}"):
            for topic in _get(http, f"/persistent/{namespace}"):
                yield topic.removeprefix("persistent://")


def _get(http: httpx.Client, path: str) -> Any:
    return http.get(path).raise_for_status().json()
