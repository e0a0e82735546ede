import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from memcurve.errors import InputError
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanSource
from memcurve.running.execution import _at_one_precision
from memcurve_analysis.manifest import EmbedderRecord
from memcurve_models import local
from memcurve_models.bf16 import why_no_bf16
from memcurve_models.device import open_fp32, try_gpu
from memcurve_models.engine import Shapes
from memcurve_models.local import LocalEmbedder
from memcurve_models.selection import open_cache
from memcurve_models.settings import EmbedderSettings, ModelUnavailable

SENTENCE = "Maria took over the payments service in March and it has not failed since, although nobody knows why. "
WORDS = SENTENCE.split()
TEXTS = ["", "cat " * 300, *(" ".join((WORDS * 9)[n % 7 :][:n]) for n in (*range(1, 30), *[6] * 70, 61, 62, 150))]


@pytest.fixture(scope="module")
def model(minilm):
    @cache
    def at(precision):
        on_gpu = try_gpu()["device"] != "none"
        if precision == "fp16" and not on_gpu:
            pytest.skip("needs a GPU")
        if precision == "bf16" and (lack := "a GPU is used" if on_gpu else why_no_bf16()):
            pytest.skip(f"no bf16: {lack}")
        return LocalEmbedder(minilm, EmbedderSettings(precision=precision))

    return at


def vectors(model, texts):
    return np.array([embedding.vector for embedding in model.embed(texts)])


HALVES = ["bf16", pytest.param("fp16", id="fp16-on-a-gpu")]


@pytest.mark.parametrize("precision", HALVES)
def test_in_half_precision_a_vector_has_the_same_bits_in_any_batch(model, precision):
    together = vectors(model(precision), TEXTS)
    np.testing.assert_array_equal(together[:36], [vectors(model(precision), [text])[0] for text in TEXTS[:36]])
    np.testing.assert_array_equal(together[::-3], vectors(model(precision), TEXTS[::-3]))


@pytest.mark.parametrize("precision", HALVES)
def test_half_precision_is_the_same_model_to_a_cosine_of_four_nines_with_its_own_cache(model, precision, tmp_path):
    half, exact = model(precision), model("fp32")
    ours, theirs = vectors(half, TEXTS[:36]), vectors(exact, TEXTS[:36])
    assert (ours * theirs).sum(axis=1).min() > 0.9999
    assert not np.array_equal(ours, theirs)
    assert (half.description.precision, half.description.identity) == (precision, exact.description.identity)
    open_cache(tmp_path, half).put({"cat": half.embed(["cat"])[0]}, "run")
    assert [len(open_cache(tmp_path, one).get(["cat"], "run")) for one in (half, exact)] == [1, 0]


def test_without_bf16_the_default_is_fp32_and_asking_for_it_is_refused(minilm, monkeypatch):
    if try_gpu()["device"] != "none":
        pytest.skip("a GPU is used")
    monkeypatch.setattr(local, "why_no_bf16", lambda: "an old processor")
    described = LocalEmbedder(minilm, EmbedderSettings()).description
    assert (described.precision, described.why_fp32) == ("fp32", "an old processor")
    with pytest.raises(ModelUnavailable, match=r"cannot run in bf16 here: an old processor.*--precision fp32"):
        LocalEmbedder(minilm, EmbedderSettings(precision="bf16"))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [(lambda out: out + 0.05, "a cosine of only"), (lambda out: out + 1e-5 * len(out), "depend on their batch")],
)
def test_half_precision_that_fails_its_trial_is_not_used(minilm, monkeypatch, spoil, reason):
    def spoilt(weights):
        engine = open_fp32(weights)
        return replace(engine, run=lambda feed: spoil(engine.run(feed)), precision="bf16", shapes=Shapes())

    for name, stand_in in {"why_no_bf16": str, "open_bf16": spoilt, "open_fp16": spoilt}.items():
        monkeypatch.setattr(local, name, stand_in)
    described = LocalEmbedder(minilm, EmbedderSettings()).description
    assert described.precision == "fp32"
    assert reason in described.why_fp32


@pytest.mark.skipif(bool(why_no_bf16()), reason="no bf16")
def test_openvinos_telemetry_is_never_loaded(minilm, tmp_path):
    code = f"""
import pathlib, sys
from memcurve_models.bf16 import open_bf16
open_bf16(pathlib.Path({str(minilm)!r}, "onnx/model.onnx"))
print([name for name, module in sys.modules.items() if module and "openvino" in name and "telemetry" in name])
"""
    # Should it be loaded after all, CI keeps it from sending.
    env = os.environ | {"HOME": str(tmp_path), "CI": "true"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "[]\n"


@pytest.mark.parametrize(
    "embedder", ["", "models: {embedder: a/b}", "models: {embedder: {name: a/b, precision: bf16}}"]
)
def test_the_flag_sets_the_precision_and_keeps_the_plans_embedder(tmp_path, embedder):
    (file := tmp_path / "plan.yaml").write_text(f"systems: [file-vector]\n{embedder}")
    settings = PlanSource(file, {"precision": "fp32"}).plan().models.embedder
    assert (settings.name == "a/b", settings.precision) == (bool(embedder), "fp32")
    with pytest.raises(InputError, match="--precision: this should be 'fp32'"):
        PlanSource(file, {"precision": "int8"}).plan()


@pytest.mark.parametrize(
    ("keys", "earlier", "precision"),
    [
        ({}, None, None),
        ({}, {"precision": "bf16"}, "bf16"),
        ({}, {}, "fp32"),
        ({"cluster": "127.0.0.1:6379"}, None, "fp32"),
        ({"cluster": "127.0.0.1:6379", "models": {"embedder": {"precision": "fp16"}}}, None, "fp16"),
        ({"cluster": "127.0.0.1:6379", "models": {"embedder": {"name": "a", "url": "http://127.0.0.1"}}}, None, None),
    ],
)
def test_a_resumed_run_and_a_cluster_keep_to_one_precision(keys, earlier, precision):
    record = {"name": "model", "identity": "one", "dimensions": 3, "token_limit": 8, "device": "cpu"}
    manifest = None if earlier is None else SimpleNamespace(embedder=EmbedderRecord(**record, **earlier))
    plan = Plan.model_validate({"systems": ["file-vector"], **keys})
    assert _at_one_precision(plan, manifest).models.embedder.precision == precision
