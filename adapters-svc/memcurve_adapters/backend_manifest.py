"""What a back end's folder says of it in backend.yaml. Reading this runs none of its code."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from memcurve_adapters.manifest import ManifestError, SystemManifest, read_yaml
from memcurve_contract.wire import describe_faults

_PACKAGED = Path(__file__).with_name("backends")
_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,31}$")]
Role = Literal["graph", "provenance", "payload", "vectors", "indexes", "logs", "other"]


class BackendManifest(BaseModel):
    """A back end: its backend.yaml, and the folder that holds it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: _Name
    """Also the service in its Compose file that has the ports."""
    summary: str
    ports: dict[_Name, int]
    """In a container. The local launcher gives it free ones."""
    own_address: bool = False
    """Locally it keeps those ports, on a loopback address of its own, for clients that cannot be told a port."""
    after: list[_Name] = []
    """Back ends that must be ready first, where the system needs them too."""
    programs: list[str] = []
    """What its recipe needs on PATH, for listings. `postgres|micromamba` means either."""
    start_timeout_s: float = 300
    idle_s: float = Field(default=2, ge=0, le=600)
    """The least rest of a system on it, where the plan sets none: a server looks steady between its timers."""
    probe: _Name | None = None
    """The module of `memcurve_collector.stores` that asks it for its sizes."""
    database: str | None = None
    """For PostgreSQL: its URL without a password, with `{host}` and the names of ports in braces."""
    data: str | None = None
    """The folder in its container that `layout` starts from. Locally that is its data folder."""
    layout: dict[str, Role] = {}
    """What the files hold that each glob pattern matches. The first match counts."""
    role: Role = "other"
    """What all its other files hold."""
    folder: Path


def load_backend(folder: Path) -> BackendManifest:
    path = folder / "backend.yaml"
    try:
        written = read_yaml(path)
        if not isinstance(written, dict):
            raise ManifestError(f"{path}: this is no mapping. Write at least the keys name, summary and ports.")
        return BackendManifest.model_validate({**written, "folder": folder.resolve()})
    except (OSError, yaml.YAMLError) as error:
        raise ManifestError(f"{path}: {' '.join(str(error).split())}. Make it a readable YAML file.") from None
    except ValidationError as error:
        raise ManifestError(f"{path}, {describe_faults(error)}. Correct that.") from None


def needed_backends(system: SystemManifest, settings: dict[str, object]) -> list[BackendManifest]:
    """Those that the system needs with these settings, in its own order."""
    backends: list[BackendManifest] = []
    for need in system.needs:
        is_given = not need.given or any(settings.get(key) for key in need.given)
        if is_given and all(settings[key] == value for key, value in need.when.items()):
            backends.append(load_backend(_folder_of(need.backend, system)))
    names = [backend.name for backend in backends]
    for place, backend in enumerate(backends):
        if backend.name in ("system", *names[:place]):
            raise ManifestError(f"system {system.name} has two services named {backend.name}. Rename one.")
        if late := set(backend.after) & set(names[place:]):
            raise ManifestError(f"system {system.name}, needs: {backend.name} starts after {min(late)}. List it later.")
    return backends


def _folder_of(backend: str, system: SystemManifest) -> Path:
    if "/" in backend:
        return system.folder / backend
    if not (_PACKAGED / backend / "backend.yaml").is_file():
        known = ", ".join(sorted(path.parent.name for path in _PACKAGED.glob("*/backend.yaml")))
        raise ManifestError(
            f"system {system.name}, needs: there is no back end {backend!r}. Use one of {known}, or ./FOLDER."
        )
    return _PACKAGED / backend
