"""Small runs of the durability suite."""

import json
import sys
from pathlib import Path

SERVER = Path(__file__).with_name("flawed_server.py")
KILLS = 3
SMALL = {"kills": KILLS, "writers": 4, "writes": 10, "facts": 2}
DAMAGE = (
    "events_lost",
    "events_unverified",
    "events_duplicated",
    "records_torn",
    "stores_unreadable",
    "concurrent_events_lost",
    "concurrent_records_damaged",
    "concurrent_writes_failed",
)


def flawed(flaw, *capabilities, name=None):
    return {"name": name or flaw, "command": [sys.executable, str(SERVER), flaw, *capabilities]}


def plan(lab, systems, own=None, **keys):
    options = {"durability": SMALL | (own or {})}
    return lab.plan(suite="durability", systems=systems, stages=[50], queries=None, options=options, **keys)


def run(lab, systems, own=None, **keys):
    finished = lab.memcurve("run", plan(lab, systems, own, **keys))
    assert finished.status == 0, finished.output
    return finished


def damage(finished, system):
    """Each kind of damage whose row does not say 0."""
    values = {metric: finished.row(system, metric)["value"] for metric in DAMAGE}
    return {metric: int(value) if value else None for metric, value in values.items() if value != "0"}


def crashes(finished, system):
    samples = map(json.loads, (finished.out / "trials.jsonl").read_text().splitlines())
    return [sample for sample in samples if (sample["system"], sample["trial"]) == (system, "crash")]
