import json
from datetime import datetime

import pytest

from tests.workloads.files.samples import history, texts

SYSTEM = ("system", "KEY=1")
TALK = [
    ("user", "yes"),
    ("assistant", "Sure."),
    ("user", "yes"),
    ("assistant", "Sure."),
    ("user", "bye"),
    ("assistant", "Bye."),
]


def at(second):
    return f"2025-04-13T14:30:{second:02}Z"


def nanoseconds(second):
    return int(datetime.fromisoformat(at(second)).timestamp()) * 10**9


def plain(messages):
    return [{"role": role, "content": text} for role, text in messages]


def langfuse(second, asked, reply, user=None, session=None):
    trace = {"id": f"t{second}", "timestamp": at(second), "userId": user, "sessionId": session, "input": asked[-1][1]}
    call = {"traceId": trace["id"], "type": "GENERATION", "startTime": at(second), "endTime": at(second + 1)}
    return {"trace": trace, "observations": [call | {"input": json.dumps(plain(asked)), "output": reply}]}


def langsmith(second, asked, reply, user=None, session=None):
    def message(role, text):
        name = {"user": "HumanMessage", "assistant": "AIMessage", "system": "SystemMessage"}[role]
        return {"lc": 1, "type": "constructor", "id": ["langchain", name], "kwargs": {"content": text}}

    call = {"id": f"c{second}", "run_type": "llm", "start_time": at(second), "end_time": at(second + 1)}
    call["inputs"] = {"messages": [[message(*one) for one in asked]]}
    call["outputs"] = {"generations": [[{"text": reply, "message": message("assistant", reply)}]]}
    extra = {"metadata": {"user_id": user, "thread_id": session}}
    return {"id": f"t{second}", "run_type": "chain", "session_id": "project", "extra": extra, "child_runs": [call]}


def pairs(fields):
    return [{"key": key, "value": {"stringValue": value}} for key, value in fields.items() if value]


def otlp(second, attributes, user, session, events=()):
    span = {"traceId": f"t{second}", "startTimeUnixNano": str(nanoseconds(second)), "events": list(events)}
    span["endTimeUnixNano"] = str(nanoseconds(second + 1))
    span["attributes"] = pairs(attributes | {"user.id": user, "gen_ai.conversation.id": session})
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def otel(second, asked, reply, user=None, session=None):
    def written(messages):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in messages])

    said = {"gen_ai.input.messages": written(asked), "gen_ai.output.messages": written([("assistant", reply)])}
    return otlp(second, said, user, session)


def otel_events(second, asked, reply, user=None, session=None):
    events = [{"name": f"gen_ai.{role}.message", "attributes": pairs({"content": text})} for role, text in asked]
    choice = {"name": "gen_ai.choice", "attributes": pairs({"message": json.dumps([{"text": reply}])})}
    return otlp(second, {}, user, session, [*events, choice])


def otel_logs(second, asked, reply, user=None, session=None):
    def entry(name, time, body):
        about = {"traceId": f"t{second}", "spanId": "a", "timeUnixNano": str(nanoseconds(time)), "eventName": name}
        labels = pairs({"user.id": user, "session.id": session})
        return about | {"attributes": labels, "body": {"kvlistValue": {"values": pairs(body)}}}

    entries = [entry(f"gen_ai.{role}.message", second, {"content": text}) for role, text in asked]
    entries.append(entry("gen_ai.choice", second + 1, {"message": json.dumps({"content": reply})}))
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": entries}]}]}


