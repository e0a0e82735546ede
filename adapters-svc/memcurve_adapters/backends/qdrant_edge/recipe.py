"""Qdrant Edge, in an environment of its own."""

from pathlib import Path

from memcurve_adapters.backends.python import PythonServer
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command


class QdrantEdge(PythonServer):
    folder = Path(__file__).parent
    version = "Qdrant Edge 0.9.0"
    ready_ports = ("http",)

    def command(self, setup: Setup, address: Address) -> Command:
        return Command(
            [self._python(), "-I", self.folder / "server.py", setup.data, address.host, str(address.ports["http"])]
        )
