"""Java servers: a runtime that fits, and their jars through the user's own Maven."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from memcurve_adapters.installing import MissingError, installed, run_installer

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


@dataclass(frozen=True)
class Java:
    program: Path
    release: int


def find_java(server: str, releases: Sequence[int]) -> Java:
    """That of JAVA_HOME or else of PATH, whichever is first one of these releases."""
    home = os.environ.get("JAVA_HOME")
    programs = [shutil.which("java", path=Path(home, "bin")) if home else None, shutil.which("java")]
    unfit = []
    for program in dict.fromkeys(filter(None, programs)):
        release = _release(program)
        if release is not None and release in releases:
            return Java(Path(program), release)
        unfit.append(f"{program} is Java {release}" if release else f"{program} does not say its version")
    raise MissingError(
        f"{server} needs Java {' or '.join(map(str, releases))}, and {' and '.join(unfit) or 'there is no java'}. "
        f"Install it (on Debian, openjdk-{releases[0]}-jre-headless), and put it on PATH or set JAVA_HOME."
    )


def maven_jars(installs: Path, server: str, pom: Path) -> Path:
    """A folder with all that the POM depends on at run time."""

    def build(folder: Path) -> None:
        if not (maven := shutil.which("mvn")):
            raise MissingError(f"{server} is installed with Maven, and mvn is not on PATH. Install Maven.")
        folder.mkdir()
        # From a copy, since Maven may write beside its POM.
        copy = shutil.copy(pom, folder)
        options = ["-DincludeScope=runtime", "-Dmdep.prependGroupId=true", f"-DoutputDirectory={folder / 'lib'}"]
        run_installer(server, [maven, "--batch-mode", "--quiet", "--strict-checksums", "-f", copy, _COPY, *options])

    return installed(installs / f"maven-{sha256(pom.read_bytes()).hexdigest()[:16]}", build) / "lib"


def jar(jars: Path, artifact: str) -> Path:
    """The file of `group.artifact`."""
    (found,) = jars.glob(f"{artifact}-[0-9]*.jar")
    return found


def jar_version(jars: Path, artifact: str) -> str:
    return jar(jars, artifact).stem.removeprefix(f"{artifact}-")


def cell_options() -> list[str]:
    """Java reads neither HOME nor TMPDIR, and would write where nothing is measured."""
    return [f"-Duser.home={Path.home()}", f"-Djava.io.tmpdir={os.environ['TMPDIR']}", "-XX:+PerfDisableSharedMem"]


def opened(packages: Sequence[str]) -> list[str]:
    return [f"--add-opens={package}=ALL-UNNAMED" for package in packages]


def _release(program: str) -> int | None:
    try:
        said = subprocess.run([program, "-version"], capture_output=True, text=True, errors="replace").stderr
    except OSError:
        return None
    # Java 8 calls itself 1.8.
    found = re.search(r'version "(?:1\.)?(\d+)', said)
    return int(found[1]) if found else None
