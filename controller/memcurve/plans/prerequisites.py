"""What a packaged system needs from its user: keys, an outside server, or a program of the user's own."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from hashlib import sha256
from urllib.parse import urlsplit

from memcurve.errors import InputError
from memcurve.plans.plan import SystemEntry
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.manifest import SystemManifest
from memcurve_suites.api import CellFailedError

_STAND_IN = "This ran against a stand-in at another endpoint, so its figures say nothing of the service itself."
SERVER_TOKEN = "MEMCURVE_SERVER_TOKEN"
"""In which an adapter finds what its entry's `token_env` holds."""

_IMAGE = re.compile(r"[A-Za-z0-9][\w./:@-]*")
_LAUNCHER_OF = {"image": "docker", "path": "local", "command": "local"}


def outside_hosts(manifest: SystemManifest, settings: Mapping[str, object]) -> list[str]:
    """Those of its URL parameters, or else the hosted service's own."""
    urls = [str(settings[name]) for name, one in manifest.params.items() if one.type == "url" and settings.get(name)]
    if hosts := [str(urlsplit(url).hostname) for url in urls]:
        return hosts
    return [manifest.product.host or manifest.name] if manifest.product and manifest.hosted else []


def is_stand_in(manifest: SystemManifest, settings: Mapping[str, object]) -> bool:
    return manifest.hosted and bool(settings.get("endpoint"))


def caveat_of(manifest: SystemManifest, settings: Mapping[str, object]) -> str:
    return f"{_STAND_IN} {manifest.caveat}".strip() if is_stand_in(manifest, settings) else manifest.caveat


def unset_keys(manifest: SystemManifest, env: Mapping[str, str]) -> list[str]:
    return [name for name in manifest.key_env if not env.get(name, os.environ.get(name, "")).strip()]


def keys_of(manifest: SystemManifest | None, env: Mapping[str, str]) -> dict[str, str]:
    """From the entry's `env`, or else the lab's environment. Raises CellFailedError if one is unset."""
    if manifest is None:
        return {}
    if unset := unset_keys(manifest, env):
        raise CellFailedError(
            f"it needs a key, and looks nowhere but in its own variables. Export {' and '.join(unset)}; "
            f"see `memcurve systems {manifest.name}`"
        )
    return {name: env.get(name) or os.environ[name] for name in manifest.key_env}


def check_supplied(entry: SystemEntry, manifest: SystemManifest, settings: Mapping[str, object], local: bool) -> None:
    """Raises InputError unless just one of the system's `one_of` is set, and the launcher can start that."""
    for key, parameter in manifest.params.items():
        if parameter.type == "command" and isinstance(entry.params.get(key), list):
            raise InputError(f'a list sweeps, so each word of {key} would be run alone. Write it as "program --flag".')
        if parameter.type == "image" and settings[key] and not _IMAGE.fullmatch(str(settings[key])):
            raise InputError(f"{key}: this is no image's name. Write one such as acme/memory:2.")
    if not manifest.one_of:
        return
    given = [key for key in manifest.one_of if settings[key]]
    if not given:
        ways = "".join(f"\n  {key}: {manifest.params[key].help}" for key in manifest.one_of)
        example = f"{{use: {manifest.name}, params: {{{manifest.one_of[0]}: …}}}}"
        raise InputError(f"{manifest.name} runs what you supply. In a plan, write {example}, with one of:{ways}")
    if len(given) > 1:
        raise InputError(f"{manifest.name} was given both {given[0]} and {given[1]}. Keep one.")
    used = "local" if local else "docker"
    if (launcher := _LAUNCHER_OF.get(manifest.params[given[0]].type, used)) != used:
        raise InputError(f"{given[0]} goes with the {launcher} launcher. Set `launcher: {launcher}`.")


def short_values(chosen: Mapping[str, object]) -> dict[str, object]:
    """As results name them: a mapping by its digest. The manifest has it whole."""
    return {
        key: sha256(json.dumps(value, default=str).encode()).hexdigest()[:8] if isinstance(value, dict) else value
        for key, value in chosen.items()
    }


def lacks(system: SystemManifest) -> list[str]:
    """For the local launcher, with its default settings."""
    found = [f"the variable {name}" for name in unset_keys(system, {})]
    if system.one_of:
        found.append(f"your own copy, in one of the parameters {', '.join(system.one_of)}")
    if system.you_supply:
        found.append(system.you_supply)
    for choice in dict.fromkeys(_programs(system)):
        if not any(map(shutil.which, choice.split("|"))):
            found.append(f"{choice.replace('|', ' or ')} on PATH")
    return found


def here(system: SystemManifest) -> str:
    if lacking := lacks(system):
        return f"lacks {'; '.join(lacking)}"
    return "can run, given --chat or --reader" if "chat" in system.models else "can run"


def _programs(system: SystemManifest) -> Iterator[str]:
    yield from system.programs
    local = {name: one.local_default for name, one in system.params.items() if one.local_default is not None}
    for backend in needed_backends(system, system.settings(local)):
        yield from backend.programs
