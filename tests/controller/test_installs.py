"""What is measured is what the user's files say now."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve.plans.versions import version_of
from memcurve_adapters.installing import MissingError, python_environment
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.packages import installed_packages
from memcurve_adapters.requirements import read_requirements, resolution
from tests.controller.libraries import WAYS, release, write_system, write_wheel


def state(root, code="from shelf import STATE; print(STATE)"):
    python = python_environment(root / "installs", root / "mine/requirements.txt")
    return subprocess.run([python, "-Bc", code], capture_output=True, text=True, check=True).stdout.strip(), python


@contextmanager
def index(folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    with server:
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize(("way", "offline"), [*((way, "0") for way in WAYS), ("folder", "1"), ("linked sdist", "1")])
def test_a_changed_library_is_installed_again_and_an_unchanged_one_is_not(tmp_path, monkeypatch, way, offline):
    monkeypatch.setenv("UV_OFFLINE", offline)
    (root := tmp_path / ("plain" if way == "branch" else "with space")).mkdir()
    write_system(root / "mine", WAYS[way])
    release(root, "sound")
    first = state(root)
    assert first[0] == "sound" and state(root) == first
    release(root, "wrong")
    assert state(root)[0] == "wrong"


@pytest.mark.slow
def test_what_setuptools_left_of_an_earlier_build_is_not_installed(tmp_path):
    write_system(tmp_path / "mine", "../lib")
    for folder in ("lib/shelf", "lib/build/lib/shelf"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "__init__.py").write_text(f"STATE = {folder!r}")
    (tmp_path / "lib/setup.py").write_text("import setuptools; setuptools.setup(name='shelf', packages=['shelf'])")
    os.utime(tmp_path / "lib/shelf/__init__.py", (10**9, 10**9))
    first = state(tmp_path)
    assert first[0] == "lib/shelf" and state(tmp_path) == first
    assert [path.name for path in (tmp_path / "lib/build").iterdir()] == ["lib"]


@pytest.mark.slow
@pytest.mark.parametrize("line", ["shelf", "shelf>=1", "front==1.0"])
def test_a_name_that_no_pin_holds_follows_its_index(tmp_path, line):
    write_wheel(tmp_path / "index/front", "front", "1.0", "", needs="shelf")
    write_wheel(tmp_path / "index/shelf", "shelf", "1.0", "sound")
    with index(tmp_path / "index") as url:
        write_system(tmp_path / "mine", f"--index-url {url}\n{line}")
        assert state(tmp_path)[0] == "sound"
        write_wheel(tmp_path / "index/shelf", "shelf", "1.1", "wrong")
        assert state(tmp_path)[0] == "wrong"


@pytest.mark.slow
def test_without_the_index_pins_are_reused_and_an_unpinned_name_is_not_guessed_at(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    write_wheel(tmp_path / "index/front", "front", "1.0", "", needs="shelf")
    write_wheel(tmp_path / "index/shelf", "shelf", "1.0", "sound")

    def with_line(line):
        write_system(tmp_path / "mine", f"--index-url {url}\n{line}")
        return state(tmp_path)

    with index(tmp_path / "index") as url:
        online = {line: with_line(line) for line in ("shelf==1.0", "front==1.0", "shelf")}
    for line in ("shelf==1.0", "front==1.0"):
        assert with_line(line) == online[line]
    with pytest.raises(MissingError, match="UV_OFFLINE"):
        with_line("shelf")
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert with_line("shelf")[0] == "sound"


def test_no_packaged_system_asks_an_index_what_its_requirements_stand_for(tmp_path, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    files = list(packaged_systems()["mcp"].folder.parents[1].rglob("requirements.txt"))
    assert len(files) > 20 and {resolution(tmp_path, file) for file in files} == {""}


def test_a_path_that_is_not_there_is_named_with_the_file_that_holds_it(tmp_path):
    write_system(tmp_path / "mine", "../lib[fast] ; python_version > '3'")
    with pytest.raises(MissingError, match=f"requirements.txt names {tmp_path}/lib, which is not there"):
        read_requirements(tmp_path / "mine/requirements.txt")


def test_an_origin_is_recorded_without_its_credentials(tmp_path):
    origins = {
        "a": {"url": "https://ann:sesame@example.org/a.git", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}},
        "b": {"url": "https://sesame@example.org/b.whl?token=sesame", "archive_info": {}},
        "c": {"url": "file:///home/sesame/c", "dir_info": {}},
    }
    for name, origin in origins.items():
        (about := tmp_path / f"{name}-1.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (about / "direct_url.json").write_text(json.dumps(origin))
    assert installed_packages([str(tmp_path)]).versions == {
        "a": "1 @ git+https://example.org/a.git@c0ffee",
        "b": "1 @ https://example.org/b.whl",
        "c": "1 @ local",
    }


@pytest.mark.parametrize("command", [["server.py"], ["-m", "server"], ["-m", "uvicorn", "server:app"]])
def test_a_commands_version_follows_its_code_and_not_what_lies_beside_it(tmp_path, command):
    files = {"server.py": "import ranking.words", "ranking/words.py": "", "chart.py": "", "store.json": "", "a.log": ""}
    (tmp_path / "ranking").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    entry = {"name": "mine", "command": [sys.executable, *command], "cwd": str(tmp_path)}
    (candidate,) = resolve_candidates(Plan.model_validate({"systems": [entry]}), str)

    def changes_it(name):
        before = version_of(candidate)
        (tmp_path / name).write_text(files[name] + "\n")
        return version_of(candidate) != before

    assert list(filter(changes_it, files)) == ["server.py", "ranking/words.py"]


@pytest.mark.slow
def test_resume_refuses_another_version_of_a_system_that_has_a_finished_cell(lab):
    folder = write_system(lab.folder / "mine", "../lib")
    release(lab.folder, "sound")
    # Only the first start succeeds.
    adapter = (folder / "adapter.py").read_text() + f"open({str(folder / 'started')!r}, 'x')\n"
    (folder / "adapter.py").write_text(adapter)
    failed = lab.run(systems=["./mine"], stages=[20], repeats=2)
    first, second = failed.manifest["cells"]
    assert (first["state"], second["state"], first["packages"]["shelf"]) == ("done", "error", "1.0 @ local")
    (folder / "started").unlink()
    for path in (folder / "adapter.py", lab.folder / "lib/shelf.py"):
        was = path.read_text()
        path.write_text(was + "# Edited.\n")
        refused = lab.memcurve("resume", lab.out)
        assert refused.status == 2 and "code or libraries of mine have changed" in refused.output
        path.write_text(was)
    assert lab.memcurve("resume", lab.out).status == 0


@pytest.mark.slow
def test_an_edit_in_mid_run_fails_the_later_cells_and_no_text_names_no_library(lab):
    folder = write_system(lab.folder / "mine", "-e ../lib")
    release(lab.folder, "sound")
    with (folder / "adapter.py").open("a") as adapter:
        adapter.write(f"open({str(lab.folder / 'lib/shelf.py')!r}, 'a').write('# Edited.')\n")
    run = lab.run(systems=["./mine"], stages=[20], repeats=2, no_text=True)
    assert [cell["state"] for cell in run.manifest["cells"]] == ["done", "error"], run.output
    assert "code or libraries of mine have changed" in run.output and "shelf" not in json.dumps(run.manifest)


@pytest.mark.slow
def test_store_and_retrieve_are_enough_and_what_is_unknown_is_no_zero(lab):
    write_system(lab.folder / "mine")
    checked = lab.memcurve("check", "./mine")
    assert checked.status == 0, checked.output
    run = lab.run(systems=["./mine"], stages=[50])
    assert run.status == 0 and run.value("mine", "recall@10") > 0
    for metric in ("payload_bytes", "retained_bytes_per_agent", "state_bytes_per_event"):
        assert run.row("mine", metric)["value"] == ""


def test_a_changed_library_gives_another_image(lab, engine):
    for way in ("editable", "named", "wheel", "links", "branch"):
        folder = write_system(lab.folder / way, WAYS[way])
        (folder / "system.yaml").write_text(f"name: {way}\nsummary: Mine.\nverified: real\n")
    for wanted in ("sound", "wrong"):
        release(lab.folder, wanted)
        shutil.rmtree(lab.out, ignore_errors=True)
        systems = ["./editable", "./named", "./wheel", "./links", "./branch"]
        run = lab.run(systems=systems, launcher="docker", stages=[20], queries=2)
        assert run.status == 0, run.output
        assert {(one["info"]["version"], one["packages"]["shelf"][:3]) for one in run.manifest["cells"]} == {
            (wanted, "1.0")
        }


@pytest.mark.slow
def test_a_dry_run_refuses_what_the_run_would_fail_on(lab):
    write_system(lab.folder / "mine", "../lib")
    unmapped = {"use": "mcp", "params": {"command": "python3", "tools": {"store": {"tool": "add"}}}}
    for system, said in ("./mine", "which is not there"), (unmapped, "tools.search: this key is missing"):
        refused = lab.memcurve("run", lab.plan(systems=[system]), "--dry-run")
        assert refused.status == 2 and said in refused.output, refused.output


def test_a_system_that_needs_a_newer_python_says_how_to_get_it(tmp_path, monkeypatch):
    (requirements := tmp_path / "requirements.txt").touch()
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("UV_OFFLINE", "1")
    newer = f"3.{sys.version_info.minor + 1}"
    with pytest.raises(MissingError, match=f"Run the lab on Python {newer} or later, or put micromamba on PATH"):
        python_environment(tmp_path / "installs", requirements, oldest=newer)
    python = python_environment(tmp_path / "installs", requirements, oldest=f"3.{sys.version_info.minor}")
    assert python.resolve() == Path(sys.executable).resolve()
