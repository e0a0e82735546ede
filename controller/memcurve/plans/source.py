"""Reading a plan from a file and flags, with each fault traced to its line or flag."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from memcurve.errors import InputError, suggest
from memcurve.plans.data_sets import named_data_set
from memcurve.plans.limits import excesses
from memcurve.plans.options import AGENTS_DEFAULTS, SUITE_OPTIONS, Options
from memcurve.plans.plan import SYNTHETIC, Budget, Limits, Models, Plan, SystemEntry, WatchEntry
from memcurve.plans.text import PlanText
from memcurve.plans.validation import objections
from memcurve_models.chat.settings import ROLES, Cap, ChatSettings, Price
from memcurve_models.settings import EmbedderSettings
from memcurve_suites.budget.validation import with_budget_defaults
from memcurve_suites.common.reading.options import ReadingOptions
from memcurve_workloads.scenarios.names import is_path

Location = Sequence[str | int]

_SECTIONS: dict[str, type[BaseModel]] = {
    **SUITE_OPTIONS,
    "systems": SystemEntry,
    "fuse": SystemEntry,
    "watch": WatchEntry,
    "budget": Budget,
    "limits": Limits,
    "options": Options,
    "reading": ReadingOptions,
    "models": Models,
    "embedder": EmbedderSettings,
    **dict.fromkeys(ROLES, ChatSettings),
    "price": Price,
    "cap": Cap,
}
_KEYS = set(Plan.model_fields).union(
    *(section.model_fields for section in (*_SECTIONS.values(), *SUITE_OPTIONS.values()))
)
_MOST_FAULTS = 20


class PlanError(Exception):
    """What is wrong with a plan's values, each at its location."""

    def __init__(self, faults: Sequence[tuple[Location, str]]) -> None:
        self.faults = faults


def checked_plan(written: Mapping[str, Any], folder: Path) -> Plan:
    """The plan, if it is valid and within the limits. Its paths start at `folder`. Raises PlanError."""
    try:
        plan = with_budget_defaults(Plan.model_validate(written, context={"folder": folder}))
    except ValidationError as error:
        raise PlanError([(_location(fault), explain_fault(fault)) for fault in error.errors()[:_MOST_FAULTS]]) from None
    except (RuntimeError, OSError) as error:
        raise PlanError([([], f"a path cannot be read: {error} Correct it.")]) from None
    if faults := [*excesses(plan), *_contradictions(plan), *objections(plan)]:
        raise PlanError(faults)
    return plan


def _location(fault: ErrorDetails) -> Location:
    """pydantic adds a mark of its own where a key is at fault."""
    return [part for part in fault["loc"] if part != "[key]"]


def _contradictions(plan: Plan) -> Iterator[tuple[Location, str]]:
    if plan.workload == SYNTHETIC:
        if plan.questions:
            yield ["questions"], "the synthetic world has its own. Name your events as the workload."
        if plan.options.filler:
            yield ["options", "filler"], "this is for a file; the synthetic world reaches any stage. Remove it."
        return
    if plan.options.portuguese_share:
        yield ["options", "portuguese_share"], "this is for the synthetic world, not a file. Remove it."
    if plan.options.filler and not (plan.stages or plan.options.events_per_agent):
        yield ["options", "filler"], "filler goes up to the last stage. Give stages, such as 1k,10k,100k."


class PlanSource:
    """A plan file, if any, under the flags that override it."""

    def __init__(self, path: Path | None, flags: Mapping[str, Any]) -> None:
        self._path = path
        self._flags = {key: value for key, value in flags.items() if value is not None}
        self._model_flags = {key: self._flags.pop(key) for key in (*ROLES, "cap") if key in self._flags}
        self._option_flags = {key: self._flags.pop(key) for key in (*AGENTS_DEFAULTS, "encoding") if key in self._flags}
        self._file = _read(path) if path else None
        self._written: dict[str, Any] = self._file.content if self._file else {}

    def plan(self, unless_given: Sequence[str] = ()) -> Plan:
        """`unless_given` are the systems of a plan that names none."""
        merged = self._written | {key: self._flag_value(key, value) for key, value in self._flags.items()}
        if self._model_flags and isinstance(models := merged.get("models") or {}, dict):
            merged["models"] = models | self._model_flags
        if self._option_flags and isinstance(options := merged.get("options") or {}, dict):
            merged["options"] = options | self._option_flags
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
        if key == "models" and self._model_flags:
            flagged = [flag for flag in self._model_flags if flag in location[1:2] or len(location) == 1]
            if flagged:
                return self._flag(f"--{flagged[-1]}", [flagged[-1], *location[2:]])
        if key == "options" and len(location) > 1 and location[1] in self._option_flags:
            return self._flag(f"--{location[1]}".replace("_", "-"), location[1:])
        if key == "systems" and key in self._flags and len(location) > 1:
            return self._flag(f"--system {str(self._flags[key][int(location[1])]).partition('=')[0]}", location)
        if key == "scenarios" and key in self._flags:
            return self._flag("--scenario", location)
        if key in self._flags or self._file is None:
            return self._flag(f"--{key}", location)
        return f"{self._path}, line {self._file.line(location)}, {dotted(location)}"

    def _flag(self, flag: str, location: Location) -> str:
        """How the user gave a value that is not in the file."""
        return flag

    def _flag_value(self, key: str, value: Any) -> Any:
        """Paths in flags start at the current folder. --system picks the plan's entry of that name, if there is one."""
        if key == "systems":
            entries = self._written.get("systems")
            named = {str(e.get("name")): e for e in entries if isinstance(e, dict)} if isinstance(entries, list) else {}
            return [named.get(one) or _placed(one) if isinstance(one, str) else one for one in value]
        if isinstance(value, dict) and isinstance(section := self._written.get(key), dict):
            return section | value
        if key == "scenarios":
            choices = map(str, value if isinstance(value, list) else [value])
            return [_absolute(choice) if is_path(choice) else choice for choice in choices]
        if not isinstance(value, str | Path):
            return value
        if key == "workload" and (data_set := named_data_set(str(value), Path.cwd())):
            return str(data_set.path)
        if key in ("questions", "out") or (key == "workload" and value != SYNTHETIC):
            return _absolute(value)
        return value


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


def explain_fault(fault: ErrorDetails) -> str:
    if fault["type"] == "extra_forbidden":
        *parents, key = (part for part in fault["loc"] if isinstance(part, str))
        # `budget` is a key of the plan, and also a suite under options.
        section = (
            SUITE_OPTIONS["budget"] if parents == ["options", "budget"] else _SECTIONS[parents[-1]] if parents else Plan
        )
        return f"unknown key. {suggest(key, section.model_fields)}"
    if fault["type"] == "missing":
        return "this key is missing. Add it."
    if fault["type"] == "value_error":
        return fault["msg"].removeprefix("Value error, ") + "."
    if fault["type"] == "string_type" and isinstance(fault["input"], dict):
        return 'this should be a string. Put one that begins with { in quotes, such as "{port}".'
    # The value is not repeated, as it may be a key that was pasted in the wrong place.
    return fault["msg"].replace("Input should", "this should") + "."
