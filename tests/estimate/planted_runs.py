"""Runs whose figures follow laws that the tests choose."""

from datetime import UTC, datetime

from memcurve.plans.plan import Plan
from memcurve_analysis.manifest import CellRecord, Manifest, WorkloadRecord
from memcurve_analysis.measurements import NO_FACTS, Measurement

MB, GB = 10**6, 10**9
MACHINE = {"cpu": "planted", "cores": 2, "ram_bytes": 16 * GB, "ram_limit": "none"}
SYSTEM = "sqlite-fts"


def manifest_of(run, suite, repeats=1, *, entry=SYSTEM, machine=MACHINE, cell=None, **keys):
    plan = Plan.model_validate({"systems": [entry], "suite": suite, "repeats": repeats} | keys)
    usual = {"system": plan.systems[0].name, "params": "", "launcher": "local", "state": "done", "info": {}}
    return Manifest(
        run=run,
        state="done",
        started=datetime(2026, 1, 1, tzinfo=UTC),
        memcurve="0",
        plan=plan.model_dump(mode="json"),
        workload=WorkloadRecord(name="synthetic", kind="synthetic", agents=1),
        tokenizer="none",
        machine=machine,
        cells=[CellRecord(number=n, repeat=n, **usual | (cell or {})) for n in range(1, repeats + 1)],
    )


def row(manifest, metric, value, *, agents=1, events, repeat=1, slice="all", n=90, note="", facts=NO_FACTS):
    return Measurement(
        run=manifest.run,
        suite=manifest.plan["suite"],
        workload="synthetic",
        system=manifest.cells[0].system,
        params=manifest.cells[0].params,
        repeat=repeat,
        stage=events,
        agents=agents,
        slice=slice,
        metric=metric,
        source="measured",
        events=agents * events,
        value=value,
        unit="",
        n=n,
        outcome="ok" if value is not None else "not_measurable",
        note=note,
        facts=facts,
    )


def disk_law(agents, events):
    return 100 * MB + agents * (50_000 + 300 * events)


def ram_law(agents, events):
    return GB + agents * 1000 * events


def sized(suite, sizes, disk=disk_law, ram=ram_law, *, run=None, levels=(1,), **keys):
    """`levels` scales each repeat. Storing an event embeds 30 tokens, and each metered query 20."""
    manifest, rows = manifest_of(run or suite, suite, len(levels), **keys), []
    for repeat, level in enumerate(levels, 1):
        for place, (agents, events) in enumerate(sizes):
            earlier = [a * e for a, e in sizes[:place] if suite == "scaling" or e == events]
            figures = {
                ("disk_without_logs_bytes", "all"): level * disk(agents, events),
                ("disk_bytes", "all"): level * disk(agents, events) + 64 * MB,
                ("ram_idle_bytes", "all"): level * ram(agents, events),
                ("recall@10", "all"): 0.9 - 0.1 * place,
                ("retrieve_ms_p50", "all"): 1,
                ("retrieve_ms_p99", "all"): 5 + place,
                ("context_tokens_p50", "all"): 250,
                ("embedding_tokens", "phase=ingest"): 30 * (agents * events - max(earlier, default=0)),
                # The scaling suite alone meters its ten warm-ups.
                ("embedding_tokens", "phase=query"): 20 * (100 if suite == "scaling" else 90),
            }
            at = {"agents": agents, "events": events, "repeat": repeat}
            rows += [row(manifest, metric, value, slice=name, **at) for (metric, name), value in figures.items()]
    return manifest, rows


def scaling(stages=(1000, 10_000, 100_000), **keys):
    return sized("scaling", [(1, stage) for stage in stages], **keys)


def crowd(counts=(1, 10, 100, 1000), lengths=(2000,), **keys):
    return sized("agents", [(count, length) for length in lengths for count in counts], **keys)


def load(events=2000, note="", facts=NO_FACTS, **rates):
    """Each mix's highest rate that passed. A tenth more failed."""
    manifest, rows = manifest_of("load", "load"), []
    for mix, rate in rates.items():
        rows.append(row(manifest, "max_rate_per_s", rate, events=events, slice=f"mix={mix}", note=note, facts=facts))
        rows.append(row(manifest, "failed_rate_per_s", rate and 1.1 * rate, events=events, slice=f"mix={mix}"))
    return manifest, rows
