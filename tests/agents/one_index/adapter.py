from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Component, Hit, SizeReply


class OneIndex(Memory):
    def __init__(self, setup):
        super().__init__(setup)
        self.events = []

    def store(self, agent, events):
        if len(self.events) >= self.setup.settings["room"]:
            raise RuntimeError("it is full")
        self.events += [(agent, event) for event in events]

    def retrieve(self, agent, query):
        scope, words = self.setup.settings["scope"], set(query.text.strip("?").split())
        searched = [(owner, event) for owner, event in self.events if scope != "first" or owner == agent]
        best = sorted(searched, key=lambda pair: -len(words & set(pair[1].text.split())))[: query.k]
        return [
            Hit(text=event.text, event_ids=[event.id] if self.setup.settings["ids"] else [])
            for owner, event in best
            if scope == "never" or owner == agent
        ]

    def snapshot_size(self, agent):
        state = 5000 + 300 * len({owner for owner, _ in self.events})
        return SizeReply(components=[Component(name="state", kind="state", where="ram", bytes=state)])

    def clear(self, agent):
        self.events = [(owner, event) for owner, event in self.events if owner != agent]
