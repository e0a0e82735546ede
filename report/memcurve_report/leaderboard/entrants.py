"""Who stands on a leaderboard, and who is kept out of its ranking."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memcurve_analysis.results import CONTROLS, Results, Series, Stage
from memcurve_results.record import RunRecord
from memcurve_suites.common.scenarios.samples import TranscriptSample

_REFERENCE = "supersede"
_SETS_APART = {
    "imported": "imported scenarios",
    "own": "scenarios that are not the suite's",
    "selection": "a part of the suite",
}


@dataclass(frozen=True)
class Run:
    """One of the site's runs."""

    number: int
    """From 1. It names the run's files, since an id from elsewhere may be any text."""
    record: RunRecord
    results: Results

    @property
    def folder(self) -> str:
        return f"runs/{self.number}"

    @cached_property
    def categories(self) -> set[str]:
        return {one.category for _, one in self.record.samples("transcript") if isinstance(one, TranscriptSample)}

    def evidence_page(self, series: Series, stage: Stage) -> str:
        return f"evidence/{self.number}-{self.results.series.index(series) + 1}-{stage.per_agent}.html"


def why_unranked(results: Results, series: Series, *, by_model: bool) -> str:
    """Empty for one that is ranked. `by_model` says that the scores rest on the run's reader."""
    manifest, cells = results.manifest, results.cells(series)
    entries = (entry for entry in manifest.plan.get("systems", []) if entry["name"] == series.system)
    used = {name for entry in entries for name in _packaged_names(entry)}
    reader = manifest.chat_models.get("reader")
    reasons = {
        "a control": series.control or (used and used <= set(CONTROLS)),
        "the lab's own reference": _REFERENCE in used,
        "tested against a stand-in alone": series.client_only,
        "on the scripted model, a stand-in": any(cell.scripted for cell in cells)
        or (by_model and reader and reader.scripted),
        _SETS_APART.get(manifest.workload.name, ""): results.scenarios,
    }
    return next((reason for reason, holds in reasons.items() if reason and holds), "")


def _packaged_names(entry: Mapping[str, Any]) -> Iterator[str]:
    """A plan may give a system any name."""
    return (str(member.get("use")) for member in entry.get("fuse") or [entry])
