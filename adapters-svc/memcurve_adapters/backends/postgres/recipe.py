"""A PostgreSQL cluster of the cell's own. It refuses to run as root, so root's server runs as `nobody`."""

import ctypes
import os
import pwd
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import psutil
import psycopg

from memcurve_adapters import variables
from memcurve_adapters.installing import MissingError, conda_environment, version_numbers
from memcurve_adapters.memory import Address, Setup
from memcurve_adapters.recipe import Command, Recipe

# Least first. One is needed to pass through the lab's private folders. Containers have only the last to give.
_CAPABILITIES = (None, "dac_read_search", "dac_override")
_PACKAGES = ("postgresql=18", "pgvector=0.8.1")
_OLDEST_POSTGRESQL = (14,)
_OLDEST_PGVECTOR = (0, 8)  # The first with iterative scans.
_NAME = "memcurve"
_CLUSTER = "cluster"
_IPC_RMID = 0
_SURVIVORS_WAIT_S = 10
# In files of the cluster, since a killed server would leave its segments in /dev/shm.
_DYNAMIC_MEMORY = "--dynamic_shared_memory_type=mmap"


@dataclass(frozen=True)
class Programs:
    """One installation."""

    folder: Path
    version: str
    pgvector: str | None

    def describe(self) -> str:
        return f"PostgreSQL {self.version}" + (f" with pgvector {self.pgvector}" if self.pgvector else "")


def find_programs(installs: Path, with_pgvector: bool) -> Programs:
    """Those on PATH if they will do, or else conda-forge's. Raises MissingError, with what to install."""
    server = shutil.which("postgres")
    found = _inspect(Path(server).resolve().parent) if server else None
    if found and (found.pgvector or not with_pgvector):
        return found
    wanted = "PostgreSQL 14 or later with its contrib modules" + (" and pgvector 0.8 or later" if with_pgvector else "")
    remedy = f"Install {wanted}, and put its programs on PATH (on Debian they are in /usr/lib/postgresql/*/bin)"
    environment = conda_environment(installs, _PACKAGES, remedy)
    if found := _inspect(environment / "bin"):
        return found
    raise MissingError(f"The PostgreSQL in {environment} does not run. Remove that folder, and it is installed again.")


def _inspect(folder: Path) -> Programs | None:
    """None for an installation that is too old, or lacks a part."""
    try:
        said = subprocess.run([folder / "pg_config", "--sharedir", "--version"], capture_output=True, text=True).stdout
    except OSError:
        return None
    match = re.fullmatch(r"(.+)\nPostgreSQL (\d[\d.]*).*\n", said)
    if not match or version_numbers(match[2]) < _OLDEST_POSTGRESQL:
        return None
    extensions = Path(match[1]) / "extension"
    if not ((folder / "initdb").is_file() and (extensions / "btree_gin.control").is_file()):
        return None
    control = extensions / "vector.control"
    pgvector = re.search(r"default_version\s*=\s*'([\d.]+)'", control.read_text() if control.is_file() else "")
    return Programs(
        folder, match[2], pgvector[1] if pgvector and version_numbers(pgvector[1]) >= _OLDEST_PGVECTOR else None
    )


def hand_over(path: Path) -> None:
    """Makes it the server's own."""
    if os.geteuid() == 0:
        os.chown(path, *_nobody())


def command_prefix(*reached: Path) -> list[str]:
    """What to put before a command for it to run as the server's user, and reach these folders."""
    if os.geteuid() != 0:
        return []
    if not (setpriv := shutil.which("setpriv")):
        raise MissingError("PostgreSQL will not run as root. Install setpriv (util-linux), or run as another user.")
    user, group = _nobody()
    for capability in _CAPABILITIES:
        prefix = [setpriv, f"--reuid={user}", f"--regid={group}", "--clear-groups", "--no-new-privs"]
        if capability:
            # Without that bit access(2), with which PostgreSQL looks for its programs, ignores capabilities.
            prefix += [f"--inh-caps=+{capability}", f"--ambient-caps=+{capability}", "--securebits=+no_setuid_fixup"]
        if all(subprocess.run([*prefix, "test", "-x", path], capture_output=True).returncode == 0 for path in reached):
            return prefix
    raise MissingError(
        f"PostgreSQL will not run as root, and the user nobody cannot reach {' or '.join(map(str, reached))}. "
        "Run as another user, or use --launcher docker."
    )


def _nobody() -> tuple[int, int]:
    try:
        entry = pwd.getpwnam("nobody")
    except KeyError:
        return 65534, 65534
    return entry.pw_uid, entry.pw_gid


