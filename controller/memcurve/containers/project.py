"""A cell's Compose project: fresh, labelled, limited, and kept away from the host."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from hashlib import sha256
from pathlib import Path
from resource import RLIMIT_NOFILE, getrlimit
from typing import Any

from memcurve.containers.compose import Project, literal
from memcurve.plans.plan import Limits

SOLE_SERVICE = "system"

_OPEN_FILES = 65535
"""Docker's own default is 1,048,576 or 1,024, by its version."""
_SOCKETS = (Path("/var/run/docker.sock"), Path("/run/docker.sock"))
_REACHES_OUT = ("privileged", "network_mode", "pid", "cgroup_parent", "volumes_from", "use_api_socket", "provider")


def image_project(image: str, data: str) -> Project:
    volume = {"type": "volume", "source": "data", "target": literal(data)}
    return {"services": {SOLE_SERVICE: {"image": image, "volumes": [volume]}}, "volumes": {"data": {}}}


def objections(project: Project, adapter: str) -> Iterator[str]:
    """Why a user's project cannot be a cell, each with its remedy."""
    if adapter not in project["services"]:
        yield f"it has no service {adapter!r}. Choose from: {', '.join(project['services'])}"
    for name, service in project["services"].items():
        for key in _REACHES_OUT:
            if service.get(key):
                yield f"service {name} sets {key}, which reaches beyond its cell. Remove it"
        for mount in service.get("volumes", []):
            if mount["type"] == "bind":
                yield from _bind_objections(name, mount)
    for section in ("volumes", "networks"):
        for name, resource in project.get(section, {}).items():
            if resource.get("external") or (section == "volumes" and resource.get("driver_opts")):
                yield f"{name} under {section} outlives a cell, so no start would be fresh. Make it a plain one"


def cell_project(
    project: Project, adapter: str, env: Mapping[str, str], limits: Limits, labels: Mapping[str, str]
) -> Project:
    """All that would be shared between cells is dropped: fixed names, published ports, restarts."""
    cell = deepcopy(project)
    cell.pop("name", None)
    cell.setdefault("networks", {"default": {}})
    for resource in (*cell["networks"].values(), *cell.get("volumes", {}).values()):
        resource.pop("name", None)
        resource["labels"] = resource.get("labels", {}) | dict(labels)
    for service in cell["services"].values():
        for key in ("container_name", "ports"):
            service.pop(key, None)
        service.get("deploy", {}).pop("restart_policy", None)
        # A restart would hide a crash. Raw sockets could forge a way out of the systems' network.
        service |= {"restart": "no", "cap_drop": sorted({*service.get("cap_drop", []), "NET_RAW"})}
        service["labels"] = service.get("labels", {}) | dict(labels)
        if "build" in service:
            # Compose would name the image after the project, and so leave one behind for every cell.
            service.setdefault("image", "memcurve-built:" + sha256(repr(service["build"]).encode()).hexdigest()[:16])
        _limit(service, limits)
    entry = cell["services"][adapter]
    entry["environment"] = entry.get("environment", {}) | {key: literal(value) for key, value in env.items()}
    return cell


def _bind_objections(service: str, mount: Mapping[str, Any]) -> Iterator[str]:
    source = Path(mount["source"])
    if source.name == "docker.sock" or any(socket.is_relative_to(source.resolve()) for socket in _SOCKETS):
        yield f"service {service} mounts {source}, which holds the Docker socket. Remove that mount"
    elif not mount.get("read_only"):
        yield f"service {service} can write to {source}, which outlives a cell. Use a named volume, or add :ro"


def _limit(service: dict[str, Any], limits: Limits) -> None:
    # A container does not start with more than the machine allows.
    files = min(_OPEN_FILES, getrlimit(RLIMIT_NOFILE)[1])
    service.setdefault("ulimits", {}).setdefault("nofile", {"soft": files, "hard": files})
    own = service.get("deploy", {}).get("resources", {}).get("limits", {})
    if limits.cpus:
        own.pop("cpus", None)
        service["cpus"] = limits.cpus
    if limits.memory:
        own.pop("memory", None)
        # Swap would let a system pass its limit unseen.
        service["mem_limit"] = service["memswap_limit"] = limits.memory
