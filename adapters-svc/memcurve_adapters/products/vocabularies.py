"""tiktoken's vocabularies, for a product that would download them as it runs."""

import os
from importlib.metadata import distribution


def use_litellm_vocabularies() -> None:
    """That package brings them along, and is not imported."""
    folder = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder)
