"""What a system's folder says of it in system.yaml. Reading this runs none of the system's code."""

import math
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, field_validator, model_validator

from memcurve_contract.wire import Concurrency

_PACKAGED = Path(__file__).with_name("systems")
# libyaml is ten times as fast, and every command that names a system reads them all.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "int": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
    "bool": ((bool,), "true or false"),
    "str": ((str,), "a string"),
    "path": ((str,), "a path"),
    "url": ((str,), "a URL"),
    "command": ((str,), "a command line"),
    "image": ((str,), "an image's name"),
    "mapping": ((dict,), "keys with values"),
}
_OWN_TO_A_VARIANT = ("summary", "caveat", "models", "verified", "capabilities", "concurrency", "fault", "event_time")
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(/[^\s@?#\\]*)?", re.ASCII)
_SystemName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]
_ParameterName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]


class ManifestError(ValueError):
    """A system's folder, or a setting chosen for it, is wrong."""


class Parameter(BaseModel):
    """A setting that a plan may choose."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: Literal["int", "float", "bool", "str", "path", "url", "command", "image", "mapping"]
    default: object
    local_default: object = None
    """Takes the default's place under the local launcher, where the standard choice needs containers."""
    always_named: bool = False
    """Stands in the `params` of results even where the plan did not choose it."""
    help: str
    min: float | None = None
    max: float | None = None
    choices: list[object] | None = None

    @model_validator(mode="after")
    def _default_fits(self) -> Self:
        self.accept(self.default)
        if self.local_default is not None:
            self.accept(self.local_default)
            if not self.always_named:
                raise ValueError("results must tell the two defaults apart. Add always_named: true")
        return self

    def accept(self, value: object) -> object:
        """The value in this parameter's type. Raises ValueError, saying what would do."""
        types, wanted = _TYPES[self.type]
        # Not isinstance, to which true is a whole number.
        if type(value) not in types or (isinstance(value, float) and not math.isfinite(value)):
            raise ValueError(f"{value!r} will not do. Give {wanted}")
        if self.choices is not None and value not in self.choices:
            raise ValueError(f"{value!r} will not do. Give one of {', '.join(map(repr, self.choices))}")
        if self.type == "path" and value and not str(value).startswith("/"):
            raise ValueError(f"{value!r} will not do. Give the whole path, from /")
        if self.type == "url" and value and not _URL.fullmatch(str(value)):
            raise ValueError("give an http(s) URL. It is saved with the results, so it takes no password or query")
        if not isinstance(value, int | float):
            return value
        if self.min is not None and value < self.min:
            raise ValueError(f"{value!r} is too small. Give at least {self.min:.15g}")
        if self.max is not None and value > self.max:
            raise ValueError(f"{value!r} is too large. Give at most {self.max:.15g}")
        return float(value) if self.type == "float" else value


class Need(BaseModel):
    """A back end that a system needs."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    backend: str
    """A packaged one's name, or a path from the system's folder."""
    when: dict[str, object] = {}
    """The settings under which it is needed."""
    given: list[str] = []
    """It is needed only if one of these parameters has a value."""

    @model_validator(mode="before")
    @classmethod
    def _a_name_will_do(cls, given: object) -> object:
        return {"backend": given} if isinstance(given, str) else given


class Product(BaseModel):
    """Whose software an adapter calls, and how much of it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["library", "server", "from source", "hosted"]
    version: str
    licence: str
    host: str = ""
    """Of a hosted service: where the text goes, unless the parameter `endpoint` names a stand-in."""
    advice: list[str] = []
    """The addresses of its makers' pages that the adapter follows."""
    exercised: str
    not_exercised: str
    changed: dict[str, str] = {}
    """Each setting that differs from the product's default, and why."""
    verification: str
    """What was run, against what."""
    findings: list[str] = []
    """The product's own faults and limits, as they were seen."""


