"""What holds for the products as a whole. None is installed or started."""

import json
import statistics
import subprocess
import sys

import pytest

from memcurve_adapters.manifest import packaged_systems
from tests.products import catalogue, for_ci

# By its folder, the first being the bare system and the rest its variants.
PRODUCTS = {one.folder: one for one in reversed(packaged_systems().values()) if one.product}
# The finder sees an attempt too, so this does not depend on what is installed.
IMPORT_ALL = """
import json, pkgutil, sys
from importlib import import_module

asked = set()
class Watch:
    def find_spec(self, name, path, target=None):
        asked.add(name)
sys.meta_path.insert(0, Watch())

import memcurve
WITH_RAY = ("cluster.connection", "cluster.driver", "cluster.tasks")
for module in pkgutil.walk_packages(memcurve.__path__, "memcurve."):
    if not module.name.endswith(("__main__", *WITH_RAY)):
        import_module(module.name)
import_module("memcurve_adapters.manifest").packaged_systems()
print(json.dumps(sorted(asked)))
"""
SDKS = {
    *("agentplatform", "agents", "agno", "atmem", "autogen_ext", "boto3", "botocore", "chromadb", "cognee", "crewai"),
    *("google.adk", "google.genai", "graphiti_core", "hindsight_client", "langgraph", "langmem", "letta_client"),
    *("llama_index", "mcp", "mem0", "mempalace", "openai", "supermemory", "zep_cloud"),
    *("apsw", "basic_memory", "everos", "lancedb", "lightrag", "reme", "sqlite_vec", "tantivy"),
}


def test_the_median_adapter_is_under_150_lines_with_all_the_modules_of_its_folder():
    lines = [sum(len(path.read_text().splitlines()) for path in folder.glob("*.py")) for folder in PRODUCTS]
    assert len(lines) > 20
    assert statistics.median(lines) < 150, sorted(lines)


def test_every_product_links_its_makers_advice():
    """But for the two that map a service of the user's own."""
    assert {system.name for system in PRODUCTS.values() if not system.product.advice} == {"http", "mcp"}


@pytest.mark.slow
def test_importing_the_controller_imports_no_product_and_no_adapter():
    asked = set(json.loads(subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True)))
    assert {"memcurve.running.execution", "memcurve.server.app", "fastapi"} <= asked
    assert not asked & {*SDKS, "ray"}
    ours = {name for name in asked if name.startswith("memcurve_adapters.")}
    # These read a system's folder and its requirements, and run none of its code.
    readers = ("manifest", "backend_manifest", "installing", "packages", "requirements", "sources")
    assert ours == {f"memcurve_adapters.{name}" for name in readers}


def test_every_system_lists_its_capabilities():
    assert [name for name, system in packaged_systems().items() if system.capabilities is None] == []


def test_every_product_has_tests_of_its_own():
    assert {system.name for system in PRODUCTS.values()} == for_ci.with_tests()


def test_the_catalogue_is_that_of_the_manifests():
    assert catalogue.PAGE.read_text() == catalogue.page(), "run make catalogue"


def test_ci_takes_the_hosted_clients_and_mem0_always_and_every_other_product_in_time():
    always = {"agentcore", "google-memory-bank", "memstate", "supermemory", "zep", "mem0"}
    runs = [set(for_ci.chosen(f"{number:040x}")) for number in range(100)]
    assert all(always < run and len(run) == len(always) + 2 for run in runs)
    assert set.union(*runs) == for_ci.installable()
