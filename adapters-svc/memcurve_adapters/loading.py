"""Finds the code in a system's or a back end's folder."""

import hashlib
import importlib
import inspect
import json
import pickle
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from memcurve_adapters.manifest import ManifestError
from memcurve_adapters.memory import Memory


def load_memory_class(folder: Path) -> type[Memory]:
    return load_subclass(folder, "adapter", Memory)


def load_pickled_class(folder: Path) -> Any:
    """The class that a script gave to `memcurve.run`. Only the adapter.py that was written with it calls this."""
    imports = json.loads((folder / "imports.json").read_text())
    for file, digest in imports["files"].items():
        if hashlib.sha256(Path(file).read_bytes()).hexdigest() != digest:
            raise ManifestError(f"{file} has changed since the run began. Restore it and resume, or start a new run.")
    sys.path[:] = dict.fromkeys([*imports["path"], *sys.path])
    return pickle.loads((folder / "class.pickle").read_bytes())


def load_module(folder: Path, name: str) -> ModuleType:
    """Imports it as part of a package, so that it can import its neighbours wherever the folder is."""
    package = ModuleSpec(f"memcurve_system_{folder.name.replace('.', '_')}", loader=None, is_package=True)
    package.submodule_search_locations = [str(folder)]
    sys.modules[package.name] = module_from_spec(package)
    return importlib.import_module(f"{package.name}.{name}")


def load_subclass(folder: Path, name: str, base: type) -> type[Any]:
    """The one subclass of `base` that the module defines."""
    module = load_module(folder, name)
    defined = {
        member
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, base) and member.__module__ == module.__name__
    }
    if len(defined) != 1:
        count = f"{len(defined)} subclasses of {base.__name__}"
        raise ManifestError(f"{module.__file__} defines {count}. Define exactly one.")
    found: type[Any] = defined.pop()
    if missing := sorted(found.__abstractmethods__):
        raise ManifestError(f"{module.__file__}: {found.__name__} must also define {', '.join(missing)}.")
    return found
