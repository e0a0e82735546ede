"""Chat on servers, against a local stand-in."""

import json

import pytest

from memcurve.models.chat_setup import start_chats
from memcurve.models.chats import ChatOutageError
from memcurve.models.gateway import ServiceGateway
from memcurve.plans.plan import Models
from memcurve.progress import Progress
from memcurve_models.chat.remote.anthropic import closed_schema
from memcurve_suites.common.chat import PromptTooLongError
from tests.models.chat_upstream import AT_ONCE, KEY, MODEL, completion, error
from tests.models.chatting import WEATHER, said
from tests.models.servers import TOKEN, running_gateway

NO_TOOLS = (
    "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def sent(upstream):
    return [body for _, _, body in upstream.requests]


def test_a_request_goes_on_as_written_but_for_the_model_and_the_plans_fields(caller, upstream):
    caller.use_server(upstream, body={"seed": 1}, omit=["top_p"])
    caller.post(stream=True, top_p=0.1, tools=[WEATHER], reasoning_effort="low", max_completion_tokens=5)
    path, headers, body = upstream.requests[0]
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    kept = {"messages": said("Hello there"), "tools": [WEATHER], "reasoning_effort": "low", "max_tokens": 5}
    assert body == kept | {"model": MODEL, "seed": 1}


def test_every_retry_is_counted_and_only_the_answer_is_paid_for(caller, upstream):
    upstream.script = [*(error(status, "later") for status in (408, 409, 429, 500, 529)), completion("a")]
    assert caller.use_server(upstream).message()["content"] == "a"
    usage = caller.usage()
    assert (usage.requests, usage.paid.calls, usage.paid.prompt_tokens, usage.failed) == (6, 1, 7, 0)


def test_a_dropped_connection_is_retried(caller, upstream):
    upstream.script = [None]
    assert caller.use_server(upstream).post().status_code == 200
    assert caller.usage().requests == upstream.count["requests"] == 2


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        ([error(429, "no credit", type="insufficient_quota")], 502),
        ([error(500, "final", AT_ONCE | {"x-should-retry": "false"})], 502),
        ([error(429, "tomorrow", {"Retry-After": "86400"})], 502),
        ([error(307, "moved", {"Location": "/v1/elsewhere"})], 502),
        ([(200, {}, {"hello": KEY})], 502),
        ([error(400, f"bad field, with {KEY}")], 400),
        ([error(503, "down")] * 8, 502),
    ],
)
def test_what_cannot_succeed_is_given_up_and_never_quotes_the_key(caller, upstream, replies, status):
    upstream.script = list(replies)
    reply = caller.use_server(upstream).post()
    assert (reply.status_code, upstream.count["requests"]) == (status, len(replies))
    assert KEY not in reply.text
    usage = caller.usage()
    assert (usage.failed, usage.refused, usage.paid.calls) == (status == 502, status == 400, 0)


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"key": "sk-wrong"}, "the key is wrong"), ({"key": None}, "KEY holds no"), ({"name": "typo"}, "does not exist")],
)
def test_a_wrong_key_or_name_fails_at_the_first_call(caller, upstream, given, cause):
    with pytest.raises(ChatOutageError, match=cause) as raised:
        caller.use_server(upstream, **given).reader()
    assert "sk-wrong" not in str(raised.value) and upstream.count["requests"] <= 1


