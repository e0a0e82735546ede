"""CPU time and block I/O, by phase and by container."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.samples import Activity, MemorySample

_NOTES = {"cpu_s": "cpu_note", "block_read_bytes": "block_note", "block_write_bytes": "block_note"}


def figures(view: StageView) -> Iterator[Figure]:
    phases = {sample.phase: sample.activity for sample in view.of(MemorySample) if sample.phase and sample.activity}
    if not phases or view.end.outcome != "ok":
        return
    yield from _by_phase(phases, {})
    for name in next(iter(phases.values())).parts:
        yield from _by_phase({phase: work.parts[name] for phase, work in phases.items()}, {"component": name})


def _by_phase(phases: Mapping[str, Activity], pairs: Mapping[str, str]) -> Iterator[Figure]:
    for metric, note in _NOTES.items():
        values = {phase: getattr(work, metric) for phase, work in phases.items()}
        notes = {phase: getattr(work, note) for phase, work in phases.items()}
        name = join_pairs(pairs) or ALL
        if blind := [phase for phase, value in values.items() if value is None]:
            yield replace(absent(metric, notes[blind[0]]), slice=name)
        else:
            yield Figure(metric, sum(values.values()), slice=name, note=next(iter(notes.values())))
        for phase, value in values.items():
            if value is not None:
                yield Figure(metric, value, slice=join_pairs({**pairs, "phase": phase}), note=notes[phase])
