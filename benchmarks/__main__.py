"""Runs the named benchmarks, or all of them. Exits 1 if a target is missed."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

from benchmarks.lab import Target
from memcurve.machine import describe_machine

_PREFIX = "bench_"


def main() -> int:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [module.name.removeprefix(_PREFIX) for module in modules if module.name.startswith(_PREFIX)]
    chosen = sys.argv[1:] or known
    if unknown := set(chosen) - set(known):
        print(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}.", file=sys.stderr)
        return 2
    # An installed lab has its bytecode, as the libraries beside it do. Without it, each start would compile the lab.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(", ".join(f"{key} {value}" for key, value in describe_machine().items()))
    targets: list[Target] = []
    for name in chosen:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="memcurve-bench-") as scratch:
            for target in importlib.import_module(f"benchmarks.{_PREFIX}{name}").measure(Path(scratch)):
                print(f"  {target}", flush=True)
                targets.append(target)
    return 0 if all(target.met for target in targets) else 1


sys.exit(main())
