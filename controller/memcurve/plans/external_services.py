"""Systems that are clients of a server which the lab did not start: where they call, and with which keys."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from memcurve_adapters.manifest import SystemManifest
from memcurve_suites.api import CellFailedError

_STAND_IN = "This ran against a stand-in at another endpoint, so its figures say nothing of the service itself."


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
