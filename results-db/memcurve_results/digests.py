"""What the dashboards' views show, written beside manifests, samples and measurements in the same transaction.

The views only select from it. Only PostgreSQL has them, so only there are measurements digested.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from statistics import median
from typing import Any

import sqlalchemy as sa

from memcurve_analysis import gates
from memcurve_analysis.across import pooled_afresh
from memcurve_analysis.formatting import series_label
from memcurve_analysis.manifest import SCORING, CellRecord, Manifest
from memcurve_analysis.measurements import (
    ALL,
    BUDGET_PARAM,
    COLUMNS,
    CUTOFF_PARAM,
    Measurement,
    join_pairs,
    split_pairs,
)
from memcurve_analysis.notes import public_note
from memcurve_analysis.results import Results
from memcurve_analysis.samples import Call, QuerySample, Sample, WriteSample
from memcurve_analysis.suites import find_suite
from memcurve_results import schema


def rebuild(connection: sa.Connection) -> None:
    """Of all stored runs, after a migration. So no migration depends on what a later release digests."""
    if connection.dialect.name == "postgresql":
        for run in connection.scalars(sa.select(schema.runs.c.id)).all():
            manifest = stored_manifest(connection, run)
            save_manifest(connection, manifest)
            _rebuild_rows(connection, manifest)


def save_manifest(connection: sa.Connection, manifest: Manifest) -> None:
    """Replaces a run's summary, cells, systems and stages."""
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
    cells = [
        cell.model_dump(include=set(schema.cells.c.keys()))
        | {"series": cell.label + _repeat_mark(manifest, cell.repeat)}
        for cell in manifest.cells
    ]
    _replace(connection, schema.cells, manifest.run, cells)
    # Of a system's cells, the first that it answered in.
    started = sorted(manifest.cells, key=lambda cell: (cell.info is None, cell.number), reverse=True)
    systems = {(cell.system, cell.params): _standing(cell) for cell in started}
    _replace(connection, schema.systems, manifest.run, list(systems.values()))
    stages = [stage.model_dump(include=set(schema.stages.c.keys())) for stage in manifest.workload.stages]
    _replace(connection, schema.stages, manifest.run, stages)


def add_measurements(connection: sa.Connection, rows: Sequence[Measurement]) -> None:
    """For rows of one run that have just been stored."""
    if connection.dialect.name != "postgresql":
        return
    manifest = stored_manifest(connection, rows[0].run)
    if manifest.scoring < SCORING:
        _rebuild_rows(connection, manifest)
        return
    _insert(connection, schema.figures, _figures(manifest, rows))
    # The gates follow a run as it goes. Cells that run at once never judge the same system.
    if systems := {(row.system, row.params) for row in gates.judged_rows(manifest, rows)}:
        stored, digests = schema.measurements.c, schema.judged.c
        metrics = (*gates.judged_metrics(manifest.plan["k"]), gates.CHANCE, *gates.GATE_NAMES)
        needed = stored.metric.in_(metrics), sa.tuple_(stored.system, stored.params).in_(systems)
        own = digests.run == manifest.run, sa.tuple_(digests.system, digests.params).in_(systems)
        connection.execute(schema.judged.delete().where(*own))
        found = pooled_afresh(manifest, stored_rows(connection, manifest.run, *needed))
        _insert(connection, schema.judged, _judged(manifest, found))


def stored_manifest(connection: sa.Connection, run: str) -> Manifest:
    query = sa.select(schema.runs.c.manifest).where(schema.runs.c.id == run)
    return Manifest.model_validate_json(connection.execute(query).scalar_one())


def stored_rows(connection: sa.Connection, run: str, *conditions: sa.ColumnElement[bool]) -> list[Measurement]:
    table = schema.measurements
    query = sa.select(*(table.c[name] for name in COLUMNS)).where(table.c.run == run, *conditions).order_by(table.c.id)
    return [Measurement.of_columns(dict(zip(COLUMNS, row, strict=True))) for row in connection.execute(query)]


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
        "query_ms": _median_ms(sample for sample in samples if isinstance(sample, QuerySample) and _is_timed(sample)),
    }
    connection.execute(schema.ticks.insert(), tick)


def _is_timed(query: QuerySample) -> bool:
    """As in the figures of query time."""
    return not query.asked_before and (query.purpose == "reworded" or (query.purpose == "measured" and query.headline))


def _standing(cell: CellRecord) -> dict[str, Any]:
    def listed(pairs: dict[str, Any]) -> str | None:
        return ", ".join(f"{name} ({pairs[name]})" for name in sorted(pairs)) or None

    declared = (cell.info or {}).get("capabilities") or []
    return {
        **cell.model_dump(include={"system", "params", "caveat"}),
        "verified": cell.verified or "not by the lab",
        "backends": listed(cell.backends),
        "parts": listed({name: json.dumps(own, ensure_ascii=False, default=str) for name, own in cell.parts.items()}),
        **{f"declares_{capability}": capability in declared for capability in schema.CAPABILITIES},
    }


