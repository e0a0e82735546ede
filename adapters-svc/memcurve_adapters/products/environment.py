"""The variables that a product reads as it is imported."""

import os
from collections.abc import Mapping

from memcurve_adapters.memory import Setup


def set_environment(declared: Mapping[str, str], setup: Setup) -> None:
    """Sets them over the user's own, which could turn telemetry on or lead a product past the gateway."""
    for name, value in declared.items():
        os.environ[name] = value.replace("{data}", str(setup.data)).replace("{models_url}", setup.models_url)
