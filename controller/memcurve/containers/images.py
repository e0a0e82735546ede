"""Images that are built on first use and tagged by their content, and the files that build them.

A build can reach neither the user's files nor their git keys.
`python -m memcurve.containers.images` prints the runtime image's tag and folder, to build it ahead of time.
With SYSTEM and FOLDER, it writes there what builds that system's requirements on top, and prints that tag.
"""

import io
import json
import os
import re
import sys
import tarfile
import tempfile
from collections.abc import Callable, Mapping
from hashlib import sha256
from importlib.resources import files as package_files
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import docker
from docker.errors import BuildError, ImageNotFound
from docker.models.images import Image
from docker.types import DeviceRequest, LogConfig

from memcurve.containers.engine import EngineError, engine_errors
from memcurve_adapters.installing import MissingError, run_installer
from memcurve_adapters.manifest import SystemManifest, packaged_systems
from memcurve_adapters.packages import Packages
from memcurve_adapters.requirements import Line, flat_files, read_requirements, resolution
from memcurve_adapters.sources import short_digest, source_files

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
_LOG_LINES = 15
_INSIDE = Path("/opt")
_INSTALL = "RUN pip install --no-cache-dir --disable-pip-version-check -r /tmp/requirements.txt"
DEFAULT_NODE_IMAGE = "node:24.11.1-bookworm-slim"
_NODE_FILES = ("package.json", "package-lock.json")
# Node.js has its own list of certificates, so it is told of any that the base image adds for a proxy.
_NODE_STEPS = """\
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/packages/node_modules/.bin:/opt/node/bin:$PATH
COPY package.json package-lock.json /opt/packages/
RUN NODE_EXTRA_CA_CERTS="${NODE_EXTRA_CA_CERTS:-$SSL_CERT_FILE}" npm ci --prefix /opt/packages --cache /tmp/npm \\
    --ignore-scripts --no-audit --no-fund --no-update-notifier && rm -rf /tmp/npm
"""
# Not in /data, whose content would be copied into each cell's volume.
_DOWNLOAD_STEPS = """\
USER root
RUN install -d -o 1000 /opt/installs
COPY settings.json /opt/
USER 1000
ENV MEMCURVE_INSTALLS=/opt/installs
RUN cd "$(mktemp -d)" && MEMCURVE_SETTINGS="$(cat /opt/settings.json)" \\
    python -m memcurve_adapters.provision downloads /app/system
"""


def content_tag(name: str, files: Mapping[str, bytes], build_args: Mapping[str, str]) -> str:
    content = {"files": {path: sha256(data).hexdigest() for path, data in files.items()}, "args": dict(build_args)}
    return f"{name}:{sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]}"


def ensure_image(
    client: docker.DockerClient,
    name: str,
    files: Mapping[str, bytes],
    build_args: Mapping[str, str],
    *,
    base: str = "",
    tag: str = "",
) -> str:
    """The tag of the image that these files make, building it unless it is there, and on what `base` names now."""
    tag = tag or content_tag(name, files, build_args)
    with engine_errors(f"Building {tag}"):
        built, below = _layers(client, tag), _layers(client, base) if base else []
        if not built or built[: len(below)] != below:
            _build(client, tag, files, build_args)
    return tag


def ensure_runtime_image(client: docker.DockerClient) -> str:
    arguments = _runtime_args()
    return ensure_image(client, "memcurve-runtime", _read(_RUNTIME), arguments, base=arguments["PYTHON_IMAGE"])


