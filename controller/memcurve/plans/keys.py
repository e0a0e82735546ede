"""A plan from Python's values."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from math import inf
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from memcurve.errors import InputError
from memcurve.home.private_files import private_folder
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanSource, dotted
from memcurve.progress import Progress
from memcurve_suites.api import Location


class KeySource(PlanSource):
    """A plan file, if any, under the keys of `memcurve.run`. Classes and DataFrames are written in `folder`."""

    def __init__(self, path: Path | None, keys: Mapping[str, Any], folder: Path, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self._class_names: list[str] = []
        keys = _plain({key: self._as_file(key, value) for key, value in keys.items()})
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

    def _as_file(self, key: str, value: Any) -> Any:
        """A DataFrame as JSON Lines, which keeps each time's offset and takes columns of mixed types."""
        pandas = sys.modules.get("pandas")
        if key not in ("workload", "questions") or not (pandas and isinstance(value, pandas.DataFrame)):
            return value
        named = [name for name in value.index.names if name is not None and name not in value.columns]
        frame = value.reset_index(named) if named else value
        names = list(map(str, frame.columns))
        if len(set(names)) < len(names):
            raise InputError(f"{key}: two columns of the DataFrame have the same name. Rename or remove one.")
        if frame.empty:
            raise InputError(f"{key}: the DataFrame is empty. Give it a row for each event or question.")

        def plain(cell: Any) -> Any:
            if isinstance(cell, Mapping):
                return {str(name): plain(inner) for name, inner in cell.items()}
            if pandas.api.types.is_list_like(cell):
                return list(map(plain, cell))
            if pandas.isna(cell) or cell in (inf, -inf):
                return None
            if isinstance(cell, bytes):
                return cell.decode(errors="replace")
            return cell.isoformat() if isinstance(cell, date) else cell.item() if hasattr(cell, "item") else cell

        path = private_folder(self._folder / key) / "DataFrame"
        with path.open("w", encoding="ascii") as file:
            for row in frame.itertuples(index=False, name=None):
                file.write(json.dumps(dict(zip(names, map(plain, row), strict=True)), default=str) + "\n")
        return path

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
            folder, warning = write_class(memory, params, self._folder / str(len(self._class_names)))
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
