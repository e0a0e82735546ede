"""Checks the mapping, and that the server's program is there, with none of the bridge's packages."""

import shutil
from collections.abc import Mapping
from typing import Any

from memcurve_adapters.installing import MissingError
from memcurve_adapters.systems.mcp.mapping import read_bridge_settings


def check(settings: Mapping[str, Any]) -> None:
    bridge = read_bridge_settings(settings)
    if bridge.words and not shutil.which(program := bridge.words[0], path=bridge.env.get("PATH")):
        # In a file, a command that starts as KEY=… may be a secret.
        name = program.partition("=")[0]
        raise MissingError(f"command: {name} is no program on PATH. Install it, or give its whole path.")
