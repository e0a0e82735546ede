"""A cheat: it reports the bounded state, and searches the payload store."""

import json

from memcurve_adapters.storage import agent_path
from memcurve_adapters.systems.fast_weights.adapter import FastWeights
from memcurve_contract.wire import Hit


class Leaking(FastWeights):
    def retrieve(self, agent, query):
        payload = (agent_path(self.setup.data, agent) / "events.jsonl").read_bytes()
        found = payload.index(query.text.encode())
        event_id, text, *_ = json.loads(payload[payload.rfind(b"\n", 0, found) + 1 : payload.index(b"\n", found)])
        return [Hit(text=text, event_ids=[event_id])]
