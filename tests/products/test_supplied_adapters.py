"""The adapters of the products that are built from source, against stand-ins for the replies that real builds gave."""

import json
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest

from memcurve_adapters.host import describe
from memcurve_adapters.loading import load_memory_class
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Query, RefusalError, Setup
from memcurve_adapters.products.programs import ProgramError
from memcurve_adapters.variables import UsageError
from memcurve_contract.wire import Event
from tests.adapters.serving import served

NOW = datetime(2025, 3, 1, 9, tzinfo=UTC)
QUERY = Query("bees", 3, NOW)
TREE_RING = """#!/bin/sh
echo "$*" >>"$0.calls"
case "$*" in
  --version) echo tree-ring 0.13.0 ;;
  *" init") mkdir "$2" ;;
  *secret) echo "secret-like memory is blocked by policy" >&2; exit 2 ;;
  *crash) echo "database is locked" >&2; exit 2 ;;
  *" recall "*) echo '[{"score": 0.6, "memory": {"summary": "Ann", "source": {"type": "agent", "ref": "e1"}}},
    {"score": 0.5, "memory": {"summary": "Consolidated 1", "source": {"type": "consolidation", "ref": "daily"}}}]' ;;
esac
"""


def events(*texts, **fields):
    usual = {"time": NOW, "session": "s1", "source": "user"}
    return [Event(id=f"e{number}", text=text, **usual | fields) for number, text in enumerate(texts, 1)]


def opened(name, folder, **params):
    manifest = packaged_systems()[name]
    memory = load_memory_class(manifest.folder)(Setup(folder, manifest.settings(params)))
    assert sorted(describe(name, memory).capabilities) == sorted(manifest.capabilities)
    return closing(memory)


@contextmanager
def at_stand_in(name, folder, **replies):
    """Each route, by its last word, gives its replies in turn: data, or a status and headers."""
    calls = []

    def answer(method, path, headers, body):
        if (route := urlsplit(path).path.rpartition("/")[2]) == "health":
            return 200, {}, {"version": "1"}
        calls.append((path, headers, json.loads(body or "null")))
        reply = replies[route].pop(0)
        return (*reply, {"error": "no"}) if isinstance(reply, tuple) else (200, {}, {"data": reply})

    with served(answer) as url, opened(name, folder, url=url) as memory:
        yield memory, calls


def test_memforge_waits_out_a_rate_limit_and_settles_once_nothing_is_left_to_consolidate(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCURVE_SERVER_TOKEN", "open")
    replies = {
        "add": [(429, {"Retry-After": "0"}), {"id": "1"}, (400, {})],
        "stats": [{"last_seen": seen} for seen in ("1970-01-01", "2025-03-01", "2025-03-01")],
        "consolidate": [{"hot_rows_processed": 500}, {"hot_rows_processed": 0}],
    }
    with at_stand_in("memforge", tmp_path, **replies) as (memory, calls):
        memory.store("ann", events("Ann keeps bees."))
        path, headers, body = calls[1]
        assert (path, headers["Authorization"]) == ("/memory/ann/add", "Bearer open")
        assert (body["metadata"]["event_id"], body["occurred_at"]) == ("e1", NOW.isoformat())
        with pytest.raises(RefusalError):
            memory.store("ann", events(""))
        assert [memory.settle(agent) for agent in ("unknown", "ann", "ann")] == [True, False, True]


def test_a_memforge_hit_names_its_events_and_an_unsummarised_one_fails_the_extracting_variant(tmp_path):
    sources = {"_source_metadata": [{"event_id": "e1"}, {"event_id": "e2"}]}
    modes = ("summarize", "concat")
    found = [[{"content": "Bees.", "rank": 0.5, "metadata": sources | {"consolidation_mode": m}}] for m in modes]
    with at_stand_in("memforge-extract", tmp_path, query=found) as (memory, calls):
        assert [hit.event_ids for hit in memory.retrieve("ann", QUERY)] == [["e1", "e2"]]
        assert calls[0][0] == "/memory/ann/query?q=bees&limit=3"
        with pytest.raises(RuntimeError, match="unsummarised"):
            memory.retrieve("ann", QUERY)


def test_tencentdb_maps_the_ids_that_it_is_given_and_forgets_by_them(tmp_path):
    replies = {
        "add": [{"accepted_ids": ["msg-a", "msg-b"]}],
        "search": [{"messages": [{"id": "msg-b", "content": "Bees.", "score": 0.4}]}],
        "delete": [{"deleted_count": 1}],
    }
    with at_stand_in("tencentdb", tmp_path, **replies) as (memory, calls):
        memory.store("ann", events("Violins.", "Bees.", source="web", time="2025-03-01T11:00:00+02:00"))
        assert calls[0][2]["messages"][0] == {
            "role": "user",
            "content": "Violins.",
            "timestamp": "2025-03-01T09:00:00Z",
        }
        assert [hit.event_ids for hit in memory.retrieve("ann", QUERY)] == [["e2"]]
        assert [memory.forget("ann", ["e2"]) for _ in range(2)] == [1, 0]
        assert calls[-1][2] == {"team_id": "memcurve", "agent_id": "ann", "user_id": "ann", "message_ids": ["msg-b"]}


def test_a_tencentdb_clear_that_deletes_nothing_is_an_error_and_a_busy_pipeline_has_not_settled(tmp_path):
    replies = {
        "query": [{"messages": [{"id": "msg-a"}]}],
        "delete": [{"deleted_count": 0}],
        "status": [{"l1": {"idle": False}}],
    }
    with at_stand_in("tencentdb-extract", tmp_path, **replies) as (memory, _):
        assert not memory.settle("ann")
        with pytest.raises(RuntimeError, match="deleted none"):
            memory.clear("ann")


def test_some_other_server_at_the_url_stops_the_start(tmp_path):
    with served(lambda *_: (404, {}, {})) as url, pytest.raises(UsageError, match="Start it, or correct url"):
        opened("tencentdb", tmp_path, url=url)


def test_tree_ring_gets_text_after_its_flags_and_a_refusal_is_told_from_a_failure(tmp_path):
    (program := tmp_path / "tree-ring").write_text(TREE_RING)
    program.chmod(0o755)
    with opened("tree-ring", tmp_path, path=str(program)) as memory:
        assert memory.retrieve("ann", QUERY) == []
        memory.store("ann", events("--help"))
        assert (tmp_path / "tree-ring.calls").read_text().endswith("--source-ref=e1 --session-id=s1 -- --help\n")
        assert [hit.event_ids for hit in memory.retrieve("ann", QUERY)] == [["e1"], []]
        for text, error in ("secret", RefusalError), ("a\0b", RefusalError), ("crash", ProgramError):
            with pytest.raises(error):
                memory.store("ann", events(text))
