import base64
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memcurve_models.embedder import EmbeddingFailed
from memcurve_models.upstream import UpstreamEmbedder
from tests.models.servers import running_gateway, stand_in, stand_in_vector

KEY = "sk-very-secret"


@pytest.fixture(scope="module")
def server():
    with stand_in() as started:
        yield started


@pytest.fixture(scope="module")
def gateway(server, tmp_path_factory):
    settings = {"url": server.url, "name": "tiny", "key_env": "TINY_KEY"}
    with running_gateway(tmp_path_factory.mktemp("gateway"), settings, TINY_KEY=KEY) as started:
        yield started


@pytest.fixture
def embedder(server, tmp_path):
    started = UpstreamEmbedder(server.url, "tiny", None, tmp_path)
    server.requests.clear()
    return started


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def test_a_servers_model_is_described_and_metered(gateway):
    model = gateway.control.describe()
    assert (model.name, model.dimensions, model.token_limit, model.device) == ("tiny", 3, None, "remote")
    for misses in (3, 0):
        usage = gateway.usage_of("a", ["a b c", "extraordinary", "d e f g"], cached=True)
        assert (usage.cache_misses, usage.tokens, usage.cut_texts) == (misses, 8, None)


def test_tokens_that_a_server_does_not_count_are_unknown(gateway, server):
    server.script = [(200, {}, {"data": [{"index": 0, "embedding": [1, 2, 3]}]})]
    assert gateway.usage_of("a", ["uncounted"], cached=True).tokens is None
    assert gateway.usage_of("a", ["uncounted", "counted"], cached=True).tokens is None


@pytest.mark.parametrize(("status", "passed_on"), [(400, 400), (401, 502), (404, 502)])
def test_the_key_reaches_the_server_and_no_reply_or_log(gateway, server, status, passed_on):
    server.script = [(status, {}, {"error": {"message": f"not with {KEY}"}})]
    reply = gateway.post("a", input="x")
    assert (reply.status_code, server.keys[-1]) == (passed_on, f"Bearer {KEY}")
    assert KEY not in reply.text + (gateway.folder / "log").read_text()


def test_health_and_control_answer_during_an_embedding(gateway, server):
    server.arrived.clear()
    server.may_answer.clear()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(gateway.vectors, "a", ["slow"])
        try:
            assert server.arrived.wait(60)
            assert gateway.http.get(f"{gateway.url}/health").is_success
            gateway.control.begin_phase("b", "idle", cached=False)
            assert not slow.done()
        finally:
            server.may_answer.set()
    assert slow.result().tolist() == [stand_in_vector("slow")]


def test_batches_are_bounded_and_vectors_keep_their_order(embedder, server):
    texts = [f"text {n}" for n in range(70)] + [letter * 100_000 for letter in "abc"]
    assert [embedding.vector.tolist() for embedding in embedder.embed(texts)] == list(map(stand_in_vector, texts))
    assert all(len(batch) <= 32 and len("".join(batch)) <= 250_000 for batch in server.requests)


def test_the_empty_string_is_sent_as_a_space(embedder, server):
    embedder.embed([""])
    assert server.requests == [[" "]]


def test_a_busy_server_is_retried_when_it_says(embedder, server, waits):
    past = "Wed, 21 Oct 2015 07:28:00 GMT"
    server.script = [(429, {"Retry-After": "7"}, {}), (503, {}, {}), (500, {"Retry-After": past}, {})]
    assert embedder.embed(["x"])[0].vector.tolist() == stand_in_vector("x")
    assert waits == [7, pytest.approx(0.875, abs=0.125), 0]


@pytest.mark.parametrize(("headers", "attempts"), [({}, 6), ({"Retry-After": "3600"}, 1)])
def test_retries_are_bounded(embedder, server, waits, headers, attempts):
    server.script = [(429, headers, {})] * attempts
    with pytest.raises(EmbeddingFailed, match="answered 429"):
        embedder.embed(["x"])
    assert len(server.requests) == attempts


def test_a_redirect_is_not_followed(embedder, server):
    server.script = [(307, {"Location": f"{server.url}/elsewhere"}, {})]
    with pytest.raises(EmbeddingFailed, match="redirect"):
        embedder.embed(["x"])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("hello", "OpenAI's format"),
        ({"data": []}, "for each text"),
        ({"data": [{"index": 1, "embedding": [1, 2, 3]}]}, "for each text"),
        ({"data": [{"index": 0, "embedding": [1, 2]}]}, "3 dimensions"),
        ({"data": [{"index": 0, "embedding": [1, 2, float("nan")]}]}, "not finite"),
    ],
)
def test_a_malformed_reply_is_never_passed_on(embedder, server, body, complaint):
    server.script = [(200, {}, body)]
    with pytest.raises(EmbeddingFailed, match=complaint):
        embedder.embed(["x"])


