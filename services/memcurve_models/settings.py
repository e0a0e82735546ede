"""Which embedder and reranker a plan asks for. Importing this module loads no model library."""

from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

DEFAULT_MODEL = "all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
UNAVAILABLE_STATUS = 3
"""The gateway's exit status when it cannot get its model. Its last line of output then says why."""

Pooling = Literal["mean", "cls"]
Precision = Literal["fp32", "bf16", "fp16"]


class ModelUnavailable(Exception):
    """The model cannot be had. The message is one sentence, with the cause and the remedy."""


def checked_url(url: str | None) -> str | None:
    if url is None:
        return None
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a base URL, such as http://127.0.0.1:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("is saved with the results, so it takes no password or query: give a key with key_env")
    return url.rstrip("/")


def checked_key_env(key_env: str | None) -> str | None:
    if key_env is not None and not key_env.isidentifier():
        raise ValueError("must be the name of an environment variable, such as OPENAI_API_KEY, and not the key")
    return key_env


def usable_key(key_env: str | None, value: str | None, kind: str) -> str | None:
    if key_env is None:
        return None
    key = (value or "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise ModelUnavailable(
            f"The environment variable {key_env} holds no usable key; set it to the {kind} server's key."
        )
    return key


class _Named(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_name(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"name": given}
        if not isinstance(given, dict) or "name" in given:
            return given
        # The default name would put MiniLM's label on another model's figures.
        if isinstance(given.get("path"), str | Path):
            return given | {"name": Path(given["path"]).resolve().name}
        if given.get("url") and "url" in cls.model_fields:
            raise ValueError("url needs name, the server's name for the model, such as text-embedding-3-small")
        return given


class RerankerSettings(_Named):
    """A plan's `models.reranker`. A bare string is a `name`."""

    name: str = Field(default=DEFAULT_RERANKER, min_length=1)
    """A Hugging Face repository; with `path`, a label."""
    path: Path | None = None
    """A folder that holds the model, in place of downloading it."""


class EmbedderSettings(_Named):
    """A plan's `models.embedder`. A bare string is a `name`."""

    name: str = Field(default=DEFAULT_MODEL, min_length=1)
    """A Hugging Face repository; with `url`, the server's name for the model; with `path`, a label."""
    path: Path | None = None
    """A folder that holds the model, in place of downloading it."""
    url: str | None = None
    """The base URL of an OpenAI-compatible server, in place of a local model."""
    key_env: str | None = None
    """The environment variable that holds that server's key."""
    token_limit: int | None = Field(default=None, ge=8)
    """Where a local model cuts a text, in place of the limit in its files."""
    pooling: Pooling | None = None
    """How a local model's token vectors become one, where its files do not say."""
    precision: Precision | None = Field(default=None, exclude_if=lambda given: given is None)
    """Of a local model's arithmetic. Unless set, half precision is used where it passes a trial."""

    _check_url = field_validator("url")(checked_url)
    _check_key_env = field_validator("key_env")(checked_key_env)

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.url is None:
            if self.key_env is not None:
                raise ValueError("key_env is for a server: add url, or remove key_env")
            return self
        for key in ("path", "token_limit", "pooling", "precision"):
            if getattr(self, key) is not None:
                raise ValueError(f"{key} is for a local model and url is for a server: remove one of them")
        return self
