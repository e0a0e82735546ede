import asyncio

import pytest
from aiohttp import web

from memcurve_suites.api import CellFailedError
from memcurve_suites.load.samples import LoadTrial, PartEnd
from tests.load.server import Server
from tests.load.trials import STAGE, measure, trial

AT_RATE = "mix=read;rate=500"
BEFORE_THE_LOAD = 27
"""Queries: four to see that it is fresh, twenty at rest, and three for the drain's pace."""


def under_load(respond, calls=100):
    async def fault(server):
        return respond() if BEFORE_THE_LOAD < server.queries <= BEFORE_THE_LOAD + calls else None

    return fault


@pytest.fixture(autouse=True)
def never_too_busy(monkeypatch):
    """Here the server's thread takes turns with the generator's, which would read as the generator's limit."""
    monkeypatch.setattr("memcurve_suites.load.trial_figures._BUSY_SHARE", 2)


@pytest.fixture
def passing(monkeypatch):
    """Whether a rate passes on a busy machine must not decide whether writes are looked for."""
    monkeypatch.setattr(
        "memcurve_suites.load.protocol.bracket", lambda trials: type("Found", (), {"passed": trial(20)})
    )


def test_a_sound_system_keeps_its_recall_and_every_write_is_counted(tmp_path):
    server = Server(token="secret")
    cell = measure(server, tmp_path, mixes=["read", "mixed", "write"], concurrency=[2], trial_calls=100)
    at_rest = cell.rows["all", "recall@10"].value
    assert 0 < at_rest == cell.rows[AT_RATE, "recall@10"].value == cell.rows[AT_RATE, "recall_at_rest"].value
    assert {one.outcomes.strip(".") for one in cell.trials} == {""}
    writes = {one.mix: one.kinds.count("w") for one in cell.trials if one.rate}
    assert writes == {"read": 0, "mixed": 20, "write": 100}
    (events,) = filter(None, server.events.values())
    assert len({event["id"] for event, _, _ in events}) == STAGE + cell.rows["all", "events_written"].value
    assert not any(one.grown for one in cell.trials if one.mix == "read")


def test_hits_that_are_shed_under_load_show_beside_recall_at_rest(tmp_path):
    rows = measure(Server(under_load(lambda: web.json_response({"hits": []}))), tmp_path).rows
    assert rows[AT_RATE, "recall@10"].value == 0 == rows[AT_RATE, "error_rate"].value
    assert rows[AT_RATE, "recall_at_rest"].value > 0


@pytest.mark.parametrize(
    ("respond", "said"),
    [
        (lambda: web.Response(status=429), "50 refused with 429"),
        (lambda: web.Response(status=500, text="no"), "50 failed; the first: POST /v1/retrieve answered 500: no"),
        (lambda: web.Response(text="{"), "broke the contract"),
    ],
)
def test_bad_replies_fail_the_rate(tmp_path, respond, said):
    rows = measure(Server(under_load(respond, 50)), tmp_path).rows
    assert rows[AT_RATE, "error_rate"].value == 0.5 and said in rows[AT_RATE, "error_rate"].note
    assert rows[AT_RATE, "target_met"].value == 0 and rows["mix=read", "max_rate_per_s"].value is None


def test_a_system_that_never_recovers_is_a_result_with_its_trial_kept(tmp_path):
    cell = measure(Server(under_load(lambda: web.Response(status=503), 10**6)), tmp_path, timeout_s=0.2)
    assert cell.failure.outcome == "stopped" and str(cell.failure).startswith("it collapsed under load")
    assert cell.rows[AT_RATE, "error_rate"].value == 1 and cell.rows["mix=read", "failed_rate_per_s"].value == 500


@pytest.mark.slow
def test_a_system_that_its_own_growth_has_slowed_has_not_collapsed(tmp_path):
    async def scans(server):
        await asyncio.sleep(sum(map(len, server.events.values())) / 10_000)

    cell = measure(Server(scans), tmp_path, timeout_s=5, mixes=["write"], rates=[5000], p99_ms=1, trial_writes=900)
    assert cell.failure is None and cell.trials[-1].drain_s is not None


