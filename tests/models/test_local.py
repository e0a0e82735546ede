import json

import numpy as np
import pytest

from memcurve_models.local import LocalEmbedder
from memcurve_models.model_files import read_model_files
from memcurve_models.settings import EmbedderSettings, ModelUnavailable


@pytest.fixture(scope="module")
def model(minilm):
    return LocalEmbedder(minilm, EmbedderSettings(path=minilm))


@pytest.fixture
def folder(tmp_path):
    """Files in a model's places, with nothing to run in them."""
    write(tmp_path, {"model.onnx": "weights", "tokenizer.json": {}, "config.json": {"max_position_embeddings": 514}})
    write(tmp_path, {"1_Pooling/config.json": {"pooling_mode": "mean"}})
    return tmp_path


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def test_a_paraphrase_is_nearer_than_another_subject(model):
    texts = ["Who owns the billing service?", "Maria is responsible for payments.", "It rained all night."]
    question, paraphrase, other = (embedding.vector for embedding in model.embed(texts))
    assert question @ question == pytest.approx(1, abs=1e-5)
    assert question @ paraphrase > question @ other + 0.2


def test_a_vector_does_not_depend_on_its_batch(model):
    texts = [f"note {n} " * n for n in (90, 1, 40, 0, 200, 7, 120, 60)]
    together = [embedding.vector for embedding in model.embed(texts)]
    np.testing.assert_allclose(together, [model.embed([text])[0].vector for text in texts], atol=1e-5)


def test_minilm_reads_256_tokens_and_tells_when_it_cuts(model):
    fits, other_ending, over = model.embed(["cat " * 254, "cat " * 253 + "dog", "cat " * 254 + "dog"])
    assert [(fits.tokens, fits.cut), (over.tokens, over.cut)] == [(256, False), (256, True)]
    np.testing.assert_allclose(over.vector, fits.vector, atol=1e-6)
    assert not np.allclose(other_ending.vector, fits.vector, atol=1e-4)


def test_the_plans_limit_and_pooling_take_effect(minilm, model):
    other = LocalEmbedder(minilm, EmbedderSettings(token_limit=16, pooling="cls"))
    assert other.embed(["cat " * 20])[0].tokens == 16
    assert other.embed(["a cat"])[0].vector @ model.embed(["a cat"])[0].vector < 0.9


def test_sentence_transformers_files_set_the_limit_and_pooling(folder):
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    write(folder, {"sentence_bert_config.json": {"max_seq_length": 100}, "1_Pooling/config.json": pooling})
    files = read_model_files(folder, EmbedderSettings(path=folder))
    assert (files.token_limit, files.pooling) == (100, "cls")


@pytest.mark.parametrize(("stated", "limit"), [(512, 512), (1e30, 514)])
def test_otherwise_the_limit_is_the_lowest_stated(folder, stated, limit):
    write(folder, {"tokenizer_config.json": {"model_max_length": stated}})
    assert read_model_files(folder, EmbedderSettings(path=folder)).token_limit == limit


@pytest.mark.parametrize(
    ("files", "settings", "changes"),
    [
        ({"model.onnx": "other"}, {}, True),
        ({"model.onnx_data": "more"}, {}, True),
        ({"tokenizer.json": []}, {}, True),
        ({}, {"token_limit": 64}, True),
        ({"1_Pooling/config.json": {}}, {"pooling": "cls"}, True),
        ({}, {"name": "label"}, False),
    ],
)
def test_identity_follows_what_affects_vectors(folder, files, settings, changes):
    before = read_model_files(folder, EmbedderSettings(path=folder)).identity()
    write(folder, files)
    assert (read_model_files(folder, EmbedderSettings(path=folder, **settings)).identity() != before) == changes


@pytest.mark.parametrize(("name", "changes"), [("model.onnx.data", True), ("README.md", False)])
def test_identity_follows_the_tensors_in_any_file_that_the_graph_names(folder, name, changes):
    write(folder, {"model.onnx": "location model.onnx.data", name: "one"})
    before = read_model_files(folder, EmbedderSettings(path=folder)).identity()
    write(folder, {name: "two"})
    assert (read_model_files(folder, EmbedderSettings(path=folder)).identity() != before) == changes


@pytest.mark.parametrize(
    ("files", "settings", "complaint"),
    [
        ({}, {}, "does not run"),
        ({"1_Pooling/config.json": {}}, {}, "set models.embedder.pooling"),
        ({}, {"token_limit": 600}, "at most 514"),
        ({"config.json": {}}, {}, "no token limit"),
        ({"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}, {}, "pools by max_tokens"),
        ({"1_Pooling/config.json": {"pooling_mode": "cls"}}, {"pooling": "mean"}, "cls, not mean"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, {}, "Dense layer"),
    ],
)
def test_a_model_that_cannot_be_run_as_meant_is_refused(folder, files, settings, complaint):
    write(folder, files)
    with pytest.raises(ModelUnavailable, match=complaint):
        LocalEmbedder(folder, EmbedderSettings(path=folder, **settings))
