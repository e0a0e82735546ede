"""A packaged system's Compose project: its own image, and the files of the back ends that it needs."""

import json
from collections.abc import Mapping, Sequence

from memcurve.containers import compose
from memcurve.containers.addresses import Placed, backends_variable
from memcurve.containers.engine import EngineError
from memcurve.containers.project import SOLE_SERVICE, objections

_SECTIONS = ("services", "volumes", "configs")


def compose_variables(backends: Sequence[Placed], settings: Mapping[str, object], models_url: str) -> dict[str, str]:
    """What a back end's Compose file may use."""
    return {
        **{f"MEMCURVE_SETTING_{name.upper()}": _plain(value) for name, value in settings.items()},
        **backends_variable(backends),
        "MEMCURVE_SETTINGS": json.dumps(settings),
        "MEMCURVE_MODELS_URL": models_url,
        "MEMCURVE_PASSWORD": backends[0].password if backends else "",
    }


def add_backends(project: compose.Project, backends: Sequence[Placed], env: Mapping[str, str]) -> dict[str, Placed]:
    """Adds them to the project, and says which one each new service belongs to."""
    owners: dict[str, Placed] = {}
    for backend in backends:
        manifest = backend.manifest
        path = manifest.folder / "compose.yaml"
        if not path.is_file():
            raise EngineError(f"the back end {manifest.name} has no compose.yaml. Use the local launcher")
        own = compose.read_project(path, env)
        taken = [name for section in _SECTIONS for name in own.get(section, {}) if name in project.get(section, {})]
        if faults := [*objections(own, manifest.name), *(f"{name} is taken. Rename it" for name in taken)]:
            raise EngineError(f"{path}: {faults[0]}")
        earlier = [name for name in manifest.after if name in owners]
        for name, service in own["services"].items():
            _wait_for(service, earlier, project)
            owners[name] = backend
        for section in _SECTIONS:
            project[section] = project.get(section, {}) | own.get(section, {})
    _wait_for(project["services"][SOLE_SERVICE], [backend.manifest.name for backend in backends], project)
    return owners


def _wait_for(service: compose.Project, names: Sequence[str], project: compose.Project) -> None:
    for name in names:
        condition = "service_healthy" if "healthcheck" in project["services"][name] else "service_started"
        service.setdefault("depends_on", {})[name] = {"condition": condition}


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
