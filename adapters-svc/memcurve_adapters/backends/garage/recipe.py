"""Garage from conda-forge."""

from pathlib import Path

from memcurve_adapters.installing import conda_environment
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, ListeningRecipe

_VERSION = "2.2.0"
_SETTINGS = """
metadata_dir = "meta"
data_dir = "data"
replication_factor = 1
rpc_bind_addr = "{host}:{rpc}"
rpc_public_addr = "{host}:{rpc}"
rpc_secret = "{password}{password}"

[s3_api]
s3_region = "garage"
api_bind_addr = "{host}:{s3}"

[admin]
api_bind_addr = "{host}:{admin}"
admin_token = "{password}"
"""


class Garage(ListeningRecipe):
    ready_ports = ("admin", "s3")

    def install(self) -> str:
        self._program()
        return f"Garage {_VERSION}"

    def command(self, setup: Setup, address: Address) -> Command:
        settings = Path.home() / "garage.toml"
        settings.touch(0o600)
        settings.write_text(_SETTINGS.format(host=address.host, password=address.password, **address.ports))
        # From its data folder, whose path then needs no quoting in TOML.
        return Command(
            ["sh", "-c", 'cd "$0" && exec "$@"', setup.data, self._program(), "-c", settings, "server"],
            {"RUST_LOG": "warn"},
        )

    def _program(self) -> Path:
        return conda_environment(self.installs, [f"garage={_VERSION}"], "Use the Docker launcher") / "bin/garage"
