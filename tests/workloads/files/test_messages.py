import json
from pathlib import Path

import pytest

from tests.workloads.files.samples import history, said, texts

HELLO = [said("user", "Hello"), said("assistant", "Hi")]


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def test_a_log_has_a_history_for_each_user_and_no_questions(load):
    log = [{"user": f"u{n % 50}", "messages": [said("user", f"note {n}")]} for n in range(100)]
    workload = load(lines(*log))
    assert (workload.provenance.kind, workload.lengths, workload.questions(2, None)) == ("chat", (2,) * 50, [])
    assert texts(workload, 7) == ["note 7", "note 57"]
    assert len({event.session for event in history(workload, 7)}) == 2


def test_the_example_log_is_read(load):
    assert load(Path(__file__).parents[3] / "examples/own-data/chat.jsonl").lengths == (6, 4)


def test_parts_calls_and_results_become_text_and_the_rest_is_counted(load):
    call = {"id": "c", "type": "function", "function": {"name": "tide", "arguments": '{"port": "Faro"}'}}
    parts = [
        {"type": "text", "text": "See"},
        {"type": "image_url", "image_url": {}},
        {"type": "input_text", "text": "it"},
    ]
    workload = load(
        [
            said("developer", "Be brief."),
            said("User", parts),
            said("assistant", None, tool_calls=[call], reasoning_content="Hm."),
            said("tool", {"metres": 2.5}, tool_call_id="c"),
            said("assistant", " "),
            said("assistant", None, refusal="No."),
            {"type": "function_call", "name": "moon", "arguments": "{}"},
            {"type": "function_call_output", "output": "full"},
        ]
    )
    assert [(event.source, event.text) for event in history(workload)] == [
        ("system", "Be brief."),
        ("user", "See\nit"),
        ("assistant", 'tide({"port": "Faro"})'),
        ("tool", '{"metres": 2.5}'),
        ("assistant", "No."),
        ("assistant", "moon({})"),
        ("tool", "full"),
    ]
    assert workload.provenance.repairs == {
        "parts that are not text (images, sound, files), dropped": 1,
        "passages of a model's reasoning, dropped": 1,
        "messages with no text, dropped": 1,
        "tool calls written as name(arguments)": 2,
        "events with no agent, put in one history": 7,
        "events with no session, put in one session": 7,
        "events with no time, put a second after the one before": 7,
    }


def test_messages_follow_their_conversations_time_unless_they_have_their_own(load):
    workload = load({"created": 1744554600, "messages": [*HELLO, said("user", "Bye", timestamp="2025-05-01")]})
    times = ["2025-04-13T14:30:00Z", "2025-04-13T14:30:01Z", "2025-05-01T00:00:00Z"]
    assert [event.time for event in history(workload)] == times


def test_a_reply_goes_to_the_user_who_spoke_last_whatever_the_assistant_is_called(load):
    reply = said("assistant", "Yes", agent="bot")
    workload = load({"messages": [said("user", "A", user_id=1), reply, said("user", "B", user_id=2), reply]})
    assert [texts(workload, 0), texts(workload, 1)] == [["A", "Yes"], ["B", "Yes"]]


def test_the_user_may_be_in_metadata_or_under_a_key_that_the_plan_names(load):
    assert load([{"metadata": {"userId": n}, "messages": HELLO} for n in (1, 2)]).lengths == (2, 2)
    log = [{"Customer": n, "user": "same", "messages": HELLO} for n in (1, 2)]
    assert load(log, columns={"agent": "customer"}).lengths == (2, 2)


def test_a_request_that_repeats_the_conversation_so_far_adds_only_what_is_new(load):
    requests = [HELLO[:1], [*HELLO, said("user", "More")], [said("user", "Other"), *HELLO, *HELLO]]
    workload = load([{"messages": messages} for messages in requests])
    assert texts(workload) == ["Hello", "Hi", "More", "Other", "Hello", "Hi", "Hello", "Hi"]
    assert len({event.session for event in history(workload)[:3]}) == 1
    assert workload.provenance.repairs["messages repeated from an earlier request, dropped"] == 1


def chat(name, length):
    return [said(("user", "assistant")[n % 2], f"{name} {n}") for n in range(length)]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("replies", [0, 1])
