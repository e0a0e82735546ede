"""What a local language model needs: its files, and a Python that has torch and transformers.

Those two are too large for the lab's own environment, and pin other `tokenizers`.
"""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from huggingface_hub import constants, hf_hub_url, snapshot_download, try_to_load_from_cache
from uv import find_uv_bin

from memcurve_models.embedder import identity_of
from memcurve_models.model_files import file_sha256, reach
from memcurve_models.settings import ModelUnavailable

_WANTED = ("*.json", "*.safetensors", "*.jinja", "*.model", "*.txt")
_USE_A_FOLDER = "set `path` to a folder that holds the model, or write NAME=URL for a server"
_TRANSFORMERS = "transformers>=5.17,<6"
_FROM_PYPI = ("torch>=2.11,<3", _TRANSFORMERS)
_FROM_CONDA_FORGE = ("python=3.12", "pytorch-cpu>=2.11,<3", _TRANSFORMERS)
_NAME_A_PYTHON = "set `python` under the model to an interpreter that has torch and transformers"


def model_folder(name: str, path: Path | None) -> Path:
    """A cached model costs no network call."""
    folder = path or _from_hub(name)
    if not _is_whole(folder):
        raise ModelUnavailable(
            f"{path or name} lacks config.json, tokenizer_config.json or its weights as safetensors; "
            "pick an instruction-tuned model in the format of transformers."
        )
    return folder


def files_identity(folder: Path) -> str:
    return identity_of(*map(file_sha256, sorted(file for pattern in _WANTED for file in folder.glob(pattern))))


def _from_hub(name: str) -> Path:
    try:
        hf_hub_url(name, "config.json")  # A malformed name is the cause even when there is no network.
        if isinstance(config := try_to_load_from_cache(name, "config.json"), str) and _is_whole(Path(config).parent):
            return Path(config).parent
        if constants.HF_HUB_OFFLINE:
            raise ModelUnavailable(
                f"{name} is not in the cache and HF_HUB_OFFLINE is set; unset it, or {_USE_A_FOLDER}."
            )
        reach(name, _USE_A_FOLDER)
        # config.json last, so that an interrupted download never looks whole.
        snapshot_download(name, allow_patterns=list(_WANTED), ignore_patterns=["*/*", "config.json"])
        return Path(str(snapshot_download(name, allow_patterns=["config.json"])))
    except ModelUnavailable:
        raise
    except Exception as error:  # The hub lets through the errors of whichever HTTP library it uses.
        cause = str(error).partition("\n")[0].rstrip(".") or "no answer in time"
        raise ModelUnavailable(
            f"The model {name} could not be downloaded ({cause}); check the name and the network, or {_USE_A_FOLDER}."
        ) from error


def _is_whole(folder: Path) -> bool:
    weights = {"model.safetensors"}
    with suppress(OSError, ValueError, LookupError):
        weights = set(json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"].values())
    return all((folder / file).is_file() for file in ("config.json", "tokenizer_config.json", *weights))


def find_interpreter(chosen: Path | None, installs: Path) -> Path:
    if chosen:
        if not (chosen.is_file() and os.access(chosen, os.X_OK)):
            raise ModelUnavailable(f"{chosen} is no program; {_NAME_A_PYTHON}.")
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
        raise ModelUnavailable(
            f"torch cannot be installed in {installs} ({error.strerror}); {_NAME_A_PYTHON}."
        ) from error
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
        raise ModelUnavailable(f"torch and transformers could not be installed ({said}); {_NAME_A_PYTHON}.")
