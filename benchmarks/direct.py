"""A script that calls a product directly, in the product's environment, and says how long each call took."""

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path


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
