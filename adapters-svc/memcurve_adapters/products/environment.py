"""The variables that a product reads as it is imported."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from memcurve_adapters.memory import Setup


def set_environment(declared: Mapping[str, str], setup: Setup) -> None:
    """Sets them over the user's own, which could turn telemetry on or lead a product past the gateway."""
    for name, value in declared.items():
        os.environ[name] = value.replace("{data}", str(setup.data)).replace("{models_url}", setup.models_url)
    _bypass_proxies(setup)


def _bypass_proxies(setup: Setup) -> None:
    """Products' clients obey HTTP_PROXY, and would send the lab's own traffic, with the user's texts, to that proxy."""
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    hosts = [urlsplit(setup.models_url).hostname, *(address.host for address in setup.backends.values())]
    if bypassed != "*" and any(hosts):
        os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(filter(None, [bypassed, *hosts]))))
