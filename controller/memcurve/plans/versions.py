"""Which version of the user's own code a cell measures, so that no result is made of two."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan
from memcurve_adapters.packages import Packages
from memcurve_adapters.sources import files_digest, is_file, short_digest, source_files
from memcurve_analysis.manifest import CellRecord

# By name, since a system may also write its logs and its data beside its code.
_CODE = re.compile(
    r"\.(py|pyx|so|[cm]?[jt]s|go|rs|c|cc|cpp|h|java|kt|jar|cs|rb|php|exs?|lua|wasm|sh|sql|j2|jinja2?|toml|ya?ml|ini)$"
    r"|Dockerfile[^/]*$|(prompt|template|config|settings)[^/]*(/[^/]*)?\.(txt|md|json)$"
)
_FOLDER_DEPTH = 5
"""A command may run in a folder as large as a user's home."""


@dataclass(frozen=True, slots=True)
class Version:
    """As `CellRecord` has them."""

    code: str = ""
    packages: Mapping[str, str] = field(default_factory=dict)


def version_of(
    candidate: Candidate, packages: Packages | None = None, *, own: Iterable[str] = (), supplied: Iterable[str] = ()
) -> Version:
    """As its files are now. Its launcher may know it by more, of its `own` or `supplied` through its parameters."""
    packages, entry, manifest = packages or Packages(), candidate.entry, candidate.manifest
    parts, given = list(own), list(supplied)
    own_folder = "/" in str(entry.use)
    if manifest and own_folder:
        parts.append(code_digest(manifest.folder, ["adapter", "system", "recipe", "backend", "compose", "Dockerfile"]))
        parts += [*packages.contents.values(), *map(code_digest, packages.editable.values())]
    if entry.command and entry.cwd:
        parts += _of_command(entry.command, entry.cwd, entry.env.get("PATH"))
    for name, parameter in manifest.params.items() if manifest else ():
        if (value := str(candidate.settings[name])) and parameter.type == "command":
            with suppress(ValueError):
                given += _of_command(shlex.split(value), None, entry.env.get("PATH"))
        elif value and parameter.type == "path":
            given += _of_path(Path(value), packaged=not own_folder)
    return Version(_code(parts, given), packages.versions)


def suite_code(plan: Plan) -> str | None:
    """Of a suite that is not built in."""
    return code_digest(plan.suite_folder, ["__init__"]) if plan.suite_folder else None


def joint_version(parts: Mapping[str, Version]) -> Version:
    codes = [part.code for part in parts.values() if part.code]
    packages = {f"{name}/{key}": it for name, part in parts.items() for key, it in part.packages.items()}
    return Version(_code(codes, []), packages)


def change_since(results: Iterable[CellRecord], system: str, params: str, now: Version) -> str | None:
    """What differs from the version that these finished cells measured of the system, if anything does."""
    for cell in results:
        # A sweep may be over what its parameters supply.
        then, wanted = (code if cell.params == params else code.partition("+")[0] for code in (cell.code, now.code))
        if cell.system == system and cell.code and then != wanted:
            names = [
                name for name in {**cell.packages, **now.packages} if cell.packages.get(name) != now.packages.get(name)
            ]
            moved = [f"{name} from {cell.packages.get(name)} to {now.packages.get(name)}" for name in names[:5]]
            return f"code or libraries of {system} have changed" + (f" ({', '.join(moved)})" if moved else "")
    return None


def _code(own: Sequence[str], supplied: Sequence[str]) -> str:
    return (short_digest(*own) if own else "") + (f"+{short_digest(*supplied)}" if supplied else "")


def _of_path(path: Path, *, packaged: bool) -> Iterator[str]:
    """A checkout, a program, or a file of settings that may name a program."""
    if path.is_dir():
        yield code_digest(path)
    elif _is_program(path):
        yield files_digest(path, [path])
    elif packaged and path.suffix == ".json":  # A user's own system may write to such a file.
        yield files_digest(path, [path])
        with suppress(OSError):
            yield from _of_command(re.findall(r'"(/[^"]+)"', path.read_text(errors="replace")), None, None)


def _of_command(words: Sequence[str], cwd: Path | None, search_path: str | None) -> Iterator[str]:
    """The program, the scripts that it is given, and the code that those lead to."""
    names = [name for word in words for name in re.findall(r"[\w-]+", word)]
    given = [(cwd or Path("/")) / part for word in words for part in {word, *re.split(r"[\s=]", word)} if part]
    scripts = sorted({path for path in given if _is_program(path)})
    if words and "/" not in words[0] and (program := shutil.which(words[0], path=search_path)):
        scripts.append(Path(program))
    yield from (files_digest(path, [path]) for path in scripts)
    folders = {path.parent for path in scripts if _CODE.search(path.name)}
    # `npm start` or `go run .` names no file.
    for folder in sorted(folders | ({cwd} if cwd else set())):
        yield code_digest(folder, names, or_all=not folders)


def _is_program(path: Path) -> bool:
    return is_file(path) and bool(_CODE.search(path.name) or os.access(path, os.X_OK))


def code_digest(folder: Path, starts: Iterable[str] = (), *, or_all: bool = True) -> str:
    """Of the code whose file or folder is named by `starts`, or in code so found. Other scripts may lie beside it."""
    places = {path: path.relative_to(folder) for path in source_files(folder, _FOLDER_DEPTH)}
    code = {path: place for path, place in places.items() if _CODE.search(place.as_posix())}
    words, reached = set(starts), set[Path]()
    while found := [path for path in code.keys() - reached if words.intersection(_names(code[path]))]:
        reached.update(found)
        for path in found:
            with suppress(OSError):
                words.update(re.findall(r"[\w-]+", path.read_text(errors="replace")))
    return files_digest(folder, sorted(reached or (code if or_all else ())))


def _names(place: Path) -> Iterator[str]:
    return (part.partition(".")[0] for part in place.parts)
