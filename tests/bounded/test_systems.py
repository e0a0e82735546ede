"""Both systems, with both kinds of key, behind the real host."""

import json
import random
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from memcurve_contract.check import check_service
from tests.adapters.serving import event, free_port, host_environment, hosted, served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.bounded.facts import FOLDERS, answers, cue, facts, file_of, saved, tell

BUDGET = 8192  # The ring is full after 583 events.
TOLD = facts(900)


@contextmanager
def started(name, home, keys="words"):
    settings = json.dumps({"state_bytes": BUDGET, "keys": keys})
    with (
        served(StandInEmbeddings()) as models,
        hosted(FOLDERS[name], home, settings=settings, models_url=f"{models}/v1") as running,
    ):
        yield running


@pytest.fixture(scope="module", params=[(n, keys) for n in FOLDERS for keys in ("words", "embeddings")], ids="-".join)
def system(request, tmp_path_factory):
    name, keys = request.param
    with started(name, tmp_path_factory.mktemp(name), keys) as running:
        yield running


@pytest.mark.slow
def test_it_passes_the_conformance_check(system):
    assert [finding for finding in check_service(system.url) if finding.verdict == "broken"] == []


def test_a_fact_among_few_is_found_by_its_cue(system):
    tell(system, "few", TOLD[:10])
    assert all(fact in [hit["text"] for hit in system.hits("few", cue(fact), 2)] for fact in TOLD[:10])


def test_the_state_is_constant_and_is_the_size_of_its_snapshot_while_the_payload_grows(system):
    states, payloads = set(), []
    for start, stop in (0, 1), (1, 100), (100, 900):
        tell(system, "growing", TOLD, start, stop)
        states |= {len(saved(system, "growing")), system.size("growing", "state"), system.size("growing", "snapshot")}
        payloads.append(system.size("growing", "payload"))
        assert system.size("growing", "index") == 8 * stop
    assert len(states) == 1 and states.pop() <= BUDGET
    assert payloads[0] < payloads[1] < payloads[2] == file_of(system, "growing", "events.jsonl").stat().st_size


def test_batches_and_snapshots_on_the_way_change_nothing(system):
    tell(system, "whole", TOLD)
    for start, stop, batch in (0, 333, 37), (333, 850, 200), (850, 900, 1):
        tell(system, "cut", TOLD, start, stop, batch)
        saved(system, "cut")
    assert saved(system, "cut") == saved(system, "whole")
    assert answers(system, "cut", TOLD) == answers(system, "whole", TOLD)


def test_ranking_is_unchanged_when_the_payload_is_scrambled(system):
    tell(system, "scrambled", TOLD)
    before, path = answers(system, "scrambled", TOLD), file_of(system, "scrambled", "events.jsonl")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    # All of one length, so the offsets still hold.
    shuffled = random.Random(0).sample(TOLD, len(TOLD))
    for row, text in zip(rows, shuffled, strict=True):
        row[1] = text[::-1]
    path.write_text("".join(f"{json.dumps(row, separators=(',', ':'))}\n" for row in rows))
    expected = [[hit | {"text": rows[int(hit["event_ids"][0][1:])][1]} for hit in hits] for hits in before]
    assert answers(system, "scrambled", TOLD) == expected != before


@pytest.mark.slow
def test_agents_hold_no_file_open_and_clearing_one_leaves_the_others(system):
    process = psutil.Process(system.process.pid)
    for number in range(40):
        tell(system, f"agent{number}", TOLD, number, number + 1)
        saved(system, f"agent{number}")
        assert system.ids(f"agent{number}", TOLD[number]) == [f"e{number}"]
    assert [file for file in process.open_files() if file.path.startswith(str(system.data))] == []
    system.post("clear", agent="agent1")
    assert (system.size("agent1"), system.ids("agent1", TOLD[1]), system.ids("agent10", TOLD[10])) == (0, [], ["e10"])
    assert not file_of(system, "agent1", "").exists()


