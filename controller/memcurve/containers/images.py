"""Images that are built on first use and tagged by their content.

`python -m memcurve.containers.images` prints the runtime image's tag and folder, to build it ahead of time.
With SYSTEM and FOLDER, it writes there what builds that system's requirements on top, and prints that tag.
"""

import io
import json
import os
import sys
import tarfile
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files as package_files
from pathlib import Path

import docker
from docker.errors import BuildError, ImageNotFound

from memcurve.containers.engine import EngineError, engine_errors
from memcurve.containers.layers import with_node, with_program
from memcurve_adapters.manifest import SystemManifest, packaged_systems

DEFAULT_PYTHON_IMAGE = "python:3.12.11-slim-bookworm"

_RUNTIME = Path(__file__).with_name("runtime")
_SYSTEM_DOCKERFILE = b"""\
ARG RUNTIME
FROM ${RUNTIME}
COPY . /app
RUN python -m compileall -q /app
USER 1000
CMD ["python", "-m", "memcurve_adapters", "/app/system"]
"""
_INSTALL = "RUN pip install --no-cache-dir --disable-pip-version-check -r /tmp/requirements.txt"
_LOG_LINES = 15


def content_tag(name: str, files: Mapping[str, bytes], build_args: Mapping[str, str]) -> str:
    content = {"files": {path: sha256(data).hexdigest() for path, data in files.items()}, "args": dict(build_args)}
    return f"{name}:{sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]}"


def ensure_image(
    client: docker.DockerClient, name: str, files: Mapping[str, bytes], build_args: Mapping[str, str]
) -> str:
    """The tag of the image that these files make, building it unless it is there."""
    tag = content_tag(name, files, build_args)
    with engine_errors(f"Building {tag}"):
        try:
            client.images.get(tag)
        except ImageNotFound:
            _build(client, tag, files, build_args)
    return tag


def ensure_system_image(client: docker.DockerClient, manifest: SystemManifest) -> str:
    """The system's folder, the host and the contract. No other package of ours is in it, so no gold can be."""
    files = {"Dockerfile": _SYSTEM_DOCKERFILE} | _read(manifest.folder, "system/")
    for package in ("memcurve_adapters", "memcurve_contract"):
        files |= _read(Path(str(package_files(package))), f"{package}/")
    runtime = ensure_image(client, "memcurve-runtime", _read(_RUNTIME), _runtime_args())
    if environment := _environment_files(manifest, runtime):
        runtime = ensure_image(client, "memcurve-environment", environment, {})
    return ensure_image(client, "memcurve-system", files, {"RUNTIME": runtime})


def ensure_program_image(client: docker.DockerClient, system: str, name: str, supplied: object) -> str:
    """The system's image with /usr/local/bin/NAME from the supplied one, if there is one."""
    if not supplied:
        return system
    with engine_errors(f"Finding {supplied}"):
        try:
            image = client.images.get(str(supplied))
        except ImageNotFound:
            image = client.images.pull(str(supplied))
    # By its id, so that an image which is built anew under the same name is not taken for the old one.
    return ensure_image(client, "memcurve-system", with_program(system, str(image.id), f"/usr/local/bin/{name}"), {})


def _environment_files(manifest: SystemManifest, runtime: str) -> dict[str, bytes]:
    """None for a system without requirements. An image apart, so that a change of code installs nothing again."""
    if not (requirements := manifest.folder / "requirements.txt").is_file():
        return with_node({}, manifest.folder, runtime)
    steps = f"FROM {runtime}\nCOPY requirements.txt /tmp/\n{_INSTALL}\n"
    files = {"Dockerfile": steps.encode(), "requirements.txt": requirements.read_bytes()}
    return with_node(files, manifest.folder, runtime)


def _runtime_args() -> dict[str, str]:
    return {"PYTHON_IMAGE": os.environ.get("MEMCURVE_PYTHON_IMAGE") or DEFAULT_PYTHON_IMAGE}


def _read(folder: Path, prefix: str = "") -> dict[str, bytes]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        prefix + path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not any(part == "__pycache__" or part.startswith(".") for part in path.parts)
    }


def _build(client: docker.DockerClient, tag: str, files: Mapping[str, bytes], build_args: Mapping[str, str]) -> None:
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for path, data in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    context.seek(0)
    try:
        client.images.build(
            fileobj=context, custom_context=True, tag=tag, buildargs=dict(build_args), rm=True, forcerm=True
        )
    except BuildError as error:
        output = "".join(str(entry.get("stream", "")) for entry in error.build_log).splitlines()
        raise EngineError("\n".join([f"Building {tag} failed: {error.msg}", *output[-_LOG_LINES:]])) from error


def _print_context(arguments: list[str]) -> None:
    runtime = content_tag("memcurve-runtime", _read(_RUNTIME), _runtime_args())
    if not arguments:
        print(runtime, _RUNTIME)
        return
    system, folder = arguments
    files = _environment_files(packaged_systems()[system], runtime)
    for name, content in files.items():
        (Path(folder) / name).write_bytes(content)
    print(content_tag("memcurve-environment", files, {}), folder)


if __name__ == "__main__":
    _print_context(sys.argv[1:])
