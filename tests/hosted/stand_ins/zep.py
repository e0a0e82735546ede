"""A stand-in for Zep Cloud's API v4."""

from tests.hosted.stand_ins.service import KEY, StandIn, limit, route

GRAPH = "/api/v4/graphs/uuid-([^/]+)"
STATUS = {"done": "succeeded", "failed": "failed", "pending": "processing", "stuck": "processing"}


class Zep(StandIn):
    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_ZEP_KEY": KEY}

    def is_authorised(self, headers):
        return headers.get("Authorization") == f"Api-Key {KEY}"

    @route("POST", "/api/v4/graphs")
    def create(self, asked):
        self.plant(asked["name"])
        return {"uuid": f"uuid-{asked['name']}"}

    @route("POST", "/api/v4/graphs/list")
    def graphs(self, asked):
        return self._page(
            [{"uuid": f"uuid-{name}", "name": name} for name in self.tenants if asked["search"] in name], asked
        )

    @route("DELETE", GRAPH)
    def delete(self, asked, graph):
        self.records(graph)
        del self.tenants[graph]
        return {"task": {"uuid": "deletion"}}

    @route("POST", f"{GRAPH}/episodes")
    def add(self, asked, graph):
        limit(0 < len(asked["data"]) <= 10_000, "an episode's length")
        limit(len(asked["metadata"]) <= 10, "metadata keys")
        record = self.keep(graph, asked["data"], asked["metadata"])
        return {"episode": _episode(record), "task": {"uuid": f"{graph}.{record.id}"}}

    @route("GET", "/api/v4/tasks/(.+)")
    def task(self, asked, task):
        state = "done" if task == "deletion" else self.find(*task.split(".")).state
        return {"uuid": task, "status": STATUS[state]}

    @route("POST", f"{GRAPH}/(episodes|edges)/list")
    def listing(self, asked, graph, kind):
        if wanted := asked.get("filters", {}).get("mentioned_node_uuids"):
            limit(len(wanted) <= 256, "the uuids in a filter")
            self.look()
            return self._page([_episode(one) for one in self.records(graph) if one.id in wanted], asked)
        records = self.records(graph) if kind == "episodes" else self.indexed(graph)
        return self._page(list(map(SHAPES[kind], records)), asked)

    @route("POST", f"{GRAPH}/search/(episodes|edges)")
    def search(self, asked, graph, kind):
        limit(int(asked["page_size"]) <= 50, "the number of hits")
        found = self.ranked(graph, asked["query"], int(asked["page_size"]))
        return {"items": [SHAPES[kind](one) | {"score": 0.5} for one in found]} if found else {}

    @route("DELETE", f"{GRAPH}/episodes/(.+)")
    def forget(self, asked, graph, episode):
        self.records(graph).remove(self.find(graph, episode))
        return {"task": {"uuid": "deletion"}}

    def _page(self, items, asked):
        items, cursor = self.paged(items, asked.get("cursor"), asked["page_size"])
        return {"items": items or None, "next_cursor": cursor}


def _episode(record):
    return {"uuid": record.id, "content": record.text, "metadata": record.metadata, "processed": record.state == "done"}


def _edge(record):
    return {"uuid": f"edge-{record.id}", "fact": f"Extracted: {record.text}", "episode_uuids": [record.id]}


SHAPES = {"episodes": _episode, "edges": _edge}
