"""One packaged back end alone, from the local launcher's own parts."""

import os
import signal
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from memcurve.containers.addresses import backends_variable
from memcurve.launchers.local import Processes, place_backends
from memcurve_adapters import backends
from memcurve_adapters.backend_manifest import load_backend
from memcurve_adapters.installing import MissingError
from memcurve_adapters.loading import load_subclass
from memcurve_adapters.memory import Address
from memcurve_adapters.recipe import Recipe
from memcurve_collector.folders import bytes_by_role
from memcurve_collector.processes import is_alive
from memcurve_collector.stores import read_store
from tests.conftest import missing


class Server:
    def __init__(self, name, version, folder, stack):
        self.name, self.version, self._stack = name, version, stack
        (placed,) = place_backends([manifest(name)])
        env = {**os.environ, **backends_variable([placed]), "MEMCURVE_SETTINGS": "{}"}
        self._processes = Processes(stack, folder, env)
        self.address = Address(placed.host, placed.ports, placed.password)
        self.store = placed.store(self._processes.folders(name).data)

    def start(self):
        self._processes.start_backends([manifest(self.name)])
        self.process = psutil.Process(self._processes.children[self.name].pid)

    def kill_and_restart(self):
        family = self.family()
        os.killpg(self.process.pid, signal.SIGKILL)
        self._stack.close()
        eventually(lambda: not any(map(is_alive, family)))
        self.start()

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

    def assert_probe_leaves_nothing(self):
        before = _held_here()
        assert self.probe().bytes
        assert _held_here() <= before


def _held_here():
    here = psutil.Process()
    links = {link.laddr for link in here.net_connections()}
    return {*threading.enumerate(), *here.children(), *links}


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
    with ExitStack() as stack:
        server = Server(name, version, folder, stack)
        server.start()
        yield server


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found
