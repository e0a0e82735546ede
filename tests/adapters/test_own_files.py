"""The designs that write their own files: their accounts, and what a kill in mid-write leaves."""

import shutil

import pytest

from memcurve_adapters.host import describe
from memcurve_contract.wire import Filter
from tests.adapters.in_process import FILES, SQLITE, opened
from tests.adapters.test_sql_designs import ask, listed, note


def size(memory, agent=None):
    return sum(part.bytes for part in memory.snapshot_size(agent).components if part.where == "disk")


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


@pytest.mark.parametrize("name", [*FILES, *SQLITE])
def test_reported_disk_is_exactly_the_files_and_the_agents_shares_add_up(name, tmp_path):
    with opened(name, tmp_path, fsync=True) as memory:
        assert (ask(memory, "anything"), listed(memory, "a"), size(memory, "a")) == ([], [], 0)
        assert list(tmp_path.iterdir()) == []
        texts = [f"note {n}\n" for n in range(1200)]
        memory.store("Ann", [note(n, text) for n, text in enumerate(texts)])
        memory.store("ann", [note(0, "one note")])
        assert [text for _, text in listed(memory, "Ann")] == texts
        in_files = sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file())
        assert size(memory, "Ann") + size(memory, "ann") == size(memory) == in_files
        for agent in ("Ann", "ann"):
            memory.clear(agent)
        assert (size(memory), list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize("name", ["file-jsonl", "file-json"])
def test_a_scan_ranks_by_the_words_held(name, tmp_path):
    with opened(name, tmp_path) as memory:
        texts = ["what is the", "a Report", "port of the ledger", "ledger ledger"]
        memory.store("a", [note(number, text) for number, text in enumerate(texts)])
        assert (ask(memory, "What is the ledger's PORT?"), ask(memory, "what?")) == (["e2", "e1", "e3"], ["e0"])


def test_filtering_after_the_search_sees_only_what_the_search_gave(tmp_path):
    with opened("file-vector-filter", tmp_path, overfetch=3) as memory:
        memory.store("a", [note(n, "same", metadata={"odd": str(n % 2)}) for n in range(20)])
        assert ask(memory, "same", 2, Filter(metadata={"odd": "1"})) == ["e1", "e3"]
        assert ask(memory, "same", 2, Filter(after=note(5, "").time)) == ["e5"]
        assert ask(memory, "same", 2, Filter(before=note(1, "").time)) == ["e0"]
        assert (ask(memory, "same", 2, Filter(session="s1")), ask(memory, "same", 4, Filter(session="s1"))) == (
            [],
            ["e10", "e11"],
        )


@pytest.mark.parametrize("acknowledged", [[], ["e0", "e1"]])
@pytest.mark.parametrize("name", ["file-jsonl", "file-vector"])
def test_an_append_cut_short_anywhere_loses_nothing_acknowledged(name, acknowledged, tmp_path):
    with opened(name, tmp_path) as memory:
        if acknowledged:
            memory.store("a", [note(0, "falcon"), note(1, "granite")])
        before = contents(tmp_path)
        memory.store("a", [note(2, "harbour ç"), note(3, "lantern")])
        after = contents(tmp_path)
        in_order = sorted(after, key=lambda path: [".jsonl", ".f32", ".u64"].index(path.suffix))
        for place, torn in enumerate(in_order):
            start, end = len(before.get(torn, b"")), len(after[torn])
            for cut in (start, start + 1, (start + end) // 2, end - 1, end):
                for path in in_order:
                    path.write_bytes(after[path] if in_order.index(path) < place else before.get(path, b""))
                torn.write_bytes(after[torn][:cut])
                kept = [event_id for event_id, _ in listed(memory, "a")]
                assert kept in (acknowledged, [*acknowledged, "e2"], [*acknowledged, "e2", "e3"])
                memory.store("a", [note(4, "meadow")])
                assert [event_id for event_id, _ in listed(memory, "a")] == [*kept, "e4"]
                assert all(ask(memory, text, 1) == [event_id] for event_id, text in listed(memory, "a"))


def test_a_document_is_durable_only_if_it_is_replaced_whole(tmp_path):
    for atomic in (True, False):
        with opened("file-json", tmp_path, atomic=atomic) as memory:
            memory.store("a", [note(0, "falcon")])
            ((path, first),) = contents(tmp_path).items()
            with path.open("rb") as old:
                memory.store("a", [note(1, "granite")])
                assert (old.read() == first) == atomic == ("durable" in describe("x", memory).capabilities)
    shutil.copy(path, tmp_path / "draft")
    with opened("file-json", tmp_path) as memory:
        assert (list(contents(tmp_path)), len(listed(memory, "a"))) == ([path], 4)
