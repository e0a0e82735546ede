"""Checks that ripgrep is there."""

import shutil
from collections.abc import Mapping
from typing import Any

from memcurve_adapters.installing import MissingError


def check(settings: Mapping[str, Any]) -> None:
    if not shutil.which("rg"):
        raise MissingError("markdown-grep needs rg on PATH. Install ripgrep, and use the local launcher.")
