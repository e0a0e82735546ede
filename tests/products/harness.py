"""One start of a product for a whole test module, and the tests that every product takes.

    pytestmark = pytest.mark.product("mem0")
    system = product_fixture("mem0", "mem0-extract", ("mem0", {"vector_store": "pgvector"}))

    class TestMem0(ProductTests):
        pass

Further tests take `system`, a `Hosted` with `manifest`, `params` and `models`.
"""

import json
import re
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from memcurve.models.samples import chat_samples
from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.check import check_service
from tests.adapters.serving import TIME, event, served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.launching import launched
from tests.models.scripted_gateway import scripted_gateway
from tests.products.chat_sample import measure

FACTS = {"e1": "Ann keeps bees in Lisbon.", "e2": "Bob repairs violins on Sundays.", "e3": "Cleo studies glaciers."}


class Models:
    """Stand-in embeddings, and all else passed on to the scripted gateway. Set `failure` to refuse every call."""

    def __init__(self, gateway, http):
        self.gateway, self.http, self.embeddings = gateway, http, StandInEmbeddings()
        self.failure = None
        self.chats = []
        """Each chat call's request and reply."""
        self.rerankings = []
        self.chat_reply = None
        """A text with which to answer every chat call."""

    def __call__(self, method, path, headers, body):
        if self.failure:
            return 400, {}, {"error": {"message": self.failure}}
        if path == "/v1/embeddings":
            return self._embed(json.loads(body))
        if self.gateway is None:
            return 404, {}, {"error": {"message": f"{path}: this system lists no such model"}}
        if path == "/v1/rerank":
            self.rerankings.append(json.loads(body))
        elif self.chat_reply:
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": self.chat_reply}}
            return 200, {}, {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}
        url = self.gateway.models_url + path.removeprefix("/v1")
        reply = self.http.request(method, url, content=body, headers={"Content-Type": "application/json"})
        if path == "/v1/chat/completions":
            self.chats.append((json.loads(body), reply))
        return reply.status_code, {"Content-Type": reply.headers["Content-Type"]}, reply.content

    def _embed(self, request):
        """In full and in order, as the gateway answers, since products rely on both."""
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        self.embeddings.speaks_base64 = request.get("encoding_format") == "base64"
        # A real model gives no text a vector of zeros.
        words = [" ".join(re.findall(r"\w+", text.lower())) or "blank" for text in texts]
        status, headers, reply = self.embeddings("POST", "/v1/embeddings", {}, json.dumps(request | {"input": words}))
        rows = [row | {"object": "embedding"} for row in reversed(reply["data"])]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return status, headers, {"object": "list", "model": "stand-in", "data": rows, "usage": usage}


@contextmanager
def product(name, folder, **params):
    manifest = packaged_systems()[name]
    with ExitStack() as stack:
        gateway = stack.enter_context(scripted_gateway()) if {"chat", "rerank"} & set(manifest.models) else None
        models = Models(gateway, stack.enter_context(httpx.Client(trust_env=False, timeout=300)))
        if "openviking" in manifest.name:
            models.embeddings.dimension = 40  # Its index takes only multiples of 4.
        url = stack.enter_context(served(models))
        system = stack.enter_context(launched(name, folder, models_url=f"{url}/v1", **params))
        system.manifest, system.params, system.models = manifest, params, models
        yield system


def product_fixture(*starts):
    """The `system` fixture. Each start is a system's name, or a name and its parameters."""
    pairs = [(start, {}) if isinstance(start, str) else start for start in starts]
    names = ["-".join(map(str, (name, *params.values()))) for name, params in pairs]

    @pytest.fixture(scope="module", params=pairs, ids=names)
    def system(request, tmp_path_factory):
        name, params = request.param
        with product(name, tmp_path_factory.mktemp(name), **params) as running:
            yield running

    return system


def assert_fails_with_its_models(system):
    """For a product that would go on, and store or find nothing."""
    system.store("outage", FACTS)
    calls = {"store": {"events": [event("e4", "Dora sails.")]}, "retrieve": {"query": "bees", "k": 1, "time": TIME}}
    system.models.failure = "no model today"
    try:
        for route, body in calls.items():
            reply = system.http.post(f"/v1/{route}", json={"agent": "outage", **body})
            assert reply.status_code == 500, f"{route}: {reply.text}"
    finally:
        system.models.failure = None


def assert_lists_and_forgets(system):
    system.store("listed", FACTS)
    system.store("bystander", FACTS)
    assert system.post("forget", agent="listed", event_ids=[]) == {"forgotten": 0}
    assert system.post("forget", agent="listed", event_ids=["e2", "unknown"]) == {"forgotten": 1}
    for agent, kept in {"listed": ["e1", "e3"], "bystander": ["e1", "e2", "e3"]}.items():
        memories = sorted(system.post("list", agent=agent)["memories"], key=lambda memory: memory["event_ids"])
        assert [memory["event_ids"] for memory in memories] == [[event_id] for event_id in kept]
        assert all(FACTS[event_id] in memory["text"] for event_id, memory in zip(kept, memories, strict=True))


def assert_its_sample_is_current(system, within):
    name = system.manifest.name
    kept, found = chat_samples()[name], measure(system, settle)
    remedy = f"Estimates rest on other calls. Run: python -m tests.products.chat_sample {name}"
    assert found.longest_prompt_tokens == pytest.approx(kept.longest_prompt_tokens, rel=0.1), remedy
    for part in ("short", "long", "query", "alone"):
        assert dict(getattr(found, part) or {}) == pytest.approx(dict(getattr(kept, part) or {}), rel=within), remedy


def settle(system, agent):
    if "settle" in system.http.get("/v1/info").json()["capabilities"]:
        while not system.post("settle", agent=agent)["settled"]:
            pass


class ProductTests:
    sample_within = 0.15

    def test_it_declares_the_capabilities_that_its_manifest_lists(self, system):
        info = system.http.get("/v1/info").json()
        assert sorted(info["capabilities"]) == sorted(system.manifest.capabilities)
        assert system.params or info["concurrency"] == (system.manifest.concurrency or "serial")

    def test_it_breaks_just_the_rules_that_its_fault_names_in_backticks(self, system):
        findings = check_service(system.url)
        broken = {finding.rule: finding.detail for finding in findings if finding.verdict == "broken"}
        named = set(re.findall(r"`([^`]+)`", system.manifest.fault)) & {finding.rule for finding in findings}
        assert set(broken) == named, broken
        assert bool(system.manifest.fault) == bool(broken)

    def test_it_finds_a_fact_and_calls_just_the_models_that_it_lists(self, system):
        system.models.chats.clear()
        system.models.embeddings.requests.clear()
        system.store("harness", FACTS)
        settle(system, "harness")
        assert any("violins" in hit["text"] for hit in system.hits("harness", FACTS["e2"]))
        calls = {"embeddings": system.models.embeddings.requests, "chat": system.models.chats}
        calls["rerank"] = system.models.rerankings
        assert {model for model, made in calls.items() if made} == set(system.manifest.models)
        for _, reply in system.models.chats:
            assert reply.is_success, reply.text
        if "chat" in system.manifest.models:
            assert system.models.gateway.usage().paid.prompt_tokens > 0
        system.post("clear", agent="harness")
        if system.manifest.name in chat_samples() and not system.params:
            assert_its_sample_is_current(system, self.sample_within)
