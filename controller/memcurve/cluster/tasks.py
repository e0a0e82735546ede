"""A cell as a Ray task. It is measured in a process of its own, so that none of Ray's threads shares its clock."""

import os
import secrets
import signal
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil
import ray

from memcurve.child import run_child
from memcurve.cluster.nodes import examine
from memcurve.cluster.order import INPUTS, ORDER, REPORT, AttemptReport, Order, unpack
from memcurve.home import Home

_CANCEL_WITHIN_S = 0.5


class LostError(Exception):
    """The attempt came to nothing through no fault of the system, and Ray makes another."""


def measure_cell(order_json: str, pieces: Sequence[Any]) -> str:
    """Gives an `AttemptReport`. If this worker dies, `run_child` ends the cell's process, and so its system."""
    # Ray cancels by this signal, which a node that was started in a shell's background would ignore.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    order = Order.model_validate_json(order_json)
    if fault := examine(order.versions, order.database_url)[1]:
        report = AttemptReport(outcome="unfit", reason=fault)
    else:
        with Home.from_environment().occupy(f"{order.run}-cell{order.cell}-{secrets.token_hex(4)}") as scratch:
            report = _attempt(order, pieces, scratch)
    if report.outcome == "lost":
        raise LostError(report.reason)
    report.node = f"{socket.gethostname()} ({ray.get_runtime_context().get_node_id()[:8]})"
    return report.model_dump_json()


def _attempt(order: Order, pieces: Sequence[Any], scratch: Path) -> AttemptReport:
    (scratch / INPUTS).mkdir(mode=0o700)
    unpack(order.files, (ray.get(piece) for piece in pieces), scratch / INPUTS)
    (scratch / ORDER).touch(mode=0o600)
    (scratch / ORDER).write_text(order.model_dump_json())
    command = [sys.executable, "-m", "memcurve.cluster.attempt", str(scratch)]
    with run_child(command, env=_environment() | order.keys, cwd=Path.cwd(), log=scratch / "attempt.log") as child:
        while not (ending := child.ending(_CANCEL_WITHIN_S)):
            pass
    if child.status == 0:
        return AttemptReport.model_validate_json((scratch / REPORT).read_text())
    assert child.status is not None
    reason = f"the cell's process {ending}\n{child.log_tail()}".strip()
    return AttemptReport(outcome="lost" if child.status < 0 else "failed", reason=reason)


def _environment() -> dict[str, str]:
    """The node's own, less Ray's token and its limit on threads. A GPU that was not requested is out of sight."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    if "OMP_NUM_THREADS" not in psutil.Process(os.getppid()).environ():
        env.pop("OMP_NUM_THREADS", None)
    if not ray.get_gpu_ids():
        env["CUDA_VISIBLE_DEVICES"] = ""
    return env
