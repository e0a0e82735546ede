"""Runs that were measured alike, as one: a system has one row, and all are ranked together. Nothing is pooled."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memcurve_analysis.catalogue import BEHIND, LEAST, RANK, cell_params
from memcurve_analysis.comparison.protocol import Difference, protocol_differences
from memcurve_analysis.findings.groups import OF_REACH, why_unranked
from memcurve_analysis.machines import hardware, machine_of
from memcurve_analysis.manifest import SAMPLE_FILES, Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.places import rank_rows
from memcurve_analysis.results import Results, Series
from memcurve_analysis.samples import Sample

_RANKS = (RANK, BEHIND, LEAST)
_AT_A_STAGE = re.compile(r"^(?:fingerprint of )?(?:the )?(events|questions) at stage \d+$")


def differences(a: Results, b: Results) -> list[Difference]:
    """What keeps two runs of a suite from being joined, the causes first. One may go on to larger sizes."""
    one, other = a.manifest, b.manifest
    found = [each for each in protocol_differences(one, other) if each.what not in OF_REACH]
    if all(
        ours.stage == theirs.stage for ours, theirs in zip(one.workload.stages, other.workload.stages, strict=False)
    ):
        found = [each for each in found if each.what != "stages"]
    if found and one.workload.name != other.workload.name:
        return [Difference("workload", one.workload.name, other.workload.name)]
    pairs: dict[str, tuple[object, object]] = {"scoring": (one.scoring, other.scoring)}
    for role in ("reader", "judge"):
        if (ours := one.chat_models.get(role)) and (theirs := other.chat_models.get(role)):
            pairs[role] = ours.name, theirs.name
            pairs[f"{role}'s weights"] = (ours.identity, theirs.identity) if ours.name == theirs.name else (0, 0)
    if a.scoring.machine_bound:
        machines = hardware(one.machine), hardware(other.machine)
        pairs |= {f"machine's {key}": (fact, machines[1].get(key, fact)) for key, fact in machines[0].items()}
        pairs["launcher"] = one.plan.get("launcher"), other.plan.get("launcher")
    causes = [each for each in found if not _AT_A_STAGE.match(each.what)]
    # Another seed changes every stage's fingerprint, which would only hide the cause.
    return (causes or found[:1]) + [Difference(what, *pair) for what, pair in pairs.items() if pair[0] != pair[1]]


def join(runs: Iterable[Results]) -> list["Joined"]:
    """Of any suites, in the order of their first runs, but with those of a suite together."""
    groups: list[list[Results]] = []
    for run in runs:
        fitting = (group for group in groups if all(run.suite == b.suite and not differences(run, b) for b in group))
        if group := next(fitting, None):
            group.append(run)
        else:
            groups.append([run])
    suites = [group[0].suite for group in groups]
    return [Joined(group) for group in sorted(groups, key=lambda group: suites.index(group[0].suite))]


class Joined(Results):
    """All figures of a system are from one of the runs, which is chosen without a look at its scores."""

    def __init__(self, runs: Sequence[Results]) -> None:
        self.runs = runs
        self.sources = {
            series: max((run for run in runs if series in run.series), key=lambda run: _worth(run, series))
            for series in dict.fromkeys(series for run in runs for series in run.series)
        }
        own = [(run, cell) for series, run in self.sources.items() for cell in run.cells(series)]
        self._numbers = {(run, cell.number): number for number, (run, cell) in enumerate(own, 1)}
        cells = [
            cell.model_copy(update={"number": number, "machine": machine_of(run.manifest, cell)})
            for number, (run, cell) in enumerate(own, 1)
        ]
        manifest = _manifest(runs).model_copy(update={"cells": cells})
        rows = [row for run in runs for row in run.measurements if self._takes(run, row)]
        super().__init__(manifest, rows, self._samples)
        samples = defaultdict[int, list[Sample]](list)
        for number, sample in (one for kind in SAMPLE_FILES for one in self._samples(kind)):
            samples[number].append(sample)
        super().__init__(manifest, [*rows, *rank_rows(self, samples.__getitem__)], self._samples)

    def _takes(self, run: Results, row: Measurement) -> bool:
        source = self.sources.get(Series(row.system, cell_params(row.params, run.suite)))
        return source is run and row.metric not in _RANKS

    def _samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        for run in self.runs:
            yield from ((self._numbers[run, at], one) for at, one in run.samples(kind) if (run, at) in self._numbers)

    @staticmethod
    def _completed(manifest: Manifest, rows: Sequence[Measurement]) -> Sequence[Measurement]:
        """Each run has pooled its own repeats."""
        return rows

    def repeats_of(self, series: Series) -> int:
        return self.sources[series].repeats

    def set_apart(self, series: Series) -> str:
        return _unranked(self.sources[series], series)


def _unranked(run: Results, series: Series) -> str:
    """A mean of only the repeats that went well would flatter."""
    states = {cell.state for cell in run.cells(series)}
    broke_off = "done" in states and bool(states - {"done", "stopped"})
    return why_unranked(run, series, by_model=run.scoring.model_acts(run.options)) or "a repeat broke off" * broke_off


def _worth(run: Results, series: Series) -> tuple[object, ...]:
    """A run that can rank it; then the one that took it furthest, read its results, repeated it most, or is newest."""
    reached = run.stages.index(last) if (last := run.reached(series)) else -1
    manifest = run.manifest
    can_rank = reached >= 0 and not _unranked(run, series)
    return can_rank, reached, bool(manifest.reader), run.repeats, manifest.started, manifest.run


def _manifest(runs: Sequence[Results]) -> Manifest:
    """That of the run with the most stages, and the models of any."""
    every = [run.manifest for run in runs]
    longest = max(every, key=lambda one: len(one.workload.stages))
    read = next((one for one in every if one.reader), longest)
    return read.model_copy(
        update={
            "run": " + ".join(one.run for one in every),
            "state": "done",
            "started": max(one.started for one in every),
            "plan": read.plan | {"repeats": max(run.repeats for run in runs), "systems": []},
            "workload": longest.workload,
            "embedder": next((one.embedder for one in every if one.embedder), None),
            "reranker": next((one.reranker for one in every if one.reranker), None),
            "notes": list(dict.fromkeys(note for one in every for note in one.notes)),
        }
    )
