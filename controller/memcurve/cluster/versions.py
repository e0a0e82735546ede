"""The software of a machine, which must be the same on every node."""

import platform
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from memcurve.machine import describe_software

_MEASURING = ("", "_adapters", "_analysis", "_collector", "_contract", "_models", "_results", "_suites", "_workloads")
_SOURCES = (".py", ".yaml", ".txt", ".json")


def versions() -> dict[str, str]:
    """With a fingerprint of the code, since a version's number stays the same between releases."""
    code = sha256()
    for suffix in _MEASURING:
        package = find_spec(f"memcurve{suffix}")
        assert package and package.origin
        root = Path(package.origin).parent
        for path in sorted(path for path in root.rglob("*") if path.suffix in _SOURCES):
            code.update(path.relative_to(root).as_posix().encode() + sha256(path.read_bytes()).digest())
    own = f"{version('memcurve')} (code {code.hexdigest()[:12]})"
    return {"memcurve": own, "Python": platform.python_version(), **describe_software().packages}


def why_unlike(node: Mapping[str, str], driver: Mapping[str, str]) -> str | None:
    """An extra, such as torch, may be on one and not on the other."""
    names = [name for name in driver if name in node and node[name] != driver[name]]
    if not names:
        return None
    found = "; ".join(f"{name}: {node[name]}, against {driver[name]} here" for name in names)
    return f"it has another version of {found}. Install the same on every node, from the same requirements.txt"
