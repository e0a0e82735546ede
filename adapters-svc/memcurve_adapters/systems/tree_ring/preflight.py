"""Checks that the user's own build is there."""

import shutil
from collections.abc import Mapping
from typing import Any

from memcurve_adapters.installing import MissingError


def check(settings: Mapping[str, Any]) -> None:
    if not shutil.which(settings["path"]):
        remedy = "Run `cargo build --release` in a checkout of Tree-Ring-Memory, and name target/release/tree-ring"
        raise MissingError(f"path: {settings['path']} is no program that can be run. {remedy}.")
