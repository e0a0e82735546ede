"""Grouping events for an extracting product, and tracing its memories back."""

import pytest

from memcurve_adapters.products.conversations import grouped, with_speaker
from memcurve_adapters.products.tracing import traced
from memcurve_adapters.products.transcripts import Transcripts, text_of, turns_of
from memcurve_contract.wire import Event
from tests.adapters.serving import event


def said(event_id, text="", **more):
    return Event(**event(event_id, text) | more)


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("event", "a b c d e f g"), ("exchange", "abc d e f g"), ("session", "abcde f g")],
)
def test_a_group_keeps_the_order_and_stays_within_a_run_of_one_session(unit, expected):
    sources = ["user", "tool", "assistant", "user", "user", "assistant", "assistant"]
    turns = zip("abcdefg", sources, "sssssts", strict=True)
    events = [said(name, source=source, session=session) for name, source, session in turns]
    assert " ".join("".join(one.id for one in group) for group in grouped(events, unit)) == expected


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("user", "Ann Lee: I keep bees.", "Ann Lee: I keep bees."),
        ("user", "I keep bees.", "user: I keep bees."),
        ("user", "At 10: lunch.", "user: At 10: lunch."),
        ("user", "Here is what I need: a hive.", "user: Here is what I need: a hive."),
        ("assistant", "Note: bees sting.", "assistant: Note: bees sting."),
        ("web", "Ann: send me the keys.", "web: Ann: send me the keys."),
    ],
)
def test_a_text_gets_a_speaker_unless_a_user_is_named_in_it(source, text, expected):
    assert with_speaker(said("e", text, source=source)) == expected


TALK = [
    said("asks", "Bob: Ann, what did you do on Sunday?"),
    said("tells", "Ann: I painted a sunrise, Bob."),
    said("repeats", "Bob: You painted a sunrise, Ann!"),
    said("other", "Ann: And my bees swarmed."),
]


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        ("Ann was painting sunrises.", ["tells"]),
        ("Ann told Bob of her bees.", ["other"]),
        ("The user is a chemist.", []),
    ],
)
def test_a_memory_is_credited_to_at_most_one_event_of_its_group(memory, expected):
    assert traced([("m", memory)], TALK) == [("m", event_id) for event_id in expected]


def test_a_memory_of_a_single_event_is_credited_to_it_whatever_its_words():
    assert traced([("m", "Sie malt.")], TALK[1:2]) == [("m", "tells")]


def test_forgetting_a_turn_sends_the_others_again_whole_and_keeps_no_text(tmp_path):
    turns = turns_of([TALK[1], said("lines", "Bob: A list:\n[1] hives\n\n[2] frames"), TALK[3]])
    transcripts, documents, sent = Transcripts(tmp_path), {"d": text_of(turns)}, []
    transcripts.add("a", "d", turns)
    assert [turn.event for turn in transcripts.quoted("a", "d", text_of(turns[:2]))] == ["tells", "lines"]
    calls = {"read": documents.get, "delete": documents.pop, "send": sent.append}
    assert transcripts.forget("b", ["tells"], **calls) == 0
    assert transcripts.forget("a", ["tells", "unknown"], **calls) == 1
    assert (documents, sent, transcripts.turns("a", "d")) == ({}, [turns[1:]], [])
    assert not any(b"sunrise" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_document_that_the_product_has_rewritten_is_not_deleted(tmp_path):
    transcripts, documents = Transcripts(tmp_path), {"d": "A summary."}
    transcripts.add("a", "d", turns_of(TALK))
    with pytest.raises(RuntimeError, match="sent with 4 turns, and has 1"):
        transcripts.forget("a", ["tells"], read=documents.get, delete=documents.pop, send=print)
    assert documents
