"""What a system lacks on this machine, as far as its manifest tells. Nothing is installed, started or called."""

import shutil
from collections.abc import Iterator

from memcurve.plans.external_services import unset_keys
from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.manifest import SystemManifest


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
