"""The choice between NumPy and torch. Code that is written once uses only what the two spell alike."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memcurve_adapters.installing import MissingError

Array = Any
"""A NumPy array or a torch tensor."""


@dataclass(frozen=True)
class Arrays:
    """A library, and the device that holds its arrays."""

    library: ModuleType = np
    device: str = "cpu"

    def convert(self, values: Array, dtype: str) -> Array:
        """A copy on the device, from either library's array."""
        return self.library.asarray(values, dtype=getattr(self.library, dtype), device=self.device, copy=True)

    def to_numpy(self, values: Array) -> NDArray[Any]:
        return np.asarray(self.library.asarray(values, device="cpu"))


def open_arrays(library: str, device: str) -> Arrays:
    """Raises MissingError, with what to install."""
    if library == "numpy":
        if device != "cpu":
            raise MissingError(f"NumPy cannot use the device {device}. Set the parameter library to torch.")
        return Arrays()
    try:
        import torch
    except ImportError as error:
        remedy = "Install it with pip install 'memcurve[torch]', or set library to numpy and device to cpu"
        raise MissingError(f"torch cannot be imported ({error}). {remedy}.") from None
    if device == "cuda" and not torch.cuda.is_available():
        remedy = "Install an NVIDIA driver and a CUDA build of torch, or set the parameter device to cpu"
        raise MissingError(f"torch {torch.__version__} finds no CUDA device. {remedy}.")
    return Arrays(torch, device)
