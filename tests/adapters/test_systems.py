"""What sets each built-in system apart, with its adapter called directly."""

import unicodedata
from contextlib import ExitStack, closing
from datetime import datetime

import numpy as np
import psutil
import pytest

from memcurve_adapters.designs import sqlite
from memcurve_adapters.manifest import packaged_systems
from memcurve_adapters.memory import Query, Setup
from memcurve_adapters.systems.file_vector.adapter import FileVector
from memcurve_adapters.systems.recent.adapter import Recent
from memcurve_adapters.systems.sqlite_fts import adapter as sqlite_fts
from memcurve_contract.wire import Event
from tests.adapters.serving import TIME, event, hosted, served
from tests.adapters.stand_in_embeddings import StandInEmbeddings
from tests.conftest import missing


def store(memory, texts, agent="a", first=0):
    memory.store(agent, [Event(**event(str(position), text)) for position, text in enumerate(texts, first)])


def ask(memory, text, k=10, agent="a"):
    return memory.retrieve(agent, Query(text, k, datetime.fromisoformat(TIME)))


def ranking(memory, text, k=10, agent="a"):
    return [int(hit.event_ids[0]) for hit in ask(memory, text, k, agent)]


def sizes(memory):
    return {component.kind: component.bytes for component in memory.snapshot_size(None).components}


@pytest.fixture
def fts(tmp_path):
    with closing(sqlite_fts.SqliteFts(Setup(tmp_path, {"open_databases": 3}))) as memory:
        yield memory


@pytest.fixture
def vectors_from(tmp_path):
    with ExitStack() as stack:
        yield lambda embeddings: stack.enter_context(
            closing(FileVector(Setup(tmp_path, {}, f"{stack.enter_context(served(embeddings))}/v1")))
        )


def test_recent_gives_the_newest_first_and_stops_growing(tmp_path):
    recent = Recent(Setup(tmp_path, {"window": 3}))
    store(recent, ["same length"] * 3)
    full = sizes(recent)["payload"]
    store(recent, ["same length"] * 6, first=3)
    assert (ranking(recent, "anything", 2), ranking(recent, "anything")) == ([8, 7], [8, 7, 6])
    assert sizes(recent)["payload"] == pytest.approx(full, abs=1024)
    assert full > 3 * len("same length")


def test_fts_ranks_by_bm25_of_stems_and_gives_ties_to_the_earlier(fts):
    store(fts, ["the cat ran far away from home", "dogs running", "dogs running", "a dog", *["filler"] * 6])
    assert ranking(fts, "Which dog runs?") == [1, 2, 3]
    assert ranking(fts, "Which dog runs?", k=1) == [1]


def test_fts_counts_a_repeated_query_word_again(fts):
    store(fts, ["red", "blue", "green", "grey"])
    assert (ranking(fts, "blue red"), ranking(fts, "blue red blue")) == ([0, 1], [1, 0])


def test_fts_scores_do_not_depend_on_other_agents(fts):
    store(fts, ["red fox", "blue fox", "green frog"])
    alone = ask(fts, "red frog")
    store(fts, ["red red red"] * 50, agent="b")
    assert ask(fts, "red frog") == alone != []


@pytest.mark.parametrize("word", ["coração", unicodedata.normalize("NFD", "coração"), "память", "记忆", "स्मृति", "NOT"])
def test_fts_finds_words_in_any_script(fts, word):
    store(fts, ["cora o", f"um {word} aqui", "other"])
    assert ranking(fts, f"¿{word}?") == [1]


def test_fts_holds_more_agents_than_it_keeps_open(fts):
    handles = psutil.Process().num_fds()
    for number in range(20):
        store(fts, [f"note {number}"], agent=f"a{number}")
    assert [ask(fts, "note", agent=f"a{n}")[0].text for n in range(20)] == [f"note {n}" for n in range(20)]
    assert psutil.Process().num_fds() <= handles + 3 * 3


def test_fts_stores_text_once_and_settling_empties_its_log(fts):
    if sizes(fts)["payload"] is None:
        missing("needs an SQLite with dbstat")
    store(fts, ["lighthouse " * 1000] * 100)
    assert fts.settle("a")
    settled = sizes(fts)
    assert 1_100_000 < settled["payload"] < 1_300_000
    assert 0 < settled["index"] < 200_000
    assert settled["log"] == sum(path.stat().st_size for path in fts.setup.data.glob("*-shm"))


def test_fts_without_dbstat_reports_its_total_and_an_unknown_split(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_PAGE_BYTES", sqlite._PAGE_BYTES.replace("dbstat", "no_such_table"))
    with closing(sqlite_fts.SqliteFts(Setup(tmp_path, {"open_databases": 1}))) as fts:
        store(fts, ["a note"])
        held = sizes(fts)
        assert (held["payload"], held["index"]) == (None, None)
        assert held["other"] + held["log"] == sum(path.stat().st_size for path in tmp_path.iterdir())


@pytest.mark.slow
def test_fts_keeps_what_it_acknowledged_when_killed(tmp_path):
    folder = packaged_systems()["sqlite-fts"].folder
    with hosted(folder, tmp_path) as first:
        first.store("a", {"e1": "the lighthouse"})
    with hosted(folder, tmp_path) as second:
        assert second.size() == second.bytes_in_files()
        second.store("a", {"e1": "the lighthouse again"})
        assert [hit["text"] for hit in second.hits("a", "lighthouse")] == ["the lighthouse"]


@pytest.mark.parametrize(("dimension", "speaks_base64"), [(5, True), (1536, False)])
def test_vectors_rank_by_exact_cosine_in_any_dimension(vectors_from, dimension, speaks_base64):
    embeddings = StandInEmbeddings(dimension, speaks_base64)
    memory = vectors_from(embeddings)
    texts = [f"w{n % 7} " * (n % 5 + 1) + f"ü{n}" for n in range(60)]
    store(memory, texts[:45])
    store(memory, texts[45:], first=45)
    matrix, asked = np.array([embeddings.vector(text) for text in texts], float), embeddings.vector("w3 ü50")
    cosines = matrix @ asked / np.linalg.norm(matrix, axis=1) / np.linalg.norm(asked)
    hits = ask(memory, "w3 ü50")
    assert [hit.text for hit in hits] == [texts[row] for row in np.argsort(-cosines)[:10]]
    assert [hit.score for hit in hits] == pytest.approx(sorted(cosines)[::-1][:10], abs=1e-5)
    sent = [(request["model"], request["encoding_format"], len(request["input"])) for request in embeddings.requests]
    assert sent == [("default", "base64", count) for count in (45, 15, 1)]
    assert sizes(memory)["payload"] > sum(map(len, texts))


def test_equal_vectors_tie_and_the_earlier_event_wins(vectors_from):
    memory = vectors_from(StandInEmbeddings(383))
    store(memory, ["other", *["the same"] * 102])
    for word in "abcdefgh":
        assert ranking(memory, f"the same {word}", k=3) == [1, 2, 3]


def test_a_failed_embedding_or_a_changed_model_is_an_error_and_stores_nothing(vectors_from):
    embeddings = StandInEmbeddings()
    memory = vectors_from(embeddings)
    store(memory, ["first"])
    before = memory.snapshot_size(None)
    embeddings.failure = "out of quota"
    with pytest.raises(RuntimeError, match="out of quota"):
        store(memory, ["second"], first=1)
    embeddings.failure, embeddings.dimension = None, 8
    with pytest.raises(RuntimeError, match="model changed"):
        store(memory, ["second"], first=1)
    assert memory.snapshot_size(None) == before
