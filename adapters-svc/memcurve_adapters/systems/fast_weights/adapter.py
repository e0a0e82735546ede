import os

# Before NumPy or torch loads. On matrices this small, further threads mostly spin, which would count as CPU time.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from memcurve_adapters.bounded.matrix import WeightMatrix, matrix_shape, open_arrays
from memcurve_adapters.bounded.memory import BoundedMemory
from memcurve_adapters.memory import Setup


class FastWeights(BoundedMemory):
    """A matrix of delta-rule fast weights for each agent."""

    def __init__(self, setup: Setup) -> None:
        state_bytes, rate = setup.settings["state_bytes"], setup.settings["rate"]
        arrays = open_arrays(setup.settings["library"], setup.settings["device"])
        super().__init__(
            setup,
            design=f"fast-weights, rate {rate}",
            key_length=matrix_shape(state_bytes)[0],
            new_state=lambda: WeightMatrix(state_bytes, rate, arrays),
            where="vram" if arrays.device == "cuda" else "ram",
        )
