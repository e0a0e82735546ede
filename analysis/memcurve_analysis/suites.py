"""What all but a run needs of a suite, and finding one by its name."""

import os
import re
import sys
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from secrets import token_hex
from traceback import extract_tb
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from memcurve_analysis.scoring import Scoring
    from memcurve_analysis.views import Views


DEFAULT_SUITE = "scaling"

_PACKAGE = "memcurve_suites"
_ENTRY = "__init__.py"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")


class ScoredSuite(Protocol):
    """The parts of `memcurve_suites.api.Suite` that work on stored results."""

    @property
    def name(self) -> str: ...

    @property
    def scoring(self) -> "Scoring": ...

    @property
    def views(self) -> "Views": ...


class SuiteError(ValueError):
    """A suite cannot be had. The message says why, and what to do."""


_by_folder: dict[Path, tuple[object, ScoredSuite]] = {}
"""Those that this process's user has named, the latest last, each with the state of its files."""


@cache
def suite_names() -> list[str]:
    """The built-in ones, the default first. Nothing of them is imported."""
    found = [one.name for one in iter_modules(import_module(_PACKAGE).__path__) if one.ispkg and one.name != "common"]
    return sorted(found, key=lambda name: (name != DEFAULT_SUITE, name))


def find_suite(name: str) -> ScoredSuite:
    """`name` may come from anyone's bundle, so it never leads to code that this lab's user has not named."""
    if name in suite_names():
        built_in: ScoredSuite = import_module(f"{_PACKAGE}.{name}").SUITE
        return built_in
    if named := [suite for _, suite in _by_folder.values() if suite.name == name]:
        return named[-1]
    remembered = _record(Path(os.environ.get("MEMCURVE_HOME") or "~/.memcurve").expanduser(), name)
    if _NAME.fullmatch(name) and remembered.is_file():
        folder = Path(os.fsdecode(remembered.read_bytes()))
        if (folder / _ENTRY).is_file() and (suite := load_suite(folder)).name == name:
            return suite
    raise SuiteError(
        f"The suite {name[:100]!r} is not built in, and this lab knows no folder of it. If you have its code and "
        "trust it, give --suite FOLDER."
    )


def folder_of(name: str) -> Path | None:
    """None for a built-in suite."""
    suite = find_suite(name)
    return next((folder for folder, (_, one) in _by_folder.items() if one is suite), None)


def loaded_suite(folder: Path) -> ScoredSuite | None:
    return _by_folder[folder][1] if folder in _by_folder else None


def load_suite(folder: Path) -> ScoredSuite:
    """Runs the folder's code. Only for a folder that the user has named, never for one that results name."""
    folder = folder.expanduser().resolve()
    if not (folder / _ENTRY).is_file():
        raise SuiteError(f"{folder} has no {_ENTRY}. Name a suite's folder, in which that file sets SUITE.")
    files = [(path, path.read_bytes()) for path in sorted(folder.glob("*.py")) + sorted(folder.glob("*/*.py"))]
    known = _by_folder.pop(folder, None)
    _by_folder[folder] = known if known and known[0] == files else (files, _imported(folder))
    return _by_folder[folder][1]


def remember_suite(home: Path, name: str, folder: Path) -> None:
    """So that this lab finds it by its name from now on."""
    _record(home, name).parent.mkdir(exist_ok=True)
    _record(home, name).write_bytes(os.fsencode(folder))


def _record(home: Path, name: str) -> Path:
    return home / "suites" / name


def _imported(folder: Path) -> ScoredSuite:
    """As a package of a new name each time, so that an edit is seen by a process that has the old one."""
    spec = spec_from_file_location(f"_memcurve_suite_{token_hex(4)}", folder / _ENTRY)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Compiled files are trusted by size and second, which a quick edit may leave as they were.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        own = [one for one in extract_tb(error.__traceback__) if Path(one.filename).is_relative_to(folder)]
        place = f"{own[-1].filename}, line {own[-1].lineno}" if own else folder
        raise SuiteError(f"{place}: {type(error).__name__}: {error}. Mend the suite's code.") from error
    finally:
        sys.dont_write_bytecode = before
    if not isinstance(found := getattr(module, "SUITE", None), import_module(f"{_PACKAGE}.api").Suite):
        raise SuiteError(f"{folder / _ENTRY} sets no suite. End it with SUITE = Suite(name=…, run=…).")
    suite: ScoredSuite = found
    if suite.name in suite_names():
        raise SuiteError(f"{folder / _ENTRY}: {suite.name} is a built-in suite. Give yours another name.")
    if not _NAME.fullmatch(suite.name):
        raise SuiteError(f"{folder / _ENTRY}: {suite.name!r} cannot name a suite. Use up to 32 of a-z, 0-9, _ and -.")
    return suite
