import base64
from contextlib import closing

import numpy as np
import pytest

from memcurve_models.control import GatewayControl, GatewayError
from tests.models.servers import free_port, running_gateway

ODD_TEXTS = ["", " \n", "\0", "half \ud83d", "🙂 ação 記憶", "[SEP] <|endoftext|>", "x" * 200_000]


@pytest.fixture(scope="module")
def gateway(minilm, tmp_path_factory):
    # Nothing listens at this hub, so starting at all shows that a cached model needs no network.
    with running_gateway(tmp_path_factory.mktemp("gateway"), {}, HF_ENDPOINT=f"http://127.0.0.1:{free_port()}") as up:
        yield up


def test_the_default_model_is_described(gateway):
    model = gateway.control.describe()
    assert (model.name, model.dimensions, model.token_limit, model.device) == ("all-MiniLM-L6-v2", 384, 256, "cpu")
    assert gateway.http.get(f"{gateway.control.cell_url('a')}/models").json()["data"][0]["id"] == model.name


def test_the_plans_model_answers_whatever_is_asked_for(gateway):
    reply = gateway.http.post(
        f"{gateway.control.cell_url('a')}/embeddings",
        json={"input": "one cat", "model": "text-embedding-3-small", "dimensions": 384, "encoding_format": "base64"},
        headers={"Authorization": "Bearer anything"},
    ).json()
    assert (reply["model"], reply["usage"]) == ("all-MiniLM-L6-v2", {"prompt_tokens": 4, "total_tokens": 4})
    vector = np.frombuffer(base64.b64decode(reply["data"][0]["embedding"]), "<f4")
    np.testing.assert_array_equal(vector, gateway.vectors("a", ["one cat"])[0])


def test_odd_texts_are_embedded_and_cached(gateway):
    gateway.control.begin_phase("odd", "warm", cached=True)
    gateway.control.warm("odd", ODD_TEXTS)
    np.testing.assert_allclose(np.linalg.norm(gateway.vectors("odd", ODD_TEXTS), axis=1), 1, atol=1e-5)
    assert gateway.control.end_phase("odd").cache_misses == len(ODD_TEXTS)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"input": "a", "dimensions": 1536}, "384 dimensions, not 1536"),
        ({"input": [1, 2]}, "token ids"),
        ({"input": [[1, 2]]}, "token ids"),
        ({"input": []}, "at least one string"),
        ({"input": ["a", None]}, "must be a string"),
        ({"input": "a", "encoding_format": "int8"}, "encoding_format"),
        ({}, "input"),
    ],
)
def test_a_bad_request_gets_an_openai_error(gateway, body, complaint):
    reply = gateway.post("a", **body)
    assert reply.status_code == 400
    assert complaint in reply.json()["error"]["message"]


def test_a_warm_cache_reports_the_cost_of_the_cold_one(gateway):
    texts = ["red fox", "red fox", "owl " * 300]
    gateway.control.begin_phase("first", "warm", cached=True)
    gateway.control.warm("first", texts)
    cold = gateway.control.end_phase("first")
    assert (cold.calls, cold.texts, cold.cache_misses, cold.tokens, cold.cut_texts) == (1, 3, 2, 4 + 4 + 256, 1)
    assert cold.model_s > 0
    assert gateway.usage_of("second", texts, cached=True) == cold.model_copy(update={"cache_misses": 0})


def test_the_cache_is_neither_read_nor_written_unless_the_phase_says_so(gateway):
    gateway.vectors("c", ["heron"])
    misses = [gateway.usage_of("c", ["heron"], cached=cached).cache_misses for cached in (False, True, False, True)]
    assert misses == [1, 1, 1, 0]


def test_every_repeat_pays_for_what_was_not_warmed(gateway):
    for cell in ("run-1", "run-2"):
        gateway.control.begin_phase(cell, "ingest", cached=True)
        gateway.vectors(cell, ["passage: an egret"])
        assert gateway.control.end_phase(cell).cache_misses == 1


def test_cells_are_metered_apart(gateway):
    gateway.control.begin_phase("quiet one", "query", cached=False)
    assert gateway.usage_of("busy", ["a", "b"], cached=False).texts == 2
    assert gateway.control.end_phase("quiet one").texts == 0


def test_a_call_that_does_not_fit_the_phase_is_refused(gateway):
    with pytest.raises(GatewayError, match="in no phase"):
        gateway.control.end_phase("d")
    gateway.control.begin_phase("d", "query", cached=False)
    with pytest.raises(GatewayError, match="bypasses the cache"):
        gateway.control.warm("d", ["a"])


def test_the_cache_cannot_be_switched_on_without_the_token(gateway):
    with closing(GatewayControl(gateway.url, "guess")) as stranger, pytest.raises(GatewayError, match="bearer token"):
        stranger.begin_phase("e", "query", cached=True)


def test_a_gateway_that_is_gone_is_a_gateway_error():
    with closing(GatewayControl(f"http://127.0.0.1:{free_port()}", "t")) as control, pytest.raises(GatewayError):
        control.describe()


def test_without_cuda_the_gateway_says_why(gateway):
    reason = gateway.control.describe().reason
    assert "no CUDA provider" in reason
    assert gateway.http.get(f"{gateway.url}/gpu").json() == {"device": "none", "reason": reason}