def test_a_server_that_wants_the_newer_name_for_the_limit_gets_it_from_then_on(caller, upstream):
    upstream.script = [error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")]
    caller.use_server(upstream).reader().complete(said("a"), max_tokens=9)
    assert [body.get("max_completion_tokens") for _, _, body in upstream.requests] == [None, 16, 9]


def test_a_temperature_that_the_model_refuses_is_left_out_from_then_on_and_recorded(caller, upstream):
    refusal = "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) is supported."
    upstream.script = [error(400, refusal, param="temperature")]
    caller.use_server(upstream).reader().complete(said("a"), max_tokens=9)
    assert ["temperature" in body for body in sent(upstream)] == [True, False, False]
    assert caller.control.chat.adaptations()["reader"] == ["no temperature"]


def test_a_systems_own_bad_temperature_and_one_that_the_plan_sets_are_not_dropped(caller, upstream):
    upstream.script = [error(400, "temperature must be at most 2"), error(400, "Unsupported value: 'temperature'")]
    assert caller.use_server(upstream).post(temperature=9).status_code == 400
    assert caller.use_server(upstream, body={"temperature": 0}).post().status_code == 400


def test_tools_that_a_model_refuses_while_it_thinks_are_sent_with_thinking_off(caller, upstream):
    upstream.script = [error(400, NO_TOOLS)]
    caller.use_server(upstream)
    for tools in ({"tools": [WEATHER]}, {"tools": [WEATHER]}, {}):
        caller.message(**tools)
    assert [body.get("reasoning_effort") for body in sent(upstream)] == [None, "none", "none", None]


def test_a_model_that_cannot_stop_thinking_gets_its_tools_through_the_responses_api(caller, upstream):
    item = {"type": "function_call", "call_id": "t1", "name": "weather", "arguments": '{"city": "Porto"}'}
    call = {"id": "t1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Porto"}'}}
    response = {"output": [{"type": "reasoning"}, item], "usage": {"input_tokens": 30, "output_tokens": 70}}
    always = error(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    upstream.script = [error(400, NO_TOOLS), always, (200, {}, response)]
    result = {"role": "tool", "tool_call_id": "t1", "content": "wet"}
    messages = [*said("Rain?"), {"role": "assistant", "tool_calls": [call]}, result]
    reply = caller.use_server(upstream).message(messages=messages, tools=[WEATHER], max_tokens=99)
    assert reply["tool_calls"] == [call] and caller.usage().paid.completion_tokens == 70
    assert upstream.requests[-1][0] == "/v1/responses"
    assert sent(upstream)[-1] == {
        "model": MODEL,
        "input": [*said("Rain?"), item, {"type": "function_call_output", "call_id": "t1", "output": "wet"}],
        "tools": [{"type": "function", "strict": False, **WEATHER["function"]}],
        "max_output_tokens": 99,
        "store": False,
    }


def test_a_limit_beyond_the_window_is_lowered_to_what_is_left(caller, upstream):
    assert caller.use_server(upstream, window=8192).post("word " * 800, max_tokens=16384).status_code == 200
    assert [body["max_tokens"] for body in sent(upstream)] == [7192]


def test_a_limit_beyond_the_models_own_is_lowered_and_remembered(caller, upstream):
    upstream.script = [error(400, "max_tokens is too large: this model supports at most 4096")] * 2
    caller.use_server(upstream)
    for _ in range(2):
        caller.message(max_tokens=16384)
    assert [body["max_tokens"] for body in sent(upstream)] == [16384, 8192, 4096, 4096]


def test_a_systems_call_that_thinking_cuts_off_gets_room_to_think(caller, upstream):
    thinking = {"choices": [{"message": {"content": "", "reasoning": "Hm"}, "finish_reason": "length"}]}
    upstream.script = [(200, {}, thinking), completion("a")]
    assert caller.use_server(upstream).message(max_tokens=100)["content"] == "a"
    assert [body["max_tokens"] for body in sent(upstream)] == [100, 16484]


def test_a_servers_cached_tokens_have_their_own_price(caller, upstream):
    upstream.script = [completion("a", 1000, 10, prompt_tokens_details={"cached_tokens": 600})]
    caller.use_server(upstream, price={"input": 2, "cached_input": 0.5, "output": 8}).post()
    assert caller.usage().paid.usd == pytest.approx((400 * 2 + 600 * 0.5 + 10 * 8) / 1e6)


def test_a_prompt_that_a_server_refuses_or_silently_cuts_is_too_long(caller, upstream):
    chat = caller.use_server(upstream).reader()
    upstream.script = [error(400, "too much", code="context_length_exceeded"), completion("a", 2048)]
    for _ in range(2):
        with pytest.raises(PromptTooLongError):
            chat.complete(said("word " * 3000), max_tokens=9)
    assert (chat.usage().refused, chat.usage().paid.prompt_tokens) == (2, 2048)


def test_a_window_that_the_server_states_saves_the_call(caller, upstream):
    upstream.pages["/v1/models"] = {"data": [{"id": MODEL, "max_model_len": 100}]}
    chat = caller.use_server(upstream).reader()
    with pytest.raises(PromptTooLongError):
        chat.complete(said("word " * 200), max_tokens=9)
    assert (chat.window, chat.usage().requests) == (100, 0)


def test_a_filtered_prompt_is_an_empty_answer_and_no_outage(caller, upstream):
    chat = caller.use_server(upstream).reader()
    upstream.script = [error(400, "filtered", code="content_filter")]
    assert chat.complete(said("a"), max_tokens=9).text == ""


def anthropic_reply(*blocks, stop="end_turn"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 30, "output_tokens": 4}
    return 200, {}, {"content": list(blocks), "stop_reason": stop, "usage": usage}


def test_a_conversation_with_tools_is_translated_for_anthropic_and_back(caller, upstream):
    use = {"type": "tool_use", "id": "t1", "name": "weather", "input": {"city": "Porto"}}
    call = {"id": "t1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Porto"}'}}
    upstream.script = [error(529, "Overloaded"), anthropic_reply({"type": "thinking"}, use, stop="tool_use")]
    messages = [
        {"role": "system", "content": "Be brief."},
        *said("Rain?"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "t1", "content": "wet"},
        *said("And now?"),
    ]
    forced = {"type": "function", "function": {"name": "weather"}}
    caller.use_server(upstream, api="anthropic")
    reply = caller.post(messages=messages, tools=[WEATHER], tool_choice=forced, temperature=0).json()
    path, headers, body = upstream.requests[1]
    assert (path, headers["x-api-key"], headers["anthropic-version"]) == ("/v1/messages", KEY, "2023-06-01")
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "wet"}
    assert body == {
        "model": MODEL,
        "max_tokens": 4096,
        "system": "Be brief.",
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Rain?"}]},
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result, {"type": "text", "text": "And now?"}]},
        ],
        "tools": [{"name": "weather", "input_schema": WEATHER["function"]["parameters"]}],
        "tool_choice": {"type": "tool", "name": "weather"},
    }
    (choice,) = reply["choices"]
    assert (choice["message"]["tool_calls"], choice["finish_reason"]) == ([call], "tool_calls")
    assert reply["usage"] == {"prompt_tokens": 40, "completion_tokens": 4, "total_tokens": 44}


