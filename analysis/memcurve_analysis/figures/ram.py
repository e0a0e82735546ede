"""RAM, VRAM, CPU time and block I/O, by phase and by container."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from memcurve_analysis.figures import NO_QUESTIONS, Figure, StageView, absent, slope
from memcurve_analysis.formatting import join_remarks
from memcurve_analysis.measurements import ALL, Facts, join_pairs
from memcurve_analysis.samples import Activity, MemoryReading, MemorySample, Moment, ServingSample, SizeSample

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
_SERVING_FILES, _SERVING = "serving_file_bytes", "serving_ram_bytes"
_PASSING_LIBRARIES = 2**24
"""What processes that come and go may map of their own programs."""
_NOTES = {"cpu_s": "cpu_note", "block_read_bytes": "block_note", "block_write_bytes": "block_note"}


def figures(view: StageView) -> Iterator[Figure]:
    yield from (*_ram(view), *_serving(view), *_vram(view), *_activity(view))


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


def _serving(view: StageView) -> Iterator[Figure]:
    for sample in view.of(ServingSample):
        whole = _files_served(view, sample)
        for pairs, taken in readings_by_component(view, "query"):
            own = highest(_SERVING, "ram_bytes", taken, pairs)
            files = replace(whole, slice=own.slice)
            if pairs:
                if whole.value is None or whole.facts.lower_bound:
                    continue
                files = replace(files, value=sample.parts.get(pairs["component"], 0))
            yield files
            if own.value is None or files.value is None:
                yield own if own.value is None else replace(files, metric=_SERVING)
            else:
                yield replace(files, metric=_SERVING, value=own.value + files.value)


def _files_served(view: StageView, sample: ServingSample) -> Figure:
    if not sample.questions:
        return absent(_SERVING_FILES, NO_QUESTIONS)
    if sample.touched_bytes is None:
        return absent(_SERVING_FILES, sample.note)
    for size in view.of(SizeSample):
        # The files that were watched are then not the store.
        if size.disk_bytes is None and size.disk_note:
            return absent(_SERVING_FILES, size.disk_note)
    figure = Figure(_SERVING_FILES, sample.touched_bytes, n=sample.questions)
    # A passing mapping that was advised as sequential or random leaves no mark, but the peaks may have caught it.
    mapped = {reading.moment: reading.mapped_file_bytes for reading in view.of(MemorySample)}
    peak, after = mapped.get("query"), mapped.get("after_query")
    if peak and after and (passing := min(peak - after, sample.file_bytes)) > sample.touched_bytes + _PASSING_LIBRARIES:
        return replace(figure, value=passing).noted(
            "the most that was seen mapped at once", facts=Facts(lower_bound=True)
        )
    return figure.noted("from a sample of its files") if sample.sampled else figure


def believed(view: StageView, stage: int) -> list[MemorySample]:
    """Less the sizes that the system's own account has shown to be of something else."""
    sizes, blanks = view.so_far(SizeSample), dict[str, object]()
    if any(size.ram_unseen for size in sizes):
        blanks |= dict.fromkeys(("ram_bytes", *_COLUMNS)) | {"note": _UNSEEN.format("RAM"), "parts": {}}
    if any(size.vram_unseen for size in sizes):
        blanks |= {"vram_bytes": None, "vram_note": _UNSEEN.format("VRAM"), "parts": {}}
    return [reading.model_copy(update=blanks) for reading in view.of(MemorySample, stage)]


def _level(view: StageView, moments: Sequence[Moment], stage: int) -> Figure | None:
    taken = [reading for reading in believed(view, stage) if reading.moment in moments]
    return highest("", "ram_bytes", taken, {}) if taken else None


def readings_by_component(view: StageView, moment: Moment) -> Iterator[tuple[dict[str, str], Sequence[MemoryReading]]]:
    """A moment's readings of the whole system and then of each container, after the pairs of their slice."""
    readings = believed(view, view.stage)
    # Until the idle reading, the ingest peak may cover only a part of the writing.
    if not any(reading.moment == "idle" for reading in readings):
        return
    if taken := [reading for reading in readings + believed(view, 0) if reading.moment == moment]:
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
    phases: dict[str, list[Activity]] = defaultdict(list)
    for sample in view.of(MemorySample):
        if sample.phase and sample.activity:
            phases[sample.phase].append(sample.activity)
    if not phases or view.end.outcome != "ok":
        return
    yield from _by_phase(phases, {})
    for name in next(iter(phases.values()))[0].parts:
        own = {phase: [work.parts[name] for work in pieces] for phase, pieces in phases.items()}
        yield from _by_phase(own, {"component": name})


def _by_phase(phases: Mapping[str, Sequence[Activity]], pairs: Mapping[str, str]) -> Iterator[Figure]:
    """Readings between stages cut a phase into pieces."""
    for metric, note in _NOTES.items():
        amounts = {phase: [getattr(work, metric) for work in pieces] for phase, pieces in phases.items()}
        values: dict[str, Any] = {phase: None if None in own else sum(own) for phase, own in amounts.items()}
        notes = {phase: join_remarks(*(getattr(work, note) for work in pieces)) for phase, pieces in phases.items()}
        name = join_pairs(pairs) or ALL
        if blind := [phase for phase, value in values.items() if value is None]:
            yield replace(absent(metric, notes[blind[0]]), slice=name)
        else:
            yield Figure(metric, sum(values.values()), slice=name, note=next(iter(notes.values())))
        for phase, value in values.items():
            if value is not None:
                yield Figure(metric, value, slice=join_pairs({**pairs, "phase": phase}), note=notes[phase])
