"""A system's files: in all, by service, and by what they hold."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from memcurve_collector.containers import OutOfSightError
from memcurve_collector.folders import Counted, allocated_bytes, bytes_by_role
from memcurve_collector.watch import CollectorError, DiskReading, Service, WatchSpec

if TYPE_CHECKING:
    from memcurve_collector.engine import ContainerGroup


def read_files(spec: WatchSpec, containers: "ContainerGroup | None") -> DiskReading:
    if not (spec.paths or containers or spec.services):
        return DiskReading(watched=False, note="no path, container or database is watched")
    if spec.spoiled:
        return DiskReading(watched=True, note=spec.spoiled)
    # Each file is read once, so that the roles add up to their service even while it writes.
    counted = Counted()
    try:
        roles = {one.name: _laid_out(one, containers, counted) for one in spec.services if one.store}
        parts = containers.disk_bytes(counted) if containers else {}
        parts |= {one.name: allocated_bytes(one.paths, counted=counted) for one in spec.services if not one.container}
        unnamed = allocated_bytes(spec.paths, counted=counted)
    except (OutOfSightError, CollectorError) as error:
        return DiskReading(watched=True, note=str(error))
    except OSError as error:
        return DiskReading(watched=True, note=f"{error.filename}: {error.strerror}")
    for service in spec.services:
        if service.store and service.name in parts:
            roles[service.name][service.store.role] += parts[service.name]
            parts[service.name] = roles[service.name].total()
    by_role = {name: dict(held) for name, held in roles.items() if name in parts}
    return DiskReading(
        watched=True,
        bytes=unnamed + sum(parts.values()),
        parts=parts,
        roles=by_role,
        file_bytes=counted.file_bytes,
        changed_ns=counted.changed_ns,
    )


def _laid_out(service: Service, containers: "ContainerGroup | None", counted: set[tuple[int, int]]) -> Counter[str]:
    assert service.store
    root: Path | None = service.store.root
    if root and service.container and containers:
        root = containers.path_in(service.name, root)
    return bytes_by_role(root, service.store.layout, counted) if root else Counter()
