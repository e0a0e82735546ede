"""Letta's own package, in an environment of its own."""

from pathlib import Path

from memcurve_adapters.backends.python import PythonServer


class Letta(PythonServer):
    folder = Path(__file__).parent
    version = "Letta 0.16.8"
