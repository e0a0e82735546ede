"""Checks the settings, and the mapping's expressions, which takes the bridge's packages."""

from collections.abc import Mapping
from typing import Any

from memcurve_adapters.installing import MissingError
from memcurve_adapters.systems.mcp import validation
from memcurve_adapters.systems.mcp.mapping import MappingError, read_bridge_settings
from memcurve_adapters.systems.mcp.replies import check_expressions


def check(settings: Mapping[str, Any]) -> None:
    validation.check(settings)
    try:
        check_expressions(read_bridge_settings(settings).tools)
    except MappingError as error:
        raise MissingError(str(error)) from None