def _rebuild_rows(connection: sa.Connection, manifest: Manifest) -> None:
    """As a report has them: an earlier release's are pooled and judged by today's rules."""
    rows = pooled_afresh(manifest, stored_rows(connection, manifest.run))
    _replace(connection, schema.figures, manifest.run, _figures(manifest, rows))
    _replace(connection, schema.judged, manifest.run, _judged(manifest, rows))


def _figures(manifest: Manifest, rows: Iterable[Measurement]) -> Iterator[dict[str, Any]]:
    suite = find_suite(manifest.plan["suite"])
    scoring = suite.scoring
    fits = {metric.name for metric in scoring.metrics if metric.fitted}
    # A suite with a view of its own has many rows at one stage, which the curves against events would take for one.
    view = next((row.dashboard.view for row in suite.views.panels), "figures")
    series = {(cell.system, cell.params): Results.series_of(cell) for cell in manifest.cells}
    for row in rows:
        params, pairs = split_pairs(row.params), split_pairs(row.slice)
        if row.stage is None or CUTOFF_PARAM in params or row.metric in gates.GATE_NAMES:
            continue
        # In most suites, `budget` may be a system's own parameter.
        budget = params.pop(BUDGET_PARAM, None) if BUDGET_PARAM in scoring.row_params else None
        cell_params = join_pairs(params) if budget else row.params
        own = series.get((row.system, cell_params))
        off = own.modes_off if own else ()
        marks = own.label.removeprefix(series_label(row.system, cell_params, off)) if own else ""
        marks += " [scripted model, a stand-in]" * row.facts.scripted
        marks += _repeat_mark(manifest, row.repeat) + ", reported" * (row.source == "reported")
        fitted = row.metric in fits
        yield row.columns() | {
            "shown_in": view,
            "series": series_label(row.system, row.params, off) + marks,
            "series_over_budgets": series_label(row.system, cell_params, off) + marks,
            # Grafana's quoting spoils " and its macros start with $, so a slice escapes them as it does ; and %.
            "slice": row.slice.replace('"', "%22").replace("$", "%24"),
            "note": public_note(row, fitted=fitted),
            "control": bool(own and own.played),
            "fitted": fitted,
            # Repeats that stop at different steps have fits up to different numbers of agents.
            "step": row.agents if scoring.steps and not fitted else 0,
            "mix": pairs.get("mix"),
            "budget": _number(budget),
            "rate": _number(pairs.get("rate")),
            "concurrency": _number(pairs.get("concurrency")),
            "lower_bound": row.facts.lower_bound and row.value is not None,
        }


def _judged(manifest: Manifest, rows: Sequence[Measurement]) -> Iterator[dict[str, Any]]:
    """Each figure that a gate or a ceiling rests on, for one agent, with what was found of it."""
    if not find_suite(manifest.plan["suite"]).scoring.has_metric(gates.USEFUL):
        return
    labels = {(cell.system, cell.params): Results.series_of(cell).label for cell in manifest.cells}
    judged = gates.judged_rows(manifest, rows)
    known = (*judged, *(row for row in rows if row.metric in gates.GATE_NAMES))
    places = {(row.system, row.params, row.stage, row.metric, row.slice): row for row in known}
    recall = f"recall@{manifest.plan['k']}"
    kinds = {
        gates.STATE_BYTES: ("bounded", "its state", gates.BOUNDED[gates.STATE_BYTES]),
        gates.RETAINED: ("bounded", "all it retains", gates.BOUNDED[gates.RETAINED]),
        recall: ("useful", recall, gates.USEFUL),
    }
    for row in judged:
        place = row.system, row.params, row.stage
        name, judged_on, metric = kinds.get(row.metric, (None, None, ""))
        gate, leak = places.get((*place, metric, row.slice)), places.get((*place, gates.LEAK, row.slice))
        ceiling = places.get((*place, gates.CEILING, ALL))
        yield row.columns() | {
            "series": labels.get((row.system, row.params), row.system),
            "value": gates.per_agent(manifest, row),
            "history": gates.history_of(manifest, row),
            "gate": gate and name,
            "judged_on": gate and judged_on,
            "answer": gate and gates.answer_of(gate),
            "ceiling": ceiling and ceiling.value,
            "state_bytes": ceiling and gates.per_agent(manifest, places[*place, gates.STATE_BYTES, ALL]),
            "likely_leak": leak and leak.value == 1,
        }


def _repeat_mark(manifest: Manifest, repeat: int | None) -> str:
    return f" #{repeat}" if repeat and manifest.plan.get("repeats", 1) > 1 else ""


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() else None


def _replace(connection: sa.Connection, table: sa.Table, run: str, rows: Iterable[dict[str, Any]]) -> None:
    connection.execute(table.delete().where(table.c.run == run))
    _insert(connection, table, (row | {"run": run} for row in rows))


def _insert(connection: sa.Connection, table: sa.Table, rows: Iterable[dict[str, Any]]) -> None:
    if values := [{column.name: row[column.name] for column in table.c} for row in rows]:
        connection.execute(table.insert(), values)


def _median_ms(calls: Iterable[Call]) -> float | None:
    # As in the figures, a timeout counts at the limit and a quick failure does not count. A control makes no call.
    times = [call.ms for call in calls if call.outcome != "error" and call.ms]
    return median(times) if times else None
