"""The gate that docs/compare.md advises, on unchanged reruns of `sqlite-fts`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.lab import Target, run_lab

_RERUNS = 20
_PLAN = {
    "systems": [{"name": "main", "use": "sqlite-fts"}, {"name": "branch", "use": "sqlite-fts"}],
    "stages": ["1k"],
    "queries": 100,
    "repeats": 10,
    "options": {"idle_s": 0},
}
_GATE = "recall@10:-0.02,disk_bytes:+5%,retrieve_ms_p50:+50%"


def measure(scratch: Path) -> Iterator[Target]:
    plan = scratch / "plan.json"
    plan.write_text(json.dumps(_PLAN))
    failures = []
    for rerun in range(1, _RERUNS + 1):
        run_lab([str(plan)], scratch / f"rerun-{rerun}")
        if reasons := _why_failed(scratch / f"rerun-{rerun}/out"):
            failures.append(f"rerun {rerun}: {reasons}")
    yield Target(f"of {_RERUNS} unchanged reruns, those that fail", len(failures), 1, "; ".join([_GATE, *failures]))


def _why_failed(run: Path) -> str:
    """Empty if the gate passed."""
    arguments = ["compare", "main", "branch", "--run", str(run), "--fail-on", _GATE, "--format", "json"]
    ended = subprocess.run([sys.executable, "-m", "memcurve", *arguments], capture_output=True, text=True, check=False)
    if not ended.stdout:
        raise SystemExit(f"memcurve compare failed:\n{ended.stderr}")
    (comparison,) = json.loads(ended.stdout)["comparisons"]
    return " ".join(
        f"{check['rule']}: {check['reason']}" for check in comparison["checks"] if check["result"] != "pass"
    )
