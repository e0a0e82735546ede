"""`memcurve systems`, `doctor`, `clean` and `new`, and installs that fail. No Docker engine is in reach."""

import fcntl
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from docker.errors import APIError
from typer.testing import CliRunner

from memcurve import terminal
from memcurve.cli import app
from memcurve.containers.engine import remove_built_images
from memcurve.home import Home, hosted_cells
from memcurve.launchers.provisions import provide
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve_adapters.installing import installed
from memcurve_adapters.manifest import load_system, packaged_systems
from memcurve_contract.check import check_service
from memcurve_suites.api import CellFailedError
from tests.adapters.serving import hosted, served
from tests.hosted.stand_ins.memstate import Memstate
from tests.lab import wait_until


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """With installs of its own: the other tests share theirs."""
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MEMCURVE_INSTALLS", str(tmp_path / "installs"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    monkeypatch.delenv("MEMCURVE_ZEP_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    return Home.from_environment()


def memcurve(*words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    return result.exit_code, result.output


EMBEDDINGS = f"home/cache/embeddings/{'0' * 64}.sqlite"


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and path.stat().st_size}


@pytest.fixture
def filled(home, tmp_path):
    kept = ["results.sqlite", "runs/one/manifest.json", "uploads/mine", "cache/embeddings/chat/replies.sqlite"]
    for name in [*(f"home/{name}" for name in kept), "installs/not-ours/file", EMBEDDINGS]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("content")
    installed(home.installs / "python-1.2", lambda folder: (folder.mkdir(), (folder / "package").write_text("code")))
    return files_in(tmp_path)


