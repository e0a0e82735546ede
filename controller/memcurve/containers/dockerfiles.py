"""The files that build a system's image: its requirements, Node.js, or a program from the user's image.

The build can reach neither the user's files nor their git keys.
"""

import os
import re
import tempfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from memcurve_adapters.installing import run_installer
from memcurve_adapters.requirements import Line, flat_files
from memcurve_adapters.sources import source_files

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


def with_program(system: str, supplied: str, program: str) -> dict[str, bytes]:
    """The files that copy one program from the supplied image into the system's."""
    steps = f"FROM {supplied} AS supplied\nFROM {system}\nCOPY --from=supplied {program} {program}\n"
    return {"Dockerfile": steps.encode()}
