"""A plan: what to measure."""

import re
import shlex
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializeAsAny,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from memcurve.plans.suites import (
    SUITES,
    Options,
    chosen_suite,
    named_data_set,
    options_model,
    own_options,
    suite_of_scenario,
    with_defaults,
)
from memcurve_analysis.controls import CONTROLS, Control
from memcurve_analysis.quantities import Count, Size
from memcurve_analysis.samples import Sparse
from memcurve_analysis.suites import DEFAULT_SUITE
from memcurve_models.chat.settings import Cap, ChatSettings, Role
from memcurve_models.settings import EmbedderSettings, RerankerSettings
from memcurve_suites.api import SYNTHETIC, Outline, Suite
from memcurve_suites.common.options import CommonOptions, Section, as_list
from memcurve_workloads.scenarios.names import is_path

_KINDS = ("use", "url", "command", "image", "compose", "fuse")
_ADDRESS = re.compile(r"(?P<host>[A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:]+\]):(?P<port>\d{1,5})", re.ASCII)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")


def _from_plan_folder(path: Path, info: ValidationInfo) -> Path:
    """A plan's paths start at its own folder, so that it runs from anywhere."""
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return (folder / path.expanduser()).resolve()


def _placed_if_path(choice: str, info: ValidationInfo) -> str:
    return str(_from_plan_folder(Path(choice), info)) if is_path(choice) else choice


def _placed_data(name: str, info: ValidationInfo) -> str:
    data_set = named_data_set(name, (info.context or {}).get("folder", Path.cwd()))
    return str(data_set.path if data_set else _from_plan_folder(Path(name), info))


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("this is no http(s) URL. Write one such as http://127.0.0.1:9000")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("a URL is saved with the results, so it takes no password or query. Give a token by token_env")
    return url.rstrip("/")


def _check_database(url: str) -> str:
    parts = urlsplit(url)
    plain_host = re.fullmatch(r"[\w.:-]+", parts.hostname or "") and "," not in parts.netloc and parts.port != 0
    if parts.scheme != "postgresql" or not plain_host or parts.password or parts.query or parts.fragment:
        raise ValueError("write it as postgresql://USER@HOST:PORT/DATABASE, and give the password by password_env")
    return url


def check_address(address: str) -> str:
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 2**16:
        raise ValueError("write the head's HOST:PORT as `ray start` prints it, such as 10.0.0.1:6379, with no ray://")
    return address


def _scalar_text(given: Any) -> Any:
    return str(given).lower() if isinstance(given, bool | int | float) else given


PlanPath = Annotated[Path, AfterValidator(_from_plan_folder)]
Choice = Annotated[str, AfterValidator(_placed_if_path)]
Url = Annotated[str, AfterValidator(_check_url)]
ContainerName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Candidates = Annotated[StrictInt, Field(ge=0, le=10_000)]
Text = Annotated[str, BeforeValidator(_scalar_text)]


class WatchEntry(Section):
    """What the lab may look at of a service that it did not start."""

    pid: StrictInt | None = Field(default=None, ge=1)
    path: Annotated[list[PlanPath], BeforeValidator(as_list)] = Field(default=[])
    containers: Annotated[list[ContainerName], BeforeValidator(as_list)] = Field(default=[])
    database: Annotated[str, AfterValidator(_check_database)] | None = None
    """A PostgreSQL URL. With `compose`, its host is the name of a service in that file."""
    password_env: str | None = None


