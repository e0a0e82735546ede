import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memcurve_workloads.synthetic import MAX_EVENTS, SyntheticWorld
from memcurve_workloads.synthetic.concepts import CASE_PARTS
from memcurve_workloads.synthetic.forms import NOTE_FORMS, QUESTION_FORMS
from tests.workloads.synthetic.oracle import Oracle, read_question

CLASSES = (
    "lexical semantic hybrid temporal provenance currency negation aggregate multi-hop unanswerable".split()  # noqa: SIM905
)
AGES = ("oldest", "uniform", "newest")
FUNCTION_WORDS = {
    "en": "a an the of to in on at by for from up out into was were who and had did not no during down too",
    "pt": "a o as os um uma de da do dos das em no na num numa para por e que não se ao à sem estava ficou",
}

seeds = st.integers(0, 2**32)
large_stages = st.integers(1000, 10_000) | st.integers(1000, MAX_EVENTS) | st.just(MAX_EVENTS)


def texts_of(world, start, stop):
    return {position: event.text for position, event in enumerate(world.events(0, start, stop), start)}


def positions_of(question):
    return [position for fact in question.gold for position in fact.positions]


def assert_true(question, oracle, texts, stage):
    facts, parts = oracle.answer(question.text, stage)
    assert {fact.positions for fact in question.gold} == facts
    assert set(question.answer_parts) == parts
    assert len(question.gold) == len(facts) <= 5
    assert question.answerable == bool(facts) == (question.question_class != "unanswerable")
    assert [fact.text for fact in question.gold] == [texts[fact.positions[0]] for fact in question.gold]
    for part in parts:
        assert part not in question.text
        assert any(all(part in texts[position] for position in fact.positions) for fact in question.gold)
    if question.question_class != "aggregate":
        assert len(parts) <= 1


@cache
def long_history(seed, share):
    world = SyntheticWorld(seed, share)
    texts = texts_of(world, 0, 16_000)
    return world, texts, Oracle(texts)


@pytest.mark.slow
def test_every_question_is_true_at_every_early_stage():
    world, texts, oracle = long_history(0, 0)
    asked = 0
    for stage in range(1, 150):
        for question in world.questions(stage, 10_000):
            assert_true(question, oracle, texts, stage)
            asked += 1
    assert asked > 5000


@settings(max_examples=15)
@given(seeds, st.floats(0, 1), st.integers(1, 700))
def test_gold_is_what_the_text_says_in_any_world(seed, share, stage):
    world = SyntheticWorld(seed, share)
    texts = texts_of(world, 0, stage)
    oracle = Oracle(texts)
    for question in world.questions(stage, 10_000):
        assert_true(question, oracle, texts, stage)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sampled_from([(0, 0), (1, 0.5)]), st.integers(700, 16_000))
def test_gold_is_what_the_text_says_in_a_long_history(settings_of_world, stage):
    world, texts, oracle = long_history(*settings_of_world)
    for question in world.questions(stage, 500):
        assert_true(question, oracle, texts, stage)


@pytest.mark.slow
@settings(max_examples=4)
@given(seeds, st.integers(10**6, MAX_EVENTS))
def test_gold_agrees_with_the_text_around_it_at_stages_too_long_to_scan(seed, stage):
    world = SyntheticWorld(seed, 0.3)
    questions = world.questions(stage, 30)
    texts = {}
    for position in (position for question in questions for position in positions_of(question)):
        texts |= texts_of(world, max(0, position - 100), min(stage, position + 300))
    oracle = Oracle(texts)
    for question in questions:
        assert_true(question, oracle, texts, stage)


@pytest.mark.slow
def test_a_correction_becomes_the_answer_at_the_very_stage_that_writes_it():
    world, texts, oracle = long_history(0, 0)
    changed = 0
    for question in world.questions(400, 10_000):
        if question.question_class == "currency":
            written = question.gold[0].positions[0]
            before = {
                q.text: q.answer_parts for q in world.questions(written, 10_000) if q.question_class == "currency"
            }
            assert question.answer_parts not in before.values()
            [after] = [q for q in world.questions(written + 1, 10_000) if q.id == question.id]
            assert_true(after, oracle, texts, written + 1)
            changed += 1
    assert changed > 10


@pytest.mark.slow
def test_no_other_note_holds_an_answer_beside_the_name_that_is_asked_about():
    world, texts, _ = long_history(0, 0)
    for question in world.questions(len(texts), None):
        if len(question.gold) == 1 and question.question_class != "semantic":
            [answer] = question.answer_parts
            asked = read_question(question.text).fields
            name = asked.get("service") or asked["incident"]
            assert [p for p, text in texts.items() if name in text and answer in text] == positions_of(question)


@pytest.mark.slow
def test_every_question_that_a_history_allows_is_true_among_the_look_alikes():
    world, texts, oracle = long_history(1, 0.5)
    questions = world.questions(len(texts), 10**6)
    for question in questions:
        assert_true(question, oracle, texts, len(texts))
    assert min(Counter(question.question_class for question in questions)[name] for name in CLASSES) >= 450


