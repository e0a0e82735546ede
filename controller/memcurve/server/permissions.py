"""What a posted plan may not ask for. Judged on the raw JSON, so that no reply tells whether a file exists."""

import re
from collections.abc import Iterator
from typing import Any

from memcurve.plans.suites import DATA_SETS, SUITES
from memcurve.server.problems import Fault
from memcurve.server.settings import Policy
from memcurve.server.uploads import is_upload_id
from memcurve_adapters.manifest import packaged_systems
from memcurve_models.chat.settings import ROLES, SCRIPTED
from memcurve_suites.api import SYNTHETIC, Location
from memcurve_suites.common.options import FILE_OPTIONS
from memcurve_workloads.scenarios.names import is_path

_TOKEN_VARIABLE = re.compile(r"MEMCURVE_TOKEN_[A-Za-z0-9_]+")
_MODEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_UPLOAD_FIRST = "this is no id from POST /v1/workloads, so it names a path on the server"
_FOLDER_OF_CODE = "this runs code from a folder on the server", ("commands", "paths")
_PARAMETER_EFFECTS: dict[str, tuple[str, tuple[str, ...]]] = {
    "path": ("this loads what a path on the server holds", ("commands", "paths")),
    "command": ("this runs a program on the server", ("commands",)),
    "image": ("this runs an image on the server", ("images",)),
    "url": ("the system's own process calls this, where the server cannot check the address", ("commands",)),
}

_Need = tuple[Location, str, tuple[str, ...]]
"""A place in the plan, what it does to the server, and the permissions that this takes."""


def forbidden(plan: dict[str, Any], policy: Policy) -> Iterator[Fault]:
    for location, effect, needed in _needs(plan, policy):
        if lacking := [permission for permission in needed if permission not in policy.allowed]:
            remedy = f"Leave it out, or have the operator add {' and '.join(lacking)} to MEMCURVE_ALLOW"
            yield Fault.at(location, f"{effect}. {remedy}.")
    if plan.get("server") is not None:
        yield Fault.at(["server"], "a posted plan runs on the server that gets it. Remove this key.")
    yield from foreign_variable(["models", "embedder", "key_env"], _encoder(plan, "embedder").get("key_env"))
    for location, model in _chat_models(plan):
        yield from foreign_variable([*location, "key_env"], model.get("key_env"))
    for location, entry in _entries(plan):
        yield from foreign_variable([*location, "token_env"], entry.get("token_env"))
        yield from foreign_variable([*location, "watch", "password_env"], _section(entry, "watch").get("password_env"))


def foreign_variable(location: Location, name: object) -> Iterator[Fault]:
    if name is not None and not (isinstance(name, str) and _TOKEN_VARIABLE.fullmatch(name)):
        yield Fault.at(location, "the server reads only variables named MEMCURVE_TOKEN_*. Name one of those.")


def _needs(plan: dict[str, Any], policy: Policy) -> Iterator[_Need]:
    if plan.get("workload") not in (None, SYNTHETIC, *DATA_SETS) and not is_upload_id(plan["workload"]):
        yield ["workload"], _UPLOAD_FIRST, ("paths",)
    if plan.get("questions") is not None and not is_upload_id(plan["questions"]):
        yield ["questions"], _UPLOAD_FIRST, ("paths",)
    for key in FILE_OPTIONS:
        name = _section(plan, "options").get(key)
        if isinstance(name, str) and name not in DATA_SETS and not is_upload_id(name):
            yield ["options", key], _UPLOAD_FIRST, ("paths",)
    for choice in chosen if isinstance(chosen := plan.get("scenarios"), list) else [chosen]:
        if isinstance(choice, str) and is_path(choice):
            yield ["scenarios"], _UPLOAD_FIRST, ("paths",)
    if plan.get("out") is not None:
        yield ["out"], "this names a path on the server; GET /v1/runs/{id}/bundle gives the bundle", ("paths",)
    yield from _launching_needs(plan, policy)
    yield from _suite_needs(plan)
    yield from _chat_needs(plan)
    yield from _encoder_needs(plan)
    for location, entry in _entries(plan):
        for keys, effect, needed in _entry_needs(entry):
            yield [*location, *keys], effect, needed


def _encoder_needs(plan: dict[str, Any]) -> Iterator[_Need]:
    for role in ("embedder", "reranker"):
        model = _encoder(plan, role)
        if model.get("path") is not None:
            yield ["models", role, "path"], "this names a path on the server", ("paths",)
        elif isinstance(name := model.get("name"), str) and not model.get("url") and not _MODEL_NAME.fullmatch(name):
            yield ["models", role, "name"], "this is no owner/model, and may be a path on the server", ("paths",)