def test_requests_of_conversations_that_take_turns_add_each_message_once(load, named, replies):
    log = [
        {"user": "u", "conversation_id": name if named else None, "messages": chat(name, length + replies)}
        for length in (1, 3, 5)
        for name in "AB"
    ]
    events = history(load(lines(*log)))
    assert sorted(event.text for event in events) == [f"{name} {n}" for name in "AB" for n in range(5 + replies)]
    assert len({(event.text[0], event.session) for event in events}) == len({event.session for event in events}) == 2


@pytest.mark.parametrize(
    "requests",
    [
        [chat("A", length) for length in (1, 3, 3, 5, 7)],
        [chat("A", length)[-4:] for length in (1, 3, 5, 7)],
        [chat("A", length)[-3:] for length in (1, 3, 5, 7)],
    ],
    ids=["sent again", "last four", "last three"],
)
def test_a_request_that_is_sent_again_or_cut_to_its_end_adds_only_what_is_new(load, requests):
    log = [{"session_id": 1, "messages": [said("system", "Be brief."), *messages]} for messages in requests]
    assert texts(load(log)) == ["Be brief.", *(f"A {n}" for n in range(7))]


def test_a_system_prompt_that_changes_does_not_hide_the_repeats(load):
    log = [{"messages": [said("system", f"It is {length} pm."), *chat("A", length)]} for length in (1, 3)]
    assert texts(load(log)) == ["It is 1 pm.", "A 0", "It is 3 pm.", "A 1", "A 2"]


def test_a_reply_that_is_logged_beside_the_messages_is_counted(load):
    workload = load({"messages": HELLO[:1], "response": {"choices": [{"message": HELLO[1]}]}})
    assert workload.provenance.repairs['values of "response" beside "messages", ignored'] == 1


def test_chats_that_are_only_alike_are_all_kept(load):
    assert load([{"messages": HELLO}] * 3).lengths == load([{"session": 1, "messages": HELLO}] * 3).lengths == (6,)
    assert load([{"session": n, "messages": chat("A", n)} for n in (2, 4)]).lengths == (6,)
    greeted = [HELLO, *([*HELLO, *chat(name, 2)] for name in "ABC")]
    assert load([{"messages": messages} for messages in greeted]).lengths == (12,)


@pytest.mark.parametrize(
    "reply",
    [
        [said("assistant", "<think>Hm.</think>\n\nHi")],
        [said("assistant", "Hm.\n</think>\nHi")],
        [said("assistant", "Hi", reasoning="Hm.")],
        [said("assistant", "Hm.", channel="analysis"), said("assistant", "Hi", channel="final")],
        [{"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Hi"}]}],
    ],
)
def test_reasoning_is_dropped_and_counted_however_it_was_logged(load, reply):
    about = [said("user", "<think>What is this tag?</think>"), said("assistant", "It ends in </think>.")]
    workload = load([*about, *reply])
    assert texts(workload) == [*(message["content"] for message in about), "Hi"]
    assert workload.provenance.repairs["passages of a model's reasoning, dropped"] == 1


def test_a_later_message_settles_the_order_of_a_logs_dates(load):
    log = [{"time": day, "messages": chat("A", length)} for day, length in (("03/04/2025", 1), ("04/13/2025", 3))]
    assert [event.time[:10] for event in history(load(log))] == ["2025-03-04", "2025-04-13", "2025-04-13"]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"messages": [HELLO[0], said("narrator", "a")]}, 'line 1, message 2: the message has the unknown role "narr'),
        ([HELLO[0], {"content": "a"}], "item 2: the message has no role"),
        ({"messages": "a"}, '"messages" is not a list'),
        ({"messages": ["a"]}, "message 1: this is not an object"),
        ({"messages": []}, "no message with any text"),
        ([said("assistant", None, tool_calls=[{}])], "a tool call has no name"),
        ([said("user", "a", user="ana"), said("user", "b")], "item 2: some events name an agent and some do not"),
        ([said("user", "a", time="03/04/2025")], "set day_first"),
    ],
)
def test_a_bad_log_is_refused_with_its_place(refusal, log, message):
    assert message in refusal(log)


def test_evidence_names_a_logs_events_by_their_numbers(load):
    (question,) = load(HELLO, "question,evidence\nWho?,2\n").questions(2, None)
    assert question.gold[0].text == "Hi"
