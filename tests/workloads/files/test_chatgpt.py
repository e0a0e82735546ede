import json
import zipfile
from contextlib import closing, suppress
from itertools import product

import pytest

from memcurve_workloads.model import WorkloadError
from tests.workloads.files.samples import chatgpt_conversation, chatgpt_message, history, texts, zipped

MAY, JUNE = 1746057600, 1748736000.5


def saying(text, time):
    return chatgpt_conversation(chatgpt_message("user", text), time=time)


def branched():
    conversation = chatgpt_conversation(
        chatgpt_message("user", "Name a tree.", time=MAY), chatgpt_message("assistant", "Oak.", time=MAY + 1)
    )
    conversation["mapping"]["again"] = {"parent": "n1", "message": chatgpt_message("assistant", "Elm.", time=MAY + 9)}
    return conversation


def test_the_branch_on_screen_is_followed_though_another_is_newer(load):
    workload = load([branched()])
    assert texts(workload) == ["Name a tree.", "Oak."]
    assert workload.provenance.repairs == {"messages on abandoned branches, dropped": 1}


def test_with_no_current_node_the_newest_branch_is_followed_and_counted(load):
    workload = load(branched() | {"current_node": None})
    assert texts(workload) == ["Name a tree.", "Elm."]
    assert workload.provenance.repairs["conversations with no current_node, followed to their last leaf"] == 1


def test_conversations_are_sessions_of_one_agent_oldest_first(load):
    workload = load([saying("june", JUNE), saying("undated", None), saying("may", MAY)])
    assert (workload.provenance.kind, workload.lengths) == ("chat", (3,))
    assert [(event.text, event.time) for event in history(workload)] == [
        ("may", "2025-05-01T00:00:00Z"),
        ("june", "2025-06-01T00:00:00.500000Z"),
        ("undated", "2025-06-01T00:00:01.500000Z"),
    ]
    assert len({event.session for event in history(workload)}) == 3


def test_what_is_hidden_or_has_no_words_is_dropped_and_counted(load):
    def typed(role, kind, **content):
        return chatgpt_message(role, content={"content_type": kind} | content)

    conversation = chatgpt_conversation(
        chatgpt_message("system", "Rules", metadata={"is_visually_hidden_from_conversation": True}),
        typed("user", "user_editable_context", user_profile="A baker"),
        chatgpt_message("user", {"content_type": "image_asset_pointer"}, "What is it?"),
        chatgpt_message("user", {"content_type": "audio_transcription", "text": "Spoken"}),
        typed("assistant", "thoughts", thoughts=[{"content": "Hm"}]),
        typed("assistant", "code", text="1 + 1"),
        typed("tool", "execution_output", text="2"),
        typed("tool", "tether_browsing_display", result="A page"),
        chatgpt_message("assistant", ""),
        time=MAY,
    )
    workload = load([conversation, chatgpt_conversation()])
    assert [(event.source, event.text) for event in history(workload)] == [
        ("user", "What is it?"),
        ("user", "Spoken"),
        ("assistant", "1 + 1"),
        ("tool", "2"),
        ("web", "A page"),
    ]
    assert workload.provenance.repairs == {
        "hidden messages, dropped": 2,
        "parts that are not text (images, sound, files), dropped": 1,
        "passages of a model's reasoning, dropped": 1,
        "messages with no text, dropped": 1,
        "conversations with no text, dropped": 1,
        "events with no time, put a second after the one before": 4,
    }


@pytest.mark.parametrize(
    "members",
    [
        {"conversations.json": [saying("june", JUNE), saying("may", MAY)]},
        {
            "export/conversations-000.json": [saying("june", JUNE)],
            "export/conversations-001.json": [saying("may", MAY)],
        },
    ],
)
def test_the_zip_is_read_whole_or_in_numbered_parts(load, members):
    others = {"chat.html": "<p>", "shared_conversations.json": "[1]", "__MACOSX/._conversations.json": "\0"}
    assert texts(load(zipped(others | {name: json.dumps(items) for name, items in members.items()}))) == ["may", "june"]


@pytest.mark.parametrize(
    ("export", "message"),
    [
        ([{"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}, "current_node": "a"}], "is its own ancestor"),
        ([{"mapping": {"a": {"message": {}}}}], "item 1: mapping.a.message.author: Field required"),
        (zipped({"conversations.json": '[{"mapping": {}}, {"map'}), '"conversations.json", item 2: the file ends'),
        (zipped({"a/conversations.json": "[]", "b/conversations.json": "[]"}), "several exports"),
        (zipped({"conversations.json": "[]"}, zipfile.ZIP_BZIP2), "a compression other than deflate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_export_is_refused_with_its_place(refusal, export, message):
    assert message in refusal(export)


@pytest.mark.slow
def test_a_zip_with_any_one_byte_changed_is_read_rightly_or_refused(load):
    export = zipped({"conversations.json": json.dumps([saying("may", MAY)])})
    for at, flipped in product(range(len(export)), [0x01, 0xFF]):
        with (
            suppress(WorkloadError),
            closing(load(export[:at] + bytes([export[at] ^ flipped]) + export[at + 1 :])) as read,
        ):
            assert texts(read) == ["may"]


@pytest.mark.parametrize(
    "fields",
    [
        {"author": {"role": "tool", "name": "a8km123"}},
        {"author": {"role": "tool", "name": "x"}, "metadata": {"initial_text": "Thinking", "finished_text": "Thought"}},
        {"channel": "analysis"},
        {"metadata": {"is_thinking_preamble_message": True}},
    ],
)
def test_a_summary_of_reasoning_is_dropped_and_counted(load, fields):
    messages = chatgpt_message("assistant", "Weighing it up.", **fields), chatgpt_message("assistant", "Two hours.")
    workload = load([chatgpt_conversation(*messages, time=MAY)])
    assert texts(workload) == ["Two hours."]
    assert workload.provenance.repairs == {"passages of a model's reasoning, dropped": 1}
