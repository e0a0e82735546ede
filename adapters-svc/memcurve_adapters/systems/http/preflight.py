"""Checks the mapping and its expressions, which takes the system's packages."""

from collections.abc import Mapping
from typing import Any

from memcurve_adapters.products.mapped.replies import check_expressions
from memcurve_adapters.systems.http.mapping import read_routes


def check(settings: Mapping[str, Any]) -> None:
    check_expressions(read_routes(settings))
