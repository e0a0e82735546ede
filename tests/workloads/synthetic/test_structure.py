import re
from collections import Counter
from datetime import datetime, timedelta
from functools import cache

import pytest

from memcurve_workloads.model import Structure
from memcurve_workloads.synthetic import SyntheticWorld
from memcurve_workloads.synthetic.concepts import CITIES, CUSTOMERS
from tests.workloads.synthetic.oracle import Oracle, read_note

STAGE = 3000


def as_noted(service):
    """Everyday knowledge, such as which city is the French capital."""
    for concept in (*CUSTOMERS, *CITIES):
        reworded, noted = concept[1::2][" (para " in service], concept[::2][" (para " in service]
        service = re.sub(rf"\b{reworded}\b", noted, service)
    return service


def structure_from(text, clock):
    """An agent's reading of a question. It knows neither the templates nor the world."""
    service = re.search(r"[a-z-]+ \(.+\)", text)
    service = service and [as_noted(service[0])]
    if date := re.search(r"\d{4}-\d\d-\d\d", text):
        until = datetime.fromisoformat(clock) + timedelta(seconds=1)
        return Structure(window=(f"{date[0]}T00:00:00Z", until.isoformat().replace("+00:00", "Z")))
    if load := re.search(r"\d+ req/s", text):
        return Structure(count=f"{load[0]} {service[0]}")
    if source := re.search(r"(?:According to|Segundo|req/s(?: does)?) ([\w-]+\.example|[A-Z]\w+ [A-Z]\w+)", text):
        return Structure(count=f"{source[1]} {service[0]}")
    if counted := re.search(r"(?:How many|count all the|Quantos|conte todos os) (\w+)s\b", text):
        return Structure(count=f"{counted[1]} {service[0]}", asks_number=True)
    return None


@cache
def told(share):
    world = SyntheticWorld(5, share)
    events = list(world.events(0, 0, STAGE))
    return world, events, Oracle({position: event.text for position, event in enumerate(events)})


@pytest.mark.parametrize("stage", [100, STAGE, 50_000_000])
def test_every_filter_and_count_follows_from_the_text_and_the_clock(stage):
    questions = SyntheticWorld(11, 0.5).questions(stage, 600)
    assert [q.structure for q in questions] == [structure_from(q.text, q.time) for q in questions]
    classes = {question.question_class for question in questions if question.structure}
    assert classes == {"temporal", "provenance", "aggregate", "unanswerable"}


@pytest.mark.slow
def test_a_filter_admits_the_gold_and_shuts_out_other_events():
    world, events, _ = told(0.5)
    windows = [(q.structure.window, q.gold) for q in world.questions(STAGE, 600) if q.structure and q.structure.window]
    for (after, before), gold in windows:
        assert all(after <= events[position].time < before for fact in gold for position in fact.positions)
    late = world.questions(200_000, 600)
    assert any(q.structure.window[0] > events[-1].time for q in late if q.structure and q.structure.window)


def test_the_true_count_is_the_oracles_and_counting_words_gives_the_events_instead():
    world, events, oracle = told(0)
    words = [set(re.findall(r"\w+", event.text.lower())) for event in events]
    surplus = Counter()
    for question in world.questions(STAGE, 600):
        if question.structure and question.structure.count:
            facts, parts = oracle.answer(question.text, STAGE)
            asked = set(re.findall(r"\w+", question.structure.count.lower()))
            stating = sum(len(fact.positions) for fact in question.gold)
            assert stating == sum(map(len, facts)) == sum(asked <= held for held in words)
            if question.structure.asks_number:
                assert len(question.gold) == len(parts)
                surplus[stating - len(parts)] += 1
    assert surplus.keys() == {0, 1}


@pytest.mark.slow
def test_labels_agree_with_what_the_events_say():
    world, events, _ = told(0)
    notes = [read_note(event.text) for event in events]
    seen = set()
    for question in world.questions(STAGE, 100):
        if len(question.gold) != 1 or "service" not in (gold := notes[question.gold[0].positions[0]]).fields:
            continue
        for position, note in enumerate(notes):
            if position in question.gold[0].positions:
                continue
            seen.add(label := world.relation(question, position))
            assert (label == "routine") == (note.form == "chore")
            if "service" not in note.fields:
                continue
            same = note.fields["service"] == gold.fields["service"]
            assert same == (label not in ("look-alike", "unrelated"))
            if not same and note.fields["service"].split()[0] == gold.fields["service"].split()[0]:
                assert label == "look-alike"
            assert (label == "distractor") == (same and note.form.endswith("_distractor"))
            assert (label == "restatement") == (same and note.form.endswith("_again"))
            if note.form == gold.form:
                assert label in ("rival", "superseded", "look-alike")
            earlier = {"correction": ("setting", "correction"), "handover": ("on_call",)}.get(gold.form, ())
            assert (label == "superseded") == (same and note.form in earlier)
            assert label != "superseded" or position < question.gold[0].positions[0]
    assert len(seen) == 8
