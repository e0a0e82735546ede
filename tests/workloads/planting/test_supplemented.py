import re
import tracemalloc
from collections import Counter
from contextlib import closing
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memcurve_workloads.model import Event, Fact, Provenance, Question, WorkloadError
from memcurve_workloads.opening import open_workload
from memcurve_workloads.planting import Supplemented
from memcurve_workloads.planting.wording import PAIRS, unused_vocabulary
from tests.workloads.files.samples import all_questions, gold, history, texts

NOUNS = sorted((topic.noun for pair in PAIRS for topic in pair.topics), key=len, reverse=True)
VOCABULARY = unused_vocabulary([])
PEOPLE = set(VOCABULARY.people)
VALUES = {value for pool in VOCABULARY.values.values() for value in pool}
PARAPHRASES = {topic.paraphrase: topic.noun for pair in PAIRS for topic in pair.topics}

lengths = st.lists(st.integers(1, 12) | st.integers(1, 500), min_size=1, max_size=3)
seeds = st.integers(0, 2**63 - 1)
shares = st.sampled_from([0.01, 0.05, 0.25])


class Log:
    """A user's file of any size, in no memory."""

    provenance = Provenance("log.jsonl", "user")

    def __init__(self, lengths, said="", asked=(), year=2024):
        self.lengths, self._said, self._asked, self._year = lengths, said, list(asked), year

    def events(self, history, start, stop):
        for n in range(start, min(stop, self.lengths[history])):
            time = f"{self._year}-12-31T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}-03:00"
            yield Event(f"real {history} {n} {self._said}", time, f"chat {n // 7}", "assistant" if n % 3 else "user")

    def questions(self, stage, count):
        return self._asked[:count]


def words(text):
    return set(re.findall(r"\w+", text))


def subject(text):
    """The person and the topic of an event or question, read from its text alone."""
    (person,) = words(text) & PEOPLE
    return person, PARAPHRASES.get(text.replace(person, "{}")) or next(noun for noun in NOUNS if noun in text)


@pytest.mark.slow
@settings(max_examples=20)
@given(lengths, seeds, shares, st.sampled_from([0, 300]), st.integers(1, 700))
def test_gold_is_true_at_every_stage_and_lies_among_near_misses(lengths, seed, share, fill_to, stage):
    workload = Supplemented(Log(lengths), seed=seed, planted_share=share, fill_to=fill_to)
    stored = [texts(workload, number)[:stage] for number in range(len(lengths))]
    told = [[(at, *subject(t), words(t) & VALUES) for at, t in enumerate(h) if words(t) & PEOPLE] for h in stored]
    questions = workload.questions(stage, None)
    assert len({(question.history, question.text) for question in questions}) == len(questions)
    for question in questions:
        person, noun = subject(question.text)
        stated = [entry for entry in told[question.history] if entry[3]]
        found = [(at, values) for at, who, what, values in stated if (who, what) == (person, noun)]
        assert found == [(at, set(question.answer_parts)) for at in gold(question)]
        assert question.answerable == bool(found)
        assert any(who == person and what != noun for _, who, what, _ in stated)
        assert any(who != person and what == noun for _, who, what, _ in stated)
        assert question.time == history(workload, question.history)[len(stored[question.history]) - 1].time
        for fact in question.gold:
            assert [text for text in stored[question.history] if question.answer_parts[0] in words(text)] == [fact.text]


@settings(max_examples=40)
@given(lengths, seeds, shares)
def test_real_events_are_kept_in_order_and_planted_ones_take_after_their_neighbours(lengths, seed, share):
    real = Log(lengths)
    workload = Supplemented(real, seed=seed, planted_share=share)
    for number, length in enumerate(lengths):
        events = history(workload, number)
        assert [event for event in events if event.text.startswith("real")] == history(real, number)
        assert all(e[1:] == events[at - 1][1:] for at, e in enumerate(events) if not e.text.startswith("real"))
        assert 4 <= len(events) - length <= max(4, share * len(events))
        assert not [event for event in events if "plant" in str(event)]
    assert {question.history for question in workload.questions(10**6, 10**6)} == set(range(len(lengths)))


@settings(max_examples=40)
@given(lengths, seeds, st.sampled_from([0, 0.25]), st.integers(0, 600), st.integers(0, 700), st.integers(0, 50))
def test_any_slice_is_the_same_as_in_a_whole_reading_and_the_mix_counts_it(lengths, seed, share, fill_to, start, size):
    one, other = (Supplemented(Log(lengths), seed=seed, planted_share=share, fill_to=fill_to) for _ in range(2))
    wholes = [history(one, number) for number in range(len(lengths))]
    assert [len(whole) for whole in wholes] == list(one.lengths) and min(one.lengths) >= fill_to
    for number, whole in enumerate(wholes):
        for at in range(start, start + 8):
            assert list(other.events(number, at, at + size)) == whole[at : at + size]
    assert one.questions(start, None) == other.questions(start, None)
    stored = [event.text for whole in wholes for event in whole[:start]]
    real, planted = sum(t.startswith("real") for t in stored), sum(bool(words(t) & PEOPLE) for t in stored)
    assert one.mix(start) == (real, planted, len(stored) - real - planted)


