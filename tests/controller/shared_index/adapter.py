import os
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

import httpx

from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Hit

LAB = Path(os.environ["TEST_LAB"])


class SharedIndex(Memory):
    concurrency = "agents"
    max_batch = 7

    def __init__(self, setup):
        super().__init__(setup)
        self.events, self.holding, self.returned = defaultdict(list), Counter(), Counter()
        self.lock, self.storing, self.http = threading.Lock(), set(), httpx.Client(trust_env=False)

    def store(self, agent, events):
        with self.lock, (LAB / "at-once").open("a") as log:
            self.storing.add(agent)
            print(len(self.storing), file=log)
        while self.setup.settings["hang"] and len(events) > 1 and (LAB / "hang").exists():
            (LAB / f"hanging-{os.getpid()}").touch()
            time.sleep(0.1)
        self.chat(events[0].text)
        time.sleep(0.02)
        with self.lock, (self.setup.data / agent).open("a") as file:
            self.storing.remove(agent)
            self.events[agent] += events
            self.holding.update(word for event in events for word in set(event.text.split()))
            file.writelines(event.text for event in events)

    def retrieve(self, agent, query):
        self.chat(query.text)

        def score(event):
            shared = sorted(set(event.text.split()) & set(query.text.split()))
            return sum(1 / self.holding[word] for word in shared) + self.returned[event.id] / 100

        best = sorted(self.events[agent], key=score, reverse=True)[: query.k]
        hits = [Hit(text=event.text, event_ids=[event.id], score=score(event)) for event in best]
        self.returned.update(event.id for event in best)
        return hits

    def chat(self, text):
        request = {"model": "any", "messages": [{"role": "user", "content": text}]}
        self.http.post(f"{self.setup.models_url}/chat/completions", json=request).raise_for_status()
