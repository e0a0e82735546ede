"""Readings between stages, in one process, on a clock that only the system moves."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from memcurve_analysis.growth import LEVEL_BEFORE, across_stages
from memcurve_analysis.interim import InterimQueries, InterimSizes
from memcurve_analysis.results import Results
from memcurve_analysis.samples import IngestSample, QuerySample, WriteSample
from memcurve_contract import wire
from memcurve_contract.client import CallError, Timed
from memcurve_results.bundle import Bundle
from memcurve_suites.common import storing
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.script import prepare_script
from memcurve_suites.scaling.interim import marks_of
from memcurve_suites.scaling.protocol import Scaling
from memcurve_workloads.synthetic import SyntheticWorld
from tests.report.runs import System, make_run
from tests.suites.test_tracing_and_losses import Store

OPTIONS = CommonOptions(idle_s=0, batch=20, single_writes=10, warmups=2, structured=False, probe_s=0)
MARKS = [180, 320, 560]


def prepared(folder, stages):
    keys = {"queries": 12, "warmups": 2, "seed": 0, "spool": folder / "spool"}
    return prepare_script(SyntheticWorld(0), stages, advance=lambda _: None, **keys)


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("script"), [100, 1000])


class Clocked(Store):
    """An event takes a second to store, and a query or a report of its size takes a hundred."""

    now = 0.0

    def store_encoded(self, agent, events):
        self.now += len(events)
        return super().store_encoded(agent, events)

    def retrieve(self, request):
        self.now += 100
        return super().retrieve(request)

    def snapshot_size(self):
        self.now += 100
        return super().snapshot_size()

    def consolidate(self, agent):
        return Timed(wire.Done(), 1, None)


class Settling(Clocked):
    def __init__(self, seconds, busy_at=()):
        super().__init__(capabilities=["settle"])
        self.seconds, self.busy_at = seconds, set(busy_at)

    def settle(self, agent):
        self.now += self.seconds
        busy = self.stored in self.busy_at
        self.busy_at.discard(self.stored)
        return Timed(wire.SettleReply(settled=not busy), 1, None)


class Learning(Clocked):
    """Puts first what it has returned most, and gives no scores."""

    def __init__(self):
        super().__init__()
        self.returned = Counter()

    def rank(self, held, request):
        found = sorted(super().rank(held, request), key=lambda event: -self.returned[event.id])
        self.returned.update(event.id for event in found[: request.k])
        return found


@pytest.fixture
def measure(script, monkeypatch):
    def measure(store, *, readings=4, own_system=True, chats=False):
        monkeypatch.setattr(storing, "time", SimpleNamespace(perf_counter=lambda: store.now, sleep=lambda _: None))
        samples = []
        cell = SimpleNamespace(
            client=store,
            info=store.about,
            agent_salt="",
            timed=True,
            uses_embeddings=lambda: False,
            calls_chat_model=lambda: chats,
            record=samples.append,
            phase=lambda *_, **__: nullcontext(lambda _: None),
            **dict.fromkeys(("unmetered", "serving"), lambda *_: nullcontext()),
            **dict.fromkeys(("record_memory", "record_size", "finish_stage", "ensure_alive"), lambda *_: None),
        )
        options = OPTIONS.model_copy(update={"readings_per_tenfold": readings})
        Scaling(cell, script, 10, options, own_system=own_system).run()
        return lambda kind: [sample for sample in samples if isinstance(sample, kind)]

    return measure


def sized(samples):
    return [one.events for one in samples(InterimSizes) if not one.at_stage]


def test_a_tenfold_is_read_four_times_and_nothing_that_is_measured_changes(measure):
    read, plain = measure(Clocked()), measure(Clocked(), readings=0)
    assert sized(read) == MARKS and not plain(InterimSizes)
    assert [one.events for one in read(InterimQueries)] == [100, *MARKS, 1000]
    for kind in WriteSample, IngestSample, QuerySample:
        assert read(kind) == plain(kind)


def test_no_timed_query_can_be_answered_from_a_cache_or_put_a_question_into_one(measure):
    read, plain = Clocked(), Clocked()
    measure(read), measure(plain, readings=0)
    before = Counter(request.query for request in plain.searches)
    added = Counter(request.query for request in read.searches) - before
    # The one that is no new text is the warm-up which shows that asking changes nothing.
    assert len(added) > 25 and set(added.values()) == {1} and len(added.keys() & before.keys()) == 1


def test_a_system_that_learns_from_queries_is_only_weighed(measure):
    samples = measure(Learning())
    assert sized(samples) == MARKS and not samples(InterimQueries)


def test_a_system_that_calls_a_chat_model_is_only_weighed(measure):
    samples = measure(Clocked(), chats=True)
    assert sized(samples) == MARKS and not samples(InterimQueries)


def test_an_outside_service_and_a_system_that_consolidates_are_left_alone(measure):
    for samples in measure(Clocked(), own_system=False), measure(Clocked(capabilities=["consolidate"])):
        assert not samples(InterimSizes) and not samples(InterimQueries)


@pytest.mark.parametrize(("seconds", "marks"), [(1, MARKS), (40, [320]), (500, [])])
def test_settling_for_readings_is_on_the_clock_and_rationed(measure, seconds, marks):
    store = Settling(seconds)
    samples = measure(store)
    assert sized(samples) == marks
    assert samples(IngestSample)[-1].batched_s == 890 + (1 + len(marks)) * seconds <= 1.05 * (890 + seconds)


@pytest.mark.parametrize(("busy_at", "marks", "polls"), [(90, [], 1), (320, [180], 3)])
def test_a_backlog_gets_no_free_time(measure, busy_at, marks, polls):
    samples = measure(Settling(1, [busy_at]))
    assert sized(samples) == marks and samples(IngestSample)[-1].batched_s == 890 + polls


def test_a_query_that_fails_ends_the_timed_ones_and_not_the_cell(measure):
    class Failing(Clocked):
        def retrieve(self, request):
            if self.stored == MARKS[1]:
                raise CallError("POST /v1/retrieve answered 500", 1)
            return super().retrieve(request)

    samples = measure(Failing())
    assert [one.events for one in samples(InterimQueries)] == [100, MARKS[0]] and len(samples(IngestSample)) == 2


def test_a_run_as_short_as_the_demo_has_no_readings(tmp_path):
    assert not marks_of(prepared(tmp_path, [300, 1000, 3000]), CommonOptions())


@pytest.fixture(scope="module")
def curve():
    like = next(row for row in make_run([System("a")], (1000,), questions=1).rows if row.repeat)

    def rows(metric, stages, between):
        ends = [
            replace(like, metric=metric, stage=size, events=size, value=stages(size))
            for size in (1000, 10_000, 100_000)
        ]
        return ends + [
            replace(end, metric=f"interim_{metric}", slice=f"events={size}", value=between(size))
            for size in (1000, 2000, 3000, 6000, 10_000, 18_000, 32_000, 56_000, 100_000)
            for end in [next(end for end in ends if end.events >= size)]
        ]

    return rows


def test_quicker_queries_tell_the_law_and_the_bend_and_the_stages_its_slope(curve):
    def time(size):
        return max(size, 5000) / 1000

    fit, bend = across_stages(curve("retrieve_ms_p50", time, lambda size: time(size) / 2), 10)
    assert (fit.facts.law, fit.n, fit.value) == ("linear", 9, pytest.approx(1 / 1000, rel=0.01))
    assert (bend.metric, bend.slice, bend.value, bend.facts.flags) == ("bend_events", fit.slice, 5000, (LEVEL_BEFORE,))


def test_queries_that_do_not_follow_the_stages_are_not_fitted(curve):
    (fit,) = across_stages(curve("retrieve_ms_p50", lambda size: size / 1000, lambda size: 1), 10)
    assert (fit.facts.law, fit.n) == ("linear", 3)


@pytest.mark.slow
def test_a_run_has_its_readings_and_verifies_without_text(lab):
    options = OPTIONS.model_dump(exclude_defaults=True)
    finished = lab.run(systems=["file-jsonl"], stages=[100, 1000], queries=6, no_text=True, options=options)
    assert lab.memcurve("verify", finished.out).status == 0
    results = Results.of(Bundle(finished.out))
    (series,) = results.series
    assert [events for events, _ in results.interim("disk_bytes", series)] == MARKS
    assert [events for events, _ in results.interim("retrieve_ms_p50", series)] == [100, *MARKS, 1000]
    assert results.growth("disk_bytes", series).facts.law == "linear"
    assert results.value("cpu_s", series, results.stages[-1], "phase=ingest") is not None
