"""Docker Compose, and a cell's project with its back ends: fresh, labelled, limited, and kept away from the host."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from hashlib import sha256
from pathlib import Path
from resource import RLIMIT_NOFILE, getrlimit
from typing import Any

from docker.types import DeviceRequest

from memcurve.containers.addresses import Placed, backends_variable
from memcurve.containers.engine import EngineError
from memcurve.plans.plan import Limits

Project = dict[str, Any]

_ERROR_LINES = 6

SOLE_SERVICE = "system"
_OPEN_FILES = 65535
"""Docker's own default is 1,048,576 or 1,024, by its version."""
_SOCKETS = (Path("/var/run/docker.sock"), Path("/run/docker.sock"))
_REACHES_OUT = ("privileged", "network_mode", "pid", "cgroup_parent", "volumes_from", "use_api_socket", "provider")
_SECTIONS = ("services", "volumes", "configs")


@cache
def compose_command() -> tuple[str, ...]:
    """The plugin, or else the same program on its own."""
    for command in (("docker", "compose"), ("docker-compose",)):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
            if version.returncode == 0 and not version.stdout.startswith("1."):
                return command
    raise EngineError("Docker Compose 2 or later was not found. Install it")


def read_project(path: Path, env: Mapping[str, str]) -> Project:
    """A Compose file in its long form, with variables filled in and paths made absolute."""
    project: Project = json.loads(_compose(["-p", "plan", "-f", str(path), "config", "--format", "json"], env))
    return project


def apply(name: str, project: Project, arguments: Sequence[str], env: Mapping[str, str]) -> None:
    """The project goes by standard input, since it may hold tokens."""
    _compose(["-p", name, "--env-file", "/dev/null", "-f", "-", *arguments], env, json.dumps(project))


def literal(text: str) -> str:
    """Compose reads `$` as the start of a variable."""
    return text.replace("$", "$$")


def _compose(arguments: Sequence[str], env: Mapping[str, str], stdin: str = "") -> str:
    done = subprocess.run(
        [*compose_command(), "--ansi", "never", "--progress", "quiet", *arguments],
        input=stdin,
        env=env,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise EngineError("Docker Compose says: " + " ".join(done.stderr.strip().splitlines()[-_ERROR_LINES:]))
    return done.stdout


def image_project(image: str, data: str, devices: DeviceRequest | None = None) -> Project:
    volume = {"type": "volume", "source": "data", "target": literal(data)}
    service: Project = {"image": image, "volumes": [volume]}
    if devices:
        which = {"device_ids": devices.device_ids} if devices.device_ids else {"count": "all"}
        # Compose wants capabilities for a CDI device too, though the engine does not read them.
        (capabilities,) = devices.capabilities or [["gpu"]]
        device = {"driver": devices.driver, **which, "capabilities": capabilities}
        service["deploy"] = {"resources": {"reservations": {"devices": [device]}}}
    return {"services": {SOLE_SERVICE: service}, "volumes": {"data": {}}}


def validation_errors(project: Project, adapter: str) -> Iterator[str]:
    """Why a user's project cannot be a cell, each with its remedy."""
    if adapter not in project["services"]:
        yield f"it has no service {adapter!r}. Choose from: {', '.join(project['services'])}"
    for name, service in project["services"].items():
        for key in _REACHES_OUT:
            if service.get(key):
                yield f"service {name} sets {key}, which reaches beyond its cell. Remove it"
        for mount in service.get("volumes", []):
            if mount["type"] == "bind":
                yield from _bind_errors(name, mount)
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


def _bind_errors(service: str, mount: Mapping[str, Any]) -> Iterator[str]:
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


def compose_variables(backends: Sequence[Placed], settings: Mapping[str, object], models_url: str) -> dict[str, str]:
    """What a back end's Compose file may use."""
    return {
        **{f"MEMCURVE_SETTING_{name.upper()}": _plain(value) for name, value in settings.items()},
        **backends_variable(backends),
        "MEMCURVE_SETTINGS": json.dumps(settings),
        "MEMCURVE_MODELS_URL": models_url,
        "MEMCURVE_PASSWORD": backends[0].password if backends else "",
    }


def add_backends(project: Project, backends: Sequence[Placed], env: Mapping[str, str]) -> dict[str, Placed]:
    """Adds them to the project, and says which one each new service belongs to."""
    owners: dict[str, Placed] = {}
    for backend in backends:
        manifest = backend.manifest
        path = manifest.folder / "compose.yaml"
        if not path.is_file():
            raise EngineError(f"the back end {manifest.name} has no compose.yaml. Use the local launcher")
        own = read_project(path, env)
        taken = [name for section in _SECTIONS for name in own.get(section, {}) if name in project.get(section, {})]
        if faults := [*validation_errors(own, manifest.name), *(f"{name} is taken. Rename it" for name in taken)]:
            raise EngineError(f"{path}: {faults[0]}")
        earlier = [name for name in manifest.after if name in owners]
        for name, service in own["services"].items():
            _wait_for(service, earlier, project)
            owners[name] = backend
        for section in _SECTIONS:
            project[section] = project.get(section, {}) | own.get(section, {})
    _wait_for(project["services"][SOLE_SERVICE], [backend.manifest.name for backend in backends], project)
    return owners


def _wait_for(service: Project, names: Sequence[str], project: Project) -> None:
    for name in names:
        condition = "service_healthy" if "healthcheck" in project["services"][name] else "service_started"
        service.setdefault("depends_on", {})[name] = {"condition": condition}


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
