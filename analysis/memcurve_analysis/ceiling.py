"""The most that a state of a given size can recall. It is theory, and never a measurement.

methodology/working-memory.md derives it and gives its assumptions.
"""

from math import log2

CEILING_WORKLOAD = "synthetic"
CEILING_SLICES = {name: f"age=uniform;class={name}" for name in ("negation", "provenance", "semantic")}
"""By class, that workload's questions on facts that one event states, chosen evenly over the history."""

_HALVINGS = 60


def recall_ceiling(state_bits: float, events: int, k: int) -> float:
    """The largest recall@k for which `events` x KL(recall, k / events) fits in the bits.

    Bits and events are one agent's. With no bits it is chance, k / events.
    """
    if not state_bits >= 0 or events < 1 or k < 1:
        raise ValueError(f"A ceiling needs bits >= 0, events >= 1 and k >= 1, not {state_bits}, {events} and {k}.")
    chance = k / events
    if chance >= 1 or events * -log2(chance) <= state_bits:
        return 1.0
    low, high = chance, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if events * _divergence(middle, chance) <= state_bits else (low, middle)
    return low


def _divergence(recall: float, chance: float) -> float:
    """Kullback and Leibler's, between two coins, in bits."""
    return sum(p * log2(p / q) for p, q in ((recall, chance), (1 - recall, 1 - chance)) if p)
