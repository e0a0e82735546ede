"""A stand-in for Google's Memory Bank, API v1beta1."""

import re

from tests.hosted.stand_ins.service import KEY, RefusedError, StandIn, limit, route

PARENT = "projects/a-project/locations/us-central1"
BANK = rf"/v1beta1/{PARENT}/memoryBanks/([\w-]+)"


class Google(StandIn):
    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_GOOGLE_KEY": KEY, "MEMCURVE_GOOGLE_PROJECT": "a-project"}
        self.banks, self.operations = set(), {}

    def held(self):
        return set(self.banks)

    def plant(self, name):
        self.banks.add(name)

    def error(self, refusal):
        return {}, {"error": {"code": refusal.status, "message": str(refusal)}}

    def records(self, tenant):
        return self.tenants.setdefault(tenant, [])

    @route("POST", f"/v1beta1/{PARENT}/memoryBanks")
    def create(self, asked):
        self.plant(asked["displayName"])
        return self._begun({"response": _bank(asked["displayName"])})

    @route("GET", f"/v1beta1/{PARENT}/memoryBanks")
    def listing(self, asked):
        banks, cursor = self.paged(list(map(_bank, sorted(self.banks))), asked.get("pageToken"), asked["pageSize"])
        return _without_empty(memoryBanks=banks, nextPageToken=cursor)

    @route("DELETE", BANK)
    def delete(self, asked, bank):
        limit(asked.get("force"), "a bank with memories is deleted only by force")
        self.banks.remove(bank)
        return self._begun({})

    @route("GET", rf"/v1beta1/{PARENT}/operations/(\d+)")
    def operation(self, asked, number):
        outcome = self.operations[number]
        return {"name": f"{PARENT}/operations/{number}"} | ({} if outcome is None else {"done": True} | outcome)

    @route("POST", f"{BANK}/memories")
    def add(self, asked, bank):
        limit(asked["fact"].strip(), "an empty fact")
        limit(len(asked["fact"]) < 2048, "Fact length must be less than 2048 characters.")
        return self._written(asked, bank, [asked["fact"]], lambda memory: memory)

    @route("POST", f"{BANK}/memories:generate")
    def generate(self, asked, bank):
        turns = [event["content"] for event in asked["directContentsSource"]["events"]]
        limit(all(turn["role"] in ("user", "model") for turn in turns), "a role")

        def response(*memories):
            return {"generatedMemories": [{"memory": {"name": one["name"]}, "action": "CREATED"} for one in memories]}

        return self._written(asked, bank, [f"Extracted: {turn['parts'][0]['text']}" for turn in turns], response)

    @route("GET", rf"{BANK}/memories/(\d+)")
    def memory(self, asked, bank, memory):
        return _memory(bank, self._anywhere(memory)[1])

    @route("DELETE", rf"{BANK}/memories/(\d+)")
    def forget(self, asked, bank, memory):
        records, record = self._anywhere(memory)
        records.remove(record)
        return self._begun({})

    @route("POST", f"{BANK}/memories:retrieve")
    def retrieve(self, asked, bank):
        scope, cursor = asked["scope"]["user_id"], None
        if search := asked.get("similaritySearchParams"):
            found = self.ranked(scope, search["search_query"], min(search.get("top_k", 3), 100))
        else:
            page = asked["simpleRetrievalParams"]
            found, cursor = self.paged(self.indexed(scope), page.get("page_token"), page["page_size"])
        return _without_empty(retrievedMemories=[{"memory": _memory(bank, one)} for one in found], nextPageToken=cursor)

    @route("POST", f"{BANK}/memories:purge")
    def purge(self, asked, bank):
        if asked.get("force"):
            self.tenants.pop(re.fullmatch(r'scope\.user_id="(\w+)"', asked["filter"])[1], None)
        return self._begun({"response": {}})

    def _written(self, asked, bank, facts, response):
        if self.arrives_as == "stuck":
            return self._begun(None)
        if self.arrives_as == "failed":
            return {"name": "failed", "done": True, "error": {"code": 13, "message": "it failed"}}
        records = [self.keep(asked["scope"]["user_id"], fact, asked["metadata"], state="done") for fact in facts]
        return self._begun({"response": response(*(_memory(bank, record) for record in records))})

    def _begun(self, outcome):
        self.operations[number := self.new_id()] = outcome
        return {"name": f"{PARENT}/operations/{number}"}

    def _anywhere(self, memory):
        for records in self.tenants.values():
            for record in records:
                if record.id == memory:
                    return records, record
        raise RefusedError(404, "not found")


def _bank(name):
    return {"name": f"{PARENT}/memoryBanks/{name}", "displayName": name}


def _memory(bank, record):
    return {"name": f"{_bank(bank)['name']}/memories/{record.id}", "fact": record.text, "metadata": record.metadata}


def _without_empty(**fields):
    """As protobuf's JSON is."""
    return {name: value for name, value in fields.items() if value}
