import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memcurve_analysis.figures.retrieval import by_chance, question_scores
from memcurve_analysis.samples import QuerySample, ReturnedHit
from memcurve_suites.common.asking import unanswered
from memcurve_suites.common.controls import control_samples
from memcurve_suites.common.script import prepare_script
from memcurve_workloads.opening import FileOptions, open_filler, open_workload
from memcurve_workloads.pooling import Pooling, Spread
from memcurve_workloads.reshaping import pieces

LONG = "a" * 19 + " " + "b" * 19 + " " + "c" * 10


@given(st.text("ab \n", max_size=200), st.integers(1, 50))
def test_pieces_keep_within_their_size_and_lose_only_blank_space(text, size):
    parts = list(pieces(text, size))
    assert all(part.strip() and len(part) <= size for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_piece_ends_at_a_line_or_else_a_word():
    assert list(pieces("one two\na b c dddddddddddd", 10)) == ["one two\n", "a b c ", "d" * 10, "dd"]


@pytest.fixture
def opened(tmp_path):
    texts = ["first", LONG, "third", LONG.upper()]
    rows = [{"id": f"e{n}", "text": text, "session": str(n // 2)} for n, text in enumerate(texts)]
    (events := tmp_path / "events.json").write_text(json.dumps(rows))
    (asked := tmp_path / "questions.json").write_text(json.dumps([{"question": "What?", "evidence": ["e0", "e1"]}]))
    return lambda **options: closing(open_workload(events, asked, tmp_path, **options))


def script_of(workload, sizes, folder):
    return prepare_script(workload, sizes, queries=None, warmups=0, seed=0, spool=folder / "spool", advance=int)


def test_pieces_earn_their_events_credit_once_and_each_spends_a_rank(opened, tmp_path):
    with opened(split=20) as workload:
        script = script_of(workload, [3, 4, 8], tmp_path)
    early, first, last = script.stages
    assert (early.questions, last.record.events, len(first.questions)) == ([], 8, 1)

    def scores(k, *positions):
        query = unanswered(last.questions[0], "measured", script, 8, k)
        query.hits = [ReturnedHit(text="x", event_ids=[one]) for one in script.id_mapping.event_ids(0, positions)]
        return question_scores(query)[f"recall@{k}"]

    assert (scores(1, 3), scores(3, 1, 2, 3, 0), scores(4, 1, 2, 3, 0), scores(1, 4)) == (0.5, 0.5, 1, 0)
    query = unanswered(last.questions[0], "measured", script, 8, 1).model_copy(update={"history_events": 8})
    assert next(by_chance([query], 1, lambda _: ["all"])).value == pytest.approx((1 / 8 + 3 / 8) / 2)
    (handed,) = [one for one in control_samples("gold-evidence", script, last, 10) if isinstance(one, QuerySample)]
    assert "".join(hit.text for hit in handed.hits) == "first" + LONG


def test_fingerprints_change_only_where_something_was_split(opened, tmp_path):
    def record(split):
        with opened(split=split) as workload:
            return script_of(workload, [4], tmp_path).stages[0].record

    assert record(None) == record(len(LONG))
    assert record(20).events_sha256 != record(None).events_sha256 != record(40).events_sha256


def test_pooled_and_spread_gold_and_filler_are_in_pieces_too(opened, tmp_path):
    with opened(split=20, pool=True) as workload:
        assert Pooling.of(workload.provenance).pooled_gold_events == 4
        spread = Spread(workload, 4, 8)
        texts = [event.text for event in spread.events(0, 0, 8)]
        assert "".join(texts[at] for at in spread.questions(8, None)[0].gold[1].positions) == LONG
        (other := tmp_path / "other.csv").write_text("text\n" + "z" * 45)
        with closing(open_filler(other, workload, tmp_path, FileOptions(), split=20)) as filler:
            assert list(map(len, filler.texts())) == [20, 20, 5]