class Postgres(Recipe):
    """It reads two of a system's settings, where it has them: `shared_buffers_mb`, and `pgvector` (true if absent)."""

    def install(self) -> str:
        programs = self._programs(variables.chosen_settings())
        command_prefix(programs.folder)
        return programs.describe()

    def command(self, setup: Setup, address: Address) -> Command:
        # The user's own PGPORT or PGDATA is about some other server.
        variables.drop_variables("PG")
        programs, cluster = self._programs(setup.settings).folder, setup.data / _CLUSTER
        hand_over(setup.data)
        prefix = command_prefix(programs, setup.data)
        if cluster.exists():
            _release_lock(cluster)
        else:
            _create_cluster(prefix, programs, cluster, address.password)
        _set_password(prefix, programs, cluster, address.password)
        options = {
            "listen_addresses": address.host,
            "port": address.ports["sql"],
            "unix_socket_directories": "",
            "shared_buffers": f"{setup.settings.get('shared_buffers_mb', 128)}MB",
            "client_connection_check_interval": "1s",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        return Command([*prefix, programs / "postgres", "-D", cluster, _DYNAMIC_MEMORY, *flags])

    def ready(self, setup: Setup, address: Address) -> bool:
        try:
            psycopg.connect(
                host=address.host,
                port=address.ports["sql"],
                user=_NAME,
                dbname=_NAME,
                password=address.password,
                connect_timeout=5,
            ).close()
        except psycopg.OperationalError:
            return False
        _free_segment_at_exit(setup.data / _CLUSTER)
        return True

    def _programs(self, settings: Mapping[str, Any]) -> Programs:
        return find_programs(self.installs, with_pgvector=settings.get("pgvector", True))


def _create_cluster(prefix: Sequence[str], programs: Path, cluster: Path, password: str) -> None:
    """Under another name until it is whole."""
    unfinished, secret = cluster.with_name("unfinished"), cluster.with_name("password")
    shutil.rmtree(unfinished, ignore_errors=True)
    secret.touch(0o600)
    secret.write_text(password)
    hand_over(secret)
    try:
        access = ["--username", _NAME, "--auth=scram-sha-256", f"--pwfile={secret}"]
        _run([*prefix, programs / "initdb", "-D", unfinished, *access, "-E", "UTF8", "--locale=C.UTF-8"])
    finally:
        secret.unlink()
    _execute(prefix, programs, unfinished, f"CREATE DATABASE {_NAME}")
    _password_mark(unfinished).write_text(_digest(password))
    unfinished.rename(cluster)


def _set_password(prefix: Sequence[str], programs: Path, cluster: Path, password: str) -> None:
    """Only if it differs, since this would do a crash's recovery ahead of the server."""
    if _password_mark(cluster).read_text() != _digest(password):
        quoted = password.replace("'", "''")
        _execute(prefix, programs, cluster, f"ALTER ROLE {_NAME} PASSWORD '{quoted}'")
        _password_mark(cluster).write_text(_digest(password))


def _password_mark(cluster: Path) -> Path:
    return cluster.with_name("password.sha256")


def _digest(password: str) -> str:
    return sha256(password.encode()).hexdigest()


def _execute(prefix: Sequence[str], programs: Path, cluster: Path, statement: str) -> None:
    options = ["--single", "-D", str(cluster), _DYNAMIC_MEMORY, "--exit_on_error=on"]
    _run([*prefix, programs / "postgres", *options, "postgres"], statement)


def _run(arguments: Sequence[str | Path], given: str = "") -> None:
    done = subprocess.run(arguments, input=given, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise MissingError(f"PostgreSQL could not be set up: {done.stderr}")


def _release_lock(cluster: Path) -> None:
    """PostgreSQL takes a zombie, or any process with the dead server's id, for a server that still runs."""
    users = [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(cluster)]
    psutil.wait_procs(users, _SURVIVORS_WAIT_S)
    if not any(process.info["cwd"] == str(cluster) for process in psutil.process_iter(["cwd"])):
        (cluster / "postmaster.pid").unlink(missing_ok=True)


def _free_segment_at_exit(cluster: Path) -> None:
    """The server's one System V segment would outlive a kill. Marked as removed, it goes with its last process."""
    if sys.platform == "linux":
        _, segment = (cluster / "postmaster.pid").read_text().splitlines()[6].split()
        ctypes.CDLL(None).shmctl(int(segment), _IPC_RMID, None)
