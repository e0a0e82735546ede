"""What the qdrant system does alike on every engine."""

import pytest

from memcurve_contract.check import check_service
from tests.adapters.serving import TIME, event
from tests.backends.qdrants import fill, qdrant, settle

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["embedded", "stand-in", "server"])
def system(request, tmp_path_factory):
    with qdrant(request.param, tmp_path_factory.mktemp("qdrant")) as running:
        running.on = request.param
        yield running


def found(system, agent, **limits):
    hits = system.post("retrieve", agent=agent, query="note", k=10, time=TIME, filter=limits)["hits"]
    return sorted(hit["event_ids"][0] for hit in hits)


def test_every_call_works_before_anything_is_stored(system):
    assert system.hits("nobody", "anything") == []
    assert system.post("list", agent="nobody", cursor=None) == {"memories": [], "cursor": None}
    assert system.post("forget", agent="nobody", event_ids=["e"]) == {"forgotten": 0}
    assert system.post("clear", agent="nobody") == {}
    settle(system)


def test_it_passes_the_conformance_check(system):
    findings = check_service(system.url)
    assert [finding for finding in findings if finding.verdict == "broken"] == []
    assert {"isolation", "filter", "list", "forget", "idempotent"} <= {f.rule for f in findings if f.verdict == "held"}


def test_its_version_names_the_engine(system):
    name = "Qdrant Edge " if system.on == "embedded" else "Qdrant server "
    assert system.http.get("/v1/info").json()["version"].startswith(name)


def test_any_text_comes_back_unchanged_however_large_k_is(system):
    texts = {"empty": "", "nul": "before\0after", "emoji": "🤗\ufe0f ç", "long": "x" * 100_000, "quoted": '"\\\n'}
    system.store("texts", texts)
    for query in texts.values():
        assert {hit["event_ids"][0]: hit["text"] for hit in system.hits("texts", query, k=2**31 - 1)} == texts


def test_the_first_of_two_events_with_one_id_stays(system):
    system.post("store", agent="twice", events=[event("e", "first"), event("e", "second")])
    system.store("twice", {"e": "third"})
    assert [hit["text"] for hit in system.hits("twice", "third")] == ["first"]


def test_a_filter_takes_any_metadata_literally_and_times_to_the_microsecond(system):
    changes = {
        "dotted": {"metadata": {"a.b[0]": "🤗\0", "": ""}, "time": "1850-01-01T00:00:00Z"},
        "joined": {"metadata": {"a": "b=c"}, "time": "2025-01-01T02:00:00.000001+02:00"},
        "split": {"metadata": {"a=b": "c"}, "time": "9999-01-01T00:00:00Z"},
        "plain": {},
    }
    system.post("store", agent="odd", events=[event(name, "note") | change for name, change in changes.items()])
    for name in "dotted", "joined", "split":
        assert found(system, "odd", metadata=changes[name]["metadata"]) == [name]
    assert found(system, "odd", before="2025-01-01T00:00:00.000001Z") == ["dotted", "plain"]
    assert found(system, "odd", after="2025-01-01T00:00:00.000001Z") == ["joined", "split"]


def test_a_list_goes_through_its_pages_and_lacks_what_was_forgotten(system):
    texts = fill(system, "pages", 600)
    assert system.post("forget", agent="pages", event_ids=["e7", "e7", "never"]) == {"forgotten": 1}
    del texts["e7"]
    first = system.post("list", agent="pages", cursor=None)
    last = system.post("list", agent="pages", cursor=first["cursor"])
    assert last["cursor"] is None
    assert sorted((one["id"], one["text"]) for one in first["memories"] + last["memories"]) == sorted(texts.items())
    assert system.http.post("/v1/list", json={"agent": "pages", "cursor": "made up"}).status_code == 422
