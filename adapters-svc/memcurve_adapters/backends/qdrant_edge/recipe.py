"""Qdrant Edge, in an environment of its own."""

from pathlib import Path

from memcurve_adapters.installing import python_environment
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe, listens

_HERE = Path(__file__).parent


class QdrantEdge(Recipe):
    def install(self) -> str:
        self._python()
        return "Qdrant Edge 0.9.0"

    def command(self, setup: Setup, address: Address) -> Command:
        return Command(
            [self._python(), "-I", _HERE / "server.py", setup.data, address.host, str(address.ports["http"])]
        )

    def ready(self, setup: Setup, address: Address) -> bool:
        return listens(address.host, address.ports["http"])

    def _python(self) -> Path:
        return python_environment(self.installs, _HERE / "requirements.txt")
