"""All that can be refused before Ray is imported."""

import os
import socket
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import memcurve_adapters
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve.plans.validation import cluster_faults

_NO_RAY = "A cluster needs Ray, which is not installed. Install it here and on every node: pip install 'memcurve[ray]'"
_NO_SQLITE = (
    "Nodes cannot write to this lab's SQLite file. Set MEMCURVE_DATABASE_URL to a PostgreSQL that they all reach, as "
    "postgresql://USER@HOST:PORT/NAME, and MEMCURVE_DATABASE_PASSWORD_FILE to a file that holds its password."
)
_WAIT_S = 5
_SETTINGS = b"\x04"
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0" + _SETTINGS + bytes(5)


def admit(plan: Plan, candidates: Sequence[Candidate], home: Home) -> str:
    """The results database's URL, with its password. Raises InputError, with every fault at once."""
    assert plan.cluster
    faults = [f"{'.'.join(map(str, place))}: {why}" for place, why in cluster_faults(plan)]
    faults += (fault for one in candidates for member in one.parts or [one] for fault in _faults_of(member))
    if not find_spec("ray"):
        faults.append(_NO_RAY)
    with home.open_database() as database:
        url = database.engine.url
    if url.get_backend_name() != "postgresql":
        faults.append(_NO_SQLITE)
    if why := why_unreachable(plan.cluster):
        faults.append(
            f"The cluster at {plan.cluster} cannot be reached: {why}. "
            "Check that `ray start --head` runs there, and give the address that it prints."
        )
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    return url.render_as_string(hide_password=False)


def _faults_of(candidate: Candidate) -> Iterator[str]:
    name, manifest = candidate.entry.name, candidate.manifest
    if not manifest:
        return
    if candidate.outside_hosts:
        yield (
            f"{name} keeps its memory in an outside service, where a lost node's data would stay behind. "
            "Measure it without a cluster."
        )
    for key, parameter in manifest.params.items():
        if parameter.type in ("path", "command") and candidate.settings.get(key):
            yield f"{name}: the lab cannot prove that {key} is the same on each node. Measure it without a cluster."
    sent = (manifest.folder.resolve(), Path(memcurve_adapters.__path__[0]).resolve())
    for backend in candidate.backends:
        if not any(map(backend.folder.resolve().is_relative_to, sent)):
            yield f"{name}: only its own folder is sent to the nodes. Move the back end {backend.name} into it."


def why_unreachable(address: str) -> str | None:
    """Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _WAIT_S) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return None
            # The head speaks gRPC, and so opens with HTTP/2's settings.
            connection.sendall(_HTTP2_GREETING)
            with connection.makefile("rb") as reply:
                return None if reply.read(4)[3:] == _SETTINGS else "what listens there is not Ray's head"
    except (OSError, UnicodeError) as error:
        return str(getattr(error, "strerror", None) or error)
