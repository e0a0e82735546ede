"""The model that a plan asks for, loaded when it is first needed."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memcurve_models.cache import EmbeddingCache
from memcurve_models.embedder import Embedder, identity_of
from memcurve_models.settings import EmbedderSettings, ModelUnavailable, RerankerSettings, usable_key
from memcurve_models.upstream import UpstreamEmbedder


class Model(NamedTuple):
    embedder: Embedder
    cache: EmbeddingCache


@dataclass(frozen=True)
class Folders:
    cache: Path
    default_model: Path | None = None
    """Where the default model may lie, in place of a download."""


@dataclass
class Selection:
    """Loads at most once: a failure is kept, or every call of a system would wait for the network again."""

    settings: EmbedderSettings | RerankerSettings
    key: str | None = field(repr=False)
    folders: Folders
    model: Model | None = field(default=None, init=False, compare=False)
    failure: str = field(default="", init=False, compare=False)
    _loading: threading.Lock = field(default_factory=threading.Lock, init=False, compare=False)

    def load(self) -> Model:
        with self._loading:
            if self.model is None and not self.failure:
                try:
                    embedder = self._embedder()
                    self.model = Model(embedder, open_cache(self.folders.cache, embedder))
                except ModelUnavailable as error:
                    self.failure = " ".join(str(error).split())
        if self.model is None:
            raise ModelUnavailable(self.failure)
        return self.model

    def _embedder(self) -> Embedder:
        settings = self.settings
        if isinstance(settings, EmbedderSettings) and settings.url:
            key = usable_key(settings.key_env, self.key, "embedding")
            with _writing(self.folders.cache):
                return UpstreamEmbedder(settings.url, settings.name, key, self.folders.cache)
        # Read once, when huggingface_hub is imported. A gateway for a server imports neither library.
        os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
        if isinstance(settings, RerankerSettings):
            from memcurve_models.reranker import LocalReranker

            return LocalReranker(settings)
        from memcurve_models.local import LocalEmbedder
        from memcurve_models.model_files import fetch

        folder = settings.path.expanduser() if settings.path else fetch(settings.name, self.folders.default_model)
        return LocalEmbedder(folder, settings)


def open_cache(folder: Path, embedder: Embedder) -> EmbeddingCache:
    # The cache holds each text's cost in seconds, so a GPU must never be charged a CPU's time, or the reverse.
    model = embedder.description
    half = [model.precision] if model.precision and model.precision != "fp32" else []
    identity = identity_of(model.identity, model.device, *half)
    with _writing(folder):
        return EmbeddingCache(folder, identity)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise ModelUnavailable(
            f"The embedding cache in {folder} cannot be opened ({error}); make the folder writable, or empty it."
        ) from error
