"""A plan from Python's values."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from memcurve.errors import InputError
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanSource, dotted
from memcurve.progress import Progress
from memcurve_suites.api import Location


class KeySource(PlanSource):
    """A plan file, if any, under the keys of `memcurve.run`. Classes become systems' folders in `classes`."""

    def __init__(self, path: Path | None, keys: Mapping[str, Any], classes: Path, progress: Progress) -> None:
        self._classes, self._progress = classes, progress
        self._class_names: list[str] = []
        keys = _plain(keys)
        if (systems := keys.get("systems")) is not None:
            listed = systems if isinstance(systems, list) else [systems]
            keys["systems"] = [self._entry(entry, ["systems", index]) for index, entry in enumerate(listed)]
        super().__init__(path, keys)

    def plan(self, unless_given: Sequence[str] = ()) -> Plan:
        plan = super().plan(unless_given)
        elsewhere = {"server": plan.server, "cluster": plan.cluster, "launcher": plan.launcher != "local"}
        if self._class_names and (key := next((key for key, is_set in elsewhere.items() if is_set), None)):
            raise InputError(
                f"{self.place([key])}: the class {self._class_names[0]} runs only on this machine, in this Python. "
                f"Leave {key} out, or put the class in a system's folder, as `memcurve new NAME` writes one."
            )
        return plan

    def _flag(self, flag: str, location: Location) -> str:
        return dotted(location)

    def _entry(self, entry: Any, location: Location) -> Any:
        if entry is None:
            return "null"
        if isinstance(entry, type):
            entry = {"use": entry}
        if not isinstance(entry, dict | str):
            raise InputError(
                f"{dotted(location)}: a system is a name, a folder, a dict or a Memory class, and this is an object of "
                f"{type(entry).__name__}. A class is given itself, since each cell builds its own."
            )
        if isinstance(entry, dict) and isinstance(parts := entry.get("fuse"), list):
            return entry | {"fuse": [self._entry(part, [*location, "fuse", place]) for place, part in enumerate(parts)]}
        if isinstance(entry, dict) and isinstance(memory := entry.get("use"), type):
            return {"name": memory.__name__.strip("_")} | entry | {"use": self._write(memory, entry, location)}
        if isinstance(entry, dict) and "/" in str(entry.get("use")):
            return entry | {"use": _plain(Path(str(entry["use"])))}
        return entry

    def _write(self, memory: type, entry: Mapping[str, Any], location: Location) -> str:
        from memcurve.plans.classes import write_class  # A run without classes has no need of cloudpickle.

        self._class_names.append(memory.__name__)
        params = entry["params"] if isinstance(entry.get("params"), dict) else {}
        try:
            folder, warning = write_class(memory, params, self._classes / str(len(self._class_names)))
        except InputError as error:
            raise InputError(f"{dotted(location)}: {error}") from None
        if warning:
            self._progress.warn(warning)
        return str(folder)


def _plain(value: Any) -> Any:
    """As YAML would give it. A path starts at the current folder."""
    if isinstance(value, str | bytes | bool | type):
        return value
    if isinstance(value, PathLike):
        return str(Path(value).expanduser().absolute())
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, Iterable) else value
