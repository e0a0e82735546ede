import os
import shutil
from pathlib import Path

import docker
import pytest
from hypothesis import settings

from tests.lab import Lab

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Each test has a lab of its own, and would otherwise download every server again.
os.environ.setdefault("MEMCURVE_INSTALLS", str(Path.home() / ".cache/memcurve-tests/installs"))


def missing(reason):
    """Skips for want of something from outside, except where the caller has promised that all of it is there."""
    if os.environ.get("MEMCURVE_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def _is_chosen(item, chosen):
    """A product's environment is a download of up to a gigabyte, so its tests run only when asked for."""
    marker = item.get_closest_marker("product")
    return marker is None or "all" in chosen or marker.args[0] in chosen


def _is_slow(item):
    return "engine" in item.fixturenames or item.get_closest_marker("slow") is not None


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow, and those that need Docker")


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("slow"):
        terminalreporter.line("Left out: the tests marked slow, and those that need Docker. `make test-all` runs them.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    chosen = os.environ.get("MEMCURVE_TEST_PRODUCTS", "").split(",")
    wanted = {item: _is_chosen(item, chosen) and (config.getoption("slow") or not _is_slow(item)) for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not wanted[item]])
    items[:] = [item for item in items if wanted[item]]
    for item in items:
        if "engine" in item.fixturenames:
            item.add_marker("docker")
        # Tests that share the engine must not overlap, and those of one file share their fixtures.
        item.add_marker(pytest.mark.xdist_group("docker" if "engine" in item.fixturenames else str(item.path)))


def data_set(name):
    folder = os.environ.get("MEMCURVE_TEST_DATA")
    if not folder or not (Path(folder) / name).exists():
        missing(f"needs {name} in the folder that MEMCURVE_TEST_DATA names")
    return Path(folder).resolve() / name


@pytest.fixture(scope="session")
def locomo_file():
    return data_set("locomo10.json")


@pytest.fixture(scope="session")
def longmemeval_file():
    return data_set("longmemeval_s_sample30.json.gz")


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or shutil.which("google-chrome") or missing("needs chromium on PATH")


@pytest.fixture(scope="session")
def engine():
    """A Docker engine that has the lab's base images, or can pull them."""
    try:
        client = docker.from_env()
    except docker.errors.DockerException:
        missing("needs a Docker engine")
    yield client
    client.close()


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
