"""The package as users get it: outside the checkout, with no extras."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import missing
from tests.lab import ROOT
from tests.models.real_model import minilm  # noqa: F401

pytestmark = pytest.mark.slow
SYSTEMS = ["null", "recent", "sqlite-fts", "file-vector", "bm25-okapi"]


def uv(*arguments):
    program = shutil.which("uv", path=Path(sys.executable).parent) or missing("needs uv beside the interpreter")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_all_systems_run_from_an_installed_copy(lab, source, minilm):  # noqa: F811
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", lab.folder, ROOT)
        (package,) = lab.folder.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else missing("needs a git checkout")
    uv("venv", "--python", sys.executable, lab.folder / "venv")
    uv("pip", "install", "--python", lab.folder / "venv", "--constraints", ROOT / "requirements.txt", package)
    lab.command = [lab.folder / "venv/bin/memcurve"]
    # Empty, so that this copy builds the environment of bm25-okapi itself.
    lab.env["MEMCURVE_INSTALLS"] = str(lab.folder / "installs")
    finished = lab.run(systems=SYSTEMS, stages=[100])
    assert finished.status == 0, finished.output
    assert [finished.value(system, "recall@10") > 0.5 for system in SYSTEMS] == [False, False, True, True, True]
    assert list((lab.folder / "installs").rglob("rank_bm25.py"))
    assert not list((lab.folder / "venv").rglob("rank_bm25.py"))
