"""What a system needs on this machine before its first cell: its environment and its back ends' programs."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files as package_files
from pathlib import Path

from memcurve.child import run_child
from memcurve.plans.candidates import Candidate
from memcurve.plans.prerequisites import keys_of
from memcurve.progress import Progress
from memcurve_adapters.installing import MissingError
from memcurve_adapters.packages import Packages, installed_packages
from memcurve_adapters.requirements import read_requirements
from memcurve_suites.api import Advance, CellFailedError

_LONGEST_STEP_S = 3600
_TICK_S = 1


@dataclass(frozen=True, slots=True)
class Provisions:
    """What was found or installed."""

    own_python: str | None = None
    """The interpreter of a system that has requirements of its own."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """Of each back end, and of Node.js."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """By which the system finds the programs of its npm packages."""
    packages: Packages | None = None
    """What its own environment holds."""


def step_command(step: str, folder: Path, python: str | None = None) -> list[str]:
    return [python or sys.executable, "-m", "memcurve_adapters.provision", step, str(folder)]


def host_variables(folder: Path) -> dict[str, str]:
    """For a system's own environment, in which nothing of the lab but the host and the contract can be imported."""
    folder.mkdir(exist_ok=True)
    for package in ("memcurve_adapters", "memcurve_contract"):
        if not (link := folder / package).exists():
            link.symlink_to(os.fspath(str(package_files(package))))
    return {"PYTHONPATH": str(folder), "PYTHONNOUSERSITE": "1"}


def provide(candidate: Candidate, environment: Mapping[str, str], progress: Progress) -> Provisions:
    """Raises CellFailedError, with what to install."""
    if not (manifest := candidate.manifest):
        return Provisions()
    keys_of(manifest, candidate.entry.env)
    env = {**environment, "MEMCURVE_SETTINGS": json.dumps(candidate.settings), **candidate.entry.env}
    python, packages, versions, variables = None, None, {}, {}
    with tempfile.TemporaryDirectory(prefix="memcurve-") as name:
        scratch = Path(name)
        # Back ends first: a missing runtime is found at once, and spares the download of an environment.
        for backend in candidate.backends:
            with progress.task(f"finding {backend.name} (installed on first use)", None, "") as tick:
                versions[backend.name] = _step(step_command("install", backend.folder), env, scratch, tick)
        if (manifest.folder / "package-lock.json").is_file():
            with progress.task(
                f"finding the npm packages of {manifest.name} (installed on first use)", None, ""
            ) as tick:
                version, programs = _step(step_command("node", manifest.folder), env, scratch, tick).split(" ", 1)
            versions["node"] = f"Node.js {version}"
            variables["PATH"] = os.pathsep.join([programs, env.get("PATH", os.defpath)])
        if (manifest.folder / "requirements.txt").is_file():
            with progress.task(f"finding the packages of {manifest.name} (installed on first use)", None, "") as tick:
                python = _step(step_command("environment", manifest.folder), env, scratch, tick)
            packages = installed_packages(map(str, Path(python).parents[1].glob("lib/*/site-packages")))
            env |= host_variables(scratch / "host")
        for step in ("downloads", "preflight"):
            if (manifest.folder / f"{step}.py").is_file():
                _step(step_command(step, manifest.folder, python), env, scratch)
    return Provisions(python, versions, variables, packages)


def validate(candidate: Candidate) -> None:
    """As much of `provide` as installs nothing. Raises CellFailedError."""
    if not (manifest := candidate.manifest):
        return
    if (requirements := manifest.folder / "requirements.txt").is_file():
        try:
            read_requirements(requirements)
        except MissingError as error:
            raise CellFailedError(str(error)) from None
    if (manifest.folder / "validation.py").is_file():
        env = {**os.environ, "MEMCURVE_SETTINGS": json.dumps(candidate.settings), **candidate.entry.env}
        with tempfile.TemporaryDirectory(prefix="memcurve-") as scratch:
            _step(step_command("validation", manifest.folder), env, Path(scratch))


def _step(command: list[str], env: Mapping[str, str], scratch: Path, tick: Advance = lambda _: None) -> str:
    """The last line that it printed."""
    with run_child(command, env=env, cwd=scratch, log=scratch / "log") as child:
        deadline = time.monotonic() + _LONGEST_STEP_S
        while not (ending := child.ending(_TICK_S)) and time.monotonic() < deadline:
            tick(0)
        said = child.log_tail().rpartition("\n")[2]
        if child.status != 0:
            reason = said if ending else f"installing took over {_LONGEST_STEP_S} s"
            raise CellFailedError(f"it cannot run on this machine: {reason or f'its set-up {ending}'}")
    return said
