"""A stand-in for Zep Cloud's API v4."""

from tests.hosted.stand_ins.service import KEY, StandIn, limit, route

GRAPH = "/api/v4/graphs/uuid-([^/]+)"
STATUS = {"done": "succeeded", "failed": "failed", "pending": "processing", "stuck": "processing"}


class Zep(StandIn):
    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_ZEP_KEY": KEY}
        self.batches = {}

    def held(self):
        return super().held() | {name for name, batch in self.batches.items() if batch["status"] == "draft"}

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
        record = self._keep(graph, asked, asked["type"])
        return {"episode": _episode(record), "task": {"uuid": f"{graph}.{record.id}"}}

    @route("POST", "/api/v4/batches")
    def create_batch(self, asked):
        batch = self.new_id()
        self.batches[batch] = {"uuid": batch, "status": "draft", "metadata": asked["metadata"]}
        return self.batches[batch]

    @route("GET", "/api/v4/batches")
    def list_batches(self, asked):
        return self._page([one for one in self.batches.values() if one["status"] == asked["status"]], asked)

    @route("DELETE", r"/api/v4/batches/(\w+)")
    def delete_batch(self, asked, batch):
        limit(self.batches.pop(batch)["status"] == "draft", "deleting a batch that has been processed")
        return {}

    @route("POST", r"/api/v4/batches/(\w+)/items")
    def add_items(self, asked, batch):
        limit(len(asked["items"]) <= 350, "the items in a call")
        items = [item | {"uuid": self.new_id()} for item in asked["items"]]
        self.batches[batch].setdefault("items", []).extend(items)
        return {"items": [{"episode_uuid": item["uuid"]} for item in items]}

    @route("POST", r"/api/v4/batches/(\w+)/process")
    def process(self, asked, batch):
        self.batches[batch]["status"] = "succeeded"
        for item in self.batches[batch].pop("items"):
            graph = item["graph_uuid"].removeprefix("uuid-")
            last = self._keep(graph, item, item["data_type"], id=item["uuid"])
        return {"task": {"uuid": f"{graph}.{last.id}"}}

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

    def _keep(self, graph, episode, kind, **more):
        limit(0 < len(episode["data"]) <= 10_000, "an episode's length")
        limit(len(episode["metadata"]) <= 10, "metadata keys")
        limit(kind == "text" or ": " in episode["data"], "a message without its speaker")
        return self.keep(graph, episode["data"], episode["metadata"], **more)

    def _page(self, items, asked):
        items, cursor = self.paged(items, asked.get("cursor"), asked["page_size"])
        return {"items": items or None, "next_cursor": cursor}


def _episode(record):
    return {"uuid": record.id, "content": record.text, "metadata": record.metadata, "processed": record.state == "done"}


def _edge(record):
    fact = {"fact": f"Extracted: {record.text.removeprefix('user: ')}", "valid_at": "2024", "invalid_at": "2025"}
    return {"uuid": f"edge-{record.id}", "episode_uuids": [record.id], **fact}


SHAPES = {"episodes": _episode, "edges": _edge}
