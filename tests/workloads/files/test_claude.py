import json

import pytest

from tests.workloads.files.samples import history, texts, zipped

ROOT = "00000000-0000-4000-8000-000000000000"


def message(sender, text, minute=0, **fields):
    time = f"2025-05-01T09:{minute:02}:00.000000Z"
    return {"uuid": text, "sender": sender, "created_at": time, "content": [{"type": "text", "text": text}]} | fields


def conversation(*messages, **fields):
    return {"name": "", "created_at": messages[0]["created_at"], "chat_messages": list(messages)} | fields


@pytest.mark.parametrize("pack", [str, lambda text: zipped({"conversations.json": text, "users.json": "[]"})])
def test_speakers_sessions_and_times_survive(load, pack):
    older = message("human", "Rye?", 1, content=[]) | {"text": "Rye?"}
    export = [conversation(message("human", "Oats?", 30)), conversation(older, message("assistant", "Yes.", 2))]
    workload = load(pack(json.dumps(export)))
    assert (workload.provenance.kind, workload.provenance.details["format"]) == ("chat", "claude")
    assert history(workload) == [
        ("Rye?", "2025-05-01T09:01:00Z", "1", "user"),
        ("Yes.", "2025-05-01T09:02:00Z", "1", "assistant"),
        ("Oats?", "2025-05-01T09:30:00Z", "2", "user"),
    ]


def test_what_is_dropped_is_counted_by_kind(load):
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "name": "search", "input": {}},
        {"type": "tool_result", "content": [{"type": "text", "text": "A page"}]},
        {"type": "token_budget"},
        {"type": "text", "text": "Found."},
    ]
    upload = message("human", "", attachments=[{"extracted_content": "A recipe"}], files=[{}, {}])
    reply = message("assistant", "", content=blocks) | {"text": "Hm. Looking. Found."}
    workload = load([conversation(upload, reply), {"chat_messages": []}])
    assert texts(workload) == ["Looking.\nFound."]
    assert workload.provenance.repairs == {
        "passages of a model's reasoning, dropped": 1,
        "tool calls, dropped": 1,
        "tool results, dropped": 1,
        'blocks of the type "token_budget", dropped': 1,
        "attached documents and pasted texts, dropped": 1,
        "images and other files, dropped": 2,
        "messages with no text, dropped": 1,
        "conversations with no text, dropped": 1,
    }


@pytest.mark.parametrize(("leaf", "expected"), [(None, ["Tree?", "Elm.", "Why?"]), ("Oak.", ["Tree?", "Oak."])])
def test_the_branch_on_screen_is_followed_or_else_the_newest(load, leaf, expected):
    messages = [
        message("human", "Tree?", 0, parent_message_uuid=ROOT),
        message("assistant", "Oak.", 1, parent_message_uuid="Tree?"),
        message("assistant", "Elm.", 2, parent_message_uuid="Tree?"),
        message("human", "Why?", 3, parent_message_uuid="not exported"),
    ]
    workload = load(conversation(*messages, current_leaf_message_uuid=leaf))
    assert texts(workload) == expected
    assert workload.provenance.repairs == {"messages on abandoned branches, dropped": 4 - len(expected)}


def test_each_account_of_a_team_is_an_agent(load):
    export = [conversation(message("human", "Hi"), account={"uuid": name}) for name in ("ana", "rui", "ana")]
    assert load(export).lengths == (2, 1)


def test_a_bad_export_is_refused_with_its_place(refusal):
    assert "item 1: chat_messages.0.sender: Field required" in refusal([{"chat_messages": [{"text": "a"}]}])