class SystemEntry(Section):
    """One system: packaged or in a folder (`use`), at a `url`, a `command`, in containers, or fused."""

    name: str
    use: str | None = None
    params: dict[str, Any] = Field(default={})
    """A list sweeps."""
    url: Url | None = None
    token_env: str | None = None
    watch: WatchEntry | None = None
    command: list[Text] | None = Field(default=None, min_length=1)
    cwd: PlanPath | None = None
    """Where a command runs; the plan's folder unless set."""
    image: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][\w./:@-]*$")
    compose: PlanPath | None = None
    service: ContainerName | None = None
    """The one in the Compose file that answers the contract."""
    fuse: list["SystemEntry"] | None = Field(default=None, min_length=2)
    """The parts, whose rankings are fused. A bare name stands for the plan's entry of that name, if there is one."""
    port: StrictInt = Field(default=8000, ge=1, le=65535)
    """On which the image or the service listens."""
    data: str = Field(default="/data", pattern=r"^/.+")
    """Where it gets a fresh volume."""
    env: dict[str, Text] = Field(default={}, exclude=True)
    """Left out of the manifest, as it may hold keys."""
    optional: bool = False
    """Leaves the system out, with a note, where its model cannot be had."""
    until: Sparse[Count | None] = None
    """The largest stage at which it is measured."""
    rerank: Sparse[Candidates | None] = None
    """How many of its first hits the reranker orders, in place of the plan's number. 0 is none."""
    instructions: Sparse[str | None] = Field(default=None, max_length=50_000)
    """For a model that drives it, in place of those in its system.yaml."""

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None or isinstance(given, str):
            given = _entry_from_text("null" if given is None else given)
        if not isinstance(given, dict):
            raise ValueError("a system is a name, NAME=URL, or keys such as {name: mine, url: …}")
        # YAML reads a bare null as nothing.
        entry = {key: "null" if value is None and key in ("name", "use") else value for key, value in given.items()}
        if isinstance(entry.get("command"), str):
            entry["command"] = shlex.split(entry["command"])
        if "command" in entry:
            entry.setdefault("cwd", ".")
        if isinstance(use := entry.get("use"), str):
            if "/" in use:
                entry["use"] = str(_from_plan_folder(Path(use), info))
            entry.setdefault("name", Path(entry["use"]).name)
        elif "name" in entry and not entry.keys() & set(_KINDS[1:]):
            entry["use"] = entry["name"]
        return entry

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a system. Use up to 64 letters, digits and _ . + -")
        return name

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        kinds = [kind for kind in _KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError("a system takes exactly one of use, url, command, image, compose and fuse")
        applies_to = {
            "params": ("use", "fuse"),
            "optional": ("use", "fuse"),
            "watch": ("url", "compose"),
            "token_env": ("url", "command", "image", "compose", *(["use"] if "url" in self.params else [])),
            "cwd": ("command",),
            "env": ("use", "command", "image", "compose"),
            "service": ("compose",),
            "port": ("image", "compose"),
            "data": ("image", "compose"),
        }
        for key, allowed in applies_to.items():
            if getattr(self, key) != SystemEntry.model_fields[key].default and kinds[0] not in allowed:
                raise ValueError(f"{key} goes with {' or '.join(allowed)}, not with {kinds[0]}. Remove it")
        if self.rerank and self.control:
            raise ValueError("a control's order is what defines it, so it is not reranked. Remove rerank")
        if self.compose and not self.service:
            raise ValueError("compose needs service, the one that answers the contract. Add it")
        if self.compose and self.watch and (self.watch.pid or self.watch.path or self.watch.containers):
            raise ValueError("a Compose file's containers are all watched anyway. Keep only database under watch")
        return self

    @field_validator("fuse")
    @classmethod
    def _check_parts(cls, parts: list[Self] | None) -> list[Self] | None:
        for place, part in enumerate(parts or []):
            if part.fuse:
                raise ValueError(f"its part {part.name} is fused itself. List that one's parts here instead")
            if part.watch or part.optional:
                raise ValueError(f"a part takes neither watch nor optional. Remove that from {part.name}")
            if key := "until" if part.until else "rerank" if part.rerank else "":
                raise ValueError(f"{key} goes with the fused system, not with a part. Remove it from {part.name}")
            if part.name in (earlier.name for earlier in (parts or [])[:place]):
                raise ValueError(f"two parts are named {part.name}. Name them apart")
        return parts

    @property
    def control(self) -> Control | None:
        """The control that the lab plays for it, in place of starting a system."""
        return next((name for name in CONTROLS if name == self.use), None)

    @property
    def members(self) -> list["SystemEntry"]:
        """What is started or called: its parts, or else itself."""
        return self.fuse or [self]


def _entry_from_text(text: str) -> dict[str, str]:
    name, equals, url = text.partition("=")
    if equals:
        return {"name": name, "url": url}
    if "://" in text:
        raise ValueError("a service needs a name. Write NAME=URL")
    return {"use": text}


class Budget(Section):
    """What one cell may use before it is stopped."""

    time_s: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    ram: Size | None = None
    disk: Size | None = None


class Limits(Section):
    """For each of a system's containers."""

    cpus: float | None = Field(default=None, ge=0.01, allow_inf_nan=False)
    memory: Size | None = None


class Models(Section):
    """The models that all systems share."""

    embedder: EmbedderSettings = EmbedderSettings()
    reranker: Sparse[RerankerSettings | None] = None
    reader: Sparse[ChatSettings | None] = None
    judge: Sparse[ChatSettings | None] = None
    chat: Sparse[ChatSettings | None] = None
    """For the systems' own calls; the reader unless set."""
    cap: Sparse[Cap | None] = None
    replay: Sparse[PlanPath | None] = None
    """A file from `memcurve recording`, which answers the systems' own calls. `chat` gets only those that miss."""

    @property
    def chats(self) -> dict[Role, ChatSettings]:
        chosen: dict[Role, ChatSettings | None] = {
            "reader": self.reader,
            "judge": self.judge,
            "chat": self.chat or self.reader,
        }
        return {role: model for role, model in chosen.items() if model}

    @model_validator(mode="after")
    def _money_needs_prices(self) -> Self:
        for role, model in self.chats.items():
            if self.cap and self.cap.usd and not model.price:
                raise ValueError(f"cap.usd needs prices. Give {role} a price, such as {{input: 0.4, output: 1.6}}")
        return self

    @field_validator("reader", "judge", "chat")
    @classmethod
    def _place_paths(cls, model: ChatSettings | None, info: ValidationInfo) -> ChatSettings | None:
        if model is None:
            return None
        # An environment's interpreter is a link, and must not be resolved.
        python = model.python and _from_plan_folder(model.python.parent, info) / model.python.name
        return model.model_copy(update={"path": model.path and _from_plan_folder(model.path, info), "python": python})

    @field_validator("embedder", "reranker")
    @classmethod
    def _place_folder(cls, model: EmbedderSettings | RerankerSettings | None, info: ValidationInfo) -> Any:
        return model and model.model_copy(update={"path": model.path and _from_plan_folder(model.path, info)})


class Plan(Section):
    """The keys are those of `memcurve run`'s flags."""

    systems: list[SystemEntry] = Field(min_length=1)
    suite: str = Field(default=DEFAULT_SUITE, examples=list(SUITES))
    """A built-in one's name, or the path of a suite's folder."""
    scenarios: Annotated[list[Choice], BeforeValidator(as_list), Field(min_length=1)] | None = Field(
        default=None, exclude_if=lambda chosen: chosen is None
    )
    """Built-in scenarios or categories by name, and files or folders by path."""
    workload: str = SYNTHETIC
    questions: PlanPath | None = None
    stages: list[Count] | None = Field(default=None, min_length=1)
    queries: Count | None = None
    k: Count = 10
    rerank: Sparse[Candidates | None] = None
    """How many of each system's first hits the reranker orders. Controls are left as they are."""
    repeats: Count = 1
    seed: StrictInt = Field(default=0, ge=0, lt=2**63)
    out: PlanPath | None = None
    launcher: Literal["local", "docker"] = "local"
    """For packaged systems and folders. Any other entry says by its kind how it is started."""
    server: Url | None = None
    cluster: Sparse[Annotated[str, AfterValidator(check_address)] | None] = None
    """The head of a Ray cluster, whose nodes measure the cells."""
    no_text: bool = False
    timed: bool = Field(default=True, exclude_if=lambda timed: timed)
    """If not, only quality, disk and tokens are measured, and agents and cells go side by side."""
    budget: Budget = Budget()
    limits: Limits = Limits()
    options: Annotated[CommonOptions, SerializeAsAny()] = Field(default={}, validate_default=True)
    models: Models = Models()

    @model_validator(mode="before")
    @classmethod
    def _suite_follows_scenarios(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, dict) and given.get("scenarios") and "suite" not in given:
            return given | {"suite": suite_of_scenario(_placed_if_path(str(as_list(given["scenarios"])[0]), info))}
        return given

    @field_validator("systems", mode="before")
    @classmethod
    def _one_system_is_a_list(cls, given: Any) -> Any:
        return [] if given is None else as_list(given)

    @field_validator("systems")
    @classmethod
    def _look_up_parts(cls, systems: list[SystemEntry]) -> list[SystemEntry]:
        of_the_whole = {"watch": None, "optional": False, "until": None, "rerank": None}
        named = {one.name: one.model_copy(update=of_the_whole) for one in systems if not one.fuse}

        def meant(part: SystemEntry) -> SystemEntry:
            return named.get(part.name, part) if part.use == part.name and not (part.params or part.env) else part

        return [one.model_copy(update={"fuse": list(map(meant, one.fuse))}) if one.fuse else one for one in systems]

    @field_validator("stages", mode="before")
    @classmethod
    def _split_stages(cls, given: Any) -> Any:
        return given.split(",") if isinstance(given, str) else None if given is None else as_list(given)

    @field_validator("stages")
    @classmethod
    def _stages_grow(cls, stages: list[int] | None) -> list[int] | None:
        if any(earlier >= later for earlier, later in pairwise(stages or [])):
            raise ValueError("each stage must be larger than the one before. Write them as 1k,10k,100k")
        return stages

    @field_validator("suite")
    @classmethod
    def _place_suite(cls, suite: str, info: ValidationInfo) -> str:
        """Imports nothing, since not everything that is read as a plan is the user's own."""
        placed = str(_from_plan_folder(Path(suite), info)) if "/" in suite else suite
        options_model(chosen_suite(placed))
        return placed

    @field_validator("options", mode="plain", json_schema_input_type=Options)
    @classmethod
    def _read_options(cls, given: Any, info: ValidationInfo) -> CommonOptions:
        if "suite" not in info.data:
            return Options()
        suite = chosen_suite(info.data["suite"])
        options = with_defaults(suite, options_model(suite).model_validate(given, context=info.context))
        return options.model_copy(update={key: _placed_data(name, info) for key, name in options.files.items()})

    @field_validator("workload")
    @classmethod
    def _place_workload(cls, workload: str, info: ValidationInfo) -> str:
        return workload if workload == SYNTHETIC else _placed_data(workload, info)

    @property
    def chosen_suite(self) -> Suite[Any]:
        return chosen_suite(self.suite)

    @property
    def suite_folder(self) -> Path | None:
        """Of a suite that is not built in."""
        return None if self.suite in SUITES else Path(self.suite)

    @property
    def outline(self) -> Outline:
        outline = self.chosen_suite.outline(own_options(self.chosen_suite, self.options))
        return replace(outline, fresh_stages=True) if self.options.spread else outline

    def reranked(self, entry: SystemEntry) -> int:
        """How many of the entry's hits."""
        if entry.rerank is not None:
            return entry.rerank
        return 0 if entry.control or entry.use in ("null", "recent") else self.rerank or 0

    @property
    def members(self) -> list[SystemEntry]:
        """Every entry that is started or called, the parts of fused systems among them."""
        return [member for entry in self.systems for member in entry.members]


def add_env(written: list[dict[str, Any]], entries: list[SystemEntry]) -> None:
    """Puts back into dumped entries the `env` that a dump leaves out."""
    for dumped, entry in zip(written, entries, strict=True):
        if entry.env:
            dumped["env"] = entry.env
        if entry.fuse:
            add_env(dumped["fuse"], entry.fuse)
