"""Checks the settings, and the mapping's expressions, which takes the bridge's packages."""

from collections.abc import Mapping
from typing import Any

from memcurve_adapters.products.mapped.replies import check_expressions
from memcurve_adapters.systems.mcp import validation
from memcurve_adapters.systems.mcp.mapping import read_bridge_settings


def check(settings: Mapping[str, Any]) -> None:
    validation.check(settings)
    check_expressions(read_bridge_settings(settings).tools)
