"""Node.js, and the npm packages that a system's folder pins, installed on first use."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memcurve_adapters.installing import MissingError, conda_environment, installed, run_installer, version_numbers
from memcurve_adapters.sources import short_digest

_PACKAGE = "nodejs=24"
_FILES = ("package.json", "package-lock.json")


@dataclass(frozen=True)
class Node:
    """One installation."""

    program: Path
    version: str


def find_node(installs: Path, oldest: str) -> Node:
    """The one on PATH if it is new enough and has npm beside it, or else conda-forge's. Raises MissingError."""
    on_path = shutil.which("node")
    if on_path and (found := _inspect(Path(on_path))) and version_numbers(found.version) >= version_numbers(oldest):
        return found
    environment = conda_environment(installs, [_PACKAGE], f"Install Node.js {oldest} or later, with npm")
    if found := _inspect(environment / "bin/node"):
        return found
    raise MissingError(f"The Node.js in {environment} does not run. Remove that folder, and it is installed again.")


def node_environment(installs: Path, folder: Path) -> Node:
    """Installs the folder's locked packages. Their programs lie beside the `node` that is returned."""
    try:
        texts = [(folder / name).read_text() for name in _FILES]
        wanted = json.loads(texts[0]).get("engines", {}).get("node", "20")
    except (OSError, ValueError, AttributeError) as error:
        raise MissingError(f"{folder / _FILES[0]} cannot be read: {error}. Write it again with npm.") from None
    node = find_node(installs, ".".join(map(str, version_numbers(wanted)[:3])))

    def build(target: Path) -> None:
        target.mkdir()
        for name, text in zip(_FILES, texts, strict=True):
            (target / name).write_text(text)
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        path = {"PATH": os.pathsep.join([str(node.program.parent), os.environ.get("PATH", "")])}
        run_installer(str(folder / _FILES[0]), [node.program.with_name("npm"), "ci", "--prefix", target, *quiet], path)
        (target / "node_modules/.bin").mkdir(parents=True, exist_ok=True)
        (target / "node_modules/.bin/node").symlink_to(node.program)

    key = short_digest(*texts, str(node.program), node.version)
    return Node(installed(installs / f"node-{key}", build) / "node_modules/.bin/node", node.version)


def checkout_version(checkout: Path, needed: Sequence[str], remedy: str) -> str:
    """Of a project that the user has built, which must hold these paths. Raises MissingError."""
    for name in ("package.json", *needed):
        if not os.access(checkout / name, os.R_OK):
            raise MissingError(f"path: there is no {checkout / name}. Name {remedy}.")
    try:
        return str(json.loads((checkout / "package.json").read_bytes())["version"])
    except (ValueError, KeyError, TypeError):
        raise MissingError(f"path: {checkout / 'package.json'} names no version. Name {remedy}.") from None


def _inspect(program: Path) -> Node | None:
    """By its own account of where it is: a version manager's shim would not work from a cell's fresh home."""
    try:
        said = subprocess.run([program, "-p", "process.versions.node + process.execPath"], capture_output=True).stdout
    except OSError:
        return None
    match = re.fullmatch(r"([\d.]+)(/.+)\n", os.fsdecode(said))
    return Node(Path(match[2]), match[1]) if match and Path(match[2]).with_name("npm").exists() else None