class SystemManifest(BaseModel):
    """A system: its system.yaml, and the folder that holds it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: _SystemName
    summary: str
    verified: Literal["real", "real, scripted model", "client only"]
    caveat: str = ""
    """What a reader of its figures must know. It stands beside them in reports."""
    modes_off: dict[str, dict[str, object]] = {}
    """Words for its label, such as `no extraction`, each with the settings under which a main mode is off."""
    family: Literal["files", "sqlite", "postgresql"] | None = None
    """The kind of storage that it is built on, where the durability suite tries concurrent updates."""
    event_time: Literal["native", "metadata", "in text", "none"] | None = None
    """How its adapter hands over an event's time: in a field of the system's own, beside the text, in it, or not."""
    models: list[Literal["embeddings", "rerank", "chat"]] = []
    product: Product | None = None
    capabilities: list[str] | None = None
    """Those that it declares with its default settings, for listings. A run asks the system itself."""
    concurrency: Concurrency | None = None
    """Likewise: which calls it serves side by side. A packaged system that names none is serial."""
    fault: str = ""
    """The product's own fault that keeps it from passing the conformance check."""
    key_env: list[str] = []
    """The environment variables that hold its keys to a hosted service. They are passed on to it alone."""
    environment: dict[str, str] = {}
    """Variables set before the adapter is imported. `{data}` and `{models_url}` in a value are filled in."""
    programs: list[str] = []
    """What it needs on PATH under the local launcher, for listings. `node|micromamba` means either."""
    python: Annotated[str, StringConstraints(pattern=r"^3\.\d+$")] | None = None
    """The oldest Python that its requirements allow. If the lab's is older, this one comes from conda-forge."""
    one_of: list[str] = []
    """Parameters by which a plan supplies the product. It must set just one of them."""
    you_supply: str = ""
    """What else the user must bring, for listings."""
    instructions: str = ""
    """Its makers' advice to a model that drives it, which begins that model's prompt."""
    needs: list[Need] = []
    params: dict[_ParameterName, Parameter] = {}
    variants: dict[_SystemName, dict[str, object]] = {}
    """Values of parameters, and any keys of `_OWN_TO_A_VARIANT`."""
    folder: Path

    @field_validator("name", mode="before")
    @classmethod
    def _bare_null_is_a_name(cls, name: object) -> object:
        return "null" if name is None else name

    @field_validator("params")
    @classmethod
    def _k_belongs_to_the_plan(cls, params: dict[str, Parameter]) -> dict[str, Parameter]:
        if "k" in params:
            raise ValueError("k is the plan's number of hits, the same for all systems. Rename this parameter")
        return params

    @model_validator(mode="after")
    def _variants_fit(self) -> Self:
        for name in self.variants:
            if name == self.name:
                raise ValueError(f"variant {name} has the system's own name. Rename it")
            self.variant(name)
        for need in self.needs:
            self.settings(need.when)
        for when in self.modes_off.values():
            self.settings(when)
        if unknown := {*self.one_of, *(key for need in self.needs for key in need.given)} - set(self.params):
            raise ValueError(f"one_of or given names {min(unknown)}, which is no parameter. Add it to params")
        return self

    @property
    def hosted(self) -> bool:
        return self.product is not None and self.product.kind == "hosted"

    def settings(self, chosen: Mapping[str, object]) -> dict[str, object]:
        """A value for every parameter: the chosen one, checked, or else its default."""
        for name in chosen:
            if name not in self.params:
                remedy = f"Use one of: {', '.join(self.params)}" if self.params else "It takes none, so remove it"
                raise ManifestError(f"system {self.name} has no parameter {name!r}. {remedy}.")
        settings = {}
        for name, parameter in self.params.items():
            try:
                settings[name] = parameter.accept(chosen.get(name, parameter.default))
            except ValueError as error:
                raise ManifestError(f"system {self.name}, parameter {name}: {error}.") from None
        return settings

    def off_under(self, settings: Mapping[str, object]) -> list[str]:
        """Those words of `modes_off` that hold under a value for every parameter."""
        return [words for words, when in self.modes_off.items() if when.items() <= settings.items()]

    def variant(self, name: str) -> Self:
        """The same system under a variant's name, with that variant's values as its defaults."""
        if name not in self.variants:
            known = ", ".join(self.variants) or "none"
            raise ManifestError(f"system {self.name} has no variant {name!r}. Its variants are: {known}.")
        values = dict(self.variants[name])
        own = {key: values.pop(key) for key in _OWN_TO_A_VARIANT if key in values and key not in self.params}
        renamed = self.model_validate(dict(self) | own | {"name": name, "variants": {}})
        defaults = renamed.settings(values)
        params = {
            key: parameter.model_copy(update={"default": defaults[key], "local_default": None})
            for key, parameter in self.params.items()
            if key in values
        }
        return renamed.model_copy(update={"params": self.params | params})