def test_a_budget_ends_a_long_trial_and_no_figure_is_made_of_it(tmp_path):
    stop = CellFailedError("it used up its time budget of 1 s", "stopped")
    server = Server(under_load(lambda: server.cell.client.abort(stop)))
    cell = measure(server, tmp_path, rates=[1], trial_s=600)
    assert cell.failure is stop and not cell.trials and server.queries < BEFORE_THE_LOAD + 100


def test_writes_end_at_their_bound(tmp_path):
    own = {"mixes": ["write"], "concurrency": [1], "trial_writes": 100, "max_writes": 150}
    cell = measure(Server(), tmp_path, **own)
    assert cell.rows["all", "events_written"].value == 105
    assert "max_writes" in cell.rows["concurrency=1;mix=write", "throughput_per_s"].note


def lagging_once_loaded(queries):
    async def fault(server):
        # The writes at rest come after the search, and the probes after those have been asked for.
        resting = any(getattr(sample, "trial", "") == "load-rest" for sample in server.cell.samples)
        server.late_queries = queries if resting else 0

    return Server(fault)


@pytest.mark.slow
def test_a_late_write_is_polled_until_it_shows(tmp_path, passing):
    cell = measure(lagging_once_loaded(12), tmp_path, findable_writes=1, findable_s=1, findable_timeout_s=60)
    (probe,) = cell.trials[-1].probes
    assert probe.outcome == "found" and 0 < probe.absent_ms < probe.ms
    assert cell.rows["mix=read", "findable_ms_p50"].value == probe.ms


def test_writes_are_looked_for_at_a_rate_that_the_writes_left_allow(tmp_path, passing):
    own = {"mixes": ["write"], "trial_writes": 100, "max_writes": 200, "findable_writes": 1, "findable_s": 0.2}
    last = measure(Server(), tmp_path, findable_timeout_s=30, **own).trials[-1]
    assert (last.purpose, last.rate) == ("findable", 3)


@pytest.mark.slow
def test_a_write_that_never_shows_is_its_own_outcome(tmp_path, passing):
    rows = measure(lagging_once_loaded(10**9), tmp_path, findable_writes=1, findable_s=1, findable_timeout_s=0.2).rows
    assert rows["mix=read", "findable_ms_p50"].outcome == "timeout" and rows["mix=read", "unfound_share"].value == 1


def test_what_cannot_be_found_at_rest_is_not_measured_under_load(tmp_path):
    async def blind_after_the_search(server):
        if any(isinstance(sample, PartEnd) for sample in server.cell.samples):
            return web.json_response({"hits": []})
        return None

    cell = measure(Server(blind_after_the_search), tmp_path, findable_writes=5)
    row = cell.rows["mix=read", "findable_ms_p50"]
    assert row.outcome == "not_measurable" and "at rest either" in row.note
    assert not [one for one in cell.samples if isinstance(one, LoadTrial) and one.probes]


def test_hits_without_ids_keep_their_recall_among_the_notes_that_the_load_wrote(tmp_path):
    class Nameless(Server):
        def hits(self, body):
            return [{"text": hit["text"]} for hit in super().hits(body)]

    sound, nameless = (measure(kind(), tmp_path, mixes=["read", "mixed"]).rows for kind in (Server, Nameless))
    for name in ("all", AT_RATE):
        assert nameless[name, "recall@10"].value == sound[name, "recall@10"].value > 0
    assert nameless["mix=mixed;rate=500", "recall@10"].value > 0


def test_hits_that_cannot_be_traced_under_load_give_no_recall_there(tmp_path):
    rows = measure(Server(under_load(lambda: web.json_response({"hits": [{"text": "Who knows?"}]}))), tmp_path).rows
    assert rows[AT_RATE, "recall@10"].outcome == "not_measurable"
    assert rows[AT_RATE, "recall_at_rest"].value > 0
