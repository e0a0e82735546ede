"""Another model behind the same URL and name."""

import zlib

import numpy as np
import pytest

from memcurve_analysis.comparison.protocol import protocol_differences
from memcurve_analysis.manifest import EmbedderRecord
from memcurve_models.embedder import identity_of
from memcurve_models.gateway import Gateway
from memcurve_models.selection import Folders
from memcurve_models.settings import EmbedderSettings
from tests.models.servers import stand_in
from tests.report.runs import System, make_run

TEXTS = ["one", "two", "three"]


def model(seed, *, noise=0.0, tuned=0.0):
    """Vectors of length about 1, moved by `noise` anew at each call, and by `tuned` always alike."""
    jitter = np.random.default_rng(seed)

    def vector(text):
        own, shift = np.random.default_rng([seed, zlib.crc32(text.encode())]).normal(size=(2, 64))
        return ((own + tuned * shift + noise * jitter.normal(size=64)) / 8).tolist()

    return vector


@pytest.fixture
def server():
    with stand_in() as started:
        started.vector = model(1, noise=0.01)
        yield started


def start(server, folder):
    gateway = Gateway(Folders(folder))
    gateway.select(EmbedderSettings(url=server.url, name="same"), None)
    gateway.describe()
    return gateway


def phase(gateway, texts=TEXTS, *, cached=True):
    gateway.begin_phase("run-1", "test", cached=cached)
    gateway.embed("run-1", texts)
    return gateway.end_phase("run-1")


@pytest.mark.parametrize("other", [model(2), model(1, tuned=0.15)], ids=["unrelated", "fine-tuned"])
def test_each_model_has_its_own_identity_and_cache_though_its_vectors_vary(server, tmp_path, other):
    seen = []
    for vector in (server.vector, server.vector, other, server.vector):
        server.vector = vector
        gateway = start(server, tmp_path)
        seen.append((gateway.describe().identity, phase(gateway).cache_misses))
    first, second = seen[0][0], seen[2][0]
    assert seen == [(first, 3), (first, 0), (second, 3), (first, 0)] and first != second


@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.parametrize("count", [3, 1200])
def test_a_swap_in_mid_run_is_reported_and_leaves_nothing_in_the_cache(server, tmp_path, cached, count):
    gateway, first, later = start(server, tmp_path), server.vector, [f"text {n}" for n in range(count)]
    assert not phase(gateway).doubt
    server.vector = model(2)
    assert "another embedding model" in phase(gateway, later, cached=cached).doubt
    server.vector = first
    assert phase(start(server, tmp_path), TEXTS + later).cache_misses == count


def test_a_text_is_embedded_once_in_a_phase_though_it_is_not_yet_in_the_cache(server, tmp_path):
    gateway = start(server, tmp_path)
    gateway.begin_phase("run-1", "test", cached=True)
    first, again = (gateway.embed("run-1", ["one"])[0].vector.tolist() for _ in range(2))
    assert (first, gateway.end_phase("run-1").cache_misses) == (again, 1)


def test_runs_of_two_labs_compare_if_their_model_is_the_same_and_a_released_run_with_either(server, tmp_path):
    def run(embedder):
        return make_run([System("mine")], (1000,)).record.model_copy(update={"embedder": embedder})

    def run_in(lab):
        return run(EmbedderRecord.model_validate(start(server, tmp_path / lab).describe(), from_attributes=True))

    here, there = run_in("here"), run_in("there")
    server.vector = model(2)
    swapped = run_in("here")
    released = run(here.embedder.model_copy(update={"identity": identity_of(server.url, "same", 64), "probe": None}))
    assert protocol_differences(here, there) == protocol_differences(released, here) == []
    assert [difference.what for difference in protocol_differences(there, swapped)] == ["embedder"]


@pytest.mark.slow
def test_a_swap_in_mid_run_ends_the_cell_and_the_run_is_not_resumed_with_the_other_model(lab, server):
    first, second = server.vector, model(2)
    server.vector = lambda text: (first if len(server.requests) < 3 else second)(text)
    run = lab.run(systems=["file-vector"], stages=[100], models={"embedder": {"name": "same", "url": server.url}})
    (cell,) = run.manifest["cells"]
    assert run.status == 1 and "another embedding model behind the name same" in cell["note"]
    resumed = lab.memcurve("resume", run.manifest["run"])
    assert resumed.status == 2 and "The embedding model same has changed" in resumed.output
