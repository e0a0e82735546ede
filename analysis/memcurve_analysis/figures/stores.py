"""Back ends: their disk by what it holds, and their sizes as their own servers count them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from memcurve_analysis.figures import Figure, StageView, absent
from memcurve_analysis.measurements import join_pairs
from memcurve_analysis.samples import SizeSample, StoreSize


def figures(view: StageView) -> Iterator[Figure]:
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
