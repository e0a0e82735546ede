import json
import os
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from memcurve.choosing import least_disk
from memcurve.cli import app
from memcurve.errors import InputError
from memcurve.home import Home, free_disk
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.source import checked_plan
from memcurve.plans.suites import SUITES
from memcurve.progress import Progress
from tests.estimate.planted_runs import GB, MB, crowd, scaling


class PreparedError(Exception):
    """The plan was let through to its suite."""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv(free_disk.NO_CHECK, raising=False)
    return Home.from_environment()


@pytest.fixture
def refusal(home, tmp_path, monkeypatch):
    """Why a plan is refused with so much free, or None. Nothing is ever spooled."""

    def prepare(*_):
        raise PreparedError

    def call(free, **keys):
        monkeypatch.setattr(free_disk, "free_bytes", lambda _: free)
        plan = checked_plan({"systems": ["sqlite-fts"]} | keys, tmp_path)
        monkeypatch.setitem(SUITES, plan.suite, replace(plan.chosen_suite, prepare=prepare))
        with home.occupy("run") as scratch, pytest.raises((InputError, PreparedError)) as raised:
            least_disk.prepare_if_it_fits(plan, resolve_candidates(plan, str), home, scratch, Progress())
        return str(raised.value) or None

    return call


def measured_before(home, planted, tmp_path, **keys):
    plan = checked_plan({"systems": ["sqlite-fts"]}, tmp_path)
    manifest, rows = planted(
        cell={"settings": dict(resolve_candidates(plan, str)[0].settings)} | keys.pop("cell", {}), **keys
    )
    with home.open_database() as database:
        database.create_run(manifest).add_measurements(rows)


@pytest.mark.parametrize(
    "sizes",
    [
        {"stages": ["1k", "10M"]},
        {"suite": "load", "stages": ["10M"]},
        {"suite": "agents", "options": {"agents": [1, "10k"], "events_per_agent": [100, 900]}},
    ],
)
def test_a_spool_that_cannot_fit_is_refused_with_the_estimate_the_room_and_the_remedy(refusal, home, sizes):
    said = refusal(GB, **sizes)
    for words in ("1.9 GB for the spool of 10,000,000 events", "1 GB free", str(home.root), "MEMCURVE_HOME"):
        assert words in said
    assert refusal(3 * GB, **sizes) is None


@pytest.mark.parametrize(
    ("keys", "fits"),
    [
        ({}, False),
        ({"budget": {"disk": "50MB"}}, True),
        ({"budget": {"disk": "500MB"}}, False),
        ({"budget": {"time_s": 60}}, True),
        ({"systems": [{"use": "sqlite-fts", "until": "1k"}]}, True),
        ({"systems": ["mine=http://127.0.0.1:9"]}, True),
        ({"systems": ["null"]}, True),
        ({"launcher": "docker"}, True),
        ({"cluster": "127.0.0.1:6379"}, True),
    ],
)
def test_a_cell_counts_only_as_far_as_it_surely_fills_this_disk(refusal, keys, fits):
    assert (refusal(2 * GB, stages=["1k", "10M"], **keys) is None) == fits


def test_cells_do_not_add_up(refusal):
    assert refusal(2600 * MB, systems=["sqlite-fts", "sqlite-btree", "file-jsonl"], stages=["10M"], repeats=3) is None


def test_the_embedding_cache_counts_unless_it_may_hold_the_vectors_already(refusal, home):
    assert "768 MB for the embedding cache" in refusal(500 * MB, systems=["file-vector"], stages=["1M"])
    home.embedding_cache.mkdir(parents=True, exist_ok=True)
    with (home.embedding_cache / "model.sqlite").open("wb") as sparse:
        sparse.truncate(GB)
    assert refusal(500 * MB, systems=["file-vector"], stages=["1M"]) is None


def test_earlier_runs_raise_the_bound_but_not_to_what_they_project(refusal, home, tmp_path):
    measured_before(home, scaling, tmp_path, disk=lambda _, events: 10_000 * events)
    assert "sqlite-fts by what it took in run scaling" in refusal(5 * GB, stages=["1M"])
    assert refusal(6 * GB, stages=["1M"]) is None
    assert refusal(5 * GB, stages=["1M"], systems=["sqlite-btree"]) is None


