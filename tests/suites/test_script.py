import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcurve_suites.common import encoding
from memcurve_suites.common.id_mapping import IdMapping
from memcurve_suites.common.script import prepare_script
from memcurve_workloads.opening import open_workload
from memcurve_workloads.synthetic import SyntheticWorld


def prepare(workload, stages, folder, seed=0):
    return prepare_script(
        workload, stages, queries=20, warmups=3, seed=seed, spool=folder / "s", advance=lambda _: None
    )


def replay(script, stage, start=0, stop=10**9, size=7):
    batches = script.batches(stage, start, stop, size)
    return [(history, json.loads(event)["text"]) for history, events in batches for event in events]


@given(st.integers(0, 2**62), st.sets(st.tuples(st.integers(0, 2**24 - 1), st.integers(0, 2**40 - 1))))
def test_event_ids_never_collide(seed, places):
    assert len({IdMapping(seed).event_ids(history, [position])[0] for history, position in places}) == len(places)


@given(st.integers(0, 2**62), st.integers(0, 2**24 - 1), st.integers(0, 2**40 - 1))
def test_an_event_id_leads_back_to_its_place(seed, history, position):
    id_mapping = IdMapping(seed)
    assert id_mapping.locate(id_mapping.event_ids(history, [position])[0]) == (history, position)


def test_event_ids_do_not_sort_by_position_and_change_with_the_seed():
    ids = IdMapping(0).event_ids(0, range(10_000))
    assert 0.48 < sum(a < b for a, b in pairwise(ids)) / len(ids) < 0.52
    assert not set(ids) & set(IdMapping(1).event_ids(0, range(10_000)))


def test_stages_replay_each_event_once_and_in_order(tmp_path):
    lines = [{"agent": agent, "text": f"{agent}{n}\nmore"} for n in range(9) for agent in "ab" if agent == "a" or n < 4]
    (tmp_path / "events").write_text("".join(json.dumps(line) + "\n" for line in lines))
    script = prepare(open_workload(tmp_path / "events", None, tmp_path), [3, 9], tmp_path)
    first, second = script.stages
    assert [text[:2] for _, text in replay(script, first)] == ["a0", "a1", "a2", "b0", "b1", "b2"]
    assert [history for history, _ in replay(script, second)] == [0] * 6 + [1]
    assert replay(script, second, 0, 5) + replay(script, second, 5, 7, size=1) == replay(script, second)
    assert [stage.record.events for stage in script.stages] == [6, 13]


def test_a_fingerprint_follows_the_events_and_not_the_stages_before(tmp_path):
    def last(stages, seed):
        return prepare(SyntheticWorld(seed), stages, tmp_path, seed).stages[-1].record

    assert last([100, 1500], 0) == last([1500], 0)
    assert last([1500], 0).events_sha256 != last([1500], 1).events_sha256


@pytest.mark.slow
def test_several_processes_encode_the_same_bytes_as_one(tmp_path, monkeypatch):
    alone = prepare(SyntheticWorld(3, 0.5), [50, 3001], tmp_path).stages
    monkeypatch.setattr(encoding, "_EVENTS_WORTH_A_PROCESS", 900)
    monkeypatch.setattr(encoding.os, "cpu_count", lambda: 3)
    here, encode_here = [], encoding._encode_here
    monkeypatch.setattr(encoding, "_encode_here", lambda *args: here.append(len(args[-1])) or encode_here(*args))
    assert prepare(SyntheticWorld(3, 0.5), [50, 3001], tmp_path).stages == alone
    assert here == [50, 983]


def test_no_warm_up_is_one_of_the_questions(tmp_path):
    (stage,) = prepare(SyntheticWorld(0), [500], tmp_path).stages
    assert len(stage.warmups) == 3
    assert not {warmup.text for warmup in stage.warmups} & {question.text for question in stage.questions}
