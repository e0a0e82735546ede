"""The durability suite's metrics, its figures, and the checks of its samples.

A miss alone proves no loss, as retrieval may fail on what is held.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from pydantic import BaseModel

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.formatting import counted, join_remarks
from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.metric import Metric
from memcurve_analysis.samples import Sample
from memcurve_analysis.scoring import Scoring
from memcurve_suites.durability.samples import (
    CORRECTION_DEPTH,
    KEPT_NOTES,
    RULES,
    Baseline,
    ConcurrentWrites,
    Corrections,
    Crash,
    Increments,
    Sighting,
    numbers_in,
)

DURABILITY_METRICS = (
    Metric("declares_durable", "integrity", "flag", "1 if the system declared `durable`, else 0.", "reported", True),
    Metric("events_lost", "integrity", "events", "Acknowledged events that were gone after a kill, each counted once."),
    Metric("events_unverified", "integrity", "events", "Acknowledged events that were neither found nor shown lost."),
    Metric("kills_with_loss", "integrity", "kills", "Kills that lost an acknowledged event."),
    Metric("events_duplicated", "integrity", "events", "Events that were there more than once after a kill."),
    Metric("records_torn", "integrity", "records", "Records that held only a part of their event, or of none."),
    Metric("stores_unreadable", "integrity", "kills", "Kills after which the system did not start, read or write."),
    Metric("recovery_s_p50", "time", "s", "From the restart until the system was ready, plus its first query."),
    Metric("recovery_s_max", "time", "s", "The longest of those times.", pooling="max"),
    Metric("concurrent_events_lost", "integrity", "events", "Events acknowledged to concurrent writers, and gone."),
    Metric("concurrent_records_damaged", "integrity", "records", "Their events that were duplicated or torn."),
    Metric("concurrent_writes_failed", "integrity", "requests", "Their requests that were not acknowledged."),
    Metric("lost_updates_naive", "contention", "updates", "Increments lost by processes that read and then write."),
    Metric("lost_updates_safe", "integrity", "updates", "The same with the storage family's lock or transaction."),
    Metric("stale_share", "integrity", "share", "Restatements that assert the old value after a top-10 correction."),
)


_OF_A_WHOLE_CELL: dict[type[BaseModel], int] = {Baseline: 1, ConcurrentWrites: 1, Corrections: 1, Increments: 2}
PROCESS_DEATH = "process death, not power loss"
_OF_CONTENT = ("events_lost", "events_unverified", "kills_with_loss", "events_duplicated", "records_torn")
_OF_RECOVERY = ("recovery_s_p50", "recovery_s_max")
_METHODS = {"list": "read from its list", "lookup": "each event looked up by its own text"}
_BLIND = "neither a list nor a lookup by their own text shows the events that it was given"
_WAYS = {
    "files": {"naive": "files: read, then replace", "safe": "files: the same under flock"},
    "sqlite": {"naive": "SQLite: SELECT, then UPDATE", "safe": "SQLite: the same in BEGIN IMMEDIATE"},
    "postgresql": {"naive": "PostgreSQL: SELECT, then UPDATE", "safe": "PostgreSQL: the same with a row lock"},
}


@dataclass(slots=True)
class Losses:
    """Acknowledged events, by their numbers."""

    kept: set[int] = field(default_factory=set)
    lost: set[int] = field(default_factory=set)
    missed: set[int] = field(default_factory=set)
    """At any time, lost or not."""
    suspected: set[int] = field(default_factory=set)
    """Missed, and found in the control, by a method that also misses events when nothing has happened."""
    trials_with_loss: int = 0

    @property
    def checked(self) -> int:
        return len(self.kept | self.lost)

    def add(self, acknowledged: set[int], found: Sighting, control: Sighting | None, trusted: set[int]) -> None:
        """`trusted` are the events that would surely have been seen, if the system had kept them."""
        missing = numbers_in(found.missing) & acknowledged
        findable = missing & seen_in(control) if control else set()
        self.kept |= seen_in(found) & acknowledged
        self.missed |= missing
        self.lost |= findable & trusted
        self.suspected |= findable - trusted
        self.trials_with_loss += bool(findable & trusted)


def seen_in(sighting: Sighting) -> set[int]:
    return numbers_in(sighting.sought) - numbers_in(sighting.missing)


def undisturbed(baseline: Baseline, crashes: Iterable[Crash]) -> list[Sighting]:
    """What the system shows when there has been no kill."""
    return [baseline.found, *(crash.control for crash in crashes if crash.control)]


def crash_losses(baseline: Baseline, crashes: Sequence[Crash]) -> Losses:
    never_misses = not any(sighting.missing for sighting in undisturbed(baseline, crashes))
    losses = Losses(missed=numbers_in(baseline.found.missing))
    acknowledged, seen_before = set(range(baseline.stage)), seen_in(baseline.found)
    for crash in crashes:
        acknowledged |= numbers_in(crash.acknowledged)
        if crash.found:
            losses.add(acknowledged, crash.found, crash.control, acknowledged if never_misses else seen_before)
            seen_before |= seen_in(crash.found)
        if crash.control:
            seen_before = seen_in(crash.control)
    return losses


def concurrent_losses(baseline: Baseline, writes: ConcurrentWrites) -> Losses:
    losses, acknowledged = Losses(), numbers_in(writes.acknowledged)
    never_misses = not (baseline.found.missing or writes.control.missing)
    losses.add(acknowledged, writes.found, writes.control, acknowledged if never_misses else set())
    return losses


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    planned = manifest.plan["options"]["durability"]["kills"]
    numbers = [sample.number for sample in samples if isinstance(sample, Crash)]
    if numbers != list(range(1, len(numbers) + 1)):
        yield "its kills are not numbered from 1 without a gap"
    for baseline in (sample for sample in samples if isinstance(sample, Baseline)):
        if baseline.kills not in (0, planned):
            yield f"it was to have {baseline.kills} kills, but the plan says {planned}"
        if len(numbers) > baseline.kills or (cell.state == "done" and len(numbers) < baseline.kills):
            yield f"it has {len(numbers)} kills, but was to have {baseline.kills}"
        if baseline.durable != ("durable" in (cell.info or {}).get("capabilities", [])):
            yield "its samples and its info differ on whether it declared `durable`"
    for kind, wanted in _OF_A_WHOLE_CELL.items():
        found = sum(isinstance(sample, kind) for sample in samples)
        if found > wanted or (cell.state == "done" and found < wanted):
            yield f"it has {found} trials of the kind {kind.model_fields['trial'].default}, in place of {wanted}"


def figures(view: StageView) -> Iterator[Figure]:
    for baseline in view.of(Baseline):
        yield Figure("declares_durable", baseline.durable)
        # A part of the kills would pass for all of them.
        if len(crashes := view.of(Crash)) == baseline.kills:
            yield from _of_crashes(baseline, crashes)
        for writes in view.of(ConcurrentWrites):
            yield from _of_writers(baseline, writes)
        for corrections in view.of(Corrections):
            yield _stale_share(baseline, corrections)
    yield from map(_lost_updates, view.of(Increments))


def _of_crashes(baseline: Baseline, crashes: Sequence[Crash]) -> Iterator[Figure]:
    if not crashes:
        for metric in (*_OF_CONTENT, "stores_unreadable", *_OF_RECOVERY):
            yield absent(metric, "the lab did not start all of this system, so it cannot kill it", "unsupported")
        return
    failures = [f"the first, after kill {crash.number}: {crash.unreadable}" for crash in crashes if crash.unreadable]
    yield Figure("stores_unreadable", len(failures), n=len(crashes), note=join_remarks(PROCESS_DEATH, *failures[:1]))
    times = [crash.recovery_s for crash in crashes if crash.recovery_s is not None and not crash.unreadable]
    for metric, seconds in zip(_OF_RECOVERY, (median(times), max(times)) if times else (None, None), strict=True):
        yield Figure(metric, seconds, n=len(times)) if times else absent(metric, "it never recovered")
    sightings = [crash.found for crash in crashes if crash.found]
    if not sightings or not seen_in(baseline.found):
        yield from (absent(metric, _BLIND if sightings else "no store could be read") for metric in _OF_CONTENT)
        return
    unread = len(crashes) - len(sightings)
    left_out = f"leaves out {counted(unread, 'store', 'stores')} that could not be read" if unread else ""
    for figure in _of_content(baseline, crashes, sightings):
        shown = replace(figure, note=join_remarks(figure.note, _METHODS[baseline.method], left_out, PROCESS_DEATH))
        yield figure if figure.value is None else shown


def _of_content(baseline: Baseline, crashes: Sequence[Crash], sightings: Sequence[Sighting]) -> Iterator[Figure]:
    losses, usual = crash_losses(baseline, crashes), undisturbed(baseline, crashes)
    lost = _lost("events_lost", losses)
    yield lost
    with_loss = Figure("kills_with_loss", losses.trials_with_loss, n=len(sightings), note=lost.note)
    yield replace(lost, metric="kills_with_loss") if lost.value is None else with_loss
    yield Figure("events_unverified", len(losses.missed - losses.lost), n=len(losses.kept | losses.missed))
    yield _duplicated("events_duplicated", sightings, usual)
    yield _torn("records_torn", sightings, usual)


def _of_writers(baseline: Baseline, writes: ConcurrentWrites) -> Iterator[Figure]:
    yield Figure(
        "concurrent_writes_failed", writes.failed_requests, n=writes.requests, note=f"{writes.writers} writers"
    )
    lost = _lost("concurrent_events_lost", concurrent_losses(baseline, writes))
    metric = "concurrent_records_damaged"
    kinds = [of_kind(metric, [writes.found], [writes.control]) for of_kind in (_duplicated, _torn)]
    damaged = next((kind for kind in kinds if kind.value is None), None)
    damaged = damaged or replace(kinds[0], value=sum(kind.value or 0 for kind in kinds))
    for figure in (lost, damaged):
        if not seen_in(writes.control):
            yield absent(figure.metric, _BLIND)
        elif figure.value is None:
            yield figure
        else:
            yield replace(figure, note=join_remarks(figure.note, _METHODS[baseline.method]))


def _lost(metric: str, losses: Losses) -> Figure:
    doubtful = len(losses.suspected - losses.lost)
    doubt = f"{counted(doubtful, 'event was', 'events were')} missed, but it misses events that it holds too"
    if not losses.lost and (doubtful or not losses.checked):
        return absent(metric, doubt if doubtful else "no acknowledged event could be found or shown to be lost")
    unseen = len(losses.missed - losses.lost - losses.suspected)
    note = join_remarks(
        f"at least: another {doubt}" if doubtful else "",
        f"leaves out {counted(unseen, 'event', 'events')} that it does not show in any case" if unseen else "",
    )
    return Figure(metric, len(losses.lost), n=losses.checked, note=note)


def _duplicated(metric: str, sightings: Sequence[Sighting], usual: Sequence[Sighting]) -> Figure:
    if any(sighting.repeated for sighting in usual):
        return absent(metric, "it keeps several records of one event in any case")
    return _among_seen(metric, len({number for sighting in sightings for number in sighting.repeated}), sightings)


def _torn(metric: str, sightings: Sequence[Sighting], usual: Sequence[Sighting]) -> Figure:
    if any(sighting.altered or sighting.strays for sighting in usual):
        return absent(metric, "its records are not the events' own text in any case")
    altered = {number for sighting in sightings for number in sighting.altered}
    strays = {digest for sighting in sightings for digest in sighting.strays}
    return _among_seen(metric, len(altered) + len(strays), sightings)


def _among_seen(metric: str, count: int, sightings: Sequence[Sighting]) -> Figure:
    seen = set[int]().union(*map(seen_in, sightings))
    return Figure(metric, count, n=len(seen)) if seen or count else absent(metric, "no event was left to look at")


def _lost_updates(increments: Increments) -> Figure:
    metric, done = f"lost_updates_{increments.way}", sum(increments.completed)
    if increments.family is None:
        return absent(metric, "it names no storage family, and the contract has no read-modify-write", "unsupported")
    if not done or not increments.overlapped:
        return absent(metric, "the processes never worked at the same time" if done else "no increment succeeded")
    note = join_remarks(
        _WAYS[increments.family][increments.way],
        f"{len(increments.completed)} processes beside the system, so this is a figure of the family",
        f"{counted(increments.failed, 'other', 'others')} failed with an error" if increments.failed else "",
    )
    return Figure(metric, done - increments.counter, n=done, note=note)


def _stale_share(baseline: Baseline, corrections: Corrections) -> Figure:
    if corrections.facts is None:
        return absent("stale_share", "the system lacks the capability forget", "unsupported")
    stale = {number for fact in corrections.facts for number in fact.after}
    held = {number for fact in corrections.facts for number in fact.before} | stale
    # A list shows that a restatement is gone. A lookup that misses one does not, unless it was given to `forget`.
    forgotten = {number for fact in corrections.facts for number in fact.forgotten}
    known = held if baseline.method == "list" else held & (stale | forgotten)
    if not known:
        return absent("stale_share", "no restatement could be seen with its value")
    unknown = len(corrections.facts) * corrections.restatements - len(known)
    note = join_remarks(
        f"{corrections.restatements} restatements of each fact, and {CORRECTION_DEPTH} hits to correct it through",
        _METHODS[baseline.method],
        f"leaves out {unknown:,} that could not be seen" if unknown else "",
    )
    return Figure("stale_share", len(stale) / len(known), n=len(known), note=note)


SCORING = Scoring(
    samples=(Baseline, Crash, ConcurrentWrites, Increments, Corrections),
    metrics=DURABILITY_METRICS,
    figures=[figures],
    faults=cell_faults,
    redaction=RULES,
    kept_notes=[KEPT_NOTES],
    axis="none",
)
