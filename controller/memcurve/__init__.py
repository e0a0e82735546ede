"""A measurement lab for AI-agent memory. See docs/python.md.

Each name is imported on first use, so that the command line starts at once, and a system's process stays small.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    **dict.fromkeys(("run", "load", "compare", "Run", "Comparison"), "memcurve.api"),
    **dict.fromkeys(("InputError", "CutShortError"), "memcurve.errors"),
    **dict.fromkeys(("Memory", "Query", "Setup"), "memcurve_adapters.memory"),
    **dict.fromkeys(("Event", "Hit"), "memcurve_contract.wire"),
}
__all__ = [
    "Comparison",
    "CutShortError",
    "Event",
    "Hit",
    "InputError",
    "Memory",
    "Query",
    "Run",
    "Setup",
    "compare",
    "load",
    "run",
]

if TYPE_CHECKING:
    from memcurve.api import Comparison, Run, compare, load, run
    from memcurve.errors import CutShortError, InputError
    from memcurve_adapters.memory import Memory, Query, Setup
    from memcurve_contract.wire import Event, Hit
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'memcurve' has no attribute {name!r}")
        # Kept, since a memory may look up `memcurve.Hit` within each timed call.
        globals()[name] = found = getattr(import_module(_MODULES[name]), name)
        return found

    def __dir__() -> list[str]:
        return __all__
