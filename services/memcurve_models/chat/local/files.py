"""A language model's files: in a folder, or in Hugging Face's standard cache."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, hf_hub_url, snapshot_download, try_to_load_from_cache

from memcurve_models.embedder import identity_of
from memcurve_models.hub import reach
from memcurve_models.settings import ModelUnavailable

_WANTED = ("*.json", "*.safetensors", "*.jinja", "*.model", "*.txt")
_REMEDY = "set `path` to a folder that holds the model, or write NAME=URL for a server"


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
    hashes = []
    for file in sorted(file for pattern in _WANTED for file in folder.glob(pattern)):
        with file.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return identity_of(*hashes)


def _from_hub(name: str) -> Path:
    try:
        hf_hub_url(name, "config.json")  # A malformed name is the cause even when there is no network.
        if isinstance(config := try_to_load_from_cache(name, "config.json"), str) and _is_whole(Path(config).parent):
            return Path(config).parent
        if constants.HF_HUB_OFFLINE:
            raise ModelUnavailable(f"{name} is not in the cache and HF_HUB_OFFLINE is set; unset it, or {_REMEDY}.")
        reach(name, _REMEDY)
        # config.json last, so that an interrupted download never looks whole.
        snapshot_download(name, allow_patterns=list(_WANTED), ignore_patterns=["*/*", "config.json"])
        return Path(str(snapshot_download(name, allow_patterns=["config.json"])))
    except ModelUnavailable:
        raise
    except Exception as error:  # The hub lets through the errors of whichever HTTP library it uses.
        cause = str(error).partition("\n")[0].rstrip(".") or "no answer in time"
        raise ModelUnavailable(
            f"The model {name} could not be downloaded ({cause}); check the name and the network, or {_REMEDY}."
        ) from error


def _is_whole(folder: Path) -> bool:
    weights = {"model.safetensors"}
    with suppress(OSError, ValueError, LookupError):
        weights = set(json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"].values())
    return all((folder / file).is_file() for file in ("config.json", "tokenizer_config.json", *weights))
