"""mem0's extraction, killed in mid-run and resumed, and then replayed in another lab with the server gone.

The server is a stand-in that gives the scripted model's replies.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.lab import Target, run_lab
from benchmarks.slow_model import SlowModel
from memcurve.home import Home
from memcurve_analysis.measurements import ALL
from memcurve_analysis.samples import QuerySample
from memcurve_results.bundle import Bundle

_EVENTS, _WAIT_S = 100, 0.1
_PLAN = ["--system", "mem0-extract", "--stages", str(_EVENTS), "--queries", "30"]
_MEMCURVE = [sys.executable, "-m", "memcurve"]
_TRIALS = 2
"""The lab tries the model once at each start."""


def measure(scratch: Path) -> Iterator[Target]:
    os.environ.setdefault("MEMCURVE_INSTALLS", str(Home.from_environment().installs))
    env, out, file = os.environ | {"MEMCURVE_HOME": str(scratch / "home")}, scratch / "out", scratch / "calls.gz"

    def memcurve(*arguments: object) -> None:
        ended = subprocess.run([*_MEMCURVE, *map(str, arguments)], env=env, capture_output=True, text=True, check=False)
        if ended.returncode:
            raise SystemExit(f"memcurve failed:\n{ended.stdout}{ended.stderr}")

    with SlowModel(_WAIT_S) as model:
        command = [*_MEMCURVE, "run", *_PLAN, "--chat", f"slow={model.url}", "--out", str(out)]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while model.answered < _EVENTS // 2 or not model.in_flight:
                if run.poll() is not None:
                    raise SystemExit(f"This ended before it could be killed: {' '.join(command)}")
                time.sleep(0.005)
            run.kill()
        before, in_flight = model.answered, model.most
        memcurve("resume", out)
    needed = int(_figures(Bundle(out), "chat_calls")[0])
    detail = f"the run needs {needed}; the server answered {before} before the kill, and {model.answered} in all"
    yield Target("calls paid for twice", model.answered - _TRIALS - needed, in_flight, detail)

    memcurve("recording", out, "--out", file)
    again = run_lab([*_PLAN, "--replay", str(file)], scratch / "elsewhere").bundle
    (paid,), (replayed,) = (_figures(bundle, "recall@10") for bundle in (Bundle(out), again))
    hits = _hits(Bundle(out)), _hits(again)
    detail = f"{paid:.4f} and {replayed:.4f}, with {_figures(again, 'chat_cached_calls')[0]:g} calls replayed"
    yield Target("change of recall@10 with the server gone", abs(replayed - paid), 0, detail)
    differing = sum(one != other for one, other in zip(*hits, strict=True))
    yield Target("queries with other hits", differing, 0, f"of {len(hits[0])}")


def _hits(bundle: Bundle) -> list[list[str | None]]:
    queries = (sample for _, sample in bundle.samples("query") if isinstance(sample, QuerySample))
    return [[hit.text for hit in query.hits] for query in queries]


def _figures(bundle: Bundle, metric: str) -> list[float]:
    rows = (row for row in bundle.measurements() if row.metric == metric and row.slice == ALL and row.repeat)
    return [row.value for row in rows if row.value is not None]