def test_agents_share_questions_and_differ_in_answers_as_seeds_do():
    def answers(seed):
        questions = Supplemented(Log([30] * 50), seed=seed, planted_share=0.05).questions(100, None)
        return [(question.text, *question.answer_parts) for question in questions if question.answerable]

    assert max(Counter(text for text, _ in answers(1)).values()) > 1
    assert len(set(answers(1))) == 50
    assert not set(answers(1)) & set(answers(2))


def test_a_paraphrase_shares_no_word_of_its_topic():
    assert not [noun for question, noun in PARAPHRASES.items() if words(question) & words(noun) - {"s"}]


@pytest.mark.parametrize("stage", [1000, 100_000, 10_000_000])
def test_every_age_and_class_is_asked_at_every_scale(stage):
    workload = Supplemented(Log([300]), seed=0, planted_share=0.05, fill_to=10_000_000)
    questions = workload.questions(stage, 30)
    classes = {question.question_class for question in questions}
    assert classes == {"planted-literal", "planted-paraphrased", "planted-unanswerable"}
    for age, low, high in (("oldest", 0, 0.2), ("uniform", 0.2, 0.8), ("newest", 0.8, 1)):
        places = [gold(question)[0] / stage for question in questions if question.age == age]
        assert places and low <= min(places) <= max(places) < high


def test_names_and_values_that_the_real_text_has_are_not_planted():
    first = all_questions(Supplemented(Log([200]), seed=3, planted_share=0.25))
    said = " ".join(fact.text.upper() for question in first for fact in question.gold)
    second = all_questions(Supplemented(Log([200], said), seed=3, planted_share=0.25))
    used = {word for q in second for word in words(q.text) & PEOPLE | set(q.answer_parts)}
    assert used and not {word.upper() for word in used} & words(said)
    with pytest.raises(WorkloadError, match=r"options\.plant to false"):
        Supplemented(Log([1], " ".join(PEOPLE)), seed=3, planted_share=0.25)


@pytest.mark.slow
def test_memory_is_flat_in_agents_and_in_filler():
    def peak(lengths, fill_to):
        workload = Supplemented(Log(lengths), seed=0, planted_share=0.05, fill_to=fill_to)
        tracemalloc.start()
        assert len(workload.questions(10**9, 12)) == 12
        assert sum(1 for _ in workload.events(0, 0, 15_000)) == min(15_000, workload.lengths[0])
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak([5] * 10_000, 0) < 2**20
    assert peak([5], 10**9) < 2 * 2**20


def test_filler_goes_on_in_time_and_its_vocabulary_keeps_growing():
    workload = Supplemented(Log([5]), seed=0, fill_to=10**8)
    times = [datetime.fromisoformat(event.time) for event in workload.events(0, 4, 3000)]
    assert times == sorted(set(times)) and (times[1] - times[0]).total_seconds() <= 60
    known = set()
    for start in (0, 10**4, 10**6, 10**8 - 1000):
        seen = {word for event in workload.events(0, start, start + 1000) for word in words(event.text)}
        assert len(seen - known) > 200
        known |= seen
    assert not known & (PEOPLE | VALUES) and not [noun for noun in NOUNS if words(noun) <= known]


@settings(max_examples=25)
@given(seeds, st.data())
def test_filler_has_no_word_that_a_question_turns_on(seed, data):
    unasked = texts(Supplemented(Log([1]), seed=seed, fill_to=300))[1:]
    answer = data.draw(st.sampled_from(sorted(words(" ".join(unasked).lower()))))
    asked = Question("q", 0, "Which kettles were rusty after cleaning?", "", (Fact((0,), ""),), answer_parts=(answer,))
    workload = Supplemented(Log([1], asked=[asked]), seed=seed, fill_to=300)
    assert not words(" ".join(texts(workload)[1:]).lower()) & {answer, "kettle", "rusty", "clean"}
    assert all_questions(workload) == [asked]


@pytest.mark.parametrize(
    ("log", "message"), [(Log([1] * 2000), "lower the last"), (Log([1], year=9999), "run past 9999")]
)
def test_filler_that_cannot_be_written_is_refused(log, message):
    with pytest.raises(WorkloadError, match=message):
        next(Supplemented(log, seed=0, fill_to=10**6).events(0, 5, 6))


def test_a_data_set_keeps_its_questions_and_filler_holds_none_of_its_answers(locomo_file, tmp_path):
    real = open_workload(locomo_file, None, tmp_path)
    with closing(Supplemented(real, seed=0, fill_to=2000)) as workload:
        questions = all_questions(workload)
        assert questions == all_questions(real) and workload.provenance.name == "locomo + filler"
        filler = words(" ".join(texts(workload)[real.lengths[0] :]).lower())
        answers = [words(part.lower()) for question in questions for part in question.answer_parts]
        assert not [answer for answer in answers if len(answer) == 1 and answer <= filler]


def test_filler_goes_on_by_the_clock_of_the_last_event(tmp_path):
    (path := tmp_path / "events.csv").write_text("text,time\nWe met.,2025-03-01T21:30:00-08:00\n")
    with closing(Supplemented(open_workload(path, None, tmp_path), seed=0, fill_to=2)) as workload:
        times = [event.time for event in workload.events(0, 0, 2)]
    assert times == ["2025-03-01T21:30:00-08:00", "2025-03-01T21:31:00-08:00"]
