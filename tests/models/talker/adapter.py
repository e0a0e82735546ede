import os
from collections import defaultdict
from pathlib import Path

import httpx

from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Hit, SizeReply


class Talker(Memory):
    def __init__(self, setup):
        self._http = httpx.Client(base_url=setup.models_url, headers={"Authorization": "Bearer mine"}, timeout=60)
        self._events = defaultdict(list)
        Path(os.environ["TEST_LAB"], "environment").write_text(repr(os.environ))

    def store(self, agent, events):
        for event in events:
            self._say(event.text)
            self._events[agent].append(event)

    def retrieve(self, agent, query):
        self._say(query.text)
        return [Hit(text=event.text, event_ids=[event.id]) for event in self._events[agent][-query.k :]]

    def snapshot_size(self, agent):
        return SizeReply(components=[])

    def clear(self, agent):
        self._events.pop(agent, None)

    def _say(self, text):
        self._http.post("/chat/completions", json={"model": "any", "messages": [{"role": "user", "content": text}]})
