import json
import os
import re
import time
from collections import defaultdict
from pathlib import Path

from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Hit, SizeReply


def words(text):
    return set(re.findall(r"\w+", text.lower()))


class Sieve(Memory):
    filter = True

    def __init__(self, setup):
        super().__init__(setup)
        self.events = defaultdict(list)
        self.fault = setup.settings["fault"]

    def note(self, **call):
        if self.setup.settings["transcript"]:
            with Path(self.setup.settings["transcript"]).open("a") as file:
                print(json.dumps(call), file=file)

    def store(self, agent, events):
        self.note(call="store")
        self.events[agent] += [(event, words(event.text)) for event in events]

    def retrieve(self, agent, query):
        self.note(call="retrieve", k=query.k, filtered=bool(query.filter))
        if query.k > 10 and self.fault == "die-deep":
            os._exit(7)
        if query.k > 10 and self.fault == "hoard-deep":
            self.hoard = b"x" * 300_000_000
            time.sleep(600)
        asked = words(query.text)
        ranked = sorted(self.events[agent], key=lambda held: -len(asked & held[1]))
        found = [event for event, held in ranked if asked & held]
        if self.fault == "filter-last":
            found = found[: query.k]
        if self.fault == "lose-best" and len(found) > 1:
            found = found[1:]
        if query.filter and self.fault != "ignore-filter":
            found = [event for event in found if query.filter.after <= event.time < query.filter.before]
        return [Hit(text=event.text, event_ids=[event.id]) for event in found[: query.k]]

    def count(self, agent, text, limits):
        self.note(call="count")
        if self.fault == "fail-count":
            raise RuntimeError(f"cannot count {text}")
        asked = words(text)
        return sum(asked <= held for _, held in self.events[agent])

    def snapshot_size(self, agent):
        self.note(call="size")
        return SizeReply(components=[])

    def clear(self, agent):
        self.events.pop(agent, None)
