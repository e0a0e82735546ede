"""What holds for all the built-in systems, each started as for a cell, and a variant with its own settings."""

import pytest

from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.manifest import packaged_systems
from tests.adapters.any_text import assert_conforms, assert_declares_what_is_listed, assert_takes_any_text
from tests.adapters.serving import served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.launching import launched

pytestmark = pytest.mark.slow


def runs_here(manifest):
    """The others need a download, a stand-in or minutes to start, so their own tests make the same checks."""
    if manifest.product:
        return False
    backends = [backend.name for backend in needed_backends(manifest, manifest.settings({}))]
    return manifest.verified != "client only" and "trustgraph" not in backends


@pytest.fixture(scope="module", params=sorted(name for name, one in packaged_systems().items() if runs_here(one)))
def system(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with served(StandInEmbeddings()) as models, launched(request.param, folder, models_url=f"{models}/v1") as running:
        running.name = request.param
        yield running


def test_any_text_is_a_valid_event_or_query_and_comes_back_unchanged(system):
    assert_takes_any_text(system)


def test_it_declares_the_capabilities_that_its_manifest_lists(system):
    assert_declares_what_is_listed(system, system.name)


def test_it_passes_the_conformance_check(system):
    assert_conforms(system)
