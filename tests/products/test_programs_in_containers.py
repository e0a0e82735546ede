"""The docker launcher with npm packages and with images that the user supplies."""

import os
from pathlib import Path

import pytest

from memcurve.containers.images import DEFAULT_NODE_IMAGE, ensure_image, ensure_system_image
from memcurve_adapters.manifest import packaged_systems
from tests import images
from tests.products.test_mcp import NOTES, OWN_IDS

NODE = os.environ.get("MEMCURVE_NODE_IMAGE") or DEFAULT_NODE_IMAGE
AT = {"stage": 20, "repeat": 1}


def measured(lab, use, **params):
    options = {"single_writes": 5, "warmups": 1}
    run = lab.run(systems=[{"use": use, "params": params}], launcher="docker", stages=[20], queries=5, options=options)
    assert run.status == 0, run.output
    assert run.value(use, "error_rate", **AT) == 0
    return run


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.product(n)) for n in ("hippo", "mcp-memory")])
def test_a_system_finds_its_npm_packages_in_its_image(lab, engine, name):
    if not engine.images.list(NODE):
        pytest.skip(f"needs a public image: docker pull {NODE}")
    run = measured(lab, name)
    assert run.value(name, "disk_bytes", **AT) > run.value(name, "disk_baseline_bytes", repeat=1)


@pytest.mark.product("mcp")
def test_the_bridge_reaches_a_supplied_image_whose_ram_counts(lab, engine):
    system = ensure_system_image(engine, packaged_systems()["mcp"], Path(os.environ["MEMCURVE_INSTALLS"]), {}, {})
    steps = f"""
        FROM {system}
        COPY notes.py /
        ENV NOTES_HOST=0.0.0.0
        CMD ["python", "/notes.py", "8111"]
    """
    image = ensure_image(engine, "memcurve-test", {"Dockerfile": steps.encode(), "notes.py": NOTES.read_bytes()}, {})
    run = measured(lab, "mcp", image=image, port=8111, tools=OWN_IDS)
    assert run.value("mcp", "hits_mean", **AT) > 0
    assert run.value("mcp", "ram_idle_bytes", slice="component=mcp", **AT) > 20e6


@pytest.mark.product("tree-ring")
def test_tree_ring_is_taken_from_a_supplied_image(lab, engine):
    if not (path := os.environ.get("MEMCURVE_TEST_TREE_RING")):
        pytest.skip("needs your own build: set MEMCURVE_TEST_TREE_RING to its path")
    steps = f"FROM {images.PYTHON}\nCOPY tree-ring /usr/local/bin/\nRUN chmod 755 /usr/local/bin/tree-ring\n"
    files = {"Dockerfile": steps.encode(), "tree-ring": Path(path).read_bytes()}
    run = measured(lab, "tree-ring", image=ensure_image(engine, "memcurve-test", files, {}))
    assert run.value("tree-ring", "hits_mean", **AT) > 0
