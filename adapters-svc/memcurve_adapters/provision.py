"""`python -m memcurve_adapters.provision STEP FOLDER`: the launchers' steps that run a folder's own code.

A step prints its answer on its last line, or exits 2 with what is missing.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from memcurve_adapters import variables
from memcurve_adapters.backend_manifest import load_backend
from memcurve_adapters.installing import HOST_LIBRARIES, MissingError, python_environment
from memcurve_adapters.loading import load_module, load_subclass
from memcurve_adapters.manifest import ManifestError, load_system
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.node import node_environment
from memcurve_adapters.recipe import Recipe

_READY_POLL_S = 0.2


def _environment(folder: Path) -> None:
    print(python_environment(_installs(), folder / "requirements.txt", HOST_LIBRARIES, load_system(folder).python))


def _node(folder: Path) -> None:
    node = node_environment(_installs(), folder)
    print(node.version, node.program.parent)


def _downloads(folder: Path) -> None:
    load_module(folder, "downloads").download(variables.chosen_settings())


def _preflight(folder: Path) -> None:
    load_module(folder, "preflight").check(variables.chosen_settings())


def _validation(folder: Path) -> None:
    load_module(folder, "validation").check(variables.chosen_settings())


def _install(folder: Path) -> None:
    print(_recipe(folder).install())


def _serve(folder: Path) -> None:
    command = _recipe(folder).command(*_setup(folder))
    arguments = [str(argument) for argument in command.arguments]
    # Replaces this process, whose RAM would otherwise count as the server's.
    os.execvpe(arguments[0], arguments, os.environ | dict(command.env))


def _await(folder: Path) -> None:
    recipe, (setup, address) = _recipe(folder), _setup(folder)
    while not recipe.ready(setup, address):
        time.sleep(_READY_POLL_S)


def _installs() -> Path:
    return Path(variables.required("MEMCURVE_INSTALLS", "a folder for installed programs"))


def _recipe(folder: Path) -> Recipe:
    recipe_class: type[Recipe] = load_subclass(folder, "recipe", Recipe)
    return recipe_class(_installs())


def _setup(folder: Path) -> tuple[Setup, Address]:
    name = load_backend(folder).name
    backends, models_url = variables.addresses([name]), os.environ.get("MEMCURVE_MODELS_URL", "")
    return Setup(variables.data_folder(), variables.chosen_settings(), models_url, backends), backends[name]


_STEPS: dict[str, Callable[[Path], None]] = {
    "environment": _environment,
    "node": _node,
    "downloads": _downloads,
    "preflight": _preflight,
    "validation": _validation,
    "install": _install,
    "serve": _serve,
    "await": _await,
}

if __name__ == "__main__":
    # So that an install which is stopped removes what it has built so far.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        _STEPS[sys.argv[1]](Path(sys.argv[2]))
    except (MissingError, ManifestError, variables.UsageError) as error:
        print(" ".join(str(error).split()), file=sys.stderr)
        sys.exit(2)
