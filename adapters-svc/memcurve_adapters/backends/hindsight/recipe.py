"""Hindsight's own package, in an environment of its own."""

from pathlib import Path

from memcurve_adapters.backends.python import PythonServer


class Hindsight(PythonServer):
    folder = Path(__file__).parent
    version = "Hindsight 1.2.0"
