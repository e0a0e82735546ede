"""A model's folder: getting it through Hugging Face's standard cache, and reading how it is to be run."""

import hashlib
import json
import mmap
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from memcurve_models.embedder import identity_of
from memcurve_models.settings import DEFAULT_MODEL, EmbedderSettings, ModelUnavailable, Pooling

WEIGHTS = ("onnx/model.onnx", "model.onnx")
SAFETENSORS = "model.safetensors"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
_TOKENIZER_CONFIG = "tokenizer_config.json"
_SENTENCE_CONFIG = "sentence_bert_config.json"
_POOLING_CONFIG = "1_Pooling/config.json"
_MODULES = "modules.json"
OPTIONAL_FILES = (_TOKENIZER_CONFIG, _SENTENCE_CONFIG, _POOLING_CONFIG, _MODULES)

# Its makers' limit, which its ONNX export does not carry: that says 512 in one file and 128 in another.
_MINILM_LIMIT = 256
_MINILM_SHAPE = {"hidden_size": 384, "num_hidden_layers": 6}
# transformers writes 1e30 for "no limit".
_LARGEST_REAL_LIMIT = 1_000_000
_POOLINGS: dict[str, Pooling] = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls"}
_MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
_REPOSITORIES = {DEFAULT_MODEL: _MINILM_ONNX, f"sentence-transformers/{DEFAULT_MODEL}": _MINILM_ONNX}
_REACH_S = 10


@dataclass(frozen=True)
class ModelFiles:
    weights: Path
    tokenizer: Path
    token_limit: int
    pooling: Pooling

    def identity(self) -> str:
        usual = Path(external_weights(str(self.weights)))
        others = sorted({file for file in self.weights.parent.iterdir() if file.is_file()} - {self.weights, usual})
        # An export may keep its tensors in files of any name, which its graph then holds.
        with self.weights.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as graph:
            named = [file for file in others if graph.find(os.fsencode(file.name)) >= 0]
        files = (self.weights, usual, *named, self.tokenizer)
        return identity_of(*(file_sha256(file) for file in files if file.exists()), self.token_limit, self.pooling)


def external_weights(weights: str) -> str:
    """Where an export too large for one file keeps its tensors."""
    return f"{weights}_data"


def holds_minilm(folder: Path) -> bool:
    """False for an empty or absent folder. Any other content is refused, as it would run under MiniLM's name."""
    if not any(folder.glob("[!.]*")):
        return False
    if onnx_weights(folder) is None:
        fault = f"lacks {TOKENIZER} or {WEIGHTS[0]}"
    elif any(read_json(folder / CONFIG).get(key) != size for key, size in _MINILM_SHAPE.items()):
        fault = f"has no {CONFIG} that describes {DEFAULT_MODEL}"
    else:
        return True
    raise ModelUnavailable(
        f"MEMCURVE_MODEL_FOLDER ({folder}) {fault}; put that model's files there (not links to them), or unset it."
    )


def onnx_weights(folder: Path) -> Path | None:
    """None unless the folder has a tokenizer too."""
    if not (folder / TOKENIZER).is_file():
        return None
    return next((folder / file for file in WEIGHTS if (folder / file).is_file()), None)


def read_model_files(folder: Path, settings: EmbedderSettings) -> ModelFiles:
    weights = onnx_weights(folder)
    if weights is None:
        fault = "holds no model" if folder.is_dir() else "is not a folder"
        raise ModelUnavailable(
            f"{folder} {fault}; set models.embedder.path to a folder with {TOKENIZER} and {' or '.join(WEIGHTS)}."
        )
    for module in read_json(folder / _MODULES):
        kind = module["type"].rpartition(".")[2]
        if kind not in ("Transformer", "Pooling", "Normalize"):
            raise ModelUnavailable(
                f"The model {settings.name} has a {kind} layer, which the gateway does not run; "
                "serve it yourself and set models.embedder.url."
            )
    return ModelFiles(weights, folder / TOKENIZER, _token_limit(folder, settings), _pooling(folder, settings))


def _is_minilm(folder: Path, settings: EmbedderSettings) -> bool:
    return DEFAULT_MODEL in (Path(settings.name).name, Path(read_json(folder / CONFIG).get("_name_or_path", "")).name)


def _token_limit(folder: Path, settings: EmbedderSettings) -> int:
    config = read_json(folder / CONFIG)
    positions = config.get("max_position_embeddings")
    if settings.token_limit:
        if positions and settings.token_limit > positions:
            raise ModelUnavailable(
                f"The model {settings.name} reads at most {positions} tokens; lower models.embedder.token_limit."
            )
        return settings.token_limit
    if limit := read_json(folder / _SENTENCE_CONFIG).get("max_seq_length"):
        return int(limit)
    if _is_minilm(folder, settings):
        return _MINILM_LIMIT
    if limit := stated_token_limit(folder):
        return limit
    raise ModelUnavailable(f"The files in {folder} state no token limit; set models.embedder.token_limit.")


def stated_token_limit(folder: Path) -> int | None:
    positions = read_json(folder / CONFIG).get("max_position_embeddings")
    stated = (positions, read_json(folder / _TOKENIZER_CONFIG).get("model_max_length"))
    return min((int(limit) for limit in stated if limit and limit <= _LARGEST_REAL_LIMIT), default=None)


