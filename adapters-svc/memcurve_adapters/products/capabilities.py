"""Capabilities that depend on a system's settings."""

from memcurve_adapters.memory import Memory


def give_up(memory: Memory, *methods: str) -> None:
    """Has this one memory no longer declare these optional methods, which follow from its class."""
    lacking = {method: getattr(Memory, method) for method in methods}
    memory.__class__ = type(type(memory).__name__, (type(memory),), lacking)