def _suite_needs(plan: dict[str, Any]) -> Iterator[_Need]:
    if isinstance(plan.get("suite"), str) and "/" in plan["suite"]:
        yield ["suite"], *_FOLDER_OF_CODE
    for name, suite in SUITES.items():
        for key, (effect, permission) in suite.guarded_options.items():
            if _section(_section(plan, "options"), name).get(key):
                yield ["options", name, key], effect, (permission,)


def _launching_needs(plan: dict[str, Any], policy: Policy) -> Iterator[_Need]:
    if plan.get("launcher") == "local" and policy.default_launcher == "docker":
        yield ["launcher"], "local would run systems beside the server's Docker socket", ("commands",)
    if plan.get("cluster") is not None:
        yield ["cluster"], "a cluster gets the database's password, and can run code on the server", ("commands",)


def _entry_needs(entry: dict[str, Any]) -> Iterator[_Need]:
    given = {key for key, value in entry.items() if value is not None}
    for key in sorted(given & {"command", "cwd"})[:1]:
        yield [key], "this runs a program on the server", ("commands",)
    if entry.get("env") and not given & {"command", "image", "compose"}:
        yield ["env"], "a variable such as LD_PRELOAD can make a packaged system run other code", ("commands",)
    for key in ("use", "name"):
        if isinstance(entry.get(key), str) and "/" in entry[key] and (key == "use" or given == {"name"}):
            yield [key], *_FOLDER_OF_CODE
    yield from _parameter_needs(entry)
    if "image" in given:
        yield ["image"], "this runs an image on the server", ("images",)
    if "compose" in given:
        yield ["compose"], "this runs the images of a file on the server", ("images", "paths")
    watch = _section(entry, "watch")
    if watch.get("pid") is not None:
        yield ["watch", "pid"], "this looks at a process on the server", ("processes",)
    if watch.get("path") not in (None, []):
        yield ["watch", "path"], "this names a path on the server", ("paths",)


def _parameter_needs(entry: dict[str, Any]) -> Iterator[_Need]:
    use, chosen = entry.get("use") or entry.get("name"), _section(entry, "params")
    system = packaged_systems().get(use) if chosen and isinstance(use, str) else None
    for key, parameter in system.params.items() if system else ():
        if key in chosen and parameter.type in _PARAMETER_EFFECTS:
            yield ["params", key], *_PARAMETER_EFFECTS[parameter.type]
        elif key in chosen and system and system.key_env and parameter.type == "str" and not parameter.choices:
            yield ["params", key], "free text, such as a region, can lead the server's key elsewhere", ("commands",)


def _entries(plan: dict[str, Any]) -> Iterator[tuple[Location, dict[str, Any]]]:
    """Each system with its short form spelt out. What has no such form is left for validation to refuse."""
    return _listed(["systems"], plan.get("systems"))


def _listed(within: Location, systems: object) -> Iterator[tuple[Location, dict[str, Any]]]:
    for index, entry in enumerate(systems if isinstance(systems, list) else [systems]):
        if isinstance(entry, dict):
            yield [*within, index], entry
            yield from _listed([*within, index, "fuse"], entry.get("fuse"))
        elif isinstance(entry, str) and "=" not in entry and "://" not in entry:
            yield [*within, index], {"use": entry}


def _encoder(plan: dict[str, Any], role: str) -> dict[str, Any]:
    models = _section(plan, "models")
    return {"name": models[role]} if isinstance(models.get(role), str) else _section(models, role)


def _section(parent: dict[str, Any], key: str) -> dict[str, Any]:
    section = parent.get(key)
    return section if isinstance(section, dict) else {}


def _chat_models(plan: dict[str, Any]) -> Iterator[tuple[Location, dict[str, Any]]]:
    """Each with its short form spelt out. What has no such form is left for validation to refuse."""
    for role in ROLES:
        model = _section(plan, "models").get(role)
        if isinstance(model, str):
            name, _, url = model.partition("=")
            model = {"name": name, "url": url}
        if isinstance(model, dict):
            yield ["models", role], model


def _chat_needs(plan: dict[str, Any]) -> Iterator[_Need]:
    if (replay := _section(plan, "models").get("replay")) is not None and not is_upload_id(replay):
        yield ["models", "replay"], _UPLOAD_FIRST, ("paths",)
    for place, model in _chat_models(plan):
        name, on_a_server = model.get("name"), model.get("url") or model.get("api") == "anthropic"
        if model.get("python") is not None:
            yield [*place, "python"], "this runs a program on the server", ("commands", "paths")
        if model.get("path") is not None:
            yield [*place, "path"], "this names a path on the server", ("paths",)
        elif isinstance(name, str) and name != SCRIPTED and not on_a_server and not _MODEL_NAME.fullmatch(name):
            yield [*place, "name"], "this is no owner/model, and may be a path on the server", ("paths",)
