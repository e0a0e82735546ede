"""Reading a plan from a file and flags, with each fault traced to its line or flag."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from memcurve.errors import InputError, suggest
from memcurve.plans.plan import Budget, Limits, Models, Plan, SystemEntry, WatchEntry
from memcurve.plans.suites import Options, named_data_set, option_sections, options_model
from memcurve.plans.text import PlanText
from memcurve.plans.validation import plan_faults
from memcurve_analysis.suites import load_suite
from memcurve_models.chat.settings import ROLES, Cap, ChatSettings, Price
from memcurve_models.settings import EmbedderSettings, RerankerSettings
from memcurve_suites.api import SYNTHETIC, Location, PlanFault, Suite
from memcurve_suites.common.options import FILE_OPTIONS
from memcurve_workloads.scenarios.names import is_path

_SECTIONS: dict[str, type[BaseModel]] = {
    "systems": SystemEntry,
    "fuse": SystemEntry,
    "watch": WatchEntry,
    "budget": Budget,
    "limits": Limits,
    "models": Models,
    "embedder": EmbedderSettings,
    "reranker": RerankerSettings,
    **dict.fromkeys(ROLES, ChatSettings),
    "price": Price,
    "cap": Cap,
}
_KEYS = set(Plan.model_fields).union(
    *(section.model_fields for section in (*_SECTIONS.values(), Options, *dict(option_sections(Options)).values()))
)
_OPTION_KEYS = [key for key in Options.model_fields if key not in Plan.model_fields]
_MOST_FAULTS = 20


class PlanError(Exception):
    """What is wrong with a plan's values, each at its location."""

    def __init__(self, faults: Sequence[PlanFault]) -> None:
        self.faults = faults


def checked_plan(written: Mapping[str, Any], folder: Path) -> Plan:
    """The plan, if it is valid and within the limits. Its paths start at `folder`. Raises PlanError.

    A suite's folder that it names is imported, so the plan must be the user's own, or have the operator's leave.
    """
    options = Options
    try:
        if isinstance(suite := written.get("suite"), str) and "/" in suite:
            options = options_model(cast(Suite[Any], load_suite(folder / Path(suite).expanduser())))
    except (ValueError, RuntimeError, OSError) as error:
        raise PlanError([(["suite"], f"{error}".rstrip(".") + ".")]) from None
    try:
        plan = _with_suite_defaults(Plan.model_validate(written, context={"folder": folder}))
    except ValidationError as error:
        found = error.errors()[:_MOST_FAULTS]
        raise PlanError([(_location(fault), explain_fault(fault, options)) for fault in found]) from None
    except (RuntimeError, OSError) as error:
        raise PlanError([([], f"a path cannot be read: {error} Correct it.")]) from None
    if faults := list(plan_faults(plan)):
        raise PlanError(faults)
    return plan


def _with_suite_defaults(plan: Plan) -> Plan:
    """Its k, its controls and what being untimed implies are written into the plan, so that the manifest has them."""
    present = {name for entry in plan.systems for name in (entry.name, entry.control)}
    added = [SystemEntry.model_validate(name) for name in dict.fromkeys(plan.outline.controls) if name not in present]
    k = plan.k if "k" in plan.model_fields_set else plan.chosen_suite.k
    options = plan.options if plan.timed else plan.options.untimed()
    return plan.model_copy(update={"systems": [*plan.systems, *added], "k": k, "options": options})


def _location(fault: ErrorDetails) -> Location:
    """pydantic adds a mark of its own where a key is at fault."""
    return [part for part in fault["loc"] if part != "[key]"]


