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

from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.check import check_service
from tests.adapters.serving import served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.launching import launched

FACTS = {"e1": "Ann keeps bees in Lisbon.", "e2": "Bob repairs violins on Sundays.", "e3": "Cleo studies glaciers."}


class Models:
    """Stand-in embeddings, and chat passed on to the scripted gateway. Set `failure` to have every call refused."""

    def __init__(self, gateway):
        self.gateway, self.embeddings = gateway, StandInEmbeddings()
        self.chats, self.failure = [], None
        """Each chat call's request and reply."""

    def __call__(self, method, path, headers, body):
        if self.failure:
            return 400, {}, {"error": {"message": self.failure}}
        if path == "/v1/embeddings":
            return self._embed(json.loads(body))
        if self.gateway is None:
            return 404, {}, {"error": {"message": f"{path}: this system does not list chat among its models"}}
        reply = self.gateway.request(method, path, content=body, headers={"Content-Type": "application/json"})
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
        models = Models(stack.enter_context(_scripted(folder)) if "chat" in manifest.models else None)
        url = stack.enter_context(served(models))
        system = stack.enter_context(launched(name, folder, models_url=f"{url}/v1", **params))
        system.manifest, system.params, system.models = manifest, params, models
        yield system


@contextmanager
def _scripted(folder):
    from tests.models.scripted_gateway import scripted_gateway

    with (
        scripted_gateway(folder) as gateway,
        httpx.Client(base_url=gateway.url.removesuffix("/v1"), trust_env=False) as http,
    ):
        yield http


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


def settle(system, agent):
    if "settle" in system.http.get("/v1/info").json()["capabilities"]:
        while not system.post("settle", agent=agent)["settled"]:
            pass


class ProductTests:
    def test_it_declares_the_capabilities_that_its_manifest_lists(self, system):
        assert sorted(system.http.get("/v1/info").json()["capabilities"]) == sorted(system.manifest.capabilities)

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
        assert {model for model, made in calls.items() if made} == set(system.manifest.models)
        for _, reply in system.models.chats:
            assert reply.is_success, reply.text
        system.post("clear", agent="harness")