def test_the_list_has_every_system_and_says_what_each_lacks_without_installing(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, said = memcurve("systems")
    entries = {block.split()[0]: block for block in said.replace("\n  ", " | ").splitlines() if block}
    assert status == 0
    assert entries.keys() >= packaged_systems().keys() | {"gold-evidence"}
    assert entries["file-vector"].startswith("file-vector  (verified: real; needs embeddings)")
    assert "here: can run | capabilities: none | window=1000" in entries["recent"]
    assert "lacks the variable MEMCURVE_ZEP_KEY" in entries["zep"] and "variants: zep-extract" in entries["zep"]
    assert "lacks postgres or micromamba on PATH" in entries["pg-gin"]
    assert not home.installs.exists()


def test_one_system_is_told_in_full():
    status, said = memcurve("systems", "zep")
    written = yaml.safe_load((packaged_systems()["zep"].folder / "system.yaml").read_text())
    product = written["product"]
    texts = [written["caveat"], *product.pop("changed").values(), *product.pop("findings"), *product.pop("advice")]
    texts += product.values()
    texts += [*written["key_env"], *written["variants"], *(one["help"] for one in written["params"].values())]
    assert status == 0
    assert [text for text in texts if text not in " ".join(said.split())] == []
    status, said = memcurve("systems", "zap")
    assert status == 2 and "Did you mean zep?" in said


def test_the_doctor_fails_only_for_what_stops_every_run(tmp_path, monkeypatch):
    status, said = memcurve("doctor")
    assert status == 0
    assert "zep, zep-extract: lacking the variable MEMCURVE_ZEP_KEY" in said and "note    Docker" in said
    (tmp_path / "home/results.sqlite").write_text("no database " * 100)
    status, said = memcurve("doctor")
    assert status == 1 and "broken  results" in said
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home/results.sqlite/below"))
    status, said = memcurve("doctor")
    assert status == 1 and "Set MEMCURVE_HOME" in said


def test_cleaning_frees_installs_and_embeddings_and_nothing_else(tmp_path, filled):
    assert "would remove 1 folder" in memcurve("clean", "--dry-run")[1]
    assert memcurve("clean", "results")[0] == 2
    assert files_in(tmp_path) == filled
    assert memcurve("clean")[0] == 0
    assert filled - files_in(tmp_path) == {"installs/python-1.2/package", EMBEDDINGS}
    assert memcurve("clean", "replies")[0] == 0
    assert "home/cache/embeddings/chat/replies.sqlite" not in files_in(tmp_path)


def test_cleaning_leaves_what_a_run_uses_also_in_another_lab(home, tmp_path, filled):
    with home.occupy("going") as scratch:
        before = files_in(tmp_path)
        status, said = memcurve("clean")
        assert (status, files_in(tmp_path), scratch.exists()) == (1, before, True)
        assert "a run is going" in said
    (tmp_path / "other").mkdir()
    with Home(tmp_path / "other").occupy("going"):
        memcurve("clean")
    assert filled - files_in(tmp_path) == {EMBEDDINGS}
    with (home.installs / "python-1.2.lock").open() as installing:
        fcntl.flock(installing, fcntl.LOCK_EX)
        assert memcurve("clean", "installs")[0] == 1
    assert "installs/python-1.2/package" in files_in(tmp_path)


@pytest.mark.slow
def test_cleaning_sweeps_hosted_services(home, monkeypatch):
    service = Memstate()
    monkeypatch.setenv(*next(iter(service.keys.items())))
    with served(service) as url:
        with hosted_cells.noted(home, "memstate", {"endpoint": url}, service.keys) as entry:
            service.plant(f"{entry.cell}_1")
        assert "1 cell may have left text" in memcurve("doctor")[1]
        assert memcurve("clean", "services")[0] == 0
    assert (service.held(), list(hosted_cells.abandoned(home))) == (set(), [])


@pytest.mark.parametrize("running", [[], ["a cell's container"]])
def test_only_the_images_built_for_cells_go_and_none_during_a_run(running):
    ours, gone = ["memcurve-runtime:1", "memcurve-system:1", "memcurve-system:held"], []

    def remove(tag):
        if tag.endswith("held"):
            raise APIError("conflict")
        gone.append(tag)

    tags = [*ours, "memcurve:local", "postgres:18", "acme/memcurve-system:1"]
    images = SimpleNamespace(list=lambda: [SimpleNamespace(tags=[tag]) for tag in tags], remove=remove)
    stand_in_engine = SimpleNamespace(images=images, api=SimpleNamespace(containers=lambda filters: running))
    removed, kept = remove_built_images(stand_in_engine, dry_run=False)
    assert removed == gone == ([] if running else ["memcurve-system:1", "memcurve-runtime:1"])
    assert sorted(removed + kept) == ours


@pytest.mark.slow
def test_a_new_system_passes_the_check_and_is_never_overwritten(tmp_path):
    status, said = memcurve("new", "mine")
    assert status == 0 and "memcurve check ./mine" in said
    with hosted(tmp_path / "mine", tmp_path) as system:
        verdicts = {finding.rule: finding.verdict for finding in check_service(system.url)}
        assert system.http.get("/v1/info").json()["capabilities"] == load_system(tmp_path / "mine").capabilities
    assert "broken" not in verdicts.values()
    assert verdicts["store-then-find"] == verdicts["forget"] == "held"
    (tmp_path / "mine/adapter.py").write_text("edited")
    assert [memcurve("new", name)[0] for name in ("mine", "Two Words", "recent", "mine/adapter.py")] == [2] * 4
    assert (tmp_path / "mine/adapter.py").read_text() == "edited"


def test_a_failed_install_shows_progress_says_why_and_leaves_nothing(home, tmp_path, monkeypatch, capsys):
    memcurve("new", "mine")
    (tmp_path / "mine/requirements.txt").write_text("this is no requirement\n")
    monkeypatch.setattr("memcurve.launchers.provisions._TICK_S", 0.01)
    monkeypatch.setattr(terminal, "_LOG_EVERY_S", 0)
    (candidate,) = resolve_candidates(Plan.model_validate({"systems": [{"use": str(tmp_path / "mine")}]}), str)
    with pytest.raises(CellFailedError, match=r"requirements\.txt could not be installed\. uv says"):
        provide(candidate, os.environ, terminal.TerminalProgress())
    assert "(installed on first use)  0:00:00 so far" in capsys.readouterr().err
    assert [path for path in home.installs.glob("*") if path.is_dir()] == []


def test_an_install_that_is_stopped_leaves_nothing(home, tmp_path):
    slow = tmp_path / "bin/micromamba"
    slow.parent.mkdir()
    slow.write_text(f'#!/bin/sh\n{shutil.which("mkdir")} -p "$5/half" && exec {shutil.which("sleep")} 600\n')
    slow.chmod(0o755)
    backend = packaged_systems()["null"].folder.parents[1] / "backends/postgres"
    command = [sys.executable, "-m", "memcurve_adapters.provision", "install", backend]
    with subprocess.Popen(command, env=os.environ | {"PATH": str(slow.parent)}) as installing:
        try:
            wait_until(lambda: installing.poll() is not None or list(home.installs.glob("*/half")))
        finally:
            installing.terminate()
    assert installing.returncode == 143
    assert [path for path in home.installs.glob("*") if path.is_dir()] == []
