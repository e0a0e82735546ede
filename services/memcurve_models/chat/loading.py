"""From a plan's choice to the back end that serves it."""

import os
import threading
from pathlib import Path

from memcurve_models.chat.backend import ChatBackend
from memcurve_models.chat.remote.anthropic import AnthropicModel
from memcurve_models.chat.remote.openai import OpenAIModel
from memcurve_models.chat.wire import Choice
from memcurve_models.scripted.model import ScriptedModel
from memcurve_models.settings import ModelUnavailable, usable_key


class Slot:
    """One model, loaded at most once, whichever roles it has. A failure is kept."""

    def __init__(self, choice: Choice, cache: Path) -> None:
        self._choice, self._cache = choice, cache
        self._lock = threading.Lock()
        self._backend: ChatBackend | None = None
        self._failure = ""

    def load(self) -> ChatBackend:
        with self._lock:
            if self._backend is None and not self._failure:
                try:
                    self._backend = self._open()
                except ModelUnavailable as error:
                    self._failure = " ".join(str(error).split())
            if self._backend is None:
                raise ModelUnavailable(self._failure)
            return self._backend

    def close(self) -> None:
        with self._lock:
            backend, self._backend, self._failure = self._backend, None, "The run that chose this model has ended."
        if backend:
            backend.close()

    def _open(self) -> ChatBackend:
        settings = self._choice.settings
        if settings.backend == "scripted":
            return ScriptedModel(settings)
        if settings.url:
            kind = AnthropicModel if settings.backend == "anthropic" else OpenAIModel
            return kind(settings, settings.url, usable_key(settings.key_env, self._choice.key, "chat"))
        # Read once, when huggingface_hub is imported, which only a local model needs.
        os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
        from memcurve_models.chat.local.model import LocalModel

        return LocalModel(settings, Path(os.environ.get("MEMCURVE_INSTALLS") or self._cache.parent / "installs"))
