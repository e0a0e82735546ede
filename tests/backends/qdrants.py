"""The qdrant system on each engine that tests can have."""

import os
import shlex
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.adapters.serving import served, wait_until
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.launching import launched

EMBEDDINGS = StandInEmbeddings(dimension=64)
STAND_IN = shlex.join([sys.executable, str(Path(__file__).with_name("stand_in_qdrant.py"))])


def program(folder, script):
    """A PATH whose `qdrant` runs this shell script."""
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin/qdrant").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin/qdrant").chmod(0o755)
    return f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"


@contextmanager
def qdrant(on, folder, use="qdrant", **params):
    """`on` is embedded, server or stand-in."""
    if on == "server" and not shutil.which("qdrant"):
        pytest.skip("needs a Qdrant server, as qdrant on PATH")
    with pytest.MonkeyPatch.context() as patch, served(EMBEDDINGS) as models:
        if on == "stand-in":
            patch.setenv("PATH", program(folder, f'exec {STAND_IN} "$@"'))
        engine = "embedded" if on == "embedded" else "server"
        with launched(use, folder, models_url=f"{models}/v1", engine=engine, **params) as system:
            patch.undo()
            yield system


def settle(system):
    wait_until(lambda: system.post("settle", agent="any")["settled"])


def fill(system, agent, count):
    texts = {f"e{n}": f"w{n}" for n in range(count)}
    for start in range(0, count, 1000):
        system.store(agent, dict(list(texts.items())[start : start + 1000]))
    return texts
