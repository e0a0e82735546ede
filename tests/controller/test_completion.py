import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from memcurve.cli import app
from memcurve.plans.suites import SUITES

HEAVY = {"fastapi", "httpx", "vl_convert", "numpy", "pydantic", "ray", "scipy", "sqlalchemy", "torch", "yaml"}


def offered(line):
    """What bash is given for a tab at the end of the line."""
    asked = {"_MEMCURVE_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    return CliRunner().invoke(app, prog_name="memcurve", env=asked).output.split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("memcurve ver", ["verify"]),
        ("memcurve run --sta", ["--stages"]),
        ("memcurve run --system null --system sqlite-", ["sqlite-btree", "sqlite-fts", "sqlite-hybrid", "sqlite-vec"]),
        ("memcurve run --system gold", ["gold-evidence"]),
        ("memcurve run --suite ", list(SUITES)),
        ("memcurve systems sqlite-f", ["sqlite-fts"]),
        ("memcurve check sqlite-f", ["sqlite-fts"]),
        ("memcurve check gold", []),
        ("memcurve data lo", ["locomo", "longmemeval", "longmemeval-m", "longmemeval-oracle"]),
    ],
)
def test_a_tab_completes_commands_flags_and_names(line, words):
    assert offered(line) == words


def test_bash_completes_with_the_script_that_is_shown():
    script = """
        source <(_MEMCURVE_COMPLETE=source_bash memcurve)
        COMP_WORDS=(memcurve run --system sqlite-f) COMP_CWORD=3
        _memcurve_completion memcurve
        echo "${COMPREPLY[@]}"
    """
    path = os.pathsep.join([sys.prefix + "/bin", os.environ["PATH"]])
    done = subprocess.run(["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.stdout == "sqlite-fts\n", done.stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "memcurve", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--install-completion" in done.stdout
    assert "typer" in imported and not imported & HEAVY
