import subprocess
import sys

import pytest

from memcurve_adapters import manifest
from memcurve_adapters.manifest import ManifestError, load_system, packaged_systems

HEAD = "name: graph\nsummary: A graph.\nverified: client only\n"
GRAPH = (
    HEAD
    + """params:
  depth: {type: int, default: 2, min: 1, max: 9, help: Hops.}
  decay: {type: float, default: 1, help: Weight.}
  mode: {type: str, default: fast, choices: [fast, exact], help: Search.}
variants:
  graph-deep: {depth: 5}
"""
)


def system_folder(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "system.yaml").write_text(text)
    (folder / "adapter.py").touch()
    return folder


def test_the_built_in_systems_are_found_with_the_models_that_they_need():
    models = {name: system.models for name, system in packaged_systems().items()}
    some = {"null": [], "file-vector": ["embeddings"], "fast-weights": [], "fast-weights-embedded": ["embeddings"]}
    assert {name: models[name] for name in some} == some


def test_a_bare_null_is_a_name(tmp_path):
    assert load_system(system_folder(tmp_path, HEAD.replace("graph", "null"))).name == "null"


def test_settings_fill_in_defaults_in_their_declared_types(tmp_path):
    settings = load_system(system_folder(tmp_path, GRAPH)).settings({"depth": 3})
    assert repr(settings) == "{'depth': 3, 'decay': 1.0, 'mode': 'fast'}"


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"dept": 1}, "no parameter 'dept'. Use one of: depth, decay, mode"),
        ({"depth": True}, "depth: True will not do. Give a whole number"),
        ({"depth": "3"}, "Give a whole number"),
        ({"depth": 0}, "at least 1"),
        ({"depth": 10}, "at most 9"),
        ({"decay": float("nan")}, "Give a number"),
        ({"mode": "slow"}, "one of 'fast', 'exact'"),
    ],
)
def test_a_bad_setting_is_refused_with_a_remedy(tmp_path, chosen, message):
    with pytest.raises(ManifestError, match=message):
        load_system(system_folder(tmp_path, GRAPH)).settings(chosen)


def test_a_variant_is_a_system_with_its_own_name_and_defaults(tmp_path, monkeypatch):
    monkeypatch.setattr(manifest, "_PACKAGED", tmp_path)
    system_folder(tmp_path / "graph", GRAPH)
    systems = packaged_systems()
    assert {system.name: system.settings({})["depth"] for system in systems.values()} == {"graph": 2, "graph-deep": 5}
    assert systems["graph-deep"].folder == systems["graph"].folder

    system_folder(tmp_path / "other", HEAD.replace("graph", "graph-deep"))
    with pytest.raises(ManifestError, match="graph-deep is taken by"):
        packaged_systems()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no mapping"),
        ("name: [", "line 1"),
        ("name: graph", "summary: this key is missing"),
        (HEAD + "modles: []", "modles: unknown key. Use one of: name, summary"),
        (HEAD + "folder: /", "folder: unknown key"),
        (HEAD + "params: {k: {type: int, default: 1, help: Hits.}}", "Rename this parameter"),
        (HEAD + "params: {n: {type: int, default: 1, help: N., least: 1}}", "params.n.least: unknown key.* min"),
        (HEAD + "params: {n: {type: int, default: x, help: N.}}", "params.n: 'x' will not do"),
        (HEAD + "variants: {deep: {depth: 1}}", "variants: system deep has no parameter 'depth'"),
        (HEAD + "variants: {graph: {}}", "own name"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(ManifestError, match=rf"system\.yaml.*{message}"):
        load_system(system_folder(tmp_path, text))


def test_a_folder_that_holds_no_system_is_refused(tmp_path):
    with pytest.raises(ManifestError, match=r"system\.yaml: no such file"):
        load_system(tmp_path)


def test_reading_manifests_imports_no_host_or_system():
    script = "import sys, memcurve_adapters.manifest as m; m.packaged_systems(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    loaded = {name for name in modules if name.startswith(("memcurve", "fastapi", "numpy"))}
    assert loaded == {"memcurve_adapters", "memcurve_adapters.manifest", "memcurve_contract", "memcurve_contract.wire"}


def test_a_key_that_is_given_twice_is_refused_with_its_line(tmp_path):
    (tmp_path / "adapter.py").touch()
    (tmp_path / "system.yaml").write_text(
        "name: mine\nsummary: s\nverified: real\nparams:\n  depth: {type: int, default: 1, help: h, default: 9}\n"
    )
    with pytest.raises(ManifestError, match="on line 5, default is given twice"):
        load_system(tmp_path)
