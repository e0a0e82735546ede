"""A Qdrant server: the `qdrant` on PATH, or else conda-forge's."""

import re
import shutil

import httpx

from memcurve_adapters.installing import MissingError, conda_environment, run_installer
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe, listens

# The first that reports a collection's bytes.
_OLDEST = (1, 18)
_REMEDY = "Put qdrant 1.18 or later on PATH (github.com/qdrant/qdrant/releases), or use the Docker launcher"


class Qdrant(Recipe):
    def install(self) -> str:
        program = self._program()
        said = " ".join(run_installer("Qdrant", [program, "--version"]).split())
        version = re.search(r"(\d+)\.(\d+)\.\S+", said)
        if not version or (int(version[1]), int(version[2])) < _OLDEST:
            raise MissingError(f"{program} --version says {said!r}. {_REMEDY}.")
        return f"Qdrant {version[0]}"

    def command(self, setup: Setup, address: Address) -> Command:
        settings = {
            "TELEMETRY_DISABLED": "true",
            "SERVICE__HOST": address.host,
            "SERVICE__HTTP_PORT": address.ports["http"],
            "SERVICE__GRPC_PORT": address.ports["grpc"],
            # It has no key, so no web page in a browser on this machine may be let in.
            "SERVICE__ENABLE_CORS": "false",
            "STORAGE__STORAGE_PATH": setup.data,
            "STORAGE__SNAPSHOTS_PATH": setup.data / "snapshots",
        }
        return Command([self._program()], {f"QDRANT__{name}": str(value) for name, value in settings.items()})

    def ready(self, setup: Setup, address: Address) -> bool:
        try:
            reply = httpx.get(f"http://{address.host}:{address.ports['http']}/readyz", trust_env=False)
        except httpx.TransportError:
            return False
        return reply.is_success and listens(address.host, address.ports["grpc"])

    def _program(self) -> str:
        if program := shutil.which("qdrant"):
            return program
        try:
            return str(conda_environment(self.installs, ["qdrant>=1.18"], otherwise=_REMEDY) / "bin/qdrant")
        except MissingError as error:
            raise MissingError(f"no Qdrant server is on PATH, and micromamba gave none. {_REMEDY}.") from error
