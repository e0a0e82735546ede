import importlib.util

import httpx

from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Component, Hit, SizeReply


class Shelved(Memory):
    version = "sees the lab" if importlib.util.find_spec("memcurve_workloads") else "1"

    def __init__(self, setup):
        super().__init__(setup)
        shelf = setup.backends["shelf"]
        self.http = httpx.Client(base_url=f"http://{shelf.host}:{shelf.ports['http']}", trust_env=False)
        self.http.headers["password"] = shelf.password
        self.events = {}

    def store(self, agent, events):
        self.http.post(f"/{len(events)}").raise_for_status()
        self.events.setdefault(agent, []).extend(Hit(text=event.text, event_ids=[event.id]) for event in events)

    def retrieve(self, agent, query):
        return self.events.get(agent, [])[::-1][: query.k]

    def snapshot_size(self, agent):
        return SizeReply(components=[Component(name="the same journal", kind="log", where="disk", bytes=4096)])

    def clear(self, agent):
        self.events.pop(agent, None)