@pytest.mark.slow
@pytest.mark.parametrize("first", [100, 1000])
def test_the_panel_keeps_its_words_and_is_true_at_every_later_stage(first):
    world, texts, oracle = long_history(1, 0.5)
    panel, changed = world.questions(first, 300), set()
    for stage in (first, first + 1, first + 100, 3000, 16_000):
        again = world.questions_again(first, stage, 300)
        assert [(q.id, q.text, q.entity) for q in again] == [(q.id, q.text, q.entity) for q in panel]
        assert {q.time for q in again} == {world.questions(stage, 1)[0].time}
        for before, question in zip(panel, again, strict=True):
            assert_true(question, oracle, texts, stage)
            if question.answer_parts != before.answer_parts:
                changed.add(question.question_class)
    assert changed <= {"currency", "aggregate"}
    assert changed


@pytest.mark.parametrize("stage", [10_000, MAX_EVENTS])
def test_a_stages_oldest_questions_serve_the_panel_too(stage):
    world = SyntheticWorld(0)
    own, again = world.questions(stage, None), world.questions_again(1000, stage, None)
    assert len(set(own) & set(again)) >= 45
    assert len({question.text for question in (*own, *again)}) == len({*own, *again})


def test_unanswerable_questions_stay_so_and_name_real_or_nearly_real_services():
    world, texts, oracle = long_history(0, 0)
    so_far = " ".join(texts[position] for position in range(1000))
    real = Counter()
    for question in world.questions(1000, 10_000):
        if not question.answerable:
            assert_true(question, oracle, texts, len(texts))
            service = read_question(question.text).fields["service"]
            assert service.rpartition("-")[0] in so_far
            real[service in so_far] += 1
    assert real[True] > 10
    assert real[False] > 10


def test_unanswerable_questions_are_worded_like_answerable_ones():
    questions = SyntheticWorld(0).questions(10_000, 500)
    forms = {flag: {read_question(q.text).form for q in questions if q.answerable == flag} for flag in (True, False)}
    assert forms[False] < forms[True]


@pytest.mark.slow
@settings(max_examples=20)
@given(seeds, large_stages)
def test_every_prefix_is_balanced_over_classes_and_ages(seed, stage):
    questions = SyntheticWorld(seed).questions(stage, None)
    assert len({question.text for question in questions}) == len({question.id for question in questions}) == 200
    counts = Counter()
    for question in questions:
        name = question.question_class
        counts.update([name, question.age, (name, question.age)])
        assert (question.age is None) == (name == "unanswerable")
        assert question.entity
        for group in (CLASSES, AGES, [(name, age) for age in AGES]):
            assert max(counts[key] for key in group) - min(counts[key] for key in group) <= 1


@pytest.mark.slow
@settings(max_examples=20)
@given(seeds, st.integers(1, 5000) | large_stages)
def test_gold_lies_in_the_window_of_its_age_and_is_asked_for_at_the_last_event(seed, stage):
    world = SyntheticWorld(seed)
    size = min(2000, stage // 2)
    windows = {"oldest": range(size), "newest": range(stage - size, stage)}
    [last] = world.events(0, stage - 1, stage)
    for question in world.questions(stage, None):
        assert all(position in windows.get(question.age, range(stage)) for position in positions_of(question))
        assert (question.time, question.history) == (last.time, 0)


@pytest.mark.parametrize("stage", [10_000, MAX_EVENTS])
def test_uniform_questions_cover_the_history_and_the_newest_reach_its_last_events(stage):
    questions = SyntheticWorld(0).questions(stage, 600)
    fifths = Counter(5 * max(positions_of(q)) // stage for q in questions if q.age == "uniform")
    assert all(0.1 < fifths[fifth] / fifths.total() < 0.3 for fifth in range(5))
    assert any(min(positions_of(q)) >= stage - 10 for q in questions if q.age == "newest")


@settings(max_examples=30)
@given(seeds)
def test_all_classes_can_be_asked_by_stage_100(seed):
    assert [question.question_class for question in SyntheticWorld(seed).questions(100, 10)] == CLASSES


@pytest.mark.parametrize("count", [0, 1, 37])
def test_a_shorter_list_is_a_prefix_of_a_longer_one(count):
    assert SyntheticWorld(0).questions(5000, count) == SyntheticWorld(0).questions(5000, None)[:count]


def test_portuguese_reaches_every_form_of_question_and_changes_no_gold():
    def without_wording(question):
        form, _, fields = read_question(question.text)
        return (
            form,
            fields,
            replace(question, structure=None, text="", gold=tuple(fact.positions for fact in question.gold)),
        )

    english, mixed = (SyntheticWorld(0, share).questions(20_000, 1000) for share in (0, 0.5))
    assert list(map(without_wording, english)) == list(map(without_wording, mixed))
    assert {read_question(question.text)[:2] for question in mixed} == set(product(QUESTION_FORMS, ("en", "pt")))


@pytest.mark.parametrize("language", ["en", "pt"])
def test_no_semantic_question_can_share_a_content_word_with_its_target(language):
    def content_words(templates, wording):
        concepts = [getattr(concept, wording) for part in CASE_PARTS.values() for concept in part]
        text = re.sub(r"\{.*?\}", " ", " ".join([*getattr(templates, language), *concepts]))
        return set(re.findall(r"\w+", text.lower())) - set(FUNCTION_WORDS[language].split())

    in_notes = content_words(NOTE_FORMS["case"].templates, language)
    assert in_notes & content_words(QUESTION_FORMS["case"], f"{language}_reworded") == set()


def test_questions_quote_no_position():
    for question in SyntheticWorld(0).questions(10**7, None):
        far = {str(position + offset) for position in positions_of(question) if position > 10_000 for offset in (0, 1)}
        assert far.isdisjoint(re.findall(r"\d+", " ".join([question.text, *(fact.text for fact in question.gold)])))