class PlanSource:
    """A plan file, if any, under the flags that override it."""

    def __init__(self, path: Path | None, flags: Mapping[str, Any]) -> None:
        self._path = path
        self._flags = {key: value for key, value in flags.items() if value is not None}
        self._model_flags = {key: self._flags.pop(key) for key in (*ROLES, "cap") if key in self._flags}
        if isinstance(self._flags.get("replay"), str | Path):
            self._model_flags["replay"] = _absolute(self._flags.pop("replay"))
        self._precision = self._flags.pop("precision", None)
        self._option_flags = {key: self._flags.pop(key) for key in _OPTION_KEYS if key in self._flags}
        self._file = _read(path) if path else None
        self._written: dict[str, Any] = self._file.content if self._file else {}

    def plan(self, unless_given: Sequence[str] = ()) -> Plan:
        """`unless_given` are the systems of a plan that names none."""
        merged = self._written | {
            key: self._flag_value(key, value, self._written) for key, value in self._flags.items()
        }
        if self._model_flags and isinstance(models := merged.get("models") or {}, dict):
            merged["models"] = models | self._model_flags
        if self._precision is not None and isinstance(models := merged.get("models") or {}, dict):
            embedder = models.get("embedder") or {}
            embedder = embedder if isinstance(embedder, dict) else {"name": embedder}
            merged["models"] = models | {"embedder": embedder | {"precision": self._precision}}
        if self._option_flags and isinstance(options := merged.get("options") or {}, dict):
            flags = self._option_flags.items()
            merged["options"] = options | {key: self._flag_value(key, one, options) for key, one in flags}
        merged["systems"] = merged.get("systems") or list(unless_given)
        if not merged["systems"]:
            raise InputError(
                "There is no system to measure. Give --system NAME, or a plan with `systems`; "
                "`memcurve systems` lists the names."
                + (f" {self.place(['system'])}: write `systems`." if "system" in merged else "")
            )
        try:
            folder = self._path.absolute().parent if self._path else Path.cwd()
            return checked_plan(merged, folder)
        except PlanError as error:
            raise InputError("\n".join(f"{self.place(location)}: {why}" for location, why in error.faults)) from None

    def place(self, location: Location) -> str:
        """Where a person finds the value at a location of the plan."""
        if not location:
            return str(self._path or "the flags")
        key = str(location[0])
        if self._precision is not None and list(location) == ["models", "embedder", "precision"]:
            return self._flag("--precision", ["precision"])
        if key == "models" and self._model_flags:
            flagged = [flag for flag in self._model_flags if flag in location[1:2] or len(location) == 1]
            if flagged:
                return self._flag(f"--{flagged[-1]}", [flagged[-1], *location[2:]])
        if key == "options" and len(location) > 1 and location[1] in self._option_flags:
            return self._flag(
                re.sub("(?<=column)s$|(?<=value)s$", "", f"--{location[1]}".replace("_", "-")), location[1:]
            )
        if key == "systems" and key in self._flags and len(location) > 1:
            return self._flag(f"--system {str(self._flags[key][int(location[1])]).partition('=')[0]}", location)
        if key == "scenarios" and key in self._flags:
            return self._flag("--scenario", location)
        if key in self._flags or self._file is None:
            return self._flag("--untimed" if key == "timed" else f"--{key}", location)
        return f"{self._path}, line {self._file.line(location)}, {dotted(location)}"

    def _flag(self, flag: str, location: Location) -> str:
        """How the user gave a value that is not in the file."""
        return flag

    def _flag_value(self, key: str, value: Any, written: Mapping[str, Any]) -> Any:
        """Paths in flags start at the current folder. --system picks the plan's entry of that name, if there is one."""
        if key == "systems":
            entries = self._written.get("systems")
            named = {str(e.get("name")): e for e in entries if isinstance(e, dict)} if isinstance(entries, list) else {}
            return [named.get(one) or _placed(one) if isinstance(one, str) else one for one in value]
        if isinstance(value, dict) and isinstance(section := written.get(key), dict):
            return section | value
        if key == "scenarios":
            choices = map(str, value if isinstance(value, list) else [value])
            return [_absolute(choice) if is_path(choice) else choice for choice in choices]
        if not isinstance(value, str | Path):
            return value
        if key == "filler" and value in ("true", "false"):
            return value
        if key in ("workload", *FILE_OPTIONS) and (data_set := named_data_set(str(value), Path.cwd())):
            return str(data_set.path)
        names_a_path = {"questions": True, "out": True, "workload": value != SYNTHETIC, "suite": "/" in str(value)}
        return _absolute(value) if names_a_path.get(key) or (key in FILE_OPTIONS and value) else value


def dotted(location: Location) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def _placed(system: str) -> str:
    is_folder = "/" in system and "=" not in system and "://" not in system
    return _absolute(system) if is_folder else system


def _absolute(path: str | Path) -> str:
    return str(Path(path).expanduser().absolute())


def _read(path: Path) -> PlanText:
    try:
        file = PlanText(path, _KEYS)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a plan file, or give flags such as --system.") from None
    if not isinstance(file.content, dict):
        found = "it is empty" if file.content is None else "it holds no keys"
        raise InputError(f"{path}: {found}. A plan starts like `systems: [sqlite-fts]`; events go to --workload.")
    # YAML reads a blank as null, which here is a system's name, or asks for a default.
    if file.blanks:
        raise InputError(str(file.blank_error(file.blanks[0])))
    return file


def explain_fault(fault: ErrorDetails, options: type[BaseModel] = Options) -> str:
    if fault["type"] == "extra_forbidden":
        *parents, key = (part for part in fault["loc"] if isinstance(part, str))
        section = options if parents[:1] == ["options"] else _SECTIONS[parents[-1]] if parents else Plan
        for parent in parents[1:] if section is options else ():
            section = dict(option_sections(section)).get(parent, section)
        return f"unknown key. {suggest(key, section.model_fields)}"
    if fault["type"] == "missing":
        return "this key is missing. Add it."
    if fault["type"] == "value_error":
        return fault["msg"].removeprefix("Value error, ") + "."
    if fault["type"] == "string_type" and isinstance(fault["input"], dict):
        return 'this should be a string. Put one that begins with { in quotes, such as "{port}".'
    # The value is not repeated, as it may be a key that was pasted in the wrong place.
    return fault["msg"].replace("Input should", "this should") + "."
