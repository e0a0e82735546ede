import json

import pytest

from tests.workloads.files.samples import history, texts, zipped


def lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def at(second):
    return f"2025-04-13T14:30:{second:02}+02:00"


def claude(number, role, content, parent=None, session="s1", **more):
    ids = {"uuid": f"u{number}", "parentUuid": f"u{parent or number - 1}", "sessionId": session}
    return {"type": role, **ids, "timestamp": at(number), "message": {"role": role, "content": content}} | more


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    "opening",
    [
        {"type": "summary", "summary": "Ovens", "leafUuid": "u9"},
        {"type": "file-history-snapshot", "messageId": "u1", "snapshot": {}},
        {"type": "queue-operation", "sessionId": "s1", "content": "Fix the oven"},
    ],
)
def test_claude_code_keeps_only_what_was_typed_and_replied(load, opening):
    workload = load(
        lines(
            opening,
            claude(1, "user", "<command-name>/clear</command-name>\n  <command-args></command-args>"),
            claude(2, "user", [text("<system-reminder>KEY=1</system-reminder>"), text("Fix the oven")]),
            claude(3, "assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "input": {}}]),
            claude(4, "user", [{"type": "tool_result", "content": "KEY=1"}]),
            claude(5, "user", "Look at the fuse", isSidechain=True),
            claude(6, "user", "A skill's text", isMeta=True),
            claude(7, "assistant", [text("Fixed.")]),
        )
    )
    assert [tuple(event) for event in history(workload)] == [
        ("Fix the oven", at(2), "s1", "user"),
        ("Fixed.", at(7), "s1", "assistant"),
    ]
    counted = ["tool calls", "tool results", "messages of subagents", "passages of a model's reasoning"]
    assert [workload.provenance.repairs[f"{kind}, dropped"] for kind in counted] == [1, 1, 1, 1]


def test_claude_code_drops_what_was_rewound(load):
    roles = ["user", "assistant"] * 3
    log = [claude(number, role, f"m{number}") for number, role in enumerate(roles, 1)]
    workload = load(lines(*log, claude(7, "user", "m7", parent=2), claude(8, "assistant", "m8")))
    assert texts(workload) == ["m1", "m2", "m7", "m8"]
    assert workload.provenance.repairs["messages on abandoned branches, dropped"] == 4


def test_claude_codes_sessions_are_in_the_order_of_time_and_a_resumed_one_is_read_once(load):
    first, second = claude(1, "user", "one"), claude(5, "user", "two", session="s2")
    logs = {"p/a.jsonl": lines(second), "p/b.jsonl": lines(first), "p/d.jsonl": "", "history.jsonl": '{"display": "x"}'}
    logs["p/c.jsonl"] = lines(first, claude(9, "user", "three", parent=1, session="s3"))
    assert [(event.session, event.text) for event in history(load(zipped(logs)))] == [
        ("s1", "one"),
        ("s2", "two"),
        ("s3", "three"),
    ]


def test_a_broken_entry_is_named(refusal):
    assert "line 2: message" in refusal(lines(claude(1, "user", "a"), claude(2, "user", "b", message="error")))


def codex(kind, second=0, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def sent(role, words, second=0):
    return codex("response_item", second, type="message", role=role, content=[{"type": "input_text", "text": words}])


def turn(asked, replied, second, *, shown=True):
    return [
        sent("user", asked, second),
        *[codex("event_msg", second, type="user_message", message=asked)] * shown,
        *[codex("event_msg", second, type="agent_message", message=replied)] * shown,
        sent("assistant", replied, second),
    ]


@pytest.mark.parametrize("shown", [True, False])
def test_codex_keeps_each_message_once_and_no_instructions(load, shown):
    workload = load(
        lines(
            codex("session_meta", id="s1", instructions="Be brief."),
            sent("developer", "Be brief."),
            sent("user", "<environment_context>KEY=1</environment_context>"),
            sent("user", "# AGENTS.md instructions for /bakery"),
            *turn("go", "Done.", 1, shown=shown),
            codex("response_item", type="function_call_output", output="KEY=1"),
            *turn("oops", "Undone.", 2, shown=shown),
            codex("event_msg", type="thread_rolled_back", num_turns=1),
            *turn("go", "Done.", 3, shown=shown),
        )
    )
    assert [(event.text, event.time) for event in history(workload)] == [
        (words, at(second)) for second in (1, 3) for words in ("go", "Done.")
    ]
    assert workload.provenance.repairs["tool results, dropped"] == 1


def test_a_codex_fork_adds_only_what_is_new_and_a_subagent_nothing(load):
    parent = [codex("session_meta", id="s1"), *turn("a", "b", 1)]
    logs = {
        "13/1.jsonl": lines(*parent),
        "13/2.jsonl": lines(codex("session_meta", id="s2", forked_from_id="s1"), *parent, *turn("c", "b", 2)),
        "13/3.jsonl": lines(codex("session_meta", id="s3", source={"subagent": "review"}), *turn("x", "y", 3)),
    }
    events = history(load(zipped(logs)))
    assert [(event.session, event.text) for event in events] == [("s1", "a"), ("s1", "b"), ("s2", "c"), ("s2", "b")]


def test_an_early_codex_log_is_read(load):
    log = lines(
        {"id": "s1", "timestamp": at(5), "instructions": None}, {"record_type": "state"}, sent("user", "a")["payload"]
    )
    assert [tuple(event) for event in history(load(log))] == [("a", at(5), "s1", "user")]


def test_an_error_of_the_api_is_no_reply_of_claudes(load):
    failed = claude(2, "assistant", [text("API Error: 529")], isApiErrorMessage=True)
    workload = load(lines(claude(1, "user", "Hello"), failed, claude(3, "assistant", "Hi")))
    assert texts(workload) == ["Hello", "Hi"]
    assert workload.provenance.repairs["error messages of the API, dropped"] == 1
