"""RAM, VRAM, CPU time and block I/O, by phase and by container."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from memcurve_analysis.figures import Figure, StageView, absent, slope
from memcurve_analysis.measurements import ALL, join_pairs
from memcurve_analysis.samples import Activity, MemoryReading, MemorySample, Moment, SizeSample

_METRICS: dict[Moment, str] = {
    "baseline": "ram_baseline_bytes",
    "ingest": "ram_ingest_peak_bytes",
    "idle": "ram_idle_bytes",
    "query": "ram_query_peak_bytes",
    "after_query": "ram_after_query_bytes",
}
_COLUMNS = ("heap_bytes", "shmem_bytes", "page_cache_bytes", "mapped_file_bytes", "rss_bytes", "working_set_bytes")
_UNSEEN = "the system reports far more in {} than the watched processes hold, so it keeps that in another process"
_VRAM_METRICS: dict[Moment, str] = {
    "baseline": "vram_baseline_bytes",
    "ingest": "vram_ingest_peak_bytes",
    "query": "vram_query_peak_bytes",
}
_NOTES = {"cpu_s": "cpu_note", "block_read_bytes": "block_note", "block_write_bytes": "block_note"}


def figures(view: StageView) -> Iterator[Figure]:
    yield from (*_ram(view), *_vram(view), *_activity(view))


def _ram(view: StageView) -> Iterator[Figure]:
    for moment, metric in _METRICS.items():
        for pairs, taken in readings_by_component(view, moment):
            yield highest(metric, "ram_bytes", taken, pairs)
            if moment == "after_query":
                yield from (highest(name, name, taken, pairs) for name in _COLUMNS)
            else:
                yield highest("mapped_file_bytes", "mapped_file_bytes", taken, {**pairs, "phase": moment})
    yield from slope(view, "ram_idle_bytes_per_event", partial(_level, view, ("baseline", "idle")))
    yield from slope(view, "ram_query_peak_bytes_per_event", partial(_level, view, ("query",)))


def _readings(view: StageView, stage: int) -> list[MemorySample]:
    """Less the sizes that the system's own account has shown to be of something else."""
    sizes, blanks = view.so_far(SizeSample), dict[str, object]()
    if any(size.ram_unseen for size in sizes):
        blanks |= dict.fromkeys(("ram_bytes", *_COLUMNS)) | {"note": _UNSEEN.format("RAM"), "parts": {}}
    if any(size.vram_unseen for size in sizes):
        blanks |= {"vram_bytes": None, "vram_note": _UNSEEN.format("VRAM"), "parts": {}}
    return [reading.model_copy(update=blanks) for reading in view.of(MemorySample, stage)]


def _level(view: StageView, moments: Sequence[Moment], stage: int) -> Figure | None:
    taken = [reading for reading in _readings(view, stage) if reading.moment in moments]
    return highest("", "ram_bytes", taken, {}) if taken else None


def readings_by_component(view: StageView, moment: Moment) -> Iterator[tuple[dict[str, str], Sequence[MemoryReading]]]:
    """A moment's readings of the whole system and then of each container, after the pairs of their slice."""
    readings = _readings(view, view.stage)
    # Until the idle reading, the ingest peak may cover only a part of the writing.
    if not any(reading.moment == "idle" for reading in readings):
        return
    if taken := [reading for reading in readings + _readings(view, 0) if reading.moment == moment]:
        yield {}, taken
        for name in dict.fromkeys(name for reading in taken for name in reading.parts):
            # A failed sampling has no parts, and its own reason stands for each.
            yield {"component": name}, [reading.parts.get(name, reading) for reading in taken]


def highest(metric: str, field: str, readings: Sequence[MemoryReading], pairs: Mapping[str, str]) -> Figure:
    """Not measurable if any of the readings lacks the field."""
    name = join_pairs(pairs) or ALL
    for reading in readings:
        if getattr(reading, field) is None:
            note = reading.vram_note if field == "vram_bytes" else reading.note
            return replace(absent(metric, note or "it was not read"), slice=name)
    return Figure(metric, max(getattr(reading, field) for reading in readings), slice=name)


def _vram(view: StageView) -> Iterator[Figure]:
    for moment, metric in _VRAM_METRICS.items():
        for pairs, taken in readings_by_component(view, moment):
            figure = highest(metric, "vram_bytes", taken, pairs)
            # The whole's row gives the reason, which without a GPU every container would only repeat.
            if figure.value is not None or not pairs:
                yield figure


def _activity(view: StageView) -> Iterator[Figure]:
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
