"""A further test for a product that extracts from several turns at a time."""

import json

from tests.adapters.serving import event
from tests.products.harness import settle

TURNS = {"e1": "I keep bees in Lisbon.", "e2": "Hives need shade in summer."}


class ConversingTests:
    def test_an_exchange_is_extracted_whole_and_each_memory_names_one_turn(self, system):
        system.models.chats.clear()
        said = [event("e1", TURNS["e1"]), event("e2", TURNS["e2"]) | {"source": "assistant"}]
        system.post("store", agent="exchange", events=said)
        settle(system, "exchange")
        if "chat" in system.manifest.models:
            first_request = json.dumps(system.models.chats[0][0])
            assert all(text in first_request for text in TURNS.values())
        memories = system.post("list", agent="exchange")["memories"]
        for event_id, text in TURNS.items():
            assert {tuple(one["event_ids"]) for one in memories if text in one["text"]} == {(event_id,)}
        system.post("clear", agent="exchange")
