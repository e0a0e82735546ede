"""Ray contacts outside addresses by itself, so it runs only where there is nothing but loopback."""

import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.lab import ROOT

# With its own processes too, so that whatever it starts ends with it.
_APART = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_PACKAGES = (
    "",
    "_adapters",
    "_analysis",
    "_collector",
    "_contract",
    "_models",
    "_report",
    "_results",
    "_suites",
    "_workloads",
)


def namespace():
    """The words before a command that is to run in one, or None if this machine allows none."""
    as_root = os.geteuid() == 0
    # PostgreSQL will not run as root, even a make-believe one.
    back = "" if as_root else f"unshare --user --map-user={os.getuid()} --map-group={os.getgid()}"
    user = [] if as_root else ["--user", "--map-root-user"]
    words = ["unshare", *user, *_APART, "bash", "-c", f'ip link set lo up && {back} "$@"; exit', "-"]
    if shutil.which("unshare") and subprocess.run([*words, "true"], capture_output=True).returncode == 0:
        return words
    return None


def run_apart(words, module, folder):
    """On a copy of the code, since an edit meanwhile would rightly count as another version."""
    for name in (f"memcurve{suffix}" for suffix in _PACKAGES):
        shutil.copytree(Path(find_spec(name).origin).parent, folder / "code" / name)
    (folder / "user").mkdir()
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | {
        "PYTHONPATH": str(folder / "code"),
        "HOME": str(folder / "user"),
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_memory_monitor_refresh_ms": "0",
        "RAY_worker_niceness": "0",
    }
    command = [*words, sys.executable, "-m", module, folder]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=1800)


def ensure_apart():
    if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"] or "ray" in sys.modules:
        raise SystemExit(f"Ray must not be imported here: the interfaces are {interfaces}.")
