"""What a plan must say of a product that the user supplies, and what is found before the run."""

import json
import os
import shutil
from pathlib import Path

import pytest

from memcurve.containers.addresses import Placed
from memcurve.containers.compose import compose_variables, read_project, validation_errors
from memcurve.errors import InputError
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve_adapters.installing import MissingError
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.node import find_node, node_environment
from memcurve_adapters.systems.memforge.server.recipe import MemForge
from memcurve_adapters.systems.tencentdb.server.recipe import TencentDb
from memcurve_adapters.systems.tree_ring import preflight
from tests.conftest import missing

URL = "http://127.0.0.1:9000"


def candidates(use, launcher="local", entry=None, **params):
    plan = {"systems": [{"use": use, "params": params, **(entry or {})}], "launcher": launcher}
    return resolve_candidates(Plan.model_validate(plan), lambda _: "here")


@pytest.mark.parametrize(
    ("use", "launcher", "params", "message"),
    [
        ("memforge", "local", {}, r"(?s)memforge runs what you supply.*path: A checkout.*image: .*url: "),
        ("tencentdb-extract", "docker", {}, r"\{use: tencentdb-extract, params: \{path: …\}\}"),
        ("tree-ring", "local", {}, "cargo build --release"),
        ("mcp", "local", {}, "command: A command line"),
        ("memforge", "local", {"path": "/src", "url": URL}, "both path and url"),
        ("memforge", "local", {"image": "mine:1"}, "Set `launcher: docker`"),
        ("tree-ring", "docker", {"path": "/bin/tree-ring"}, "Set `launcher: local`"),
        ("tree-ring", "docker", {"image": "mine\nRUN true"}, "no image's name"),
        ("mcp", "local", {"command": ["npx", "-y", "notes"]}, "a list sweeps"),
    ],
)
def test_a_plan_must_supply_the_product_in_one_way_that_its_launcher_can_start(use, launcher, params, message):
    with pytest.raises(InputError, match=message):
        candidates(use, launcher, **params)


@pytest.mark.parametrize(
    ("launcher", "params", "backends"),
    [
        ("local", {"path": "/src"}, ["postgres", "memforge"]),
        ("docker", {"image": "mine:1"}, ["memforge"]),
        ("local", {"url": URL}, []),
    ],
)
def test_the_back_ends_follow_from_what_is_supplied(launcher, params, backends):
    (candidate,) = candidates("memforge", launcher, **params)
    assert [backend.name for backend in candidate.backends] == backends


def test_a_token_goes_with_a_url_and_must_be_set(monkeypatch):
    entry = {"token_env": "MEMCURVE_TOKEN_FORGE"}
    with pytest.raises(ValueError, match="token_env goes with"):
        candidates("memforge", entry=entry, path="/src")
    with pytest.raises(InputError, match="MEMCURVE_TOKEN_FORGE is not set"):
        candidates("memforge", entry=entry, url=URL)
    monkeypatch.setenv("MEMCURVE_TOKEN_FORGE", "open")
    assert candidates("memforge", entry=entry, url=URL)[0].token == "open"


def test_results_name_each_mapping_of_a_sweep_by_a_digest_of_its_own():
    first, second = candidates("mcp", command="notes", tools=[{"store": {"tool": name}} for name in "ab"])
    assert first.params != second.params and len(first.params) == len("command=notes;tools=12345678")


@pytest.mark.parametrize(("recipe", "remedy"), [(MemForge, "npm run build"), (TencentDb, "npm install")])
def test_a_checkout_that_was_not_built_is_told_how(tmp_path, monkeypatch, recipe, remedy):
    (tmp_path / "package.json").write_text('{"version": "1.0.0"}')
    monkeypatch.setenv("MEMCURVE_SETTINGS", json.dumps({"path": str(tmp_path)}))
    with pytest.raises(MissingError, match=f"there is no {tmp_path}/.*{remedy}"):
        recipe(tmp_path).install()


def test_a_folder_is_not_taken_for_the_program(tmp_path):
    with pytest.raises(MissingError, match="no program that can be run"):
        preflight.check({"path": str(tmp_path)})


def test_without_a_new_enough_node_or_micromamba_the_remedy_is_named(tmp_path, monkeypatch):
    (tmp_path / "node").write_text(f"#!/bin/sh\necho 18.2.0{tmp_path}/node\n")
    (tmp_path / "node").chmod(0o755)
    (tmp_path / "npm").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_node(tmp_path, "18").version == "18.2.0"
    with pytest.raises(MissingError, match=r"Install Node.js 18.10 or later, with npm, or put micromamba on PATH"):
        find_node(tmp_path, "18.10")


def test_a_failed_npm_install_leaves_nothing(tmp_path):
    if not shutil.which("npm"):
        missing("npm is not on PATH")
    (tmp_path / "package.json").write_text('{"engines": {"node": ">=1"}}')
    (tmp_path / "package-lock.json").write_text("no lock")
    with pytest.raises(MissingError, match="npm says"):
        node_environment(tmp_path / "installs", tmp_path)
    assert not [path for path in (tmp_path / "installs").iterdir() if path.is_dir()]


@pytest.mark.parametrize("name", ["hippo", "mcp-memory"])
def test_every_npm_package_is_locked_by_its_digest_and_by_no_registry(name):
    manifest = packaged_systems()[name]
    packages = json.loads((manifest.folder / "package-lock.json").read_text())["packages"]
    ((package, version),) = packages.pop("")["dependencies"].items()
    assert manifest.product.version == f"{package} {version}"
    assert all("integrity" in one and "resolved" not in one for one in packages.values())


@pytest.mark.parametrize("name", ["mcp", "memforge", "tencentdb"])
def test_compose_accepts_a_supplied_images_file(engine, name):
    (candidate,) = candidates(name, "docker", image="mine:1")
    (backend,) = candidate.backends
    variables = compose_variables([Placed(backend, name, backend.ports, "secret")], candidate.settings, URL)
    project = read_project(Path(backend.folder, "compose.yaml"), os.environ | variables)
    assert list(validation_errors(project, name)) == [] and project["services"][name]["image"] == "mine:1"
