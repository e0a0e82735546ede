"""A Python that has torch and transformers. They are too large for the lab's own, and pin other `tokenizers`."""

import fcntl
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from uv import find_uv_bin

from memcurve_models.embedder import identity_of
from memcurve_models.settings import ModelUnavailable

_TRANSFORMERS = "transformers>=5.17,<6"
_FROM_PYPI = ("torch>=2.11,<3", _TRANSFORMERS)
_FROM_CONDA_FORGE = ("python=3.12", "pytorch-cpu>=2.11,<3", _TRANSFORMERS)
_REMEDY = "set `python` under the model to an interpreter that has torch and transformers"


def find_interpreter(chosen: Path | None, installs: Path) -> Path:
    if chosen:
        if not (chosen.is_file() and os.access(chosen, os.X_OK)):
            raise ModelUnavailable(f"{chosen} is no program; {_REMEDY}.")
        return chosen
    if find_spec("torch") and find_spec("transformers"):
        return Path(sys.executable)
    # PyPI's torch for Linux brings 3 GB of CUDA's libraries.
    has_gpu = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()
    micromamba = None if has_gpu else shutil.which("micromamba")
    key = identity_of(*_FROM_CONDA_FORGE) if micromamba else identity_of(*_FROM_PYPI, sys.version, bool(has_gpu))
    folder = installs / f"chat-{key[:16]}"
    try:
        installs.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Environments cannot be moved into place, so a mark tells a whole one from what a kill left.
            if not (folder / ".complete").exists():
                shutil.rmtree(folder, ignore_errors=True)
                _install(folder, micromamba)
                (folder / ".complete").touch()
    except OSError as error:
        raise ModelUnavailable(f"torch cannot be installed in {installs} ({error.strerror}); {_REMEDY}.") from error
    return folder / "bin/python"


def _install(folder: Path, micromamba: str | None) -> None:
    if micromamba:
        channel = ("--override-channels", "--channel", "conda-forge")
        _run(micromamba, "create", "--quiet", "--yes", "--prefix", folder, *channel, *_FROM_CONDA_FORGE)
        return
    uv = (find_uv_bin(), "--quiet", "--no-config")
    _run(*uv, "venv", "--python", sys.executable, folder)
    install = (*uv, "pip", "install", "--python", folder / "bin/python", *_FROM_PYPI)
    try:
        # The build that suits the driver, from PyTorch's own index, which a mirror of PyPI may not reach.
        _run(*install, "--torch-backend", "auto")
    except ModelUnavailable:
        _run(*install)


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = " ".join(done.stderr.strip().splitlines()[-4:])
        raise ModelUnavailable(f"torch and transformers could not be installed ({said}); {_REMEDY}.")
