import math
import shutil
from contextlib import ExitStack, closing

import httpx
import pytest

from memcurve_adapters.reranking import Reranker
from memcurve_models.bert_graph import bert_graph
from memcurve_models.control import GatewayControl
from memcurve_models.gateway import Gateway
from memcurve_models.model_files import read_json
from memcurve_models.reranker import LocalReranker
from memcurve_models.selection import Folders
from memcurve_models.server import create_app
from memcurve_models.settings import ModelUnavailable, RerankerSettings
from tests.models.scripted_gateway import serving

QUERY = "How many people live in Berlin?"
TEXTS = [
    "Berlin is well known for its museums.",
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
]
CARD = [-4.320078, 8.607138]
"""The logits that the model's card gives for these texts."""


@pytest.fixture(scope="module")
def control(cross_encoder, tmp_path_factory):
    with ExitStack() as stack:
        url = stack.enter_context(serving(create_app(Gateway(Folders(tmp_path_factory.mktemp("cache"))), "token")))
        control = stack.enter_context(closing(GatewayControl(url, "token")))
        with pytest.raises(ModelUnavailable, match="add rerank to `models`"):
            control.rerank("run-1", QUERY, TEXTS)
        control.select_reranker(RerankerSettings())
        yield control


def post(control, **body):
    return httpx.post(f"{control.cell_url('run-1')}/rerank", json={"query": QUERY} | body, trust_env=False)


def test_the_default_model_gives_its_makers_scores_best_first(control):
    with closing(Reranker(control.cell_url("run-1"))) as reranker:
        ranked = reranker.rank(QUERY, TEXTS)
        assert reranker.rank(QUERY, TEXTS, 1) == ranked[:1]
    assert [index for index, _ in ranked] == [1, 0]
    assert [math.log(score / (1 - score)) for _, score in sorted(ranked)] == pytest.approx(CARD, abs=1e-3)


def test_a_score_does_not_depend_on_the_other_texts_and_ties_keep_their_order(control):
    ranked = control.rerank("run-1", QUERY, ["", "cat " * 900, "half a pair \ud83d", TEXTS[1], TEXTS[1]])
    assert [index for index, _ in ranked[:2]] == [3, 4]
    assert ranked[0][1] == pytest.approx(control.rerank("run-1", QUERY, TEXTS)[0][1], abs=1e-7)


def test_it_takes_coheres_documents_and_refuses_others(control):
    reply = post(control, documents=[{"text": text} for text in TEXTS], top_n=1, return_documents=True, model="any")
    assert [one["document"] for one in reply.json()["results"]] == [{"text": TEXTS[1]}]
    assert post(control, documents=[]).json() == {"results": []}
    faults = [{"documents": [1]}, {"documents": TEXTS, "top_n": 0}, {"documents": TEXTS, "query": None}, {}]
    assert [post(control, **body).status_code for body in faults] == [400] * 4


@pytest.mark.parametrize(("cached", "misses"), [(False, 6), (True, 3)])
def test_pairs_are_metered_apart_from_embeddings_and_cached_where_those_are(control, cached, misses):
    control.begin_phase("run-1", "test", cached=cached)
    first, again = (control.rerank("run-1", QUERY, [*TEXTS, "cat " * 600]) for _ in range(2))
    usage = control.end_phase("run-1")
    spent = usage.reranking
    assert (first, usage.calls, spent.calls, spent.texts, spent.cut_texts) == (again, 0, 2, 6, 2)
    assert (spent.cache_misses, control.forget("run")) == (misses, 3 * cached)
    assert 2 * 512 < spent.tokens < 2 * 600 and spent.model_s > 0


@pytest.mark.slow
def test_an_onnx_export_runs_too(cross_encoder, tmp_path):
    config = read_json(cross_encoder / "config.json")
    (tmp_path / "model.onnx").write_bytes(bert_graph(cross_encoder / "model.safetensors", config))
    shutil.copy(cross_encoder / "tokenizer.json", tmp_path)
    (scored,) = LocalReranker(RerankerSettings(path=tmp_path)).embed([f'["{QUERY}", "{TEXTS[0]}"]'])
    assert scored.vector[0] == pytest.approx(CARD[0], abs=1e-3)


def test_what_is_no_cross_encoder_is_refused(minilm, tmp_path):
    for folder, why in {tmp_path: "holds no reranker", minilm: "not one score for each pair"}.items():
        with pytest.raises(ModelUnavailable, match=why):
            LocalReranker(RerankerSettings(path=folder))
