"""The adapter's own work, against the stand-in for the bridge. None of this says anything of ASM-CM itself."""

import json
import sys
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import pytest

from memcurve_contract.check import check_service
from tests.adapters.any_text import assert_declares_what_is_listed, assert_takes_any_text
from tests.adapters.serving import event
from tests.launching import launched

STAND_IN = Path(__file__).with_name("stand_in_bridge")
PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    for name in "checkpoint", "head":
        (folder / name).write_text(f"a stand-in for the {name}")
    (folder / "source/src/drm_language_emitter").mkdir(parents=True)
    packages = folder / "environment/lib" / PYTHON / "site-packages"
    packages.mkdir(parents=True)
    (packages / "torch.py").write_text("class cuda:\n    is_available = lambda: False  # A stand-in.\n")
    # As an editable install would leave it.
    (packages / "bridge.pth").write_text(str(STAND_IN))
    return {name: str(folder / name) for name in ("checkpoint", "head", "source", "environment")}


@pytest.fixture(scope="module")
def system(paths, tmp_path_factory):
    with launched("asm-cm", tmp_path_factory.mktemp("asm-cm"), capacity=5, **paths) as running:
        yield running


def remember(system, agent, count):
    for n in range(count):
        system.store(agent, {f"e{n}": f"note w{n}"})


def sizes(system, agent=None):
    return {part["name"]: part["bytes"] for part in system.components(agent)}


def test_it_declares_the_capabilities_that_its_manifest_lists(system):
    assert_declares_what_is_listed(system, "asm-cm")


def test_it_passes_the_conformance_check(system):
    findings = check_service(system.url)
    assert [finding for finding in findings if finding.verdict == "broken"] == []
    assert {"isolation", "clear-reuse", "size-scope", "any-text"} <= {f.rule for f in findings if f.verdict == "held"}


@pytest.mark.slow
def test_any_text_comes_back_unchanged(system):
    assert_takes_any_text(system, examples=8, verbatim=True)


def test_its_version_names_the_weights(system, paths):
    version = system.http.get("/v1/info").json()["version"]
    assert all(sha256(Path(paths[name]).read_bytes()).hexdigest()[:12] in version for name in ("checkpoint", "head"))


def test_state_bindings_snapshot_and_payload_are_reported_apart(system):
    remember(system, "apart", 3)
    assert sizes(system, "apart")["snapshot"] == 0
    system.post("settle", agent="apart")
    folder = system.data / b"apart".hex()
    assert json.loads((folder / "snapshot").read_text()) == [3, ["e0", "e1", "e2"]]
    assert {(part["kind"], part["where"], part["bytes"]) for part in system.components("apart") if part["bytes"]} == {
        ("state", "ram", 7000),
        ("index", "ram", 3 * 300),
        ("other", "ram", 11),
        ("snapshot", "disk", (folder / "snapshot").stat().st_size),
        ("payload", "disk", (folder / "payloads.sqlite3").stat().st_size),
    }
    system.store("apart", {"late": "one more"})
    system.post("settle", agent="apart")
    assert json.loads((folder / "snapshot").read_text())[0] == 4


def test_an_evicted_event_is_not_found_through_its_payload(system):
    remember(system, "full", 8)
    assert system.hits("full", "w6", k=1) == [{"text": "note w6", "event_ids": ["e6"], "score": 1}]
    assert sorted(system.ids("full", "w0", k=2**31 - 1)) == ["e3", "e4", "e5", "e6", "e7"]


def test_clearing_removes_the_files_and_owns_up_to_the_state_that_stays(system):
    remember(system, "gone", 2)
    before = sizes(system)
    system.post("clear", agent="gone")
    assert not (system.data / b"gone".hex()).exists()
    assert (system.size("gone"), system.hits("gone", "w1")) == (0, [])
    assert sizes(system)["cleared agents"] - before["cleared agents"] == 7000 + 2 * 300 + 11


def test_what_the_bridge_refuses_is_a_422_and_leaves_nothing(system):
    reply = system.http.post("/v1/store", json={"agent": "refused", "events": [event("e", "refuse me")]})
    assert reply.status_code == 422 and "planted to be refused" in reply.json()["detail"]
    assert not (system.data / b"refused".hex()).exists()


@pytest.mark.slow
def test_a_run_says_beforehand_all_that_a_cell_lacks_and_measures_the_others(lab, paths):
    lacking = {
        "bare": ({}, ["checkpoint: set", "head: set", "source: set", "bridge: set"]),
        "no-head": (paths | {"head": paths["source"]}, ["is no readable file"]),
        "no-bridge": (paths | {"bridge": paths["source"]}, ["holds the package asm_memory_bridge"]),
        "other-python": (paths | {"environment": paths["source"]}, [f"made with {PYTHON}"]),
    }
    if not find_spec("torch"):
        lacking["no-torch"] = (paths | {"environment": "", "bridge": str(STAND_IN)}, ["No module named 'torch'"])
        lacking["no-gpu"] = (paths | {"device": "cuda"}, ["torch finds no GPU"])
    systems = [{"name": name, "use": "asm-cm", "params": params} for name, (params, _) in lacking.items()]
    run = lab.run(systems=[{"name": "stand-in", "use": "asm-cm", "params": paths}, *systems], stages=[50])
    assert (run.out / "manifest.json").exists(), run.output
    cells = {cell["system"]: cell for cell in run.manifest["cells"]}
    for name, (_, phrases) in lacking.items():
        assert cells[name]["state"] == "error"
        assert all(phrase in cells[name]["note"] for phrase in phrases), cells[name]["note"]
        assert "it cannot run on this machine" in cells[name]["note"]
    assert cells["stand-in"]["state"] == "done", run.output
    assert run.value("stand-in", "state_bytes", stage=50, repeat=1) == 7000
    assert "never run against the real runtime" in json.dumps(run.manifest)
