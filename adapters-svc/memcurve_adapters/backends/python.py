"""A back end that is a Python package: its folder has the pins, and a script that starts it."""

from pathlib import Path
from typing import ClassVar

from memcurve_adapters import recipe
from memcurve_adapters.installing import python_environment
from memcurve_adapters.memory import Address, Setup


class PythonServer(recipe.ListeningRecipe):
    folder: ClassVar[Path]
    version: ClassVar[str]

    def install(self) -> str:
        self._python()
        return self.version

    def command(self, setup: Setup, address: Address) -> recipe.Command:
        # As in a container, it finds its database and the models in the cell's MEMCURVE_ variables.
        return recipe.Command([self._python(), "-I", "-u", self.folder / "serve.py", address.host])

    def _python(self) -> Path:
        return python_environment(self.installs, self.folder / "requirements.txt")
