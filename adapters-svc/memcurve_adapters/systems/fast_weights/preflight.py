from collections.abc import Mapping
from typing import Any

from memcurve_adapters.bounded.matrix import open_arrays


def check(settings: Mapping[str, Any]) -> None:
    open_arrays(settings["library"], settings["device"])