@pytest.mark.slow
def test_a_store_that_fails_half_way_shifts_no_later_event(tmp_path):
    with started("fast-weights", tmp_path) as system:
        tell(system, "a", TOLD, 0, 5)
        payload, process = file_of(system, "a", "events.jsonl"), psutil.Process(system.process.pid)
        if not hasattr(process, "rlimit"):
            pytest.skip("needs Linux, to limit the size of a running process's files")
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (payload.stat().st_size + 20_000, limits[1]))
        events = [event(f"lost{n}", fact) for n, fact in enumerate(TOLD)]
        assert system.http.post("/v1/store", json={"agent": "a", "events": events}).status_code == 500
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        tell(system, "a", TOLD, 5, 10)
        assert [system.ids("a", TOLD[n], 1) for n in range(10)] == [[f"e{n}"] for n in range(10)]


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLDERS)
def test_a_restart_restores_the_last_snapshot_exactly_and_goes_on_as_if_unbroken(name, tmp_path):
    with started(name, tmp_path) as system:
        tell(system, "unbroken", TOLD)
        tell(system, "a", TOLD, 0, 700)
        unbroken, _ = saved(system, "unbroken"), saved(system, "a")
        before, sizes = answers(system, "a", TOLD), system.components()
        system.store("a", {"unsaved": "Killed before it settled."})
        system.store("never-saved", {"e0": TOLD[0]})
    with started(name, tmp_path) as system:
        assert (answers(system, "a", TOLD), system.components()) == (before, sizes)
        assert system.size() - system.size(kind="state") == system.bytes_in_files()
        tell(system, "a", TOLD, 700)
        system.process.terminate()
        system.process.wait()
    with started(name, tmp_path) as system:
        assert saved(system, "a") == unbroken
        assert answers(system, "a", TOLD) == answers(system, "unbroken", TOLD)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "change", "settings", "said"),
    [
        ("snapshot.bin", lambda held: held[:-1] + bytes([held[-1] ^ 1]), {}, "is damaged"),
        ("snapshot.bin", lambda held: b"", {}, "is no snapshot"),
        ("snapshot.bin", bytes, {"rate": 0.5}, "other settings than these (fast-weights, rate 0.5"),
        ("events.jsonl", lambda held: held[:-1], {}, "lacks some of its 5 events"),
    ],
)
def test_a_snapshot_that_would_answer_wrongly_is_refused_and_left_alone(file, change, settings, said, tmp_path):
    with started("fast-weights", tmp_path) as system:
        tell(system, "a", TOLD[:5])
        saved(system, "a")
    path = file_of(system, "a", file)
    path.write_bytes(change(path.read_bytes()))
    held, chosen = system.bytes_in_files(), json.dumps({"state_bytes": BUDGET} | settings)
    ended = subprocess.run(
        [sys.executable, "-m", "memcurve_adapters", FOLDERS["fast-weights"]],
        env=host_environment(port=free_port(), data=system.data, settings=chosen),
        capture_output=True,
        text=True,
        timeout=60,
    )
    last = ended.stderr.splitlines()[-1]
    assert ended.returncode and said in last and str(file_of(system, "a", "snapshot.bin")) in last
    assert system.bytes_in_files() == held


@pytest.mark.slow
def test_a_sweep_of_the_budget_gives_constant_state_beside_a_growing_payload(lab):
    run = lab.run(systems=[{"use": "fast-weights", "params": {"state_bytes": [4096, 143_360]}}, "sketch-ring"])
    assert run.status == 0, run.output
    for name, params, budget in [
        ("fast-weights", "state_bytes=4096", 4096),
        ("fast-weights", "state_bytes=143360", 143_360),
        ("sketch-ring", "", 143_360),
    ]:
        state, snapshot, payload = (
            [run.value(name, f"{kind}_bytes", params=params, stage=stage, repeat=1) for stage in (100, 200)]
            for kind in ("state", "snapshot", "payload")
        )
        assert 0.97 * budget < state[0] == state[1] <= budget
        assert snapshot == state and payload[0] < payload[1]
