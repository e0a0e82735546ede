"""Opens an ONNX model on the GPU where onnxruntime's CUDA provider works, and otherwise on the CPU."""

import ctypes
import functools
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

# Read once, when onnxruntime is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

from memcurve_models.embedder import Vectors
from memcurve_models.engine import CPU, Engine, Feed, Run, Shapes, usable_cores

_CPU_PROVIDER = "CPUExecutionProvider"
_CUDA_PROVIDER = "CUDAExecutionProvider"
# TF32, the default since Ampere, keeps 10 of fp32's 23 mantissa bits, and could reorder near hits.
_CUDA_OPTIONS = {"use_tf32": 0}
_GPU_SHAPES = Shapes(step=16, batch_tokens=8192)
# Every query costs a full batch, which at this size takes a GPU little longer than starting its kernels.
_FP16_SHAPES = Shapes(step=16, batch_tokens=2048, full=True)


class Session(NamedTuple):
    runtime: onnxruntime.InferenceSession
    device: str
    """The GPU's name, or `cpu`."""
    reason: str = ""
    """Why it is not on a GPU."""


def open_fp32(weights: Path | bytes) -> Engine:
    runtime, device, reason = open_session(weights)
    return Engine(_runner(runtime), "fp32", device, reason, Shapes() if device == CPU else _GPU_SHAPES)


def with_workers(engine: Engine, weights: Path | bytes) -> Engine:
    """Batches side by side on a core each are faster than one at a time on all cores, which is best for one query."""
    if engine.device != CPU or (cores := usable_cores()) == 1:
        return engine
    one_core = _runner(_open(weights, [_CPU_PROVIDER], threads=1))
    return replace(engine, run=one_core, run_alone=engine.run, workers=cores)


def open_fp16(weights: Path) -> Engine:
    runtime = _open(in_fp16(weights), [(_CUDA_PROVIDER, _CUDA_OPTIONS), _CPU_PROVIDER])
    if _CUDA_PROVIDER not in runtime.get_providers():
        raise OSError("onnxruntime could not load its CUDA provider")
    return Engine(_runner(runtime), "fp16", _gpu_name(), shapes=_FP16_SHAPES)


def in_fp16(weights: Path) -> bytes:
    """The same graph with fp16 weights."""
    import onnx
    from onnxruntime.transformers.float16 import DEFAULT_OP_BLOCK_LIST, convert_float_to_float16

    # The parts of a layer's normalisation, whose squares can overflow.
    kept = [*DEFAULT_OP_BLOCK_LIST, "Pow", "ReduceMean", "Sqrt", "Div"]
    model = convert_float_to_float16(onnx.load(weights), keep_io_types=True, op_block_list=kept)
    return bytes(model.SerializeToString())


def _runner(runtime: onnxruntime.InferenceSession) -> Run:
    inputs, output = [given.name for given in runtime.get_inputs()], runtime.get_outputs()[0].name

    def run(feed: Feed) -> Vectors:
        found: Vectors = runtime.run([output], {name: feed[name] for name in inputs})[0]
        return found

    return run


def open_session(weights: Path | bytes) -> Session:
    # Finds CUDA's libraries in NVIDIA's wheels. It does nothing in a build for the CPU.
    onnxruntime.preload_dlls()
    if _CUDA_PROVIDER not in onnxruntime.get_available_providers():
        return _on_cpu(weights, "the installed onnxruntime has no CUDA provider")
    try:
        name = _gpu_name()
        runtime = _open(weights, [(_CUDA_PROVIDER, _CUDA_OPTIONS), _CPU_PROVIDER])
    except Exception as error:  # onnxruntime's errors share no narrower base.
        return _on_cpu(weights, f"CUDA did not start ({brief(error)})")
    # A provider whose libraries do not load is dropped with no more than a warning.
    if _CUDA_PROVIDER not in runtime.get_providers():
        return Session(runtime, CPU, "onnxruntime could not load its CUDA provider; the gateway's log says why")
    return Session(runtime, name)


@functools.cache
def try_gpu() -> dict[str, str]:
    """The GPU that runs onnxruntime's own tiny example, or `none` and why. It needs no embedding model."""
    runtime, device, reason = open_session(Path(get_example("sigmoid.onnx")))
    if device == CPU:
        return {"device": "none", "reason": reason}
    (given,) = runtime.get_inputs()
    try:
        # A GPU for which the build has no kernels opens a session, and fails only here.
        runtime.run(None, {given.name: np.zeros(given.shape, np.float32)})
    except Exception as error:
        return {"device": "none", "reason": f"CUDA does not run on the {device} ({brief(error)})"}
    return {"device": device, "reason": ""}


def _on_cpu(weights: Path | bytes, reason: str) -> Session:
    return Session(_open(weights, [_CPU_PROVIDER]), CPU, reason)


def _open(model: Path | bytes, providers: list[Any], threads: int = 0) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning threads would take CPU from the system that is being timed.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    # With fallback, a failure in mid-run would move the work to the CPU under the GPU's name.
    return onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=False)


def _gpu_name() -> str:
    """CUDA's device 0, which onnxruntime uses. NVML may number the devices differently."""
    driver = ctypes.CDLL("libcuda.so.1")
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.pointer(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
    )
    if status:
        raise OSError(f"the driver offers no device, status {status}")
    return name.value.decode()


def brief(error: Exception) -> str:
    return " ".join(str(error).split())[:400] or type(error).__name__
