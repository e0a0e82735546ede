import ctypes
from dataclasses import replace
from types import SimpleNamespace

import pytest

from memcurve_models import device
from memcurve_models.local import LocalEmbedder
from memcurve_models.selection import open_cache
from memcurve_models.settings import EmbedderSettings

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
GPU = "Stand-in GPU"


class StandInCuda:
    """A stand-in for NVIDIA's driver and onnxruntime's CUDA provider, which computes on the real CPU provider."""

    def __init__(self, monkeypatch):
        self.fault = None
        self.asked = []
        self.batches = []
        self._real = device.onnxruntime.InferenceSession
        driver = SimpleNamespace(
            cuInit=lambda _: 100 * (self.fault == "driver"), cuDeviceGet=lambda *_: 0, cuDeviceGetName=self._name
        )
        load = ctypes.CDLL
        monkeypatch.setattr(ctypes, "CDLL", lambda name, **how: driver if name == "libcuda.so.1" else load(name, **how))
        monkeypatch.setattr(device.onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
        monkeypatch.setattr(device.onnxruntime, "InferenceSession", self._open)

    def _name(self, buffer, *_):
        buffer.value = GPU.encode()
        return 0

    def _open(self, path, options, providers, **more):
        self.asked.append((providers[0], more))
        session = self._real(path, options, providers=[CPU], **more)
        if providers == [CPU] or self.fault == "libraries":
            return session
        if self.fault == "start":
            raise RuntimeError("CUDA driver version\nis insufficient")

        def run(outputs, inputs):
            if self.fault == "kernels":
                raise RuntimeError("no kernel image")
            self.batches.append(len(next(iter(inputs.values()))))
            return session.run(outputs, inputs)

        return SimpleNamespace(
            run=run, get_providers=lambda: [CUDA, CPU], get_inputs=session.get_inputs, get_outputs=session.get_outputs
        )


@pytest.fixture
def cuda(monkeypatch):
    return StandInCuda(monkeypatch)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("driver", "offers no device, status 100"),
        ("start", "driver version is insufficient"),
        ("libraries", "could not load its CUDA provider"),
        ("kernels", "no kernel image"),
    ],
)
def test_a_gpu_that_does_not_work_is_never_named(cuda, fault, reason):
    cuda.fault = fault
    found = device.try_gpu.__wrapped__()
    assert found["device"] == "none"
    assert reason in found["reason"]


def test_a_gpu_that_works_is_named_and_runs_true_fp32_with_no_fallback(cuda):
    assert device.try_gpu.__wrapped__() == {"device": GPU, "reason": ""}
    assert cuda.asked == [((CUDA, {"use_tf32": 0}), {"enable_fallback": False})]


@pytest.mark.slow
def test_a_gpu_takes_larger_batches_and_shares_the_cpus_identity_but_not_its_cache(cuda, minilm, tmp_path):
    on_gpu = LocalEmbedder(minilm, EmbedderSettings(precision="fp32"))
    cuda.fault = "libraries"
    fell_back = LocalEmbedder(minilm, EmbedderSettings(precision="fp32"))
    assert (on_gpu.description.device, fell_back.description.device) == (GPU, "cpu")
    assert on_gpu.description.identity == fell_back.description.identity
    open_cache(tmp_path, on_gpu).put({"cat": on_gpu.embed(["cat"] * 400)[0]}, "run")
    assert cuda.batches[-1] == 400
    assert [len(open_cache(tmp_path, model).get(["cat"], "run")) for model in (on_gpu, fell_back)] == [1, 0]


@pytest.mark.slow
def test_a_gpu_gets_the_graph_in_fp16_and_always_a_full_batch(cuda, minilm, monkeypatch):
    monkeypatch.setattr(device, "_FP16_SHAPES", replace(device._FP16_SHAPES, batch_tokens=64))
    model = LocalEmbedder(minilm, EmbedderSettings())
    assert (model.description.device, model.description.why_fp32, model.description.precision) == (GPU, "", "fp16")
    model.embed(["cat"] * 5)
    assert cuda.batches[-2:] == [4, 4]
