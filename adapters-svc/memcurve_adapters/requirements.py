"""A requirements file: what it names, what that stands for today, and the environment that holds it."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import webencodings
from uv import find_uv_bin

from memcurve_adapters.installing import MissingError, conda_environment, installed, run_installer
from memcurve_adapters.packages import canonical
from memcurve_adapters.sources import files_digest, short_digest, source_files

_PACKAGED = Path(__file__).resolve().parent
_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[=\s]*(.*)")
_NESTED = {"-r": False, "--requirement": False, "-c": True, "--constraint": True}
"""Whether the file that it names holds constraints."""
_EDITABLE = ("-e", "--editable")
_LISTINGS = ("-f", "--find-links")
_INDEXES = ("-i", "--index-url", "--extra-index-url")
_NAME = r"(?P<name>[A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*"
_PIN = re.compile(_NAME + r"(===?\s*[\w.!+-]+|@\s*git\+\S+@[0-9a-f]{40}(#\S*)?)\s*(;.*|--hash.*)?")
_LOCATED = re.compile(rf"(?P<named>{_NAME}@\s*)?(?P<place>.+?)(?P<extras>\[[^\]]*\])?(?P<rest>\s*;.*|\s+--.*)?")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:")
_ARCHIVES = (".whl", ".zip", ".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")


@dataclass(frozen=True)
class Line:
    """A requirement or an option. If it names a path or a git repository, that stands between `text` and `after`."""

    text: str
    constraint: bool = False
    path: Path | None = None
    git: str = ""
    after: str = ""

    @property
    def pin(self) -> str | None:
        """The package's name, if the line allows one release or commit of it."""
        found = _PIN.fullmatch(self.written())
        return canonical(found["name"]) if found else None

    @property
    def settled(self) -> bool:
        """Whether it means the same tomorrow. An index may add releases, but does not change one."""
        if option := _OPTION.fullmatch(self.text):
            return not self.path and option[1] not in (*_NESTED, *_EDITABLE, *_LISTINGS)
        return not self.path and (self.constraint or self.pin is not None)

    def written(self) -> str:
        """As uv reads it from any folder."""
        return self.text + (self.path.as_uri() if self.path else self.git) + self.after


def read_requirements(file: Path) -> list[Line]:
    """With nested files in place, and each relative path taken from the file that holds it."""
    return list(_read(file.absolute(), False, ()))


def flat_files(lines: list[Line], write: Callable[[Line], str] = Line.written) -> dict[str, bytes]:
    """requirements.txt, and the constraints.txt that it names."""
    required = "".join(f"{write(line)}\n" for line in lines if not line.constraint)
    if not (constraints := "".join(f"{write(line)}\n" for line in lines if line.constraint)):
        return {"requirements.txt": required.encode()}
    return {"requirements.txt": f"-c constraints.txt\n{required}".encode(), "constraints.txt": constraints.encode()}


def resolution(installs: Path, file: Path, python: str = "", env: Mapping[str, str] | None = None) -> str:
    """A digest of the releases, commits and local files that it stands for now, under that version of Python.

    Empty if the file pins all that it needs, which takes the network to find out, but only once.
    """
    lines = read_requirements(file)
    pinned = all(line.settled for line in lines)
    if pinned and file.resolve().is_relative_to(_PACKAGED):
        return ""
    last = _last_resolution(installs, lines, python)
    if pinned and last.is_file() and not last.read_text():
        return ""
    try:
        resolved = _resolve(file, lines, python, env)
    except MissingError as error:
        # Without the index, what was installed before still meets every pin.
        if pinned and last.is_file():
            return last.read_text()
        if last.is_file():
            remedy = "To do without the network, pin every package, or set UV_OFFLINE=1 for the releases last seen."
            raise MissingError(f"{error} {remedy}") from None
        raise
    digest = ""
    if not (pinned and {line.pin for line in resolved} <= {line.pin for line in lines}):
        paths = sorted({line.path for line in (*lines, *resolved) if line.path})
        contents = (files_digest(path, source_files(path)) for path in paths)
        digest = short_digest(*(line.written() for line in resolved), *contents)
    written = installed(last.parent, Path.mkdir) / str(os.getpid())
    written.write_text(digest)
    written.replace(last)
    return digest


