"""The write rule of `fast-weights` at its default size: in chunks, against one event at a time."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.lab import Target
from memcurve_adapters.bounded.matrix import CHUNK, Arrays, WeightMatrix, matrix_shape
from memcurve_adapters.bounded.memory import hashed_keys
from memcurve_adapters.manifest import packaged_systems
from memcurve_workloads.synthetic import SyntheticWorld

_BATCH = 1000
_TURNS = 30


def measure(scratch: Path) -> Iterator[Target]:
    # A process of its own, to have one thread as the adapter does.
    command, env = [sys.executable, "-m", __name__], os.environ | {"OMP_NUM_THREADS": "1"}
    output = subprocess.run(command, env=env, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, check=True).stdout
    chunked, single, difference = json.loads(output)
    ratio = statistics.median(ours / theirs for ours, theirs in zip(chunked, single, strict=True))
    chunked_rate, single_rate = (_BATCH / statistics.median(seconds) for seconds in (chunked, single))
    rates = f"{chunked_rate:,.0f} events/s in chunks of {CHUNK}, {single_rate:,.0f} one by one, keys made beforehand"
    yield Target("chunked time over one-by-one time", ratio, 1 / 3, rates)
    compared = f"after each of {_TURNS} batches of {_BATCH} events"
    yield Target("largest difference between their weights", difference, 0, compared)


def _take_turns() -> tuple[list[float], list[float], int]:
    """Both get whole batches, so one by one does not also pay for a call and a conversion at each event."""
    params = packaged_systems()["fast-weights"].params
    state_bytes, rate = int(str(params["state_bytes"].default)), float(str(params["rate"].default))
    states = {chunk: WeightMatrix(state_bytes, rate, Arrays(), chunk) for chunk in (CHUNK, 1)}
    seconds: dict[int, list[float]] = {chunk: [] for chunk in states}
    world, difference = SyntheticWorld(seed=0), 0
    for turn in range(_TURNS):
        events = world.events(history=0, start=turn * _BATCH, stop=(turn + 1) * _BATCH)
        keys = hashed_keys([event.text for event in events], matrix_shape(state_bytes)[0])
        for chunk in sorted(states, reverse=bool(turn % 2)):
            start = time.perf_counter()
            states[chunk].write(keys)
            seconds[chunk].append(time.perf_counter() - start)
        chunked, single = (np.frombuffer(state.dump(), "<i2").astype(int) for state in states.values())
        difference = max(difference, int(np.abs(chunked - single).max()))
    return seconds[CHUNK], seconds[1], difference


if __name__ == "__main__":
    print(json.dumps(_take_turns()))
