"""What must be alike before two figures can be set side by side."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from memcurve_analysis.comparison.sides import Side
from memcurve_analysis.machines import hardware, in_common, machines_of
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.suites import find_suite

_FREE_OPTIONS = (
    "structured",
    "exact_system",
    "miss_depth",
    "probe_s",
    "readings_per_tenfold",
    "floor",
    "saving_against",
    "reading",
    "agents_at_once",
)
"""With `structured` off, a system is asked as one without the capabilities is. The others follow the measurements."""
_OF_TIMING = ("single_writes", "warmups", "idle_s")
"""An untimed run does without them."""
_FILES = ("filler", "mix")
"""Their paths may differ, and the events' fingerprints hold what they gave."""

WORLD_VERSION = "the version of the synthetic world"


@dataclass(frozen=True, slots=True)
class Difference:
    """Something that two runs do not share, with both values."""

    what: str
    a: object
    b: object

    def __str__(self) -> str:
        return f"{self.what}: A has {_spelled(self.a)}, B has {_spelled(self.b)}"


def protocol_differences(a: Manifest, b: Manifest) -> list[Difference]:
    """Any of these forbids a comparison. The systems, their versions and settings, and the repeats are free."""
    # With another generator every fingerprint differs too, which would only hide the cause.
    return _differences(world_version(a), world_version(b)) or _differences(_protocol(a, a), _protocol(b, a))


def machine_differences(a: Side, b: Side) -> list[Difference]:
    """Any of these forbids comparing time and RAM."""
    return _differences(_machine(a), _machine(b))


def _differences(a: Mapping[str, object], b: Mapping[str, object]) -> list[Difference]:
    # What one run lacks did not bear on it: a model that it never loaded, or a key of a later memcurve.
    return [Difference(what, a[what], b[what]) for what in a if what in b and a[what] != b[what]]


def world_version(manifest: Manifest) -> dict[str, object]:
    """Empty for another workload."""
    workload = manifest.workload
    # Scenarios did not record their background's version while there was only one.
    first = int(workload.kind == "scenarios" and any(record.stage for record in workload.stages))
    version = workload.details.get("generator_version") or workload.details.get("namesakes_version") or first
    return {WORLD_VERSION: version} if version else {}


def _protocol(manifest: Manifest, first: Manifest) -> dict[str, object]:
    plan, stages = manifest.plan, manifest.workload.stages
    scoring, options = find_suite(plan["suite"]).scoring, plan.get("options", {})
    facts = {key: plan[key] for key in ("suite", "k", "seed")}
    facts |= {"stages": [record.stage for record in stages], "agents": manifest.workload.agents}
    for record in stages:
        facts[f"questions at stage {record.stage}"] = record.questions
        facts[f"fingerprint of the events at stage {record.stage}"] = record.events_sha256
        facts[f"fingerprint of the questions at stage {record.stage}"] = record.questions_sha256
    for key, value in options.items():
        if key in (*_FREE_OPTIONS, *_FILES) or (key in _OF_TIMING and not manifest.timed):
            continue
        if key == plan["suite"] and isinstance(value, dict):
            facts |= {f"options.{key}.{name}": own for name, own in value.items() if name not in scoring.free_options}
        # A run without text has lost the words in its options, such as the names of columns.
        elif not (plan.get("no_text") and _may_hold_text(value)):
            facts[f"options.{key}"] = value
    facts |= {f"limits.{key}": plan.get("limits", {}).get(key) for key in ("cpus", "memory")}
    if scoring.model_acts(options) and (model := manifest.chat_models.get("reader")):
        facts["the agent's model"] = f"{model.name} ({model.identity})"
    facts["tokenizer"] = manifest.tokenizer
    if embedder := manifest.embedder:
        facts["embedder"] = f"{embedder.name} ({embedder.identity_beside(first.embedder)})"
    if reranker := manifest.reranker:
        facts["reranker"] = f"{reranker.name} ({reranker.identity})"
    if (chat := manifest.chat_models.get("chat")) and chat.called_by_systems:
        facts["the systems' chat model"] = f"{chat.name} ({chat.identity})"
    return facts


def _may_hold_text(value: object) -> bool:
    if isinstance(value, list):
        return not value or not all(isinstance(one, int) for one in value)
    return isinstance(value, str | dict)


def _machine(side: Side) -> dict[str, object]:
    facts: dict[str, object] = {**hardware(in_common(machines_of(side.manifest, side.cells)))}
    facts["launcher"] = side.cells[0].launcher
    if embedder := side.manifest.embedder:
        facts["embedder's device"] = embedder.device
        if side.embeds:
            facts["embedder's precision"] = embedder.precision
    if reranker := side.manifest.reranker:
        facts["reranker's device"] = reranker.device
    return facts


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value)
