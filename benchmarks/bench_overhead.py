"""A whole run into `null`, against a bare httpx loop on a bare FastAPI route."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import httpx

from benchmarks.lab import BARE_SERVER, LabRun, Target, lab_batches, run_lab, serving
from memcurve_analysis.samples import Call

_EVENTS = 1_000_000
_BATCH = 1000
_QUERIES = 200
_ROUNDS = 3
_LARGE = ["--system", "null", "--stages", "1k,10k,100k,1M"]
_JSON = {"content-type": "application/json"}


def measure(scratch: Path) -> Iterator[Target]:
    batches = lab_batches(_EVENTS, _BATCH, scratch / "spool")
    bodies = [b'{"agent":"a","events":[%b]}' % b",".join(events) for events in batches]
    bare_s, bare_ms, first, large, small = [], [], [], [], []
    # In turns, so that a drift of the machine falls on both sides.
    for round_ in range(_ROUNDS):
        with (
            serving(BARE_SERVER, scratch) as (url, _),
            httpx.Client(base_url=url, headers=_JSON, trust_env=False) as http,
        ):
            bare_s.append(sum(_timed(http, "/store", body) for body in bodies))
            query = b'{"agent":"a","query":"Which port does it use?","k":10,"time":"2025-01-01T00:00:00Z"}'
            bare_ms.append(1000 * median(_timed(http, "/retrieve", query) for _ in range(_QUERIES)))
        home = scratch / f"home-{round_}"
        first.append(run_lab(_LARGE, scratch / f"first-{round_}", home))
        large.append(run_lab(_LARGE, scratch / f"cached-{round_}", home))
        small.append(run_lab(["--system", "null", "--stages", "1k,10k,100k"], scratch / f"small-{round_}"))

    bare = median(bare_s)
    for runs, state, limit in (large, "cached", 2), (first, "not yet cached", 3):
        whole, asking = median(run.seconds for run in runs), median(map(_asking_s, runs))
        detail = f"{whole:.1f} s against {bare:.1f} s, of which {asking:.1f} s in questions that the loop does not ask"
        yield Target(f"1M-event run over the bare loop, events {state}", whole / bare, limit, detail)
    query_ms, floor = median(run.figures("retrieve_ms_p50")[-1] for run in large), median(bare_ms)
    yield Target("query over a bare round trip", query_ms / floor, 2.5, f"{query_ms:.2f} ms against {floor:.2f} ms")
    at_1m, at_100k = (max(run.peak_rss_bytes for run in runs) / 1e6 for runs in (first + large, small))
    yield Target("controller's peak RSS in MB", at_1m, 200, "without the process that draws the charts")
    yield Target("its RSS at 1M over that at 100k", at_1m / at_100k, 1.1, f"{at_1m:.0f} MB against {at_100k:.0f} MB")


def _asking_s(run: LabRun) -> float:
    return sum(sample.ms for _, sample in run.bundle.samples("query") if isinstance(sample, Call)) / 1000


def _timed(http: httpx.Client, route: str, body: bytes) -> float:
    start = time.perf_counter()
    http.post(route, content=body).raise_for_status()
    return time.perf_counter() - start
