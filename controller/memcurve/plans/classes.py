"""A `Memory` class as a system: it is pickled into a system's folder, which is then measured like any other."""

import hashlib
import inspect
import io
import json
import pickle
import re
import site
import sys
import sysconfig
from abc import ABCMeta
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import cloudpickle
import yaml

from memcurve.errors import InputError
from memcurve.home.private_files import private_folder
from memcurve_analysis.formatting import format_bytes

_CODE_ALONE_BYTES = 50_000
"""A pickle above this holds data as well."""
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_ADAPTER = '''"""A class whose code and data have the digest {digest}."""

from pathlib import Path

from memcurve_adapters.loading import load_pickled_class


class Adapter(load_pickled_class(Path(__file__).parent)):
    pass


Adapter.__name__ = {name!r}
'''


def write_class(memory: type, params: Mapping[str, Any], parent: Path) -> tuple[Path, str]:
    """Its folder, and a warning if data goes along. Its parameters are those that the entry gives."""
    _check(memory)
    try:
        with _by_value_unless_importable(sys.modules.get(memory.__module__)):
            pickled, identity = cloudpickle.dumps(memory), _Identity(memory)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{memory.__name__} cannot be sent to its own process: {error}. "
            "Open connections, files and locks in its __init__, and keep them out of globals that it uses."
        ) from None
    caveat = (
        f"{memory.__name__} was given {format_bytes(len(pickled))} of data by the script that defined it, in globals "
        "or class attributes. That counts in its RAM from the start, and not in its disk."
    ) * (len(pickled) > _CODE_ALONE_BYTES)
    manifest = {
        "name": re.sub("[^a-z0-9]", "", memory.__name__.lower())[:64] or "memory",
        "summary": f"The class {memory.__qualname__}.",
        "verified": "real",
        "caveat": caveat,
        "params": {key: _parameter(key, values) for key, values in params.items()},
    }
    name, search_path = f"{memory.__module__}.{memory.__name__}", [str(Path(place).absolute()) for place in sys.path]
    folder = parent / name
    private_folder(folder)
    (folder / "class.pickle").write_bytes(pickled)
    (folder / "system.yaml").write_text(yaml.safe_dump(manifest))
    (folder / "imports.json").write_text(json.dumps({"path": search_path, "files": identity.modules}))
    (folder / "adapter.py").write_text(_ADAPTER.format(name=name, digest=identity.digest), encoding="utf-8")
    return folder, caveat


def _check(memory: type) -> None:
    name = memory.__name__
    # By name, since the controller imports no code of the adapters.
    if not any(base.__module__ == "memcurve_adapters.memory" and base.__name__ == "Memory" for base in memory.__mro__):
        raise InputError(f"{name} is no memory. Derive it from memcurve.Memory.")
    if missing := sorted(cast(ABCMeta, memory).__abstractmethods__):
        raise InputError(f"{name} must also define {' and '.join(missing)}.")
    try:
        inspect.signature(memory).bind("setup")
    except TypeError:
        raise InputError(
            f"{name} is built with one argument. Write `def __init__(self, setup)`, which calls "
            "`super().__init__(setup)` and finds the entry's params in `setup.settings`."
        ) from None


@contextmanager
def _by_value_unless_importable(module: ModuleType | None) -> Iterator[None]:
    """cloudpickle sends what `__main__` defines by value, and trusts that any other module can be imported."""
    if by_value := module and (file := _own_file(module)) and not _is_importable(module, file):
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)


def _own_file(module: ModuleType) -> Path | None:
    file = Path(getattr(module, "__file__", None) or "")
    of_others = re.match(r"__main__$|memcurve(\.|_|$)", module.__name__) or any(map(file.is_relative_to, _INSTALLED))
    return file if not of_others and file.is_file() else None


def _is_importable(module: ModuleType, file: Path) -> bool:
    """One that is still being imported would start its run again."""
    place = file.parent if file.stem == "__init__" else file.with_suffix("")
    found = any(Path(root, *module.__name__.split(".")).absolute() == place for root in sys.path)
    return found and not getattr(module.__spec__, "_initializing", False)


def _parameter(key: str, given: Any) -> dict[str, object]:
    values = given if isinstance(given, list) and given else [given]
    kinds = {type(value) for value in values}
    kind = float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else None
    if kind not in (bool, int, float, str, dict):
        raise InputError(f"params.{key}: give a number, a switch, a string or a dict, or a list of one kind to sweep.")
    return {"type": "mapping" if kind is dict else kind.__name__, "default": values[0], "help": ""}


class _Identity(cloudpickle.Pickler):  # type: ignore[misc]
    """A digest of all that a class takes along, less what differs from one interpreter to the next."""

    def __init__(self, memory: type) -> None:
        super().__init__(written := io.BytesIO())
        self.modules: dict[str, str] = {}
        """The user's own modules that it imports, which are not pickled: each file's SHA-256."""
        self.dump(memory)
        self.digest = hashlib.sha256(written.getvalue() + "".join(self.modules.values()).encode()).hexdigest()

    def persistent_id(self, part: object) -> object:
        if isinstance(part, CodeType):
            return [part.co_code, part.co_consts, part.co_names]
        if type(part) in (set, frozenset):
            return sorted(map(repr, part))  # type: ignore[call-overload]
        if isinstance(part, type | FunctionType | ModuleType) and (module := inspect.getmodule(part)):
            file = _own_file(module)
            if file and str(file) not in self.modules and _is_importable(module, file):
                self.modules[str(file)] = hashlib.sha256(file.read_bytes()).hexdigest()
        return None

    def reducer_override(self, part: object) -> Any:
        reduced = super().reducer_override(part)
        # cloudpickle gives each class a random id.
        by_value = isinstance(part, type) and reduced is not NotImplemented
        return (tuple, ([part.__qualname__, part.__bases__],), *reduced[2:]) if by_value else reduced  # type: ignore[attr-defined]
