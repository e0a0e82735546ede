"""Systems whose program the plan supplies, by a URL, an image, a path or a command."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256

from memcurve.errors import InputError
from memcurve.plans.plan import SystemEntry
from memcurve_adapters.manifest import SystemManifest

SERVER_TOKEN = "MEMCURVE_SERVER_TOKEN"
"""In which an adapter finds what its entry's `token_env` holds."""

_IMAGE = re.compile(r"[A-Za-z0-9][\w./:@-]*")
_LAUNCHER_OF = {"image": "docker", "path": "local", "command": "local"}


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
