import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memcurve_analysis.samples import GoldFact, QuerySample, ReturnedHit
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.budget.evidence import SEPARATOR, pack, packed_tokens, repack
from memcurve_suites.budget.figures import reading_tasks

AWKWARD = st.lists(st.sampled_from([*"aZ1.'é中 \n\t\u00a0", "word", " " * 17, "<|endoftext|>"]), max_size=30).map(
    "".join
)
TEXTS = st.lists(st.text(max_size=40) | AWKWARD, max_size=8)
BUDGETS = st.integers(1, 80)


@pytest.mark.slow
@settings(max_examples=400)
@given(TEXTS, BUDGETS)
def test_packing_never_exceeds_its_budget(texts, budget):
    pieces = pack(texts, budget)
    assert count_tokens(SEPARATOR.join(piece.text for piece in pieces)) <= packed_tokens(pieces) <= budget


@given(TEXTS, BUDGETS)
def test_packing_keeps_rank_order_cuts_the_last_alone_and_wastes_no_room(texts, budget):
    offered, pieces = [text.strip() for text in texts if text.strip()], pack(texts, budget)
    assert all(piece.text == text and not piece.cut for piece, text in zip(pieces[:-1], offered, strict=False))
    assert not pieces or offered[len(pieces) - 1].startswith(pieces[-1].text)
    if [piece.text for piece in pieces] != offered:
        following = offered[len(pieces) - 1][len(pieces[-1].text) :] if pieces[-1].cut else ""
        # Only white space at the cut, or a separator with nothing after it, is given up.
        assert packed_tokens(pieces) >= budget - 1 or following[0].isspace()


@pytest.mark.slow
@given(TEXTS, BUDGETS, BUDGETS)
def test_packing_what_was_packed_to_a_larger_budget_gives_the_same(texts, budget, more):
    assert [piece.text for piece in repack(pack(texts, budget + more), budget)] == [p.text for p in pack(texts, budget)]


def test_a_short_hit_never_jumps_over_one_that_was_cut():
    assert [piece.text for piece in pack(["one two", " ", "three four five six", "x"], 5)] == ["one two", "three four"]


def test_a_cut_passage_is_gold_only_while_it_holds_the_golds_words():
    hits = [ReturnedHit(text="we talked and then I said blue and left", event_ids=["e1"])]
    asked = {"question_id": "q", "question": "Which?", "history": 0, "k": 1, "ms": 1, "purpose": "measured"}
    query = QuerySample(stage=1, hits=hits, gold=[GoldFact(event_ids=["e1"], text="I said blue")], **asked)
    tasks = reading_tasks({"options": {"budget": {"budgets": [4, 6, 7, 50], "read": [6, 7]}}}, [query], 1)
    assert {task.params["budget"]: "e1" in task.passages[0].event_ids for task in tasks} == {6: False, 7: True}
