"""RabbitMQ by queue, through its management API."""

import httpx

from memcurve_analysis.samples import StoreSize
from memcurve_collector.watch import Store

_USER = "memcurve"
_TIMEOUT_S = 30
# So asked, the server counts in the queues themselves, and not in statistics that are seconds old.
_LIVE = {"disable_stats": "true", "enable_queue_totals": "true"}
_BODIES = "bodies of waiting messages only, without headers, indexes or files not yet reclaimed"


def read(name: str, store: Store) -> StoreSize:
    url = f"http://{store.host}:{store.ports['management']}/api"
    with httpx.Client(base_url=url, auth=(_USER, store.password), timeout=_TIMEOUT_S, trust_env=False) as http:
        live, sampled = (_queues(http, query) for query in (_LIVE, {"columns": "vhost,name,messages,message_bytes"}))
    if silent := [queue for queue, counts in live.items() if "messages" not in counts]:
        return StoreSize(service=name, note=f"its queue {silent[0]} gives no count")
    records = {queue: counts["messages"] for queue, counts in live.items()}
    size = StoreSize(service=name, records=records, backlog=sum(records.values()), note=_BODIES if records else "")
    for queue, count in records.items():
        statistics = sampled.get(queue, {})
        if count and (statistics.get("messages") != count or "message_bytes" not in statistics):
            # The other queues' bytes would be summed as if they were all.
            return size.model_copy(update={"bytes": {}, "note": f"its statistics lag behind the queue {queue}"})
        size.bytes[queue] = statistics["message_bytes"] if count else 0
    return size


def _queues(http: httpx.Client, query: dict[str, str]) -> dict[str, dict[str, int]]:
    queues = http.get("/queues", params=query).raise_for_status().json()
    return {one["name"] if one["vhost"] == "/" else f"{one['vhost']}/{one['name']}": one for one in queues}
