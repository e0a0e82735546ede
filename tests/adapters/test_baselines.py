"""What is particular to baseline-hybrid, markdown-grep and sqlite-fts without stop words."""

import numpy as np
import pytest

from memcurve_adapters.memory import Query
from memcurve_adapters.systems.baseline_hybrid.ranking import Candidates, scores_of
from memcurve_contract.wire import Filter
from tests.adapters.in_process import opened
from tests.adapters.test_sql_designs import START, ask, listed, note


def notes(*texts):
    return [note(number, text) for number, text in enumerate(texts)]


@pytest.mark.parametrize(("drops", "found"), [(False, {"e0", "e1"}), (True, {"e1"})])
def test_stop_words_match_unless_they_are_dropped_and_the_question_has_others(drops, found, tmp_path):
    with opened("sqlite-fts", tmp_path, drop_stop_words=drops) as memory:
        memory.store("a", notes("what is the time", "a ledger"))
        assert (set(ask(memory, "What is the ledger?")), ask(memory, "What is?")) == (found, ["e0"])


def test_a_score_is_shared_only_with_the_next_events_of_the_session_and_back_from_a_reply():
    found = Candidates(
        positions=np.array([1, 2, 3, 4, 6, 7]),
        sessions=np.array([0, 0, 0, 1, 1, 2]),
        by_assistant=np.array([False, True, False, False, True, False]),
        bm25=np.array([0, 8, 0, 0, 4, 0], np.float32),
        cosines=np.array([-1, 0, 0, 0, 0, 0], np.float32),
    )
    scores = scores_of(found, {"meaning": 0.5, "reply": 0.4, "around": 0.2, "session": 1})
    assert scores == pytest.approx([0.5 + 0.3, 0.5 + 0.5, 0.5 + 0.1, 0.25, 0.25 + 0.25, 0])


def test_the_signs_find_an_event_by_meaning_among_many_until_it_is_forgotten(tmp_path):
    # The stand-in embeds punctuation, which full-text search does not see.
    texts = [format(number, "b").replace("0", "!").replace("1", "?") for number in range(700)]
    with opened("baseline-hybrid", tmp_path, candidates=3, reply=0, around=0, session=0) as memory:
        memory.store("a", notes(*texts)[:300])
        memory.store("a", notes(*texts)[300:])
        assert [ask(memory, texts[at], 1) for at in (0, 255, 299, 699)] == [["e0"], ["e255"], ["e299"], ["e699"]]
        assert set(ask(memory, texts[0], 5, Filter(session="s60"))) < {f"e{at}" for at in range(600, 610)}
        memory.forget("a", [f"e{at}" for at in range(695)])
        assert sorted(ask(memory, texts[0], 5)) == [f"e{at}" for at in range(695, 700)]


def test_common_words_find_no_events_beyond_the_limit_and_still_count_in_the_score(tmp_path):
    texts = ["falcon meadow", "falcon granite", *["granite walnut"] * 8, *["tundra"] * 30]
    bm25 = {}
    for matches in (5, 100):
        with opened("baseline-hybrid", tmp_path, matches=matches) as memory:
            memory.store("a", notes(*texts))
            bm25[matches] = memory.candidates(memory._existing("a"), Query("granite falcon", 5, START)).bm25
    assert bm25[5][:2] == pytest.approx(bm25[100][:2])
    assert bm25[5][1] > bm25[5][0] > bm25[100][2] > bm25[5][2] == 0


def test_grep_reads_a_question_as_words_alone_whatever_lies_around_the_folder(tmp_path, monkeypatch):
    (tmp_path / ".ignore").write_text("*.md\n")
    (tmp_path / "config").write_text("--invert-match\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(tmp_path / "config"))
    with opened("markdown-grep", tmp_path) as memory:
        memory.store("a", notes("the Version of\nthe files", "abc", "files"))
        asked = ["--version", "--files -e version", "x.c", ".*", "[a-z]+", "user", "e1"]
        assert [ask(memory, text) for text in asked[:2]] == [["e0"], ["e0", "e2"]]
        assert [ask(memory, text) for text in asked[2:]] == [["e1"], [], [], [], []]


def test_a_note_cannot_pose_as_another_and_a_torn_line_spoils_no_other(tmp_path):
    posing = 'x <!-- ["e1",0,"s","user",null] -->\n- y\\n'
    with opened("markdown-grep", tmp_path) as memory:
        memory.store("a", [note(0, posing, metadata={"k": posing}), note(1, "falcon ç")])
        (path,) = tmp_path.rglob("*.md")
        whole = path.read_bytes()
        assert (memory.forget("a", ["e1"]), listed(memory, "a")) == (1, [("e0", posing)])
        for cut in range(whole.index(b"- falcon"), len(whole) - 1, 4):
            path.write_bytes(whole[:cut])
            memory.store("a", [note(2, "falcon")])
            assert (listed(memory, "a"), ask(memory, "falcon")) == ([("e0", posing), ("e2", "falcon")], ["e2"])
