"""Finding PostgreSQL's programs: those on PATH if they will do, or else conda-forge's."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from memcurve_adapters.installing import MissingError, conda_environment

_PACKAGES = ("postgresql=18", "pgvector=0.8.1")
_OLDEST_POSTGRESQL = (14,)
_OLDEST_PGVECTOR = (0, 8)  # The first with iterative scans.


@dataclass(frozen=True)
class Programs:
    """One installation."""

    folder: Path
    version: str
    pgvector: str | None

    def describe(self) -> str:
        return f"PostgreSQL {self.version}" + (f" with pgvector {self.pgvector}" if self.pgvector else "")


def find_programs(installs: Path, with_pgvector: bool) -> Programs:
    """Raises MissingError, with what to install."""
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
    if not match or _numbers(match[2]) < _OLDEST_POSTGRESQL:
        return None
    extensions = Path(match[1]) / "extension"
    if not ((folder / "initdb").is_file() and (extensions / "btree_gin.control").is_file()):
        return None
    control = extensions / "vector.control"
    pgvector = re.search(r"default_version\s*=\s*'([\d.]+)'", control.read_text() if control.is_file() else "")
    return Programs(folder, match[2], pgvector[1] if pgvector and _numbers(pgvector[1]) >= _OLDEST_PGVECTOR else None)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
