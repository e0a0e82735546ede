"""The plans that would measure what a projection lacks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from memcurve.plans.kept import without_unset
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanError, checked_plan
from memcurve.plans.suites import SUITES
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import split_pairs
from memcurve_analysis.projection.evidence import Kind, Source, kind_of
from memcurve_analysis.projection.projecting import Gap, Projection
from memcurve_analysis.redaction.rules import LEFT_OUT
from memcurve_suites.api import Suite
from memcurve_workloads.opening import FileOptions

_KEPT_KEYS = ("workload", "questions", "k", "rerank", "seed", "launcher", "limits", "models")
_KEPT_OPTIONS = (*FileOptions.model_fields, "portuguese_share", "plant", "planted_share", "pool")
_KEPT_OPTIONS += ("spread", "mix", "filler", "split")
_REPEATS = 3


class _NoPlanError(Exception):
    """Why a bundle does not give a plan that `memcurve run` would take."""


def gap_plans(projections: Iterable[Projection]) -> tuple[list[str], list[str]]:
    """The plans in YAML, and why some systems get none. Systems that need the same run share a plan."""
    plans: dict[str, dict[str, Any]] = {}
    reasons = []
    for projection in projections:
        for gap in projection.gaps:
            try:
                system, alike = _as_measured(projection.sources[0])
                plan = _with_sizes(alike, gap)
                checked_plan({"systems": [system]} | plan, Path())
            except (_NoPlanError, PlanError) as error:
                why = error.faults[0][1] if isinstance(error, PlanError) else error
                label = series_label(projection.system, projection.params)
                reasons.append(f"{label} gets no plan for the {suite_for(gap.kind).name} suite, as {why}")
                continue
            systems = plans.setdefault(repr(plan), {"systems": []} | plan)["systems"]
            short = system["name"] if system == dict.fromkeys(("name", "use"), system["name"]) else system
            if short not in systems:
                systems.append(short)
    texts = [yaml.safe_dump(plan, sort_keys=False, default_flow_style=None, width=120) for plan in plans.values()]
    return texts, reasons


def suite_for(kind: Kind) -> Suite[Any]:
    """The built-in one whose runs tell a projection this."""
    return next(suite for suite in SUITES.values() if suite.sized and kind_of(suite.name) == kind)


def _as_measured(source: Source) -> tuple[dict[str, Any], dict[str, Any]]:
    """The system's entry, and the keys by which the new run can be joined with this one."""
    cell, given = source.cell, without_unset(source.manifest.plan)
    given = {key: given[key] for key in _KEPT_KEYS if key in given} | {
        "systems": [entry for entry in given["systems"] if entry["name"] == cell.system],
        "options": {key: value for key, value in given.get("options", {}).items() if key in _KEPT_OPTIONS},
        "models": _models(given.get("models", {}), source.manifest),
    }
    if LEFT_OUT in repr(given):
        raise _NoPlanError("its run has no_text, which left out the paths and names. Start from that run's own plan.")
    try:
        written = Plan.model_validate(given).model_dump(mode="json", exclude_defaults=True)
    except ValidationError as error:
        raise _NoPlanError(f"its run's plan does not hold here: {error.errors()[0]['msg']}.") from None
    reranked = int(split_pairs(cell.params).get("rerank", 0)) if "rerank" not in cell.settings else 0
    alike = [one for one in written["systems"] if one.get("rerank", written.get("rerank", 0)) == reranked]
    named = alike or written["systems"]
    entry = next((one for one in named if _sweeps_over(one, cell.settings)), named[0])
    system = {key: value for key, value in entry.items() if key not in ("until", "optional")}
    if "params" in entry:
        system["params"] = {
            key: cell.settings.get(key, value[0]) if isinstance(value, list) else value
            for key, value in entry["params"].items()
        }
    return system, {key: written[key] for key in (*_KEPT_KEYS, "options") if written.get(key)}


def _models(models: dict[str, Any], manifest: Manifest) -> dict[str, Any]:
    """Those that systems call. No projection rests on answers, and a judge is refused where none are read."""
    kept = {"embedder": models.get("embedder")}
    if kept["embedder"] == {"name": LEFT_OUT}:
        kept["embedder"] = {"name": manifest.embedder.name} if manifest.embedder else None
    kept["reranker"] = models.get("reranker")
    if (chat := manifest.chat_models.get("chat")) and chat.called_by_systems:
        kept |= {"chat": models.get("chat") or models.get("reader"), "cap": models.get("cap")}
    return {role: model for role, model in kept.items() if model}


def _sweeps_over(entry: dict[str, Any], settings: dict[str, Any]) -> bool:
    chosen = entry.get("params", {}).items()
    return all(settings.get(key) in (value if isinstance(value, list) else [value]) for key, value in chosen)


def _with_sizes(alike: dict[str, Any], gap: Gap) -> dict[str, Any]:
    suite = suite_for(gap.kind)
    assert suite.sized
    sizes = suite.sized(gap.agents, gap.events)
    options = ({"filler": True} if "workload" in alike else {}) | alike.get("options", {}) | sizes.pop("options", {})
    plan = {"suite": suite.name, "repeats": _REPEATS} | {key: alike[key] for key in alike if key != "options"} | sizes
    return plan | ({"options": options} if options else {})
