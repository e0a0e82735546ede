"""Events as they are sent. Generating them is the lab's largest cost, so long stretches use several cores."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile

import orjson

from memcurve_suites.common.id_mapping import IdMapping
from memcurve_workloads.model import Workload
from memcurve_workloads.synthetic import SyntheticWorld

_CHUNK_EVENTS = 1000
_CHUNK_BYTES = 2**20
_EVENTS_WORTH_A_PROCESS = 200_000
_MOST_PROCESSES = 8


def encode_events(
    workload: Workload, id_mapping: IdMapping, history: int, positions: range, scratch: Path
) -> Iterator[bytes]:
    """One JSON object a line, in pieces of any size."""
    # Only the synthetic world can be made again in another process.
    shares = min(len(positions) // _EVENTS_WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)
    if shares < 2 or not isinstance(workload, SyntheticWorld):
        yield from _encode_here(workload, id_mapping, history, positions)
        return
    own, *others = (positions[a:b] for a, b in pairwise(len(positions) * n // shares for n in range(shares + 1)))
    with ExitStack() as stack:
        helpers = []
        for share in others:
            file = stack.enter_context(TemporaryFile(dir=scratch))
            command = [sys.executable, "-P", "-m", __name__, pickle.dumps((workload, id_mapping, history, share)).hex()]
            helper = stack.enter_context(subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL))
            stack.callback(helper.kill)
            helpers.append((share, helper, file))
        yield from _encode_here(workload, id_mapping, history, own)
        for share, helper, file in helpers:
            if helper.wait():
                # Whatever went wrong there will either not recur here, or be raised where it can be seen.
                yield from _encode_here(workload, id_mapping, history, share)
                continue
            file.seek(0)
            while piece := file.read(_CHUNK_BYTES):
                yield piece


def _encode_here(workload: Workload, id_mapping: IdMapping, history: int, positions: range) -> Iterator[bytes]:
    for first in range(0, len(positions), _CHUNK_EVENTS):
        chunk = positions[first : first + _CHUNK_EVENTS]
        events = list(workload.events(history, chunk.start, chunk.stop))
        sessions = {label: id_mapping.session(history, label) for label in {event.session for event in events}}
        yield b"".join(
            orjson.dumps(
                {"id": id_, "text": text, "time": time, "session": sessions[session], "source": source, "metadata": {}},
                option=orjson.OPT_APPEND_NEWLINE,
            )
            for id_, (text, time, session, source) in zip(id_mapping.event_ids(history, chunk), events, strict=True)
        )


if __name__ == "__main__":
    sys.stdout.buffer.writelines(_encode_here(*pickle.loads(bytes.fromhex(sys.argv[1]))))
