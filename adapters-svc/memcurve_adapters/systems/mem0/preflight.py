import os
from collections.abc import Mapping

from .full_retriever import use_full_retriever


def check(settings: Mapping[str, object]) -> None:
    if settings["retriever"] == "full":
        # The variables of system.yaml are set for the host only, and this imports mem0 too.
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR="mem0", HF_HUB_DISABLE_TELEMETRY="1")
        use_full_retriever(settings)
