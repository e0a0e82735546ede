"""The machine and the software that measured."""

import ipaddress
import json
import os
import platform
import re
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import psutil

from memcurve_analysis.manifest import Software

_CGROUPS = Path("/sys/fs/cgroup")
_GPU_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))


def describe_machine() -> dict[str, str | int]:
    """As the lab's own process sees it. Equal between runs on one machine."""
    return {
        "cpu": _cpu_model(),
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or "unknown",
        "ram_bytes": psutil.virtual_memory().total,
        **_gpus(),
        "os": f"{platform.system()} {platform.release()} {platform.machine()}",
        **_cgroup_limits(_CGROUPS, _read(Path("/proc/self/cgroup"))),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
    }


def describe_software() -> Software:
    """The commit of the memcurve that is running, and the versions of the packages that it requires."""
    own, packages = metadata.distribution("memcurve"), {}
    for requirement in own.requires or []:
        name = re.split(r"[^\w.-]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    commit, dirty = _checkout_state(Path(__file__).resolve()) or _installed_state(own.read_text("direct_url.json"))
    return Software(commit=commit, dirty=dirty, packages=packages)


def _checkout_state(module: Path) -> tuple[str, bool] | None:
    # An installed copy may lie inside somebody else's repository, which git would find by itself.
    root = module.parents[2]
    if module.parents[1].name != "controller" or not (root / ".git").exists():
        return None
    command = ["git", "--no-optional-locks", "--git-dir=.git", "status", "--porcelain=v2", "--branch", "-unormal"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        status = subprocess.run(command, cwd=root, env=env, capture_output=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    commit = re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
    # An untracked file counts only inside a package, where it may be imported.
    changed = re.search(rb"^([12u] |\? \"?[^/\n]+/memcurve)", status, re.MULTILINE)
    return (commit[1].decode(), bool(changed)) if commit else None


def _installed_state(direct_url: str | None) -> tuple[str, bool | None]:
    commit = json.loads(direct_url or "{}").get("vcs_info", {}).get("commit_id")
    return (commit, False) if commit else ("unknown", None)


def _cpu_model() -> str:
    named = re.search(r"^model name\s*: (.+)", _read(Path("/proc/cpuinfo")), re.MULTILINE)
    return named[1] if named else platform.processor() or platform.machine()


def _gpus() -> dict[str, str]:
    if not any(device.exists() for device in _GPU_DEVICES):
        return {"gpu": "none", "cuda": "none"}
    import pynvml  # Slow to import, and most machines have no use for it.

    try:
        pynvml.nvmlInit()
        devices = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        names = ", ".join(map(pynvml.nvmlDeviceGetName, devices))
        cuda, driver = pynvml.nvmlSystemGetCudaDriverVersion(), pynvml.nvmlSystemGetDriverVersion()
        pynvml.nvmlShutdown()
    except pynvml.NVMLError:
        return {"gpu": "unknown", "cuda": "unknown"}
    return {"gpu": names or "none", "cuda": f"{cuda // 1000}.{cuda % 1000 // 10} (driver {driver})"}


def _cgroup_limits(root: Path, membership: str) -> dict[str, str | int]:
    """The tightest limits on this process's cgroup and those above it."""
    lines = (line.split(":", 2) for line in membership.splitlines())
    paths = {controller: path for _, controllers, path in lines for controller in controllers.split(",")}
    if (root / "cgroup.controllers").exists():
        mode, folders = "v2", list(_upwards(root, paths.get("", "/")))
        ram = [_read(folder / "memory.max") for folder in folders]
        cpu = [_read(folder / "cpu.max").partition(" ")[::2] for folder in folders]
    elif "memory" in paths:
        mode = "v1"
        ram = [_read(folder / "memory.limit_in_bytes") for folder in _upwards(root / "memory", paths["memory"])]
        cpu = [
            (_read(folder / "cpu.cfs_quota_us"), _read(folder / "cpu.cfs_period_us"))
            for folder in _upwards(root / "cpu", paths.get("cpu", "/"))
        ]
    else:
        mode, ram, cpu = "none", [], []
    # Version 1 spells "no limit" as a number near 2**63.
    sizes = [int(size) for size in ram if size.isdecimal() and int(size) < 2**62]
    cores = [int(quota) / int(period) for quota, period in cpu if quota.isdecimal()]
    return {
        "cgroup": mode,
        "cpu_limit": f"{min(cores):g}" if cores else "none",
        "ram_limit": min(sizes) if sizes else "none",
    }


def _upwards(root: Path, cgroup: str) -> Iterator[Path]:
    own = Path(cgroup.lstrip("/"))
    return (root / path for path in (own, *own.parents))


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
