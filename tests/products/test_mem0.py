import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memcurve_contract.check import check_service
from tests.adapters.serving import event
from tests.products.harness import (
    FACTS,
    ProductTests,
    assert_fails_with_its_models,
    assert_lists_and_forgets,
    product,
    product_fixture,
)

pytestmark = pytest.mark.product("mem0")
system = product_fixture("mem0", "mem0-extract")


class TestMem0(ProductTests):
    def test_a_model_that_fails_is_an_error(self, system):
        assert_fails_with_its_models(system)

    def test_it_lists_its_events_and_forgets_just_those_named(self, system):
        assert_lists_and_forgets(system)

    def test_32_agents_wait_for_the_model_at_once_and_each_keeps_its_own_event(self, system, monkeypatch):
        together, embed = threading.Barrier(32, timeout=120), system.models._embed
        waited = []

        def embed_together(request):
            if not waited:
                together.wait()
                waited.append(True)
            return embed(request)

        monkeypatch.setattr(system.models, "_embed", embed_together)
        with ThreadPoolExecutor(32) as callers:
            list(callers.map(lambda n: system.store(f"many{n}", {f"e{n}": f"Ann keeps {n} bees."}), range(32)))
        for n in range(32):
            (kept,) = system.post("list", agent=f"many{n}")["memories"]
            assert kept["event_ids"] == [f"e{n}"] and f" {n} bees" in kept["text"]

    def test_every_source_is_kept_with_its_session_and_time(self, system):
        sources = ["assistant", "system", "tool", "user", "web"]
        # mem0's own key must not become the owner.
        owner = {"metadata": {"user_id": "other"}}
        # In sessions of their own, so that each is an exchange.
        events = [event(one, f"From {one}.") | {"source": one, "session": one} | owner for one in sources]
        system.post("store", agent="sources", events=events)
        listed = system.post("list", agent="sources")["memories"]
        assert sorted((one["source"], one["session"], one["time"]) for one in listed) == [
            (one["source"], one["session"], one["time"]) for one in events
        ]

    def test_an_exchange_is_one_dated_extraction_and_each_fact_is_filed_under_its_own_event(self, system):
        if "chat" not in system.manifest.models:
            pytest.skip("extracts nothing")
        said = {"e1": "I keep bees in Lisbon.", "e2": "Try a cedar hive."}
        events = [event("e1", said["e1"]), event("e2", said["e2"]) | {"source": "assistant"}]
        facts = {"User keeps bees": ["e1"], "A cedar hive was advised": ["e2"], "Honey matters": []}
        system.models.chat_reply = json.dumps({"memory": [{"text": text} for text in facts]})
        try:
            system.post("store", agent="exchange", events=events)
        finally:
            system.models.chat_reply = None
        listed = {one["text"]: one for one in system.post("list", agent="exchange")["memories"]}
        assert {text: one["event_ids"] for text, one in listed.items()} == facts
        assert listed["A cedar hive was advised"]["source"] == "assistant"
        assert system.post("forget", agent="exchange", event_ids=["e1"]) == {"forgotten": 1}
        assert [hit["text"] for hit in system.hits("exchange", "bees")] == ["A cedar hive was advised"]
        system.models.chats.clear()
        system.post("store", agent="dated", events=events)
        ((request, _),) = system.models.chats
        prompt = request["messages"][-1]["content"]
        assert f"user: {said['e1']}\nassistant: {said['e2']}" in prompt
        assert f"written on {events[0]['time'][:10]}" in prompt

    def test_its_components_are_all_of_its_files(self, system):
        system.store("sized", FACTS)
        assert 0 < system.size(kind="payload") < system.size() == system.bytes_in_files()

    def test_a_reply_that_cannot_be_parsed_is_an_error_where_a_model_is_asked(self, system):
        system.models.chat_reply = "I would rather not."
        reply = system.http.post("/v1/store", json={"agent": "garbled", "events": [event("e1", FACTS["e1"])]})
        system.models.chat_reply = None
        assert ("Error parsing extraction response" in reply.text) == ("chat" in system.manifest.models)


def test_the_full_retriever_on_pgvector_matches_lemmas_and_breaks_only_on_nul(tmp_path):
    with product("mem0", tmp_path, vector_store="pgvector", retriever="full") as running:
        running.store("a", FACTS)
        question = {"agent": "a", "query": "Ann kept a bee", "k": 1, "time": "2025-01-01T00:00:00Z"}
        best = running.post("explain", **question)["candidates"][0]
        assert best["event_ids"] == ["e1"]
        assert "bm25_score 0," not in best["reason"]
        assert running.size(kind="index") > 0
        assert [finding.rule for finding in check_service(running.url) if finding.verdict == "broken"] == ["any-text"]
