"""A script that calls a product directly, in the product's environment, and says how long each call took."""

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median


@contextmanager
def direct_calls(command: Sequence[str | Path], env: Mapping[str, str]) -> Iterator[Callable[[str, object], float]]:
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def call(name: str, argument: object) -> float:
            assert child.stdin and child.stdout
            print(json.dumps([name, argument]), file=child.stdin, flush=True)
            if not (answer := child.stdout.readline()):
                raise SystemExit("The direct calls failed, as above.")
            return float(answer)

        yield call


def in_turns(turns: int, *sides: Callable[[int], float]) -> list[float]:
    """The medians of two sides. They take turns to go first, and turn 0 only warms up."""
    seconds: list[list[float]] = [[] for _ in sides]
    for turn in range(turns + 1):
        for side in (turn % 2, 1 - turn % 2):
            seconds[side].append(sides[side](turn))
    return [median(taken[1:]) for taken in seconds]