TEXTS = [f"text number {n}" for n in range(70)]
LONG = " ".join(f"w{n}" for n in range(300))
REFUSALS = [
    (400, {"error": {"message": "batch size is invalid"}}),
    (413, {"message": "Input validation error", "code": 413}),
    (422, {"detail": [{"msg": "invalid"}]}),
    (429, {"error": {"message": "Request too large for tiny on tokens per min"}}),
    (500, {"error": {"message": "input is too large to process. increase the physical batch size"}}),
    (500, "Internal Server Error"),
]


@pytest.fixture
def refuse(server, monkeypatch, waits):
    def when(condition, status=400, body="no"):
        usual = server.reply_to
        monkeypatch.setattr(server, "reply_to", lambda texts: (status, {}, body) if condition(texts) else usual(texts))

    return when


def vectors(embeddings):
    return [embedding.vector.tolist() for embedding in embeddings]


def over(words):
    return lambda texts: any(len(text.split()) > words for text in texts)


@pytest.mark.parametrize(("status", "body"), REFUSALS)
@pytest.mark.parametrize(
    "too_large",
    [lambda texts: len(texts) > 1, lambda texts: len(texts) > 10, lambda texts: len(" ".join(texts).split()) > 20],
    ids=["one text", "ten texts", "twenty tokens"],
)
def test_a_refused_batch_is_split_and_is_not_sent_again(embedder, server, refuse, too_large, status, body):
    refuse(too_large, status, body)
    found = embedder.embed(TEXTS)
    assert vectors(found) == list(map(stand_in_vector, TEXTS)) and not any(one.cut for one in found)
    server.requests.clear()
    embedder.embed(TEXTS)
    assert not any(map(too_large, server.requests))


@pytest.mark.parametrize(("status", "body"), REFUSALS)
def test_a_long_text_is_cut_at_the_limit_whatever_its_batch_or_what_came_before(embedder, refuse, status, body):
    refuse(over(50), status, body)
    head = stand_in_vector(" ".join(LONG.split()[:50]))
    for texts in ([LONG], [*TEXTS[:5], LONG, "x" * 2000], ["a " * 90, LONG]):
        found = dict(zip(texts, embedder.embed(texts), strict=True))
        assert (found[LONG].vector.tolist(), found[LONG].tokens) == (head, 50)
        assert [bool(one.cut) for one in found.values()] == [over(50)([text]) for text in texts]


def test_a_text_without_spaces_is_cut_too(embedder, refuse):
    refuse(lambda texts: len(texts[0]) > 500)
    (found,) = embedder.embed(["会议" * 2000])
    assert found.cut and 480 < found.vector[0] <= 500


def test_a_text_that_is_refused_for_its_words_is_not_cut(embedder, refuse):
    refuse(lambda texts: "w200" in texts[0], body={"error": {"message": "inappropriate content"}})
    with pytest.raises(EmbeddingFailed, match="inappropriate content"):
        embedder.embed([LONG])


@pytest.mark.parametrize("failures", [3, 6, 9])
def test_an_outage_that_ends_cuts_nothing(embedder, server, waits, failures):
    server.script = [(500, {}, {})] * failures
    assert vectors(embedder.embed([LONG])) == [stand_in_vector(LONG)]


def test_a_server_that_is_down_is_not_asked_for_ever_smaller_parts(embedder, server, refuse):
    refuse(lambda _: True, 500)
    with pytest.raises(EmbeddingFailed, match="answered 500"):
        embedder.embed(TEXTS)
    assert len(server.requests) == 6 + 6


def test_cut_texts_are_counted_and_are_tried_whole_again_by_the_next_run(gateway, refuse, monkeypatch):
    refuse(over(50))
    for misses in (2, 0):
        usage = gateway.usage_of("low-1", [LONG, "short"], cached=True)
        assert (usage.cache_misses, usage.cut_texts) == (misses, 1)
    monkeypatch.undo()
    usage = gateway.usage_of("raised-1", [LONG, "short"], cached=True)
    assert (usage.cache_misses, usage.cut_texts, usage.tokens) == (1, None, 301)


@pytest.mark.parametrize(
    "body",
    [
        {"data": [{"embedding": [1, 2, 3]}, {"embedding": [4, 5, 6]}], "usage": None},
        {"data": [{"index": 1, "embedding": [4, 5, 6]}, {"embedding": [1, 2, 3]}], "usage": {}},
        {"data": [{"index": 0, "embedding": [n, n + 1, n + 2]} for n in (1, 4)], "usage": {"prompt_tokens": -1}},
        {"data": [{"embedding": base64.b64encode(np.float32([n, n + 1, n + 2]).tobytes()).decode()} for n in (1, 4)]},
    ],
)
def test_a_reply_may_leave_out_indexes_and_usage_or_be_in_base64(embedder, server, body):
    server.script = [(200, {}, body)]
    found = embedder.embed(["a", "b"])
    assert vectors(found) == [[1, 2, 3], [4, 5, 6]] and [one.tokens for one in found] == [None, None]


def test_a_server_that_refuses_the_encoding_format_gets_none(server, refuse, tmp_path):
    refuse(lambda _: "encoding_format" in server.body)
    assert vectors(UpstreamEmbedder(server.url, "tiny", None, tmp_path).embed(["x"])) == [stand_in_vector("x")]
