"""Which chat models a plan asks for, and what it may spend. Importing this module loads no model library."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from memcurve_models.settings import checked_key_env, checked_url

SCRIPTED = "scripted"
LOCAL = "local"
DEFAULT_LOCAL_MODEL = "Qwen/Qwen3-4B-Instruct-2507"
ANTHROPIC_URL = "https://api.anthropic.com/v1"
ANSWER_TOKENS = 256
"""The limit of a reply that the plan sets none for, from a model that does not think."""
THINKING_TOKENS = 16_384
"""What a model that thinks gets beside that."""
ROOM_TO_THINK = "room to think"
"""Among the adaptations to such a model."""

Role = Literal["reader", "judge", "chat"]
ROLES: tuple[Role, ...] = ("reader", "judge", "chat")
Backend = Literal["scripted", "local", "openai", "anthropic"]

_FOR_A_SERVER = ("key_env", "body", "omit")
_FOR_A_LOCAL_MODEL = ("path", "python", "dtype")
_SET_BY_THE_GATEWAY = ("model", "messages", "stream", "n")


def _unset(value: object) -> bool:
    return value is None


class Price(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0, exclude_if=_unset)
    """For prompt tokens that the server says it had cached; `input` unless set."""


class Cap(BaseModel):
    """What a run may spend on chat, over all its models, cells and resumptions."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    usd: float | None = Field(default=None, gt=0, exclude_if=_unset)
    tokens: int | None = Field(default=None, gt=0, exclude_if=_unset)
    calls: int | None = Field(default=None, gt=0, exclude_if=_unset)

    @model_validator(mode="before")
    @classmethod
    def _read_a_flag(cls, given: Any) -> Any:
        if isinstance(given, str) and all("=" in pair for pair in given.split(",")):
            return dict(pair.split("=", 1) for pair in given.replace(" ", "").split(","))
        if not isinstance(given, dict):
            raise ValueError("say what is capped, as usd=5 or tokens=2000000,calls=500")
        return given


class ChatSettings(BaseModel):
    """A plan's `models.reader`, `judge` or `chat`. A bare string is a `name`, or NAME=URL."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    """`scripted`, `local` or a Hugging Face repository; the name that a server knows; with `path`, a label."""
    url: str | None = Field(default=None, exclude_if=_unset)
    """The base URL of a server, in place of a local model."""
    api: Literal["openai", "anthropic"] | None = Field(default=None, exclude_if=_unset)
    """What that server speaks; OpenAI's unless set."""
    key_env: str | None = Field(default=None, exclude_if=_unset)
    body: dict[str, JsonValue] | None = Field(default=None, exclude_if=_unset)
    """Fields to set in every request to the server."""
    omit: list[str] | None = Field(default=None, exclude_if=_unset)
    """Fields to leave out of it, such as a `temperature` that the model refuses."""
    path: Path | None = Field(default=None, exclude_if=_unset)
    python: Path | None = Field(default=None, exclude_if=_unset)
    """An interpreter that has torch and transformers, in place of an environment made on first use."""
    dtype: Literal["float32", "bfloat16", "float16"] | None = Field(default=None, exclude_if=_unset)
    window: int | None = Field(default=None, ge=16, exclude_if=_unset)
    """Tokens of prompt and reply together."""
    price: Price | None = Field(default=None, exclude_if=_unset)

    @property
    def backend(self) -> Backend:
        if self.url:
            return self.api or "openai"
        return "scripted" if self.name == SCRIPTED and not self.path else "local"

    @property
    def sets_reply_limit(self) -> bool:
        """Whether `body` or `omit` overrules a request's own."""
        return bool({"max_tokens", "max_completion_tokens"} & {*(self.body or ()), *(self.omit or ())})

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, given: Any) -> Any:
        if isinstance(given, str):
            name, equals, url = given.partition("=")
            if not equals and "://" in given:
                raise ValueError("a server needs its name for the model. Write NAME=URL")
            given = {"name": name, "url": url} if equals else {"name": given}
        if not isinstance(given, dict):
            return given
        if given.get("api") == "anthropic" and not given.get("url"):
            given = given | {"url": ANTHROPIC_URL}
        if "name" not in given and isinstance(given.get("path"), str | Path):
            return given | {"name": Path(given["path"]).resolve().name}
        if given.get("name") == LOCAL and not (given.get("url") or given.get("path")):
            return given | {"name": DEFAULT_LOCAL_MODEL}
        return given

    _check_url = field_validator("url")(checked_url)
    _check_key_env = field_validator("key_env")(checked_key_env)

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        for key in (*_FOR_A_SERVER, "api"):
            if getattr(self, key) is not None and not self.url:
                raise ValueError(f"{key} is for a server: add url, or remove {key}")
        for key in _FOR_A_LOCAL_MODEL:
            if getattr(self, key) is not None and self.backend != "local":
                raise ValueError(f"{key} is for a local model: remove it")
        for key in _SET_BY_THE_GATEWAY:
            if key in (*(self.body or ()), *(self.omit or ())):
                raise ValueError(f"the gateway sets {key} itself: remove it from body and omit")
        return self
