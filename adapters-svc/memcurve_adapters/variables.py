"""The variables with which systems and back ends are started, and those that a product reads."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from memcurve_adapters.memory import Address, Setup


class UsageError(Exception):
    """The command line or the environment is wrong."""


def required(variable: str, meaning: str) -> str:
    if value := os.environ.get(variable):
        return value
    raise UsageError(f"{variable} is not set. Set it to {meaning}.")


def chosen_settings() -> dict[str, object]:
    try:
        chosen = json.loads(os.environ.get("MEMCURVE_SETTINGS") or "{}")
    except ValueError:
        chosen = None
    if not isinstance(chosen, dict):
        raise UsageError('MEMCURVE_SETTINGS is no JSON object. Write it as {"name": value}.')
    return chosen


def data_folder() -> Path:
    data = Path(required("MEMCURVE_DATA", "a folder for the system's files")).resolve()
    try:
        data.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"MEMCURVE_DATA: {error}. Name a folder that can be written.") from None
    return data


def addresses(needed: list[str]) -> dict[str, Address]:
    example = '{"NAME": {"host": "127.0.0.1", "ports": {"NAME": 5432}, "password": "…"}}'
    try:
        found = TypeAdapter(dict[str, Address]).validate_json(os.environ.get("MEMCURVE_BACKENDS") or "{}")
    except ValidationError:
        raise UsageError(f"MEMCURVE_BACKENDS is malformed. Write it as {example}.") from None
    if lacking := [name for name in needed if name not in found]:
        raise UsageError(f"MEMCURVE_BACKENDS does not say where to find {', '.join(lacking)}. Write it as {example}.")
    return found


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


def drop_variables(*prefixes: str) -> None:
    """So that a product finds no other key, profile or endpoint than those that it is given."""
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        del os.environ[name]
