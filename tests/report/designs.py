"""A made-up comparison in which each rule of the gates and of the ceiling has a system to catch."""

from memcurve_analysis.across import across_run
from memcurve_analysis.ceiling import CEILING_SLICES
from tests.report.runs import System, make_run

STAND_IN = {"verified": "client only", "caveat": "It needs a checkpoint.", "backends": {"bus": "Bus 4"}}


def comparison(**options):
    systems = [
        System("growing", finds_every=1, record={"info": {"version": "1", "capabilities": ["forget", "count"]}}),
        System("bounded", state_bytes=4000, finds_every=1000),
        System("leaky", state_bytes=4000, finds_every=1),
        System("roomy", bytes_per_event=1, set_aside=50_000_000, rewrites=True),
        System("fused", state_bytes=4000, finds_every=1, record={"parts": {"bounded": {"budget": 4000}, "other": {}}}),
        System("remote", "bus=pulsar;vectors=embedded", gives_ids=False, record=STAND_IN),
        System("frail", dies_at=100_000, finds_every=1, record={"log_tail": "\0"}),
        System("null", bytes_per_event=0),
    ]
    run = make_run(systems, (20, 1000, 100_000), questions=144, classes=tuple(CEILING_SLICES)[:2], **options)
    run.record.workload.kind = run.record.workload.name = "synthetic"
    run.rows = [row for row in run.rows if row.repeat]
    run.rows += across_run(run.record, run.rows)
    return run
