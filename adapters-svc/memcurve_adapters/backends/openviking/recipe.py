"""OpenViking's own package, in an environment of its own."""

from pathlib import Path

from memcurve_adapters.backends.python import PythonServer
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command


class OpenViking(PythonServer):
    folder = Path(__file__).parent
    version = "OpenViking 0.5.2"

    def command(self, setup: Setup, address: Address) -> Command:
        return Command([*super().command(setup, address).arguments, setup.data])
