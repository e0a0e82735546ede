"""What a system's folder adds to its image besides Python packages: Node.js, or a program from the user's image."""

import os
from pathlib import Path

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
