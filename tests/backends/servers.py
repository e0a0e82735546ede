"""One packaged back end alone, from the local launcher's own parts."""

import os
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from memcurve.launchers.backends import backends_variable
from memcurve.launchers.processes import Processes, place_backends
from memcurve_adapters import backends
from memcurve_adapters.backend_manifest import load_backend
from memcurve_adapters.installing import MissingError
from memcurve_adapters.loading import load_subclass
from memcurve_adapters.memory import Address
from memcurve_adapters.recipe import Recipe
from memcurve_collector.folders import bytes_by_role
from memcurve_collector.stores import read_store
from memcurve_collector.watch import Store
from tests.conftest import missing


@dataclass
class Server:
    name: str
    version: str
    address: Address
    store: Store
    process: psutil.Process

    def probe(self, **changes):
        return read_store(self.name, self.store.model_copy(update=changes))

    def roles(self):
        return bytes_by_role(self.store.root, self.store.layout, set())

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def hosts(self):
        """Every address that it has bound or is connected to."""
        ends = [end for one in self.family() for link in one.net_connections() for end in (link.laddr, link.raddr)]
        return {end.ip.removeprefix("::ffff:") for end in ends if end}

    def links_from_here(self):
        ports = self.address.ports.values()
        return [link for link in psutil.Process().net_connections() if link.raddr and link.raddr.port in ports]


def manifest(name):
    return load_backend(Path(backends.__file__).with_name(name))


def recipe(name, installs=None):
    return load_subclass(manifest(name).folder, "recipe", Recipe)(installs or Path(os.environ["MEMCURVE_INSTALLS"]))


@contextmanager
def served(name, folder):
    try:
        version = recipe(name).install()
    except MissingError as error:
        missing(str(error))
    (placed,) = place_backends([manifest(name)])
    with ExitStack() as stack:
        processes = Processes(stack, folder, {**os.environ, **backends_variable([placed]), "MEMCURVE_SETTINGS": "{}"})
        processes.start_backends([placed.manifest])
        address = Address(placed.host, placed.ports, placed.password)
        store = placed.store(processes.folders(name).data)
        yield Server(name, version, address, store, psutil.Process(processes.children[name].pid))
