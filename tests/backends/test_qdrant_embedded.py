"""The real engine's indexes, files and recovery."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from memcurve_adapters.backend_manifest import needed_backends
from memcurve_adapters.manifest import packaged_systems
from memcurve_collector.folders import allocated_bytes, bytes_by_role
from tests.adapters.serving import TIME, event
from tests.backends.qdrants import EMBEDDINGS, fill, qdrant, settle

pytestmark = pytest.mark.slow

EVENTS = 2000
LOW_THRESHOLDS = {"indexing_threshold_kb": 100, "full_scan_threshold_kb": 10}
QUERIES = [f"q{n}" for n in range(30)]


def unit(text):
    return EMBEDDINGS.vector(text) / np.linalg.norm(EMBEDDINGS.vector(text))


VECTORS = np.stack([unit(f"w{n}") for n in range(EVENTS)])


def overlap_with_exact_search(system, admitted=range(EVENTS), **limits):
    shared = 0
    for query in QUERIES:
        exact = {f"e{admitted[row]}" for row in np.argsort(-VECTORS[admitted] @ unit(query))[:10]}
        hits = system.post("retrieve", agent="a", query=query, k=10, time=TIME, filter=limits)["hits"]
        shared += len(exact & {hit["event_ids"][0] for hit in hits})
    return shared / (10 * len(QUERIES))


def worst_score_error(system):
    return max(abs(hit["score"] - unit(hit["text"]) @ unit(q)) for q in QUERIES for hit in system.hits("a", q))


def sizes(system):
    return {part["name"]: part["bytes"] for part in system.components()}


def processes(system):
    first = psutil.Process(system.cell.watch.pid)
    return [first, *first.children(recursive=True)]


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    with qdrant("embedded", tmp_path_factory.mktemp("indexed"), "qdrant-quantised", **LOW_THRESHOLDS) as system:
        for start in range(0, EVENTS, 1000):
            events = [event(f"e{n}", f"w{n}") | {"session": f"s{n % 20}"} for n in range(start, start + 1000)]
            system.post("store", agent="a", events=events)
        fill(system, "b", 1000)
        settle(system)
        yield system


def test_settling_builds_a_graph_that_searches_then_use(tmp_path):
    # A graph this poor misses neighbours, which a scan never does.
    with qdrant("embedded", tmp_path, m=2, ef=1, **LOW_THRESHOLDS) as system:
        fill(system, "a", EVENTS)
        assert (sizes(system)["HNSW graph"], overlap_with_exact_search(system)) == (0, 1)
        settle(system)
        assert sizes(system)["HNSW graph"] > 0
        assert 0 < overlap_with_exact_search(system) < 0.8
        assert sizes(system)["quantised vectors"] == 0


def test_below_the_default_threshold_nothing_is_indexed_or_quantised(tmp_path):
    with qdrant("embedded", tmp_path, "qdrant-quantised") as system:
        fill(system, "a", EVENTS)
        settle(system)
        assert (sizes(system)["HNSW graph"], sizes(system)["quantised vectors"]) == (0, 0)


def test_the_default_graph_finds_the_neighbours_beside_another_tenant_and_under_a_narrow_filter(indexed):
    assert sizes(indexed)["HNSW graph"] > EVENTS * 16
    assert overlap_with_exact_search(indexed) > 0.95
    assert overlap_with_exact_search(indexed, range(3, EVENTS, 20), session="s3") > 0.95


def test_quantised_vectors_are_searched_and_rescoring_restores_the_cosines(indexed, tmp_path):
    held = sizes(indexed)
    assert 0.2 < held["quantised vectors"] / held["vectors"] < 0.33
    assert worst_score_error(indexed) < 1e-5
    # Without a settle: a store optimises once enough has come.
    with qdrant(
        "embedded", tmp_path, "qdrant-quantised", rescore=False, optimise_every=EVENTS, **LOW_THRESHOLDS
    ) as raw:
        fill(raw, "a", EVENTS)
        assert worst_score_error(raw) > 1e-3


@pytest.mark.parametrize(("use", "resident"), [("qdrant", True), ("qdrant-on-disk", False)])
def test_only_the_on_disk_variant_leaves_its_vectors_and_graph_unread(tmp_path, use, resident):
    with qdrant("embedded", tmp_path, use, **LOW_THRESHOLDS) as system:
        fill(system, "a", EVENTS)
        settle(system)
        mapped = {Path(one.path).name: one for process in processes(system) for one in process.memory_maps()}
        for name in "matrix.dat", "links_compressed.bin":
            assert (mapped[name].rss > Path(mapped[name].path).stat().st_size / 2) == resident


def test_it_reports_the_allocated_blocks_of_files_that_are_far_longer(indexed):
    assert indexed.size() == allocated_bytes([indexed.data / "shard"])
    assert indexed.size(kind="log") > VECTORS.nbytes
    assert indexed.bytes_in_files() > 10 * indexed.size()


def test_the_servers_layout_splits_the_same_engines_files_as_the_system_does(indexed, tmp_path):
    (backend,) = needed_backends(packaged_systems()["qdrant"], {"engine": "server"})
    (tmp_path / "collections/memories").mkdir(parents=True)
    (tmp_path / "collections/memories/0").symlink_to(indexed.data / "shard")
    held = sizes(indexed)
    roles = bytes_by_role(tmp_path, backend.layout, set())
    expected = {
        "logs": held["write-ahead log"],
        "payload": held["payload"],
        "vectors": held["vectors"] + held["quantised vectors"],
        "indexes": held["HNSW graph"] + held["payload indexes"] + held["point ids"],
    }
    # The collector leaves out the blocks of the matched folders themselves.
    assert roles == pytest.approx(expected, abs=4 * 4096)
    assert held["other files"] < 0.03 * indexed.size()


def test_more_agents_take_no_more_file_handles(tmp_path):
    with qdrant("embedded", tmp_path) as system:
        system.store("first", {"e": "note"})
        before = sum(process.num_fds() for process in processes(system))
        for n in range(300):
            system.store(f"a{n}", {"e": f"note {n}"})
        assert [hit["text"] for hit in system.hits("a17", "note")] == ["note 17"]
        assert sum(process.num_fds() for process in processes(system)) <= before + 2


def test_what_was_acknowledged_survives_a_kill(tmp_path):
    with qdrant("embedded", tmp_path, **LOW_THRESHOLDS) as system:
        fill(system, "a", 1000)
        settle(system)
        system.store("a", {"late": "never flushed"})
        system.post("forget", agent="a", event_ids=["e5"])
        for process in processes(system):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    with qdrant("embedded", tmp_path, **LOW_THRESHOLDS) as system:
        assert system.ids("a", "never flushed", k=1) == ["late"]
        assert system.post("forget", agent="a", event_ids=["e5"]) == {"forgotten": 0}
        assert system.post("forget", agent="a", event_ids=[f"e{n}" for n in range(1000)]) == {"forgotten": 999}
