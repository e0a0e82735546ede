"""Checks the mapping, with none of the system's packages."""

from collections.abc import Mapping
from typing import Any

from memcurve_adapters.systems.http.mapping import read_routes


def check(settings: Mapping[str, Any]) -> None:
    read_routes(settings)
