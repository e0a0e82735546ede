import os
import time
from collections import defaultdict
from pathlib import Path

from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Hit, SizeReply

HELD_FROM = 150


class Gated(Memory):
    def __init__(self, setup):
        super().__init__(setup)
        self.events = defaultdict(list)
        self.gate = Path(os.environ["GATE"])

    def store(self, agent, events):
        self.events[agent] += events
        if len(self.events[agent]) > HELD_FROM and self.gate.exists():
            self.gate.with_suffix(".draft").write_text(f"{os.getpid()} {__file__}")
            self.gate.with_suffix(".draft").rename(self.gate.with_suffix(".reached"))
            time.sleep(3600)

    def retrieve(self, agent, query):
        words = set(query.text.split())
        best = sorted(self.events[agent], key=lambda event: -len(words & set(event.text.split())))
        return [Hit(text=event.text, event_ids=[event.id]) for event in best[: query.k]]

    def snapshot_size(self, agent):
        return SizeReply(components=[])

    def clear(self, agent):
        self.events.pop(agent, None)
