"""What a back end implements to run without containers."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memcurve_adapters.memory import Address, Setup


@dataclass(frozen=True)
class Command:
    """A server that stays in the foreground. A daemon would escape the RAM probe."""

    arguments: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the cell's own, in which HOME and TMPDIR are fresh folders."""


class Recipe(ABC):
    """Each method is called in a process of its own, with the lab's Python.

    In `setup`, `data` is the back end's own folder, and `settings` are those of the system that needs it.
    """

    def __init__(self, installs: Path) -> None:
        self.installs = installs
        """Where programs are kept from run to run."""

    @abstractmethod
    def install(self) -> str:
        """Finds or installs the server before each run, and gives its name and version. Raises MissingError."""

    @abstractmethod
    def command(self, setup: Setup, address: Address) -> Command:
        """Writes any configuration, and says how to start. The data folder may hold what a killed server left."""

    @abstractmethod
    def ready(self, setup: Setup, address: Address) -> bool:
        """Polled. Whether the server takes work."""


class ListeningRecipe(Recipe):
    """For a server that listens on these of its ports only once its start-up is through."""

    ready_ports: Sequence[str] = ("api",)

    def ready(self, setup: Setup, address: Address) -> bool:
        return all(listens(address.host, address.ports[port]) for port in self.ready_ports)


def listens(host: str, port: int) -> bool:
    try:
        with socket.create_connection((host, port), timeout=1):
            return True
    except OSError:
        return False