def ensure_system_image(
    client: docker.DockerClient,
    manifest: SystemManifest,
    installs: Path,
    env: Mapping[str, str],
    labels: Mapping[str, str],
    *,
    gpu: bool = False,
) -> str:
    """The system's folder, the host and the contract. No other package of ours is in it, so no gold can be."""
    files = {"Dockerfile": _SYSTEM_DOCKERFILE} | _read(manifest.folder, "system/")
    for package in ("memcurve_adapters", "memcurve_contract"):
        files |= _read(Path(str(package_files(package))), f"{package}/")
    runtime = ensure_runtime_image(client)

    def resolve(requirements: Path) -> str:
        python = output_of(client, runtime, ["python", "--version"], labels).split()[1]
        return resolution(installs, requirements, python, env)

    try:
        environment = _environment_files(manifest, runtime, resolve, gpu=gpu)
    except MissingError as error:
        raise EngineError(str(error)) from None
    if environment:
        runtime = ensure_image(client, "memcurve-environment", environment, {}, base=runtime)
    return ensure_image(client, "memcurve-system", files, {"RUNTIME": runtime}, base=runtime)


def ensure_downloads_image(client: docker.DockerClient, system: str, settings: Mapping[str, object]) -> str:
    """The system's image with what its downloads.py fetches, since a cell's containers cannot reach out."""
    return ensure_image(client, "memcurve-system", with_downloads(system, settings), {}, base=system)


def ensure_program_image(client: docker.DockerClient, system: str, name: str, supplied: str) -> str:
    """The system's image with /usr/local/bin/NAME from the one with that id."""
    return ensure_image(
        client, "memcurve-system", with_program(system, supplied, f"/usr/local/bin/{name}"), {}, base=system
    )


def find_image(client: docker.DockerClient, name: str, platform: str | None = None) -> Image:
    """Pulls it if need be."""
    with engine_errors(f"Finding {name}"):
        try:
            return client.images.get(name)
        except ImageNotFound:
            return client.images.pull(name, platform=platform)


def content_id(image: Image) -> str:
    """The same for a rebuild that changed nothing, as the id is not under the containerd image store."""
    # The rest, such as a builder's labels and the parent's id, does not change what runs.
    settings = [image.attrs["Config"].get(key) for key in ("Env", "Entrypoint", "Cmd", "User", "WorkingDir")]
    return short_digest(*image.attrs["RootFS"]["Layers"], json.dumps(settings))


def packages_in(client: docker.DockerClient, system: str, labels: Mapping[str, str]) -> Packages:
    return Packages.model_validate_json(
        output_of(client, system, ["python", "-m", "memcurve_adapters.packages"], labels)
    )


def output_of(
    client: docker.DockerClient,
    image: str,
    command: list[str],
    labels: Mapping[str, str],
    devices: DeviceRequest | None = None,
) -> str:
    """The labels let the next run remove the container, should this one be killed."""
    with engine_errors(f"Looking into {image}"):
        container = client.containers.create(
            image,
            command,
            labels=dict(labels),
            network_mode="none",
            log_config=LogConfig(type="json-file"),
            device_requests=[devices] if devices else None,
        )
        try:
            container.start()
            if container.wait()["StatusCode"]:
                raise EngineError(f"Looking into {image} failed: {container.logs(tail=3).decode(errors='replace')}")
            return container.logs(stderr=False).decode()
        finally:
            container.remove(force=True, v=True)


def _layers(client: docker.DockerClient, name: str) -> list[str]:
    """None for an image that is not here."""
    try:
        return list(client.images.get(name).attrs["RootFS"]["Layers"])
    except ImageNotFound:
        return []


def requirements_of(manifest: SystemManifest, *, gpu: bool) -> Path | None:
    """With a GPU, requirements-gpu.txt takes the other's place."""
    names = ["requirements-gpu.txt"] * gpu + ["requirements.txt"]
    return next((path for name in names if (path := manifest.folder / name).is_file()), None)


def _environment_files(
    manifest: SystemManifest, runtime: str, resolve: Callable[[Path], str], *, gpu: bool = False
) -> dict[str, bytes]:
    """None for a system without requirements. An image apart, so that a change of code installs nothing again."""
    files = {}
    if requirements := requirements_of(manifest, gpu=gpu):
        files = with_requirements(read_requirements(requirements), runtime, resolve(requirements))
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
    files = _environment_files(packaged_systems()[system], runtime, lambda _: "")
    for name, content in files.items():
        (Path(folder) / name).write_bytes(content)
    print(content_tag("memcurve-environment", files, {}), folder)


