"""The SQL designs against a plain-Python model, and the plans of the statements that they run."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone

import pytest

from memcurve_adapters.manifest import ManifestError
from memcurve_adapters.memory import Query, RefusalError
from memcurve_contract.wire import Event, Filter
from tests.adapters.in_process import POSTGRES, SQLITE, connect, opened, running_postgres

START = datetime(2025, 3, 1, tzinfo=UTC)
# None is part of another, shares its stem, or is a stop word, so every design matches them alike.
WORDS = ["falcon", "granite", "harbour", "lantern", "meadow", "quartz", "tundra", "walnut"]
PAIRS = [("team", "red"), ("team", "red\0dish"), ("team", ""), ('a "b".c', "50%\\"), ("ç\0", "\1"), ("ç", "\1")]
DESIGNS = [pytest.param(name, {}, id=name) for name in (*SQLITE, *POSTGRES)]
DESIGNS.append(pytest.param("pg-hybrid", {"layout": "per_agent"}, id="pg-hybrid-per-agent"))


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("postgres")) as address:
        yield address


@pytest.fixture
def design(request, tmp_path):
    with ExitStack() as stack:

        def start(name, **params):
            server = request.getfixturevalue("postgres") if name in POSTGRES else None
            return stack.enter_context(opened(name, tmp_path, server, **params))

        yield start


def note(number, text, **fields):
    usual = {"time": START + timedelta(minutes=number), "session": f"s{number // 10}", "source": "user"}
    return Event(id=f"e{number}", text=text, **usual | fields)


def ask(memory, text, k=10, limits=None, agent="a"):
    return [hit.event_ids[0] for hit in memory.retrieve(agent, Query(text, k, START, limits))]


def listed(memory, agent):
    found, cursor = [], None
    while True:
        page = memory.list_memories(agent, cursor)
        found += [(one.event_ids[0], one.text) for one in page.memories]
        if (cursor := page.cursor) is None:
            return found


def a_time(chance):
    zone = timezone(timedelta(hours=chance.randint(-5, 5)))
    return (START + timedelta(microseconds=chance.randrange(6))).astimezone(zone)


def an_event(chance):
    text = chance.choice([" ", ", ", "\0"]).join(chance.sample(WORDS, chance.randint(1, 4)))
    metadata = dict(chance.sample(PAIRS, chance.randint(0, 3)))
    return note(chance.randrange(40), chance.choice([text, text.upper()]), time=a_time(chance), metadata=metadata)


def a_filter(chance):
    every = {"session": f"s{chance.randrange(4)}", "after": a_time(chance), "before": a_time(chance)}
    every["metadata"] = dict(chance.sample(PAIRS, chance.randint(0, 2)))
    return Filter(**dict(chance.sample(list(every.items()), chance.randint(0, 2))))


def admits(limits, event):
    return (
        limits.session in (None, event.session)
        and (not limits.after or limits.after <= event.time)
        and (not limits.before or event.time < limits.before)
        and all(event.metadata.get(key) == value for key, value in (limits.metadata or {}).items())
    )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "params"), DESIGNS)
def test_filter_count_list_and_forget_agree_with_a_model(design, name, params):
    memory, chance, counts = design(name, **params), random.Random(0), set()
    model = {"Ann": {}, "ann": {}}
    for step in range(40):
        agent = chance.choice(list(model))
        held, events = model[agent], [an_event(chance) for _ in range(8)]
        if step % 17 == 16:
            memory.clear(agent)
            held.clear()
        elif step % 4 == 3:
            ids = [event.id for event in events]
            assert memory.forget(agent, ids) == len([gone for gone in ids if held.pop(gone, None)])
        else:
            memory.store(agent, events)
            for event in events:
                held.setdefault(event.id, event)
        for agent, held in model.items():
            assert listed(memory, agent) == [(event.id, event.text) for event in held.values()]
            limits, words = a_filter(chance), chance.sample(WORDS, chance.randint(0, 2))
            admitted = [event for event in held.values() if admits(limits, event)]
            holding = {event.id: [word in event.text.lower() for word in words] for event in admitted}
            counts.add(count := memory.count(agent, " ".join(words), limits))
            assert count == sum(map(all, holding.values()))
            # Every event has some similarity to any question.
            found = [one for one in holding if any(holding[one]) or name.endswith(("hnsw", "hybrid"))]
            assert sorted(ask(memory, " ".join(words), 100, limits, agent)) == sorted(found)
    assert len(counts) > 8


@pytest.mark.parametrize("name", ["sqlite-btree", "pg-btree", "file-json", "file-jsonl", "file-vector"])
def test_a_list_gives_the_source_session_and_time_that_were_stored(design, name):
    memory, too_early = design(name), datetime(1, 1, 1, tzinfo=timezone(timedelta(hours=5)))
    events = [note(1, "falcon", source="web"), note(25, "walnut", time=START + timedelta(microseconds=7))]
    memory.store("a", [*events, note(3, "tundra", time=too_early)])
    *given, last = memory.list_memories("a", None).memories
    assert [(one.source, one.session, one.time) for one in given] == [(e.source, e.session, e.time) for e in events]
    assert (last.text, last.time) == ("tundra", None)


@pytest.mark.parametrize("name", ["sqlite-btree", "pg-btree"])
def test_a_scan_ranks_by_the_words_held_and_lists_in_pages(design, name):
    memory = design(name)
    texts = ["what is the", "a Report", "port of the ledger", "ledger ledger", *["filler"] * 2000]
    memory.store("a", [note(number, text) for number, text in enumerate(texts)])
    assert ask(memory, "What is the ledger's PORT?") == ["e2", "e1", "e3"]
    assert [text for _, text in listed(memory, "a")] == texts
    with pytest.raises(RefusalError, match="cursor"):
        memory.list_memories("a", "'; --")
    with pytest.raises(RefusalError, match="at most 500"):
        memory.count("a", " ".join(f"w{n}" for n in range(501)), None)


@pytest.mark.parametrize("name", ["sqlite-hybrid", "pg-hybrid"])
def test_fusion_adds_the_reciprocal_ranks_of_both_searches(design, name):
    memory = design(name, candidates=1, rrf_k=10)
    # To the stand-in model, "of" is a word like any other, and "Falcon" is not "falcon".
    memory.store("a", [note(0, "Falcon"), note(1, "of"), note(2, "walnut"), note(3, "tundra")])
    memory.store("b", [note(0, "walnut"), note(1, "tundra"), note(2, "meadow")])
    both = memory.retrieve("b", Query("walnut", 2, START))
    assert (both[0].text, [hit.score for hit in both]) == ("walnut", pytest.approx([2 / 11, 1 / 12]))
    assert ask(memory, "falcon walnut walnut", 2) == ["e2", "e0"]


def fill(memory, events=2000):
    """After a scratch agent, as in a cell, whose statistics must not mislead the planner."""
    memory.store("scratch", [note(0, "a probe")])
    memory.settle("scratch")
    memory.clear("scratch")
    memory.settle("scratch")
    chance = random.Random(0)
    memory.store("a", [note(n, f"{' '.join(chance.sample(WORDS, 3))} tag{n}") for n in range(events)])
    memory.store("b", [note(0, "falcon")])
    assert memory.settle("a")


def plan_of(memory, call):
    """Of every statement that the call runs."""
    if hasattr(memory, "execute"):
        execute, ran = memory.execute, []
        memory.execute = lambda statement, values=None: ran.append((statement, values)) or execute(statement, values)
        call()
        del memory.execute
        return "\n".join(line for text, values in ran for (line,) in execute(f"EXPLAIN {text}", values))
    database, ran = memory._existing("a"), []
    database.set_trace_callback(ran.append)
    call()
    database.set_trace_callback(None)
    own = [text for text in ran if text.startswith("SELECT")]
    return "\n".join(row[-1] for text in own for row in database.execute(f"EXPLAIN QUERY PLAN {text}"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SQLITE, *POSTGRES])
def test_each_index_is_used_and_its_bytes_are_reported(design, name):
    memory = design(name)
    fill(memory)
    session, hour = Filter(session="s7"), Filter(after=START, before=START + timedelta(minutes=20))
    for index, limits in ("events_by_session", session), ("events_by_time", hour):
        assert index in plan_of(memory, lambda limits=limits: memory.count("a", "", limits))
        if name not in ("sqlite-fts", "pg-gin"):
            assert index in plan_of(memory, lambda limits=limits: ask(memory, "falcon", limits=limits))
    searching = plan_of(memory, lambda: ask(memory, "tag7 tag8"))
    assert ("search VIRTUAL TABLE INDEX 0:M" in searching) == (name in SQLITE[1:]), searching
    assert ("Index Scan on events_by_words" in searching) == (name in ("pg-gin", "pg-hybrid")), searching
    assert ("using events_by_embedding" in searching) == (name in ("pg-hnsw", "pg-hybrid")), searching
    by_id, in_order = ("events_pkey", "events_in_order") if name in POSTGRES else ("autoindex_events", "PRIMARY KEY")
    assert in_order in plan_of(memory, lambda: memory.list_memories("a", "1990"))
    held = {component.name: component.bytes for component in memory.snapshot_size(None).components}
    assert by_id in plan_of(memory, lambda: memory.forget("a", ["e5"]))

    assert 2001 * 30 < held["events"] < 2001 * 200
    assert (
        2001 * 37 * 4 < held["vectors"] < 2001 * 37 * 5 if name.endswith(("hnsw", "hybrid")) else "vectors" not in held
    )
    if name in POSTGRES:
        ((whole,),) = memory.execute("SELECT pg_total_relation_size('events')")
        assert sum(held.values()) - held["other pages"] - held["write-ahead log"] == whole


def test_settling_leaves_no_work_for_autovacuum_or_the_checkpointer(design):
    memory = design("pg-gin")
    fill(memory, 300)
    state = """
        SELECT gin_clean_pending_list('events_by_words'), reltuples, checkpoint_lsn
        FROM pg_class, pg_control_checkpoint() WHERE relname = 'events'
    """
    pending, rows, checkpoint = memory.execute(state).fetchone()
    assert (pending, rows) == (0, 301)
    memory.settle("b")
    assert memory.execute(state).fetchone()[2] == checkpoint
    memory.store("b", [note(1, "walnut")])
    assert memory.execute(state).fetchone()[0] > 0
    memory.settle("b")
    assert memory.execute(state).fetchone()[2] != checkpoint


@pytest.mark.slow
@pytest.mark.parametrize(
    ("params", "uses_hnsw", "is_short"),
    [
        ({"search": "index", "iterative_scan": "off"}, True, True),
        ({"search": "index", "layout": "per_agent"}, True, False),
        ({"search": "exact"}, False, False),
    ],
)
def test_hnsw_gives_short_results_under_a_narrow_filter_unless_it_scans_on(design, params, uses_hnsw, is_short):
    memory, one_in_a_hundred = design("pg-hnsw", **params), Filter(session="s7")
    fill(memory, 1000)
    assert ("Order By: (embedding" in plan_of(memory, lambda: ask(memory, "x", 5, one_in_a_hundred))) == uses_hnsw
    assert (len(ask(memory, "falcon", 5, one_in_a_hundred)) < 5) == is_short
    assert ("hnsw" in [part.name for part in memory.snapshot_size(None).components]) == uses_hnsw


def test_a_graph_that_pgvector_cannot_build_is_refused_at_the_start(design):
    with pytest.raises(ManifestError, match="twice m"):
        design("pg-hnsw", m=40)


def test_a_text_with_too_many_words_for_a_tsvector_is_refused_with_its_batch(design):
    memory = design("pg-gin")
    with pytest.raises(RefusalError, match="too long"):
        memory.store("a", [note(0, "falcon"), note(1, " ".join(f"word{n}" for n in range(120_000)))])
    assert listed(memory, "a") == []


@pytest.mark.slow
def test_a_second_start_and_a_lost_connection_find_what_was_stored(design, postgres):
    design("pg-hybrid").store("a", [note(0, "falcon")])
    memory = design("pg-hybrid", fresh=False, ef_search=77)
    with connect(postgres) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(%s, 60000)", memory.execute("SELECT pg_backend_pid()").fetchone()
        )
    with pytest.raises(Exception, match="connection"):
        ask(memory, "falcon")
    assert ask(memory, "falcon") == ["e0"]
    assert memory.execute("SHOW hnsw.ef_search").fetchone() == ("77",)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("sqlite-fts", {"open_databases": 2}),
        ("file-vector", {}),
        pytest.param("pg-hybrid", {"layout": "per_agent"}, marks=pytest.mark.slow),
    ],
)
def test_stores_and_reads_on_many_threads_lose_nothing_while_another_agent_comes_and_goes(design, name, params):
    memory = design(name, **params)

    def write(number):
        agent = "ab"[number % 2]
        memory.store(agent, [note(number, f"falcon{number}x")])
        assert f"e{number}" in ask(memory, f"falcon{number}x", 60, agent=agent)

    def come_and_go():
        for number in range(3):
            memory.store("c", [note(number, "walnut")])
            assert name == "file-vector" or memory.settle("c")
            memory.clear("c")

    with ThreadPoolExecutor(8) as threads:
        for call in [threads.submit(come_and_go), *(threads.submit(write, number) for number in range(60))]:
            call.result()
    assert [len(listed(memory, agent)) for agent in "abc"] == [30, 30, 0]


@pytest.mark.slow
def test_a_store_that_ends_during_another_agents_settle_is_left_to_settle(design, monkeypatch):
    memory, statements = design("pg-gin"), []
    execute = memory.execute

    def watched(statement, values=None):
        statements.append(statement.split()[0])
        done = execute(statement, values)
        if statements in (["VACUUM"], ["VACUUM", "INSERT", "CHECKPOINT"]):
            memory.store("b", [note(len(statements), "falcon")])
        return done

    monkeypatch.setattr(memory, "execute", watched)
    memory.settle("a")
    assert statements == ["VACUUM", "INSERT", "CHECKPOINT", "INSERT"]
    memory.settle("b")
    assert statements[4:] == ["VACUUM", "CHECKPOINT"]


@pytest.mark.slow
def test_calls_that_come_one_at_a_time_keep_one_server_process(design):
    memory = design("pg-gin")
    assert len({memory.execute("SELECT pg_backend_pid()").fetchone() for _ in range(200)}) == 1
    assert memory._pool.get_stats()["pool_size"] == 1
