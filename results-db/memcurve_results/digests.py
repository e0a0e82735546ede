"""What the dashboards' views need of manifests and samples, written beside them in the same transaction."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from statistics import median
from typing import Any

import sqlalchemy as sa

from memcurve_analysis.manifest import Manifest
from memcurve_analysis.samples import Call, QuerySample, Sample, WriteSample
from memcurve_results import schema


def save_manifest(connection: sa.Connection, manifest: Manifest) -> None:
    """Replaces a run's summary, cells and stages."""
    summary = {
        "state": manifest.state,
        "started": manifest.started,
        "finished": manifest.finished,
        "workload": manifest.workload.name,
        "k": manifest.plan.get("k"),
        "repeats": manifest.plan.get("repeats"),
        "embedder": manifest.embedder and f"{manifest.embedder.name} on {manifest.embedder.device}",
        "machine": ", ".join(f"{key}: {value}" for key, value in manifest.machine.items()),
    }
    _replace(connection, schema.summaries, manifest.run, [summary])
    for table, records in ((schema.cells, manifest.cells), (schema.stages, manifest.workload.stages)):
        rows = [record.model_dump(include=set(table.c.keys())) for record in records]
        _replace(connection, table, manifest.run, rows)


def add_tick(
    connection: sa.Connection, run: str, cell: int, samples: Sequence[Sample], saved: datetime | None = None
) -> None:
    """One row for samples that were saved together, so that no live view has to read the samples themselves."""
    writes = [sample for sample in samples if isinstance(sample, WriteSample)]
    tick = {
        "run": run,
        "cell": cell,
        "saved": saved or datetime.now(UTC),
        "events": sum(write.events for write in writes if write.outcome == "ok"),
        "write_ms": _median_ms(write for write in writes if write.mode == "single"),
        "query_ms": _median_ms(s for s in samples if isinstance(s, QuerySample) and s.purpose == "measured"),
    }
    connection.execute(schema.ticks.insert(), tick)


def _replace(connection: sa.Connection, table: sa.Table, run: str, rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(table.delete().where(table.c.run == run))
    if rows:
        connection.execute(table.insert(), [row | {"run": run} for row in rows])


def _median_ms(calls: Iterable[Call]) -> float | None:
    # As in the figures, a timeout counts at the limit and a quick failure does not count. A control makes no call.
    times = [call.ms for call in calls if call.outcome != "error" and call.ms]
    return median(times) if times else None