def _pooling(folder: Path, settings: EmbedderSettings) -> Pooling:
    config = read_json(folder / _POOLING_CONFIG)
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    stated = str(config.get("pooling_mode") or " and ".join(flags))
    if not stated:
        if settings.pooling or _is_minilm(folder, settings):
            return settings.pooling or "mean"
        raise ModelUnavailable(
            f"The model {settings.name} has no {_POOLING_CONFIG} that says how it pools, and a guess could spoil its "
            "vectors; set models.embedder.pooling to mean or cls, as the original model's card says."
        )
    if stated not in _POOLINGS:
        raise ModelUnavailable(
            f"The model {settings.name} pools by {stated}, and the gateway only by mean or cls; "
            "serve it yourself and set models.embedder.url."
        )
    if settings.pooling not in (None, _POOLINGS[stated]):
        raise ModelUnavailable(
            f"The model {settings.name} pools by {_POOLINGS[stated]}, not {settings.pooling}; "
            "remove models.embedder.pooling."
        )
    return _POOLINGS[stated]


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ModelUnavailable(f"{file} is not JSON ({error}); get the model's files again.") from error


def file_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def fetch(name: str, default_model: Path | None = None) -> Path:
    """The model's folder. A cached model costs no network call, nor does the default one if `default_model` has it."""
    repository = _REPOSITORIES.get(name, name)
    if repository == _MINILM_ONNX and default_model and holds_minilm(default_model):
        return default_model
    return _fetch(name, repository, WEIGHTS, "embedder")


def fetch_reranker(name: str) -> Path:
    return _fetch(name, name, (SAFETENSORS, *WEIGHTS), "reranker")


def _fetch(name: str, repository: str, weights: Sequence[str], role: str) -> Path:
    otherwise = f"set models.{role}.path to a folder that holds the model"
    try:
        return _cached(repository, weights) or _download(repository, weights, otherwise)
    except ModelUnavailable:
        raise
    except HFValidationError as error:
        raise ModelUnavailable(
            f"{name!r} is not a Hugging Face repository id; write it as owner/model, or {otherwise}."
        ) from error
    except Exception as error:  # The hub lets through the errors of whichever HTTP library it uses.
        cause = str(error).partition("\n")[0].rstrip(".") or "no answer in time"
        raise ModelUnavailable(
            f"The model {name} could not be downloaded ({cause}); check the network and the disk, or {otherwise}."
        ) from error


def _cached(repository: str, weights: Sequence[str]) -> Path | None:
    config = try_to_load_from_cache(repository, CONFIG)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return folder if (folder / TOKENIZER).is_file() and any((folder / file).is_file() for file in weights) else None


def _download(repository: str, kinds: Sequence[str], otherwise: str) -> Path:
    hf_hub_url(repository, CONFIG)  # A malformed name is the cause even when there is no network.
    if constants.HF_HUB_OFFLINE:
        raise ModelUnavailable(
            f"The model {repository} is not in the cache and HF_HUB_OFFLINE is set; unset it, or {otherwise}."
        )
    reach(repository, otherwise)
    # Own weights serve only for a BERT, so an export is fetched beside them.
    own = SAFETENSORS in kinds and _download_file(repository, SAFETENSORS)
    weights = next((file for file in WEIGHTS if _download_file(repository, file)), SAFETENSORS if own else None)
    if weights:
        for file in (external_weights(weights), *OPTIONAL_FILES):
            _download_file(repository, file)
        # Last, so that an interrupted download never looks complete.
        _download_file(repository, CONFIG)
        _download_file(repository, TOKENIZER)
    if folder := _cached(repository, kinds):
        return folder
    raise ModelUnavailable(
        f"Hugging Face has no model {repository} with {WEIGHTS[0]}, {TOKENIZER} and {CONFIG}; "
        "check the name, or pick a repository with an fp32 ONNX export."
    )


def reach(repository: str, otherwise: str) -> None:
    """Fails within seconds where there is no network. A download would retry for minutes."""
    outcome: Future[object] = Future()

    def ask() -> None:
        try:
            outcome.set_result(get_hf_file_metadata(hf_hub_url(repository, CONFIG), timeout=_REACH_S))
        except Exception as error:
            outcome.set_exception(error)

    # A socket's timeout covers no name look-up, and starts again for each of a host's addresses.
    threading.Thread(target=ask, daemon=True).start()
    try:
        outcome.result(_REACH_S)
    except HfHubHTTPError as error:
        if error.response.status_code not in (401, 403, 404):
            raise
        raise ModelUnavailable(
            f"Hugging Face answered {error.response.status_code} for the model {repository}; "
            f"check the name, set HF_TOKEN if it is private, or {otherwise}."
        ) from error


def _download_file(repository: str, file: str) -> bool:
    """False if the repository has no such file."""
    try:
        hf_hub_download(repository, file)
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        # A mirror's plain 404 arrives wrapped as a failure to connect.
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(answer, HfHubHTTPError) and answer.response.status_code == 404:
            return False
        raise
    return True