def with_requirements(lines: list[Line], runtime: str, resolution: str) -> dict[str, bytes]:
    """A new `resolution` gives a new tag, and keeps the engine from reusing the step that installs."""
    sources: dict[str, bytes] = {}

    def carried(line: Line) -> str:
        if not (line.path or line.git):
            return line.written()
        with tempfile.TemporaryDirectory(prefix="memcurve-") as scratch:
            root, within = (line.path, "") if line.path else _checkout(line.git, Path(scratch, "checkout"))
            place = Path("sources", str(lines.index(line)), root.name if root.is_file() else "")
            # An empty folder of links must still be there.
            sources[f"sources/{lines.index(line)}/.keep"] = b""
            sources.update({str(place / path.relative_to(root)): path.read_bytes() for path in source_files(root)})
        inside = _INSIDE / place / within
        # pip takes extras after a path alone, and only a URL after a name.
        if "@" not in line.text:
            return f"{line.text}{inside}{line.after}"
        name = line.text.removeprefix("-e ")
        return f"{name}{inside.as_uri()}{line.after}"

    files = flat_files(lines, carried) | ({"resolution": resolution.encode()} if resolution else {})
    steps = [f"FROM {runtime}", f"COPY {' '.join(files)} /tmp/", *([f"COPY sources {_INSIDE}/sources"] * bool(sources))]
    return {"Dockerfile": "\n".join([*steps, _INSTALL, ""]).encode()} | files | sources


def _checkout(requirement: str, folder: Path) -> tuple[Path, str]:
    """The folder, and the package's own within it."""
    url = urlsplit(requirement.removeprefix("git+"))
    path, revision = re.fullmatch(r"([^@]*)@?(.*)", url.path).groups()  # type: ignore[union-attr]
    address, what = url._replace(path=path, fragment="").geturl(), f"The repository {path}"
    unasked, git = {"GIT_TERMINAL_PROMPT": "0"}, ["git", "-C", str(folder)]
    run_installer(what, ["git", "clone", "--quiet", "--", address, folder], unasked)
    if revision:
        run_installer(what, [*git, "checkout", "--quiet", revision, "--"])
    run_installer(what, [*git, "submodule", "--quiet", "update", "--init", "--recursive"], unasked)
    return folder, parse_qs(url.fragment).get("subdirectory", [""])[0]


def with_node(files: dict[str, bytes], folder: Path, runtime: str) -> dict[str, bytes]:
    """The files that build an environment, extended by the folder's locked npm packages if it has any."""
    if not all((folder / name).is_file() for name in _NODE_FILES):
        return files
    image = os.environ.get("MEMCURVE_NODE_IMAGE") or DEFAULT_NODE_IMAGE
    earlier = files.get("Dockerfile", f"FROM {runtime}\n".encode())
    dockerfile = f"FROM {image} AS node\n".encode() + earlier + _NODE_STEPS.encode()
    return files | {name: (folder / name).read_bytes() for name in _NODE_FILES} | {"Dockerfile": dockerfile}


def with_downloads(system: str, settings: Mapping[str, object]) -> dict[str, bytes]:
    """The settings go in a file, so that no value is read as a step."""
    dockerfile = f"FROM {system}\n{_DOWNLOAD_STEPS}"
    return {"Dockerfile": dockerfile.encode(), "settings.json": json.dumps(settings, sort_keys=True).encode()}


def with_program(system: str, supplied: str, program: str) -> dict[str, bytes]:
    """The files that copy one program from the supplied image into the system's."""
    steps = f"FROM {supplied} AS supplied\nFROM {system}\nCOPY --from=supplied {program} {program}\n"
    return {"Dockerfile": steps.encode()}


if __name__ == "__main__":
    _print_context(sys.argv[1:])
