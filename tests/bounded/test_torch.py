"""fast-weights on torch."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from memcurve.launchers.provisions import host_variables, step_command
from memcurve_adapters.installing import HOST_LIBRARIES, MissingError, conda_environment
from tests.adapters.serving import host_environment, hosted
from tests.bounded.facts import FOLDERS, answers, facts, fast_weights_with, saved, tell
from tests.conftest import missing

FOLDER = FOLDERS["fast-weights"]
TOLD = facts(600)
MIB = 2**20


@pytest.fixture
def python_with_torch(tmp_path, monkeypatch):
    if find_spec("torch"):
        return sys.executable
    packages = ["python=3.11", "pytorch-cpu", *HOST_LIBRARIES]
    try:
        folder = conda_environment(Path(os.environ["MEMCURVE_INSTALLS"]), packages, "Install memcurve[torch]")
    except MissingError as error:
        missing(str(error))
    for name, value in host_variables(tmp_path / "host").items():
        monkeypatch.setenv(name, value)
    return str(folder / "bin/python")


@pytest.fixture
def gpu():
    if not find_spec("torch") or not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs an NVIDIA GPU, and memcurve[torch]")


def assert_torch_matches_numpy(device, home):
    with hosted(FOLDER, home) as system:
        tell(system, "numpy", TOLD)
        tell(system, "begun", TOLD, 0, 300)
        expected, _ = (saved(system, "numpy"), answers(system, "numpy", TOLD)), saved(system, "begun")
    with hosted(FOLDER, home, settings=json.dumps({"library": "torch", "device": device})) as system:
        tell(system, "torch", TOLD, 0, 590)
        tell(system, "torch", TOLD, 590, batch=1)
        tell(system, "begun", TOLD, 300)
        for agent in "torch", "begun":
            assert (saved(system, agent), answers(system, agent, TOLD)) == expected
        if (maps := Path(f"/proc/{system.process.pid}/maps")).exists():
            assert "libtorch" in maps.read_text()
        (state,) = (part for part in system.components("torch") if part["kind"] == "state")
        assert state["where"] == {"cpu": "ram", "cuda": "vram"}[device]


@pytest.mark.slow
def test_torch_on_the_cpu_gives_numpys_state_and_answers_to_the_bit(python_with_torch, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", python_with_torch)
    assert_torch_matches_numpy("cpu", tmp_path)


@pytest.mark.slow
def test_cuda_without_a_gpu_fails_the_preflight(python_with_torch):
    settings = json.dumps({"library": "torch", "device": "cuda"})
    ended = subprocess.run(
        step_command("preflight", FOLDER, python_with_torch),
        env=host_environment(settings=settings) | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 2 and "finds no CUDA device. Install an NVIDIA driver" in ended.stderr


@pytest.mark.slow
def test_a_missing_torch_and_cuda_without_it_fail_their_cells_with_the_remedy(lab):
    # Stands in for its absence, on a machine that has it too.
    (lab.folder / "torch.py").write_text("raise ImportError('not installed')")
    without = {"name": "without", "use": "fast-weights", "params": {"library": "torch"}}
    mismatched = {"name": "mismatched", "use": "fast-weights", "params": {"device": "cuda"}}
    run = lab.run(systems=[without | {"env": {"PYTHONPATH": str(lab.folder)}}, mismatched])
    said = " ".join(run.output.split())
    assert run.status == 1 and said.count("cannot run on this machine") >= 2
    assert "pip install 'memcurve[torch]'" in said and "Set the parameter library to torch" in said


def test_on_a_gpu_cuda_gives_numpys_state_and_answers_to_the_bit(gpu, tmp_path):
    assert_torch_matches_numpy("cuda", tmp_path)


def test_on_a_gpu_vram_by_phase_rises_as_torchs_own_figure_does(gpu, lab):
    params = {"library": "torch", "device": "cuda", "state_bytes": 16 * MIB}
    folder = fast_weights_with("metered", lab.folder / "metered")
    run = lab.run(systems=[{"name": "metered", "use": str(folder), "params": params}], stages=[2000], queries=100)
    assert run.status == 0, run.output
    sizes = map(json.loads, (run.out / "sizes.jsonl").read_text().splitlines())
    reserved = {size["moment"]: size["components"][-1]["bytes"] for size in sizes}
    baseline = run.value("metered", "vram_baseline_bytes", repeat=1)
    for phase, moment in ("ingest", "idle"), ("query", "after_query"):
        # Rises, since the CUDA context is in the lab's figure alone. So are kernels that load on first use.
        measured = run.value("metered", f"vram_{phase}_peak_bytes", repeat=1) - baseline
        own = reserved[moment] - reserved["baseline"]
        assert own > 64 * MIB and measured == pytest.approx(own, abs=32 * MIB)
