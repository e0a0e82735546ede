"""Finds the user's own copy of ASM-CM, or says all that is missing of it."""

import os
import site
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memcurve_adapters.installing import MissingError

_BRIDGE, MODEL = "asm_memory_bridge", "drm_language_emitter"
_MODULES = ("runtime.torch_backend", "retrieval.torch_head", "stores")
_PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"


def check(settings: Mapping[str, Any]) -> None:
    """Also makes the bridge, the model's code and their packages importable in this process."""
    faults = [*_files(settings), *_source(settings), *_environment(settings), *_bridge(settings)]
    if faults := faults or list(_imports(settings)):
        raise MissingError(f"asm-cm needs your own copy of ASM-CM. {' '.join(faults)} See docs/asm-cm.md.")


def package_root(folder: str, package: str) -> Path | None:
    """The folder that holds the package, given that or the repository above it."""
    roots = (Path(folder), Path(folder, "src")) if folder else ()
    return next((root for root in roots if os.path.isdir(root / package)), None)  # noqa: PTH112 - never raises


def _files(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, what in ("checkpoint", "the model's weights"), ("head", "the trained retrieval head"):
        if not (path := settings[name]):
            yield f"{name}: set it to the file of {what}."
        elif not (os.access(path, os.R_OK) and Path(path).is_file()):
            yield f"{name}: {path} is no readable file. Name that of {what}."


def _source(settings: Mapping[str, Any]) -> Iterator[str]:
    if root := package_root(settings["source"], MODEL):
        sys.path.append(str(root))
    else:
        yield f"source: set it to a checkout of ASM, which has src/{MODEL}."


def _environment(settings: Mapping[str, Any]) -> Iterator[str]:
    if not (folder := settings["environment"]):
        return
    packages = Path(folder, "lib", _PYTHON, "site-packages")
    if os.access(packages, os.R_OK):
        # Behind the lab's own packages, of which the host has already imported some.
        site.addsitedir(str(packages))
    else:
        yield f"environment: {packages} is missing. Name a virtual environment made with {_PYTHON}, as the lab's is."


def _bridge(settings: Mapping[str, Any]) -> Iterator[str]:
    if root := package_root(settings["bridge"], _BRIDGE):
        sys.path.insert(0, str(root))
    elif settings["bridge"] or not find_spec(_BRIDGE):
        yield f"bridge: set it to the folder that holds the package {_BRIDGE}, or install that in `environment`."


def _imports(settings: Mapping[str, Any]) -> Iterator[str]:
    try:
        for module in _MODULES:
            import_module(f"{_BRIDGE}.{module}")
        torch = import_module("torch")
    except (ImportError, OSError) as error:
        yield f"environment: {error}. Set it to a virtual environment that has torch and all else the bridge imports."
        return
    if settings["device"] == "cuda" and not torch.cuda.is_available():
        yield "device: torch finds no GPU. Install a CUDA build of torch, or choose cpu."
