"""A stand-in for AgentCore Memory's two APIs, with the upper limits and patterns that botocore does not check."""

import re

from tests.hosted.stand_ins.service import KEY, StandIn, limit, route

MEMORY = r"/memories/(\w+)-0123456789"
ERRORS = {400: "ValidationException", 404: "ResourceNotFoundException", 429: "ThrottledException"}


class AgentCore(StandIn):
    looks_per_record = 1

    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_AWS_KEY": f"{KEY}:secret:token"}
        self.memories = {}

    def is_authorised(self, headers):
        return f"Credential={KEY}/" in headers.get("Authorization", "") and headers["X-Amz-Security-Token"] == "token"

    def error(self, refusal):
        return {"x-amzn-ErrorType": ERRORS.get(refusal.status, "AccessDeniedException")}, {"message": str(refusal)}

    def held(self):
        return set(self.memories)

    def plant(self, name):
        self.memories[name] = {"status": "ACTIVE"}

    def records(self, tenant):
        return self.tenants.setdefault(tenant, [])

    @route("POST", "/memories/create")
    def create(self, asked):
        limit(re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]{0,47}", asked["name"]), "a memory's name")
        limit(asked["clientToken"], "a retry must not create a second")
        limit(asked["eventExpiryDuration"] >= 7, "events expire after 7 days at the earliest")
        self.memories[asked["name"]] = asked | {"status": "CREATING"}
        return {"memory": {"id": f"{asked['name']}-0123456789", "status": "CREATING"}}

    @route("GET", f"{MEMORY}/details")
    def details(self, asked, name):
        status, self.memories[name]["status"] = self.memories[name]["status"], "ACTIVE"
        return {"memory": {"status": status}}

    @route("POST", "/memories/")
    def listing(self, asked):
        listed = [{"id": f"{name}-0123456789", "status": one["status"]} for name, one in self.memories.items()]
        return self._page("memories", listed, asked)

    @route("DELETE", f"{MEMORY}/delete")
    def delete(self, asked, name):
        del self.memories[name]
        return {"status": "DELETING"}

    @route("POST", f"{MEMORY}/memoryRecords/batchCreate")
    def add(self, asked, name):
        limit(self.memories[name]["status"] == "ACTIVE", "the memory is not active yet")
        limit(len(asked["records"]) <= 100 and asked["clientToken"], "a batch")
        made = []
        for one in asked["records"]:
            limit(len(one["content"]["text"]) <= 16_000, "a record's length")
            for value in one["metadata"].values():
                limit(re.fullmatch(r"[a-zA-Z0-9\s._:/=+@-]{1,256}", value["stringValue"]), "a metadata value")
            if self.arrives_as != "failed":
                record = self._keep(one["namespaces"][0], one["content"]["text"], one["metadata"])
                made.append({"memoryRecordId": record.id, "requestIdentifier": one["requestIdentifier"]})
        failed = [{"errorMessage": "it failed"}] * (len(asked["records"]) - len(made))
        return {"successfulRecords": made[::-1], "failedRecords": failed}

    @route("POST", f"{MEMORY}/events")
    def event(self, asked, name):
        limit(re.fullmatch(r"[a-zA-Z0-9][\w-]{0,99}", asked["sessionId"]) and asked["clientToken"], "a session")
        text = asked["payload"][0]["conversational"]["content"]["text"]
        limit(len(text.encode()) <= 100_000, "a message's size")
        (template,) = self.memories[name]["memoryStrategies"][0]["semanticMemoryStrategy"]["namespaceTemplates"]
        self._keep(template.format(actorId=asked["actorId"]), f"Extracted: {text}"[:16_000], {})
        return {"event": {"eventId": "1#a"}}

    @route("POST", f"{MEMORY}/extractionJobs")
    def failures(self, asked, name):
        failed = [one for one in self.records(f"/{asked['filter']['actorId']}/") if one.state == "failed"]
        return {"jobs": [{"jobID": one.id, "failureReason": "it failed"} for one in failed]}

    @route("POST", f"{MEMORY}/retrieve")
    def retrieve(self, asked, name):
        search = asked["searchCriteria"]
        limit(len(search["searchQuery"]) <= 10_000 and search["topK"] <= 100, "a search")
        self.look()
        return self._summaries(self.ranked(asked["namespace"], search["searchQuery"], search["topK"]), asked)

    @route("POST", f"{MEMORY}/memoryRecords")
    def list_records(self, asked, name):
        self.look()
        return self._summaries(self.indexed(asked["namespace"]), asked)

    @route("POST", f"{MEMORY}/memoryRecords/batchDelete")
    def forget(self, asked, name):
        limit(len(asked["records"]) <= 100, "a batch")
        gone = {one["memoryRecordId"] for one in asked["records"]}
        for records in self.tenants.values():
            records[:] = [one for one in records if one.id not in gone]
        return {"successfulRecords": asked["records"], "failedRecords": []}

    def _keep(self, namespace, text, metadata):
        return self.keep(namespace, text, metadata, id=f"mem-{self.new_id():0>36}")

    def _summaries(self, records, asked):
        items = [{"memoryRecordId": one.id, "content": {"text": one.text}, "metadata": one.metadata} for one in records]
        return self._page("memoryRecordSummaries", items, asked)

    def _page(self, kind, items, asked):
        items, cursor = self.paged(items, asked.get("nextToken"), asked.get("maxResults", 20))
        return {kind: items} | ({"nextToken": cursor} if cursor else {})