def test_anthropic_enforces_a_schema_and_is_asked_for_any_other_json(caller, upstream):
    upstream.script = [anthropic_reply({"type": "text", "text": '```json\n{"n": 2}\n```'})] * 2
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    caller.use_server(upstream, api="anthropic")
    for form in ({"type": "json_schema", "json_schema": {"schema": schema}}, {"type": "json_object"}):
        assert json.loads(caller.message(response_format=form)["content"]) == {"n": 2}
    enforced, asked = (body for _, _, body in upstream.requests)
    assert enforced["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"n": {"type": "integer", "description": '{"minimum": 1}'}},
        "additionalProperties": False,
    }
    assert "JSON" in asked["system"] and "output_config" not in asked


def test_a_forced_tool_that_anthropic_refuses_is_asked_for_in_words_from_then_on(caller, upstream):
    use = anthropic_reply({"type": "tool_use", "id": "t1", "name": "weather", "input": {}}, stop="tool_use")
    upstream.script = [error(400, 'tool_choice: type "tool" and "any" are not supported for this model.'), use, use]
    caller.use_server(upstream, api="anthropic")
    for _ in range(2):
        assert caller.message(tools=[WEATHER], tool_choice="required")["tool_calls"][0]["id"] == "t1"
    assert [body["tool_choice"]["type"] for body in sent(upstream)] == ["any", "auto", "auto"]
    assert "calling the tool weather" in sent(upstream)[2]["system"]


def test_a_reply_that_anthropic_withdraws_for_its_schema_is_paid_for_and_not_passed_on(caller, upstream):
    use = {"type": "tool_use", "id": "t1", "name": "weather", "input": {}}
    upstream.script = [anthropic_reply(use, stop="schema_enforcement_failed")]
    reply = caller.use_server(upstream, api="anthropic").post(tools=[WEATHER])
    assert reply.status_code == 400 and "schema" in reply.text and caller.usage().paid.calls == 1


@pytest.mark.parametrize("inner", [{}, {"type": "object"}, {"type": "object", "additionalProperties": {}}])
def test_a_schema_with_free_keys_or_values_is_not_closed(inner):
    assert closed_schema({"type": "object", "properties": {"data": inner}}) is None


@pytest.mark.slow
def test_the_stacks_gateway_holds_a_runs_model_and_key_only_while_the_run_lasts(upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    models = Models.model_validate({"chat": {"name": MODEL, "url": upstream.url, "key_env": "PROVIDER_KEY"}})
    with running_gateway(tmp_path, {}, MEMCURVE_MODELS_ON_DEMAND="1", PROVIDER_KEY="") as service:
        url, body = f"{service.control.cell_url('run-1')}/chat/completions", {"messages": said("a")}
        with ServiceGateway(models.embedder, service.url, TOKEN) as gateway:
            assert start_chats(gateway, models, "run", Progress())["chat"].backend == "openai"
            assert service.http.post(url, json=body).status_code == 200 and not gateway.started()
        assert service.http.post(url, json=body).status_code == 404
