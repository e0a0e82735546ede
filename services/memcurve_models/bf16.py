"""Opens an ONNX model in bfloat16 through OpenVINO, on a processor that has instructions for it."""

import sys
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memcurve_models.embedder import Vectors
from memcurve_models.engine import Engine, Feed, usable_cores

_CORES_A_STREAM = 4
_CPU_INFO = Path("/proc/cpuinfo")


def why_no_bf16() -> str:
    """Nothing where it can be tried. OpenVINO would emulate it elsewhere, more slowly than fp32 runs."""
    if not (_CPU_INFO.exists() and "avx512_bf16" in _CPU_INFO.read_text()):
        return "it takes Linux and a processor with AVX-512 bf16"
    return "" if find_spec("openvino") else "openvino is not installed"


def open_bf16(weights: Path) -> Engine:
    cores = usable_cores()
    # One stream for each core would be a little faster in bulk, and would leave a single long text with one core.
    streams = max(min(cores, 2), cores // _CORES_A_STREAM)
    model = _openvino().compile_model(
        weights,
        "CPU",
        {
            "INFERENCE_PRECISION_HINT": "bf16",
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": cores,
            # A pinned thread could not leave a core to the system that is being timed.
            "ENABLE_CPU_PINNING": False,
        },
    )
    inputs = [given.any_name for given in model.inputs]
    idle = [model.create_infer_request() for _ in range(streams)]
    free = threading.Semaphore(streams)

    def run(feed: Feed) -> Vectors:
        with free:
            request = idle.pop()
            try:
                # Its way of copying them fails beside some other C++ extensions.
                output: Vectors = request.infer({name: feed[name] for name in inputs}, share_inputs=True)[0]
            finally:
                idle.append(request)
        return output

    return Engine(run, "bf16", workers=streams)


def _openvino() -> Any:
    # Importing openvino imports its converter, which reports that to Intel. None makes an import fail, which it allows.
    modules: dict[str, Any] = sys.modules
    for name in ("openvino.tools.ovc", "openvino_telemetry"):
        modules.setdefault(name, None)
    import openvino

    return openvino