def load_system(folder: Path) -> SystemManifest:
    """The system in a folder that holds system.yaml and adapter.py."""
    path = folder / "system.yaml"
    for needed in (path, folder / "adapter.py"):
        if not needed.is_file():
            raise ManifestError(f"{needed}: no such file. Name a folder that holds system.yaml and adapter.py.")
    try:
        written = read_yaml(path)
    except (OSError, yaml.YAMLError) as error:
        raise ManifestError(f"{path}: {' '.join(str(error).split())}. Make it a readable YAML file.") from None
    if not isinstance(written, dict):
        raise ManifestError(f"{path}: this is no mapping. Write at least the keys name, summary and verified.")
    if "folder" in written:
        raise ManifestError(f"{path}, folder: unknown key. Remove it.")
    try:
        return SystemManifest.model_validate({**written, "folder": folder.resolve()})
    except ValidationError as error:
        raise ManifestError(_describe(path, error)) from None


def packaged_systems() -> dict[str, SystemManifest]:
    """The built-in systems and their variants, by name."""
    paths = sorted(_PACKAGED.glob("*/system.yaml"))
    return dict(_systems_in(tuple((path, path.stat().st_mtime_ns) for path in paths)))


@cache
def _systems_in(files: tuple[tuple[Path, int], ...]) -> dict[str, SystemManifest]:
    """Read again only if a file has changed, as a plan looks up each of its entries."""
    systems: dict[str, SystemManifest] = {}
    for path, _ in files:
        base = load_system(path.parent)
        for system in (base, *map(base.variant, base.variants)):
            if taken := systems.get(system.name):
                raise ManifestError(f"{path}: the name {system.name} is taken by {taken.folder}. Rename one of them.")
            systems[system.name] = system
    return systems


def read_yaml(path: Path) -> object:
    """Raises OSError and YAMLError."""
    with path.open("rb") as file:
        try:
            loader = _LOADER(file)
            root = loader.get_single_node()
        except yaml.YAMLError:
            # The slow reader says better what is wrong, and where.
            file.seek(0)
            loader = yaml.SafeLoader(file)
            root = loader.get_single_node()
    _refuse_repeats(root, set())
    return root and loader.construct_document(root)


def _refuse_repeats(node: yaml.Node | None, seen: set[yaml.Node]) -> None:
    """PyYAML would keep the last of two like keys."""
    if not isinstance(node, yaml.CollectionNode) or node in seen:
        return
    seen.add(node)
    keys = set()
    for key, child in node.value if isinstance(node, yaml.MappingNode) else ((None, item) for item in node.value):
        if isinstance(key, yaml.ScalarNode):
            if key.value in keys:
                raise yaml.YAMLError(f"on line {key.start_mark.line + 1}, {key.value} is given twice")
            keys.add(key.value)
        _refuse_repeats(child, seen)


def _describe(path: Path, error: ValidationError) -> str:
    lines = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"])) or "variants"
        cause = fault["msg"].removeprefix("Value error, ").removesuffix(".")
        if fault["type"] == "missing":
            cause = "this key is missing. Add it"
        elif fault["type"] == "extra_forbidden":
            sections: dict[str, type[BaseModel]] = {"params": Parameter, "needs": Need, "product": Product}
            keys = sections.get(str(fault["loc"][0]), SystemManifest).model_fields
            cause = f"unknown key. Use one of: {', '.join(key for key in keys if key != 'folder')}"
        lines.append(f"{path}, {place}: {cause}.")
    return "\n".join(lines)
