"""TrustGraph's own packages, in an environment of their own."""

from pathlib import Path

from memcurve_adapters.backends.python import PythonServer
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command


class TrustGraph(PythonServer):
    folder = Path(__file__).parent
    version = "TrustGraph 2.11.1"

    def command(self, setup: Setup, address: Address) -> Command:
        # As in a container, it finds the stores and the models in the cell's MEMCURVE_ variables.
        return Command([self._python(), "-I", self.folder / "serve.py", address.host], {"no_proxy": "*"})
