"""A working system's folder, to start one's own from."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from memcurve.errors import InputError
from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.controls import CONTROLS

# Short enough for its variant's name too.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")


def write_system(folder: Path) -> None:
    """The system is named after the folder, which must be new or empty."""
    name = folder.resolve().name
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a system. Use up to 50 lower-case letters, digits, - and _.")
    if name in packaged_systems() or name in CONTROLS:
        raise InputError(f"{name} is built in, and results could not tell the two apart. Choose another name.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is there already. Choose another name, or remove it.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in ("adapter.py", "system.yaml"):
        template = Template((files(__name__) / f"{file}.txt").read_text(encoding="utf-8"))
        (folder / file).write_text(template.substitute(name=name), encoding="utf-8")
