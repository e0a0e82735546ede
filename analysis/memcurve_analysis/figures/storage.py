"""Disk and a database as the lab sees them, and components as the system reports them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent, slope
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.samples import DatabaseSize, IngestSample, Moment, ReportedComponent, SizeSample, StoreSize

_KINDS = ("payload", "index", "log", "state", "snapshot", "other")
_NO_COMPONENTS = "the system reports no components"


def figures(view: StageView) -> Iterator[Figure]:
    yield from (*_storage(view), *_back_ends(view))


def _storage(view: StageView) -> Iterator[Figure]:
    baseline, idle = _at_rest(view, 0), _at_rest(view, view.stage)
    if baseline is None or idle is None:
        return
    yield _disk(view, "disk_bytes", idle)
    yield from _components("disk_bytes", idle.disk_parts)
    yield from _database(idle.database or DatabaseSize(note="no database is watched"))
    yield _disk(view, "disk_baseline_bytes", baseline)
    if after := _reading(view, view.stage, "after_query"):
        yield _disk(view, "disk_after_query_bytes", after)
    yield _disk_without_logs(view, "disk_without_logs_bytes", idle)
    yield from _over_text(view, idle)
    yield from _slopes(view)
    yield _retained(view, baseline, idle)
    for kind in _KINDS:
        yield from _reported(kind, idle)


def totals(view: StageView, size: SizeSample) -> Iterator[Figure]:
    """Those of a reading between stages."""
    yield _disk(view, "disk_bytes", size)
    yield _disk_without_logs(view, "disk_without_logs_bytes", size)
    if baseline := _at_rest(view, 0):
        yield _retained(view, baseline, size)


def _reading(view: StageView, stage: int, moment: Moment) -> SizeSample | None:
    return next((size for size in view.of(SizeSample, stage) if size.moment == moment), None)


def _at_rest(view: StageView, stage: int) -> SizeSample | None:
    return _reading(view, stage, "idle" if stage else "baseline")


def _sum(metric: str, components: Iterable[ReportedComponent]) -> Figure:
    total = 0
    for component in components:
        if component.bytes is None:
            return absent(metric, f"the system does not know the size of {component.name!r}")
        total += component.bytes
    return Figure(metric, total)


def _components(metric: str, sizes: Mapping[str, int]) -> Iterator[Figure]:
    return (Figure(metric, size, slice=join_pairs({"component": name})) for name, size in sizes.items())


def _database(database: DatabaseSize) -> Iterator[Figure]:
    for metric, sizes in ("db_table_bytes", database.tables), ("db_index_bytes", database.indexes):
        yield absent(metric, database.note) if database.bytes is None else Figure(metric, sum(sizes.values()))
        yield from _components(metric, sizes)
    wal = database.wal_bytes
    yield absent("db_wal_bytes", database.note) if wal is None else Figure("db_wal_bytes", wal)


def _disk(view: StageView, metric: str, size: SizeSample) -> Figure:
    if size.disk_watched:
        if size.disk_bytes is None:
            return absent(metric, size.disk_note)
        return Figure(metric, size.disk_bytes, note=size.disk_note)
    if size.components is None:
        figure = absent(metric, size.components_note, "error")
    elif not size.components and size.moment != "baseline" and not view.subject.keeps_nothing:
        figure = absent(metric, f"{size.disk_note}, and {_NO_COMPONENTS}")
    else:
        figure = _sum(metric, (component for component in size.components if component.where == "disk"))
    return replace(figure, source="reported")


def _disk_without_logs(view: StageView, metric: str, size: SizeSample) -> Figure:
    disk = _disk(view, metric, size)
    if disk.value is None:
        return disk
    logs = _logs(metric, size, disk.value)
    if logs.value is not None and logs.value > disk.value:
        return absent(metric, "its reported logs exceed the watched disk: they lie elsewhere, or are sparse files")
    return replace(logs, source=disk.source, value=None if logs.value is None else disk.value - logs.value)


def _logs(metric: str, size: SizeSample, disk: float) -> Figure:
    """Those measured in back ends; otherwise what the system reports as logs, or failing that the measured WAL."""
    database = size.database
    if database and database.is_the_disk:  # No other log is in it, whatever the system reports.
        return Figure(metric, database.wal_bytes or 0)
    if size.components is None:
        return absent(metric, size.components_note, "error")
    reported = [c for c in size.components if c.kind == "log" and c.where == "disk"]
    if size.disk_roles:
        # A system, or a fused system's part, that has back ends would report the same logs again.
        measured = {service.rpartition("/")[0] for service in size.disk_roles}
        rest = _sum(metric, (log for log in reported if log.part not in measured))
        in_backends = sum(roles.get("logs", 0) for roles in size.disk_roles.values())
        return rest if rest.value is None else Figure(metric, rest.value + in_backends)
    if reported or database is None:
        return _sum(metric, reported)
    if database.wal_bytes is None:
        return absent(metric, f"the WAL cannot be left out: {database.note}")
    if database.wal_bytes > disk:
        return absent(metric, "the watched database is not on the watched disk; watch its container or folder too")
    return Figure(metric, database.wal_bytes)


def _growth(view: StageView, metric: str, before: SizeSample, after: SizeSample) -> Figure:
    start, end = (_disk_without_logs(view, metric, size) for size in (before, after))
    if end.value is None:
        return end
    return start if start.value is None else replace(end, value=end.value - start.value)


def _over_text(view: StageView, idle: SizeSample) -> Iterator[Figure]:
    if text := sum(ingest.text_bytes for ingest in view.so_far(IngestSample)):
        disk = _disk_without_logs(view, "disk_over_text", idle)
        yield disk if disk.value is None else replace(disk, value=disk.value / text)


def _slopes(view: StageView) -> Iterator[Figure]:
    def disk(stage: int) -> Figure | None:
        size = _at_rest(view, stage)
        return _disk_without_logs(view, "", size) if size else None

    def state(stage: int) -> Figure | None:
        size = _at_rest(view, stage)
        # An empty system may list no state until it has an agent.
        if size and not stage and size.components is not None:
            return _sum("", (component for component in size.components if component.kind == "state"))
        return next(_reported("state", size)) if size else None

    yield from slope(view, "disk_bytes_per_event", disk)
    yield from slope(view, "state_bytes_per_event", state)


def _retained(view: StageView, baseline: SizeSample, idle: SizeSample) -> Figure:
    metric = "retained_bytes_per_agent"
    disk = _growth(view, metric, baseline, idle)
    if disk.value is None:
        return disk
    held = _sum(metric, (c for c in idle.components or [] if c.where != "disk" and c.kind != "log"))
    if held.value is None:
        return held
    total = max(disk.value, 0) + held.value
    if not idle.components and not view.subject.keeps_nothing:
        if not total:
            return absent(metric, f"the disk did not grow and {_NO_COMPONENTS}, so what it holds in RAM is unknown")
        disk = replace(disk, note=f"disk alone: {_NO_COMPONENTS}")
    if held.value:
        disk = replace(disk, source="reported", note="includes what the system says that it holds in RAM or VRAM")
    return replace(disk, value=total / view.end.agents)


def _reported(kind: str, size: SizeSample) -> Iterator[Figure]:
    metric = f"{kind}_bytes"
    if size.components is None:
        yield absent(metric, size.components_note, "error")
        return
    components = [component for component in size.components if component.kind == kind]
    if not components:
        yield absent(metric, f"the system reports no {kind} component", "unsupported")
        return
    yield _sum(metric, components)
    for name in dict.fromkeys(component.name for component in components):
        part = _sum(metric, (component for component in components if component.name == name))
        yield replace(part, slice=join_pairs({"component": name}))


def _back_ends(view: StageView) -> Iterator[Figure]:
    for size in view.of(SizeSample):
        if size.moment == "idle":
            yield from _roles(size)
            for store in size.stores:
                yield from _store(store)


def _roles(size: SizeSample) -> Iterator[Figure]:
    if size.disk_bytes is None or not size.disk_roles:
        return
    roles: Counter[str] = Counter()
    for service in size.disk_roles.values():
        roles.update(service)
    roles["other"] += size.disk_bytes - sum(roles.values())
    yield from (Figure("disk_bytes", held, slice=join_pairs({"role": role})) for role, held in roles.items())


def _store(store: StoreSize) -> Iterator[Figure]:
    whole = join_pairs({"component": store.service})
    if store.note and not store.bytes:
        yield replace(absent("store_bytes", store.note), slice=whole)
    else:
        yield Figure("store_bytes", sum(store.bytes.values()), slice=whole, note=store.note)
    for metric, parts in ("store_bytes", store.bytes), ("store_records", store.records):
        for name, count in parts.items():
            yield Figure(metric, count, slice=join_pairs({"component": f"{store.service}/{name}"}))
    if store.backlog is not None:
        yield Figure("bus_backlog", store.backlog, slice=whole)
