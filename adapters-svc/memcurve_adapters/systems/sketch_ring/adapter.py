import os

# Before NumPy loads. On matrices this small, further threads mostly spin, which would count as CPU time.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from memcurve_adapters.bounded.memory import BoundedMemory
from memcurve_adapters.bounded.state import Ring
from memcurve_adapters.memory import Setup


class SketchRing(BoundedMemory):
    """A ring of the newest events' sketches for each agent."""

    def __init__(self, setup: Setup) -> None:
        state_bytes, bits = setup.settings["state_bytes"], 8 * setup.settings["sketch_bytes"]
        super().__init__(
            setup,
            design=f"sketch-ring, sketch_bytes {bits // 8}",
            key_length=bits,
            new_state=lambda: Ring(state_bytes, bits),
        )
