"""Letta's own package, in an environment of its own."""

from pathlib import Path

from memcurve_adapters.installing import python_environment
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe, listens

_HERE = Path(__file__).parent


class Letta(Recipe):
    def install(self) -> str:
        self._python()
        return "Letta 0.16.8"

    def command(self, setup: Setup, address: Address) -> Command:
        # As in a container, it finds the database in the cell's MEMCURVE_ variables.
        return Command([self._python(), "-I", "-u", _HERE / "serve.py", address.host])

    def ready(self, setup: Setup, address: Address) -> bool:
        """It listens only once its start-up is through."""
        return listens(address.host, address.ports["api"])

    def _python(self) -> Path:
        return python_environment(self.installs, _HERE / "requirements.txt")