def current_environment(installs: Path, file: Path, also: Sequence[str], python: str = "") -> Path:
    """The folder of one that holds what the file stands for now, and `also`, on conda-forge's `python` or the lab's."""
    lines = read_requirements(file)
    last = _last_resolution(installs, lines, python)
    # A back end asks again from within each cell, where uv's cache would count as its disk.
    within_cell = "MEMCURVE_DATA" in os.environ and last.is_file()
    resolved = last.read_text() if within_cell else resolution(installs, file, python)
    interpreter, identity = sys.executable, [sys.base_prefix, sys.version]
    if python:
        prefix = conda_environment(installs, [f"python={python}"], f"Run the lab on Python {python} or later")
        interpreter, identity = str(prefix / "bin/python"), [str(prefix)]

    def build(folder: Path) -> None:
        _uv(file, ["venv", "--python", interpreter, folder])
        # setuptools packs whatever an earlier build left in build/, so it is given a new folder there.
        fresh = f"build/memcurve-{folder.name}"
        (folder / "setuptools.cfg").write_text(f"[build]\nbuild_base = {fresh}\n")
        # uv knows a local folder by the time of its pyproject.toml, and would reuse the wheel of older code.
        target = ["--python", str(folder / "bin/python"), "--compile-bytecode"]
        target += ["--reinstall", *_refresh()] if resolved else []
        try:
            with tempfile.TemporaryDirectory(prefix="memcurve-") as scratch:
                arguments = ["pip", "install", *target, "-r", str(_write(lines, scratch)), *also]
                _uv(file, arguments, {"DIST_EXTRA_CONFIG": str(folder / "setuptools.cfg")})
        finally:
            for path in (line.path for line in lines if line.path):
                shutil.rmtree(path / fresh, ignore_errors=True)

    key = short_digest(_text(lines) + resolved, *also, *identity)
    return installed(installs / f"python-{key}", build)


def _resolve(file: Path, lines: list[Line], python: str, env: Mapping[str, str] | None) -> list[Line]:
    """Without the host's libraries, so that a library which needs nothing from an index asks none."""
    with tempfile.TemporaryDirectory(prefix="memcurve-") as scratch:
        output = Path(scratch, "resolved.txt")
        version = ["--python", sys.executable, *(["--python-version", python] if python else [])]
        # Hashes tell an archive that has changed behind its address.
        arguments = ["--directory", scratch, "pip", "compile", "--generate-hashes", *version, *_refresh()]
        _uv(file, [*arguments, "--output-file", output, _write(lines, scratch)], env)
        return read_requirements(output)


def _refresh() -> list[str]:
    """Has uv ask the index again, whatever its cache says. It refuses that offline."""
    return [] if os.environ.get("UV_OFFLINE", "0").lower() not in ("0", "false", "no", "off") else ["--refresh"]


def _uv(file: Path, arguments: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
    run_installer(str(file), [find_uv_bin(), "--quiet", "--no-config", *arguments], env)


def _last_resolution(installs: Path, lines: list[Line], python: str) -> Path:
    return installs / f"resolved-{short_digest(_text(lines), python or sys.version)}" / "digest"


def _text(lines: list[Line]) -> str:
    return b"".join(flat_files(lines).values()).decode()


def _write(lines: list[Line], folder: str) -> Path:
    for name, content in flat_files(lines).items():
        Path(folder, name).write_bytes(content)
    return Path(folder, "requirements.txt")


def _read(file: Path, constraint: bool, within: tuple[Path, ...]) -> Iterator[Line]:
    if file.resolve() in within:
        return
    try:
        text, _ = webencodings.decode(file.read_bytes(), "utf-8", errors="strict")
    except OSError as error:
        raise MissingError(f"{file}: {error.strerror}. Correct the line that names it.") from None
    except UnicodeDecodeError:
        raise MissingError(f"{file} is not UTF-8. Save it as that.") from None
    for written in re.sub(r"\\\r?\n", " ", re.sub(r"(?m)(^|[ \t])#.*", "", text)).splitlines():
        if not (written := written.strip()):
            continue
        option = _OPTION.fullmatch(written)
        if not option:
            yield _requirement("", written, file, constraint)
        elif option[1] in _EDITABLE:
            yield _requirement("-e ", option[2], file, constraint)
        elif option[1] not in (*_NESTED, *_LISTINGS, *_INDEXES) or not (path := _path(option[2], file)):
            yield Line(written)
        elif option[1] in _NESTED:
            yield from _read(path, constraint or _NESTED[option[1]], (*within, file.resolve()))
        else:
            yield Line(f"{option[1]} ", path=path)


def _requirement(flag: str, written: str, file: Path, constraint: bool) -> Line:
    if found := _LOCATED.fullmatch(written):
        before, place, extras = flag + (found["named"] or ""), found["place"], found["extras"] or ""
        rest = f" {found['rest'].strip()}" if found["rest"] else ""
        if place.startswith("git+"):
            return Line(before, constraint, git=place, after=extras + rest)
        is_place = before or "/" in place or place.startswith((".", "$", "file:")) or place.endswith(_ARCHIVES)
        if is_place and (path := _path(place, file)):
            if not path.exists():
                raise MissingError(f"{file} names {path}, which is not there. A relative path starts at that file.")
            return Line(before, constraint, path, after=extras + rest)
    return Line(flag + written, constraint)


def _path(written: str, file: Path) -> Path | None:
    """None for an address on the network."""
    variables = {"PROJECT_ROOT": str(file.parent), **os.environ}
    place = re.sub(r"\$\{(\w+)\}", lambda found: variables.get(found[1], found[0]), written.strip("\"'"))
    if place.startswith("file:"):
        url = urlsplit(place)
        relative = url.netloc if url.netloc in (".", "..") else ""
        place = str(Path(relative + unquote(url.path), *parse_qs(url.fragment).get("subdirectory", [])))
    elif _SCHEME.match(place):
        return None
    # Not resolved: a wheel is known by its name, which a link's target may lack.
    return Path(os.path.normpath(file.parent.resolve() / Path(place.partition("#egg=")[0]).expanduser()))
