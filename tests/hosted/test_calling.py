"""Waiting, retrying and paging, in process."""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Query, Setup
from memcurve_adapters.products.hosted import calling, memory
from memcurve_adapters.products.hosted.calling import Deadline, PatientClient, ServiceError, every
from memcurve_adapters.variables import UsageError
from memcurve_contract import retrying
from memcurve_contract.wire import Event
from tests.adapters.serving import event, served
from tests.hosted.stand_ins.memstate import Memstate
from tests.hosted.stand_ins.service import KEY


@pytest.fixture
def pauses(monkeypatch):
    """Time passes only by these."""
    slept = []
    clock = SimpleNamespace(monotonic=lambda: 1 + sum(slept), sleep=slept.append, time=time.time)
    monkeypatch.setattr(calling, "time", clock)
    monkeypatch.setattr(memory, "time", clock)
    monkeypatch.setattr(retrying, "time", clock)
    return slept


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("MEMCURVE_MEMSTATE_KEY", KEY)
    monkeypatch.setenv("MEMCURVE_CELL", f"memcurve{'a' * 16}")
    stand_in = Memstate()
    with served(stand_in) as stand_in.url:
        yield stand_in


def client_of(service, folder, **params):
    manifest = packaged_systems()["memstate"]
    setup = Setup(folder, manifest.settings({"endpoint": service.url} | params))
    return closing(load_memory_class(manifest.folder)(setup))


def answered(method, *replies, wait_s=1000):
    """The status that the caller gets, and how many calls that took."""
    left = list(replies)
    with served(lambda *_: (*left.pop(0), {})) as url, PatientClient(Deadline(wait_s), direct=True) as http:
        return http.request(method, url, follow_redirects=True).status_code, len(replies) - len(left)


def test_a_429_is_waited_out_for_as_long_as_it_says_or_else_ever_longer(pauses):
    headers = [{"Retry-After": "7"}, {}, {"Retry-After": "soon"}, {"Retry-After": "nan"}]
    headers.append({"Retry-After": format_datetime(datetime.now(UTC) + timedelta(seconds=600), usegmt=True)})
    assert answered("POST", *((429, one) for one in headers), (200, {})) == (200, 6)
    assert pauses[:4] == [7, 1, 2, 4]
    assert 300 < pauses[4] <= 600


def test_a_quota_that_outlasts_the_deadline_is_an_error_at_once(pauses):
    with pytest.raises(TimeoutError, match="answers 429: the limit is 60 s"):
        answered("POST", (429, {"Retry-After": "3600"}), wait_s=60)
    assert pauses == []


def test_a_passing_fault_has_a_read_tried_three_times_and_a_write_once(pauses):
    assert answered("GET", (503, {}), (200, {})) == (200, 2)
    assert answered("GET", *[(503, {})] * 4) == (503, 3)
    assert answered("POST", (503, {}), (200, {})) == (503, 1)


def test_a_redirect_is_not_followed():
    assert answered("GET", (307, {"Location": "/elsewhere"}), (200, {})) == (307, 1)


def test_paging_that_goes_round_is_an_error():
    with pytest.raises(ServiceError, match="same page"):
        list(every(lambda cursor: ([1], "again")))


def test_indexing_is_polled_sparingly_and_given_up_when_it_does_not_advance(service, tmp_path, pauses):
    service.arrives_as = "stuck"
    with client_of(service, tmp_path, extract=True, wait_s=60) as client:
        client.store("ann", [Event(**event("e1", "Never indexed."))])
        service.calls.clear()
        assert not any(client.settle("ann") for _ in range(50))
        assert len(service.calls) == 1
        pauses.append(59)
        assert not client.settle("ann")
        pauses.append(2)
        with pytest.raises(TimeoutError, match="to index 1 more"):
            client.settle("ann")


def test_a_search_that_is_answered_with_nothing_is_an_error_and_no_abstention(service, tmp_path):
    with client_of(service, tmp_path) as client:
        client.store("ann", [Event(**event("e1", "Bees."))])
        service.blank = True
        with pytest.raises(ServiceError, match="no results"):
            client.retrieve("ann", Query("Bees.", 10, datetime.now(UTC)))


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("MEMCURVE_CELL", "memcurve", "would match what is not this cell's"),
        ("MEMCURVE_MEMSTATE_KEY", "", "MEMCURVE_MEMSTATE_KEY is not set"),
        ("MEMCURVE_MEMSTATE_KEY", "two\nlines", "^MEMCURVE_MEMSTATE_KEY is not one line of ASCII. Export it again.$"),
    ],
)
def test_a_bad_variable_is_refused_before_any_call(service, tmp_path, monkeypatch, variable, value, said):
    monkeypatch.setenv("MEMSTATE_API_KEY", KEY)
    monkeypatch.setenv("MEMCURVE_SWEEP", "1")
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=said):
        client_of(service, tmp_path)
    assert service.calls == []