def jaeger(second, asked, reply, user=None, session=None):
    tags = {f"gen_ai.prompt.{n}.{key}": value for n, one in enumerate(plain(asked)) for key, value in one.items()}
    tags |= {"gen_ai.completion.0.content": reply, "app.user_id": user, "gen_ai.conversation.id": session}
    span = {"traceID": f"t{second}", "operationName": "chat", "startTime": nanoseconds(second) // 1000}
    return {
        "data": [{"spans": [span | {"duration": 10**6, "tags": [{"key": k, "value": v} for k, v in tags.items()]}]}]
    }


def calls(write, window=99, start=0, **labels):
    return [write(start + n, [SYSTEM, *TALK[: n + 1][-window:]], TALK[n + 1][1], **labels) for n in (0, 2, 4)]


@pytest.mark.parametrize("write", [langfuse, langsmith, otel, otel_events, otel_logs, jaeger])
@pytest.mark.parametrize(("session", "window"), [("s1", 99), ("s1", 3), ("s1", 1), (None, 99), (None, 3)])
def test_each_message_is_stored_once_though_the_newest_call_comes_first(load, write, session, window):
    workload = load(calls(write, window, session=session)[::-1])
    assert [tuple(event) for event in history(workload)] == [
        (text, at(second), session or "t0", role) for second, (role, text) in enumerate(TALK)
    ]
    assert workload.provenance.repairs["system prompts and other text that the application added, dropped"] == 1


@pytest.mark.parametrize("write", [langfuse, langsmith, otel, otel_logs, jaeger])
def test_users_who_say_the_same_have_a_history_each(load, write):
    workload = load(calls(write, user="ana") + calls(write, start=10, user="rui"), "question,evidence\nWho left?,11\n")
    assert (workload.store.agents, list(workload.lengths)) == (["ana", "rui"], [6, 6])
    assert workload.questions(6, None)[0].history == 1


def generation(second, asked, reply):
    return {"trace_id": "t", "type": "GENERATION", "start_time": at(second), "input": asked, "output": reply}


def test_a_loop_of_tools_recorded_twice_gives_the_question_and_the_answer(load):
    asked = plain([("user", "Weather?")])
    call = {"role": "assistant", "content": [{"type": "thinking"}, {"type": "tool_use", "name": "sky", "input": {}}]}
    result = {"role": "user", "content": [{"type": "tool_result", "content": "KEY=1"}]}
    workload = load([generation(1, asked, call), generation(2, [*asked, call, result], "Sunny.")] * 2)
    assert texts(workload) == ["Weather?", "Sunny."]
    counted = ["tool calls", "tool results", "passages of a model's reasoning"]
    assert [workload.provenance.repairs[f"{kind}, dropped"] for kind in counted] == [1, 1, 1]


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        (
            {"messages": plain([("user", "a")])},
            {"choices": [{"message": {"role": "assistant", "content": "b"}}, {"text": "c"}]},
        ),
        (
            {"instructions": "KEY=1", "input": "a"},
            {"output": [{"type": "reasoning"}, {"role": "assistant", "content": [{"text": "b"}]}]},
        ),
        (
            {"contents": "a"},
            {"candidates": [{"content": {"role": "model", "parts": [{"text": "hm", "thought": True}, {"text": "b"}]}}]},
        ),
        ([["system", "KEY=1"], ["human", "a"]], {"type": "ai", "data": {"content": "<think>hm</think>b"}}),
        ("system: KEY=1\n\nuser: a", '"b"'),
        (["role='system' content='KEY=1' name=None", "role='user' content='a' name=None"], "b"),
    ],
)
def test_the_usual_sdks_requests_and_replies_are_read(load, asked, reply):
    assert [(one.source, one.text) for one in history(load([generation(1, asked, reply)]))] == [
        ("user", "a"),
        ("assistant", "b"),
    ]


def test_messages_that_a_tracer_cut_short_are_not_taken_for_text(load):
    workload = load([generation(1, json.dumps(plain([SYSTEM, *TALK]))[:60], "Bye.")])
    assert texts(workload) == ["Bye."]
    assert workload.provenance.repairs["inputs and outputs whose JSON was cut short, dropped"] == 1


def test_a_trace_with_no_call_of_a_model_gives_its_own_input_and_output(load):
    trace = {"id": "t", "timestamp": at(0), "projectId": "p", "observations": ["o1"]}
    assert texts(load({"data": [trace | {"input": {"question": "a"}, "output": {"answer": "b"}}]})) == ["a", "b"]


def test_traces_with_no_content_or_a_broken_list_are_refused(refusal):
    assert "CAPTURE_MESSAGE_CONTENT" in refusal(otlp(0, {"gen_ai.operation.name": "chat"}, None, None))
    assert 'line 1: "resourceSpans" is not a list of objects' in refusal({"resourceSpans": [7]})