def test_earlier_agents_runs_count_for_agents(refusal, home, tmp_path):
    measured_before(home, crowd, tmp_path, lengths=[100], disk=lambda agents, _: MB * agents)
    assert "by what it took in run agents" in refusal(5 * GB, suite="agents")
    assert refusal(5 * GB, suite="agents", systems=[{"use": "sqlite-fts", "until": "1k"}]) is None


@pytest.mark.parametrize(
    "keys",
    [
        {"disk": lambda _, events: min(10_000 * events, 200 * MB)},
        {"disk": lambda _, events: 10_000 * events, "cell": {"state": "stopped"}},
        {"disk": lambda _, events: 10_000 * events, "cell": {"settings": {"another": 1}}},
    ],
)
def test_a_run_that_levelled_off_stopped_or_differed_is_not_carried_on(refusal, home, tmp_path, keys):
    measured_before(home, scaling, tmp_path, **keys)
    assert refusal(500 * MB, stages=["1M"]) is None


def test_reserved_blocks_are_not_counted_as_free(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result((4096, 4096, 100, 80, 20, 0, 0, 0, 0, 255)))
    assert free_disk.free_bytes(tmp_path) == 20 * 4096


def test_the_check_can_be_switched_off(refusal, monkeypatch):
    monkeypatch.setenv(free_disk.NO_CHECK, "1")
    assert refusal(0, stages=["1M"]) is None


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
@pytest.mark.parametrize("from_file", [False, True])
def test_the_command_exits_with_2_and_leaves_no_run(home, tmp_path, monkeypatch, flags, from_file):
    monkeypatch.setattr(free_disk, "free_bytes", lambda _: 5000)
    (events := tmp_path / "events.jsonl").write_text("".join(f'{{"text": "note {n}"}}\n' for n in range(100)))
    sizes = ["--workload", str(events)] if from_file else ["--stages", "100"]
    result = CliRunner().invoke(app, ["run", "--system", "null", *sizes, *flags])
    assert result.exit_code == 2 and "for the spool of" in result.output and "preparing" not in result.output
    with home.open_database() as database:
        assert not database.run_ids()


def test_the_rest_worker_reports_it_as_bad_input(home, monkeypatch):
    from memcurve.server import worker
    from memcurve.server.lab import Lab
    from memcurve.server.settings import Policy

    finished = []
    monkeypatch.setattr(free_disk, "free_bytes", lambda _: 5000)
    # Neither may touch the test's own signals or standard input.
    monkeypatch.setattr(worker, "_stop_with_the_server", lambda: None)
    monkeypatch.setattr(worker.signal, "signal", lambda *_: worker.signal.SIG_DFL)
    with home.open_database() as database:
        lab = Lab(home, database, Policy.from_environment())
        monkeypatch.setattr(type(lab.queue), "finish", lambda _, *said, **keys: finished.append((*said, keys)))
        worker._execute(lab, "run", b'{"systems": ["null"], "stages": [100]}')
    ((_, state, message, keys),) = finished
    assert (state, keys) == ("failed", {"bad_input": True}) and "5 kB free" in message


@pytest.mark.parametrize(
    "keys", [{"stages": [2000]}, {"suite": "agents", "options": {"agents": [1, 100], "events_per_agent": 20}}]
)
def test_the_bounds_lie_below_a_real_spool(tmp_path, keys):
    plan = checked_plan({"systems": ["null"], "queries": 1} | keys, tmp_path)
    script, _, _ = prepare_inputs(plan, tmp_path, Progress())
    lines = script.spool.read_bytes().splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    (least,) = least_disk.least_spool(plan, least_disk.planned_starts(plan)).values()
    assert 0.5 < least / script.spool.stat().st_size < 0.95
    assert sum(map(len, texts)) > least_disk.LEAST_SYNTHETIC_TEXT_BYTES * len(texts)
    assert len(set(texts)) > least_disk.LEAST_DISTINCT_SHARE * len(texts)
    assert all(
        len(line) - len(json.dumps(text)) >= free_disk.LEAST_LINE_BYTES for line, text in zip(lines, texts, strict=True)
    )
