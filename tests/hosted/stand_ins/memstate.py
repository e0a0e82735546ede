"""A stand-in for Memstate's REST API."""

import re

from tests.hosted.stand_ins.service import KEY, RefusedError, StandIn, limit, route

STATUS = {"done": "complete", "failed": "error", "pending": "processing", "stuck": "pending"}


class Memstate(StandIn):
    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_MEMSTATE_KEY": KEY}
        self.deleted = set()

    def is_authorised(self, headers):
        return headers.get("X-API-Key") == KEY

    @route("POST", "/api/v1/projects")
    def create(self, asked):
        limit(re.fullmatch(r"[a-z0-9_]+", asked["project_id"]), "a project's id")
        limit(asked["project_id"] not in self.deleted, "a deleted project keeps its id")
        self.plant(asked["project_id"])
        return {"id": asked["project_id"]}

    @route("GET", "/api/v1/projects")
    def projects(self, asked):
        return {"projects": [{"id": name} for name in self.tenants] or None}

    @route("POST", "/api/v1/projects/delete")
    def delete(self, asked):
        self.tenants.pop(asked["project_id"], None)
        self.deleted.add(asked["project_id"])
        return {"project_id": asked["project_id"], "deleted_count": 0}

    @route("POST", "/api/v1/memories/store")
    def store(self, asked):
        limit(re.fullmatch(r"[a-z0-9_]+(\.[a-z0-9_]+)*", asked["keypath"]) and asked["content"].strip(), "a memory")
        if self.arrives_as == "failed":
            raise RefusedError(404, "it failed")
        record = self.keep(asked["project_id"], asked["content"], id=asked["keypath"], state="done")
        return {"memory_id": f"id-{record.id}", "action": "created", "version": 1}

    @route("POST", "/api/v1/memories/remember")
    def remember(self, asked):
        record = self.keep(asked["project_id"], f"Extracted: {asked['content']}", id=f"facts.f{self.new_id()}")
        return {"job_id": f"{asked['project_id']}~{record.id}", "status": "pending"}

    @route("GET", "/api/v1/jobs/(.+)~(.+)")
    def job(self, asked, project, keypath):
        self.look()
        return {"status": STATUS[self.find(project, keypath).state]}

    @route("POST", "/api/v1/memories/search")
    def search(self, asked):
        limit(1 <= asked["limit"] <= 100, "the number of hits")
        found = self.ranked(asked["project_id"], asked["query"], asked["limit"])
        return {"results": [{"memory": _memory(one), "score": 0.5} for one in found] or None}

    @route("GET", "/api/v1/keypaths")
    def keypaths(self, asked):
        keypaths = [one.id for one in self.indexed(asked["project_id"])]
        return {"keypaths": keypaths or None, "total": len(keypaths)}

    @route("GET", "/api/v1/memories/keypath/(.+)")
    def memory(self, asked, keypath):
        return _memory(self.find(asked["project_id"], keypath))

    @route("POST", "/api/v1/memories/delete")
    def forget(self, asked):
        self.records(asked["project_id"]).remove(self.find(asked["project_id"], asked["keypath"]))
        return {"deleted_count": 1}


def _memory(record):
    return {"id": f"id-{record.id}", "keypath": record.id, "content": record.text, "summary": "A summary."}
