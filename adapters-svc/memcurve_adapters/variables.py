"""Reading the MEMCURVE_ variables with which systems and back ends are started."""

import json
import os
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from memcurve_adapters.memory import Address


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
