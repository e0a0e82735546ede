"""Gets a model's folder by name, through Hugging Face's standard cache."""

import threading
from concurrent.futures import Future
from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from memcurve_models.model_files import CONFIG, OPTIONAL_FILES, TOKENIZER, WEIGHTS, external_weights, holds_minilm
from memcurve_models.settings import DEFAULT_MODEL, ModelUnavailable

_MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
_REPOSITORIES = {DEFAULT_MODEL: _MINILM_ONNX, f"sentence-transformers/{DEFAULT_MODEL}": _MINILM_ONNX}
_REACH_S = 10
_USE_A_FOLDER = "set models.embedder.path to a folder that holds the model"


def fetch(name: str, default_model: Path | None = None) -> Path:
    """The model's folder. A cached model costs no network call, nor does the default one if `default_model` has it."""
    repository = _REPOSITORIES.get(name, name)
    if repository == _MINILM_ONNX and default_model and holds_minilm(default_model):
        return default_model
    try:
        return _cached(repository) or _download(repository)
    except ModelUnavailable:
        raise
    except HFValidationError as error:
        raise ModelUnavailable(
            f"{name!r} is not a Hugging Face repository id; write it as owner/model, or {_USE_A_FOLDER}."
        ) from error
    except Exception as error:  # The hub lets through the errors of whichever HTTP library it uses.
        cause = str(error).partition("\n")[0].rstrip(".") or "no answer in time"
        raise ModelUnavailable(
            f"The model {name} could not be downloaded ({cause}); check the network and the disk, or {_USE_A_FOLDER}."
        ) from error


def _cached(repository: str) -> Path | None:
    config = try_to_load_from_cache(repository, CONFIG)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    complete = (folder / TOKENIZER).exists() and any((folder / weights).exists() for weights in WEIGHTS)
    return folder if complete else None


def _download(repository: str) -> Path:
    hf_hub_url(repository, CONFIG)  # A malformed name is the cause even when there is no network.
    if constants.HF_HUB_OFFLINE:
        raise ModelUnavailable(
            f"The model {repository} is not in the cache and HF_HUB_OFFLINE is set; unset it, or {_USE_A_FOLDER}."
        )
    reach(repository, _USE_A_FOLDER)
    weights = next((file for file in WEIGHTS if _download_file(repository, file)), None)
    if weights:
        for file in (external_weights(weights), *OPTIONAL_FILES):
            _download_file(repository, file)
        # Last, so that an interrupted download never looks complete.
        _download_file(repository, CONFIG)
        _download_file(repository, TOKENIZER)
    if folder := _cached(repository):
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
