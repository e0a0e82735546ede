"""TrustGraph's own packages, in an environment of their own."""

from pathlib import Path

from memcurve_adapters.installing import python_environment
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe, listens

_HERE = Path(__file__).parent


class TrustGraph(Recipe):
    def install(self) -> str:
        self._python()
        return "TrustGraph 2.11.1"

    def command(self, setup: Setup, address: Address) -> Command:
        # As in a container, it finds the stores and the models in the cell's MEMCURVE_ variables.
        return Command([self._python(), "-I", _HERE / "serve.py", address.host], {"no_proxy": "*"})

    def ready(self, setup: Setup, address: Address) -> bool:
        return listens(address.host, address.ports["api"])

    def _python(self) -> Path:
        return python_environment(self.installs, _HERE / "requirements.txt")
