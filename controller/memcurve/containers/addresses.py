"""What both launchers tell a system and the collector of its back ends."""

import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from memcurve_adapters.backend_manifest import BackendManifest
from memcurve_collector.watch import Store

ADAPTER_SERVICE = "system"


@dataclass(frozen=True, slots=True)
class Placed:
    """A back end, and where one cell has it."""

    manifest: BackendManifest
    host: str
    ports: Mapping[str, int]
    password: str

    def store(self, root: Path | None) -> Store:
        backend = self.manifest
        return Store(
            role=backend.role,
            root=root,
            layout=dict(backend.layout),
            probe=backend.probe,
            host=self.host,
            ports=dict(self.ports),
            password=self.password,
        )


def new_password() -> str:
    return secrets.token_hex(16)


def backends_variable(backends: Iterable[Placed]) -> dict[str, str]:
    found = {one.manifest.name: {"host": one.host, "ports": one.ports, "password": one.password} for one in backends}
    return {"MEMCURVE_BACKENDS": json.dumps(found)} if found else {}


def watched_database(backends: Iterable[Placed]) -> dict[str, str]:
    """The fields of a watch, for the first back end that is a PostgreSQL."""
    for one in backends:
        if url := one.manifest.database:
            return {"database": url.format(host=one.host, **one.ports), "database_password": one.password}
    return {}
