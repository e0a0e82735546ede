"""Installing what a system or a back end needs, on first use: whole, or not at all."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from memcurve_adapters.sources import short_digest

HOST_LIBRARIES = ("fastapi", "httptools", "httpx", "numpy", "orjson", "pydantic", "pyyaml", "uvicorn")

_COMPLETE = ".complete"
_MARK = "memcurve installs the folder of this name\n"
_UNMARKED = re.compile(r"(python|conda|node|maven|chat)-[0-9a-f]{16}|spacy-en_core_web_sm-3\.8\.0|fastembed-bm25")
"""The names of installs whose locks are empty: those of the first release, and the gateway's."""
_ERROR_LINES = 8


class MissingError(Exception):
    """Something that is needed is not on this machine. The message says what to install."""


def installed(folder: Path, build: Callable[[Path], object]) -> Path:
    """Has `build` fill the folder, unless an earlier call did. `build` must create it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists() and not is_install(folder):
        raise MissingError(f"{folder} is in the way of an install, and the lab did not make it. Move it away.")
    with _lock_of(folder).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _lock_of(folder).stat().st_size:
            print(_MARK, end="", file=lock, flush=True)
        # Environments cannot be moved into place, so a mark tells a whole one from what a kill left.
        if not (folder / _COMPLETE).exists():
            shutil.rmtree(folder, ignore_errors=True)
            try:
                build(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            (folder / _COMPLETE).touch()
    return folder


def is_install(folder: Path) -> bool:
    """Whether the lab made it, whole or not. A user's own X may have an X.lock beside it too."""
    if not (folder.is_dir() and (lock := _lock_of(folder)).is_file()):
        return False
    mark = lock.read_text(errors="replace")
    return mark == _MARK or (not mark and bool(_UNMARKED.fullmatch(folder.name)))


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def run_installer(what: str, arguments: Sequence[str | Path], env: Mapping[str, str] | None = None) -> str:
    """Its output. Raises MissingError, with the end of that, if it fails."""
    try:
        done = subprocess.run(
            arguments,
            env=os.environ | dict(env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise MissingError(f"{what} could not be installed: {arguments[0]}: {error.strerror}.") from None
    if done.returncode:
        said = " ".join(line.strip() for line in done.stdout.strip().splitlines()[-_ERROR_LINES:])
        raise MissingError(f"{what} could not be installed. {Path(arguments[0]).name} says: {said}")
    return done.stdout


def python_environment(installs: Path, requirements: Path, also: Sequence[str] = (), oldest: str | None = None) -> Path:
    """The interpreter of an environment that holds these requirements and `also`, and nothing of the lab.

    It is the lab's own Python, unless that is older than `oldest`.
    """
    # Its libraries are not in a system's own environment, which imports this module for MissingError.
    from memcurve_adapters.requirements import current_environment

    newer = oldest if oldest and version_numbers(oldest) > sys.version_info[:2] else ""
    return current_environment(installs, requirements, also, newer) / "bin/python"


def conda_environment(installs: Path, packages: Sequence[str], otherwise: str) -> Path:
    """A folder with these packages from conda-forge. `otherwise` says what to install where micromamba is absent."""

    def build(folder: Path) -> None:
        if not (micromamba := shutil.which("micromamba")):
            raise MissingError(f"{otherwise}, or put micromamba on PATH, with which the lab installs it.")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run_installer(
            ", ".join(packages), [micromamba, "create", "--quiet", "--yes", "--prefix", folder, *channel, *packages]
        )

    return installed(installs / f"conda-{short_digest(*packages)}", build)


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
