"""The plans that would measure what a projection lacks."""

from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from pydantic import ValidationError

from memcurve.plan import Plan
from memcurve_analysis.formatting import format_count
from memcurve_analysis.projection.evidence import AGENTS, LOAD, Source
from memcurve_analysis.projection.projecting import Gap, Projection
from memcurve_workloads.agents.population import MOST_AGENTS, MOST_EVENTS_AN_AGENT
from memcurve_workloads.files import FileOptions
from memcurve_workloads.synthetic.world import MAX_EVENTS

_KEPT_KEYS = ("workload", "questions", "k", "seed", "launcher", "limits", "models")
_KEPT_OPTIONS = (*FileOptions.model_fields, "portuguese_share", "plant", "planted_share")
_MOST_EVENTS = 10**9
_REPEATS = 3


def gap_plans(projections: Iterable[Projection]) -> list[str]:
    """In YAML. Systems that need the same run share a plan."""
    plans: dict[str, dict[str, Any]] = {}
    for projection in projections:
        for gap in projection.gaps:
            system, alike = _as_measured(projection.sources[0])
            plan = _with_sizes(alike, gap)
            systems = plans.setdefault(repr(plan), {"systems": []} | plan)["systems"]
            systems.append(system["name"] if system == dict.fromkeys(("name", "use"), system["name"]) else system)
    return [yaml.safe_dump(plan, sort_keys=False, default_flow_style=None, width=120) for plan in plans.values()]


def _as_measured(source: Source) -> tuple[dict[str, Any], dict[str, Any]]:
    """The system's entry, and the keys by which the new run can be joined with this one."""
    cell = source.cell
    try:
        plan = Plan.model_validate(source.manifest.plan)
    except ValidationError:
        # As where a run without text has lost its paths.
        return {"name": cell.system, "use": cell.system}, {}
    written = plan.model_dump(mode="json", exclude_defaults=True)
    named = [entry for entry in written["systems"] if entry["name"] == cell.system]
    entry = next((one for one in named if _sweeps_over(one, cell.settings)), named[0])
    system = {key: value for key, value in entry.items() if key not in ("until", "optional")}
    if "params" in entry:
        system["params"] = {
            key: cell.settings.get(key, value[0]) if isinstance(value, list) else value
            for key, value in entry["params"].items()
        }
    options = {key: value for key, value in written.get("options", {}).items() if key in _KEPT_OPTIONS}
    return system, {key: written[key] for key in _KEPT_KEYS if written.get(key)} | {"options": options}


def _sweeps_over(entry: dict[str, Any], settings: dict[str, Any]) -> bool:
    chosen = entry.get("params", {}).items()
    return all(settings.get(key) in (value if isinstance(value, list) else [value]) for key, value in chosen)


def _with_sizes(alike: dict[str, Any], gap: Gap) -> dict[str, Any]:
    options = dict(alike.get("options", {}))
    plan = {"suite": gap.suite, "repeats": _REPEATS} | {key: alike[key] for key in alike if key != "options"}
    if "workload" in alike:
        options["filler"] = True
    if gap.suite == AGENTS:
        events = min(gap.events, MOST_EVENTS_AN_AGENT)
        options["agents"] = list(_ladder(1, min(gap.agents, MOST_AGENTS, _MOST_EVENTS // events)))
        options["events_per_agent"] = _spelled(events)
    else:
        events = min(gap.events, MAX_EVENTS)
        plan["stages"] = list(_ladder(events if gap.suite == LOAD else 1000, events))
    return plan | ({"options": options} if options else {})


def _ladder(first: int, last: int) -> Iterator[int | str]:
    """1, 3, 10, 30 and so on: close steps tell a law from its rivals."""
    rungs = (digit * 10**power for power in range(len(str(last))) for digit in (1, 3))
    return map(_spelled, [*(size for size in rungs if first <= size < last), last])


def _spelled(count: int) -> int | str:
    text = format_count(count)
    return text if text[-1] in "kM" and "," not in text else count
