"""The chat routes, the cache and the cap."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, ValidationError

from memcurve.models.chats import SpendingCapError
from memcurve.plans.candidates import disclosures
from memcurve.plans.plan import Plan
from memcurve.server.permissions import forbidden
from memcurve.server.settings import Policy
from memcurve_models.chat.local.installing import files_identity
from memcurve_models.chat.settings import DEFAULT_LOCAL_MODEL
from memcurve_suites.common.chat import PromptTooLongError
from tests.models.chat_upstream import completion
from tests.models.chatting import WEATHER, said


class Node(BaseModel):
    name: Annotated[str, Field(max_length=5)]
    kind: Literal["a", "b"]
    weight: Annotated[float, Field(gt=0, lt=0.5)]
    rank: Annotated[int, Field(gt=3)]
    born: date
    pair: tuple[int, bool]
    parent: "Node | None"
    children: list["Node"]


def test_the_scripted_model_fills_a_recursive_schema_with_limits(caller):
    form = {"type": "json_schema", "json_schema": {"name": "n", "schema": Node.model_json_schema()}}
    node = Node.model_validate_json(caller.use("scripted").message("Porto is wet", response_format=form)["content"])
    assert (node.name, node.rank, len(node.children)) == ("Porto", 4, 1)


def test_it_calls_a_tool_only_when_it_must(caller):
    assert caller.use("scripted").message("Porto", tools=[WEATHER]) == {"role": "assistant", "content": "Porto"}
    (call,) = caller.message("Porto", tools=[WEATHER], tool_choice="required")["tool_calls"]
    assert call["function"] == {"name": "weather", "arguments": '{"city": "Porto"}'}


def test_a_stream_holds_the_same_message_and_count(caller):
    reply = caller.use("scripted").post("a b, c", stream=True, stream_options={"include_usage": True})
    *chunks, last = (line.removeprefix("data: ") for line in reply.text.split("\n\n") if line)
    text, end, usage = map(json.loads, chunks)
    assert (text["choices"][0]["delta"]["content"], end["choices"][0]["finish_reason"]) == ("a b, c", "stop")
    assert (last, usage["usage"]["total_tokens"], caller.usage().paid.prompt_tokens) == ("[DONE]", 8, 4)


@pytest.mark.parametrize(
    "given",
    [{"content": b"{"}, {"content": b"[]"}, {"messages": []}, {"n": 2}, {"max_tokens": 0}, {"tool_choice": "required"}],
)
def test_a_malformed_request_gets_a_400_and_costs_nothing(caller, given):
    assert caller.use("scripted").post(**given).status_code == 400
    assert caller.usage().requests == 0


def test_half_a_surrogate_pair_is_replaced(caller):
    body = json.dumps({"messages": said("cut \ud83d")}).encode()
    assert caller.use("scripted").message(content=body)["content"] == "cut \ufffd"


def test_a_cell_of_another_run_is_not_served(caller):
    assert caller.use("scripted").post(cell="earlier-1").status_code == 404


def test_a_prompt_beyond_the_window_is_refused_whole(caller):
    chat = caller.use({"name": "scripted", "window": 20}).reader()
    assert chat.complete(said("word " * 15), max_tokens=5).prompt_tokens == 15
    with pytest.raises(PromptTooLongError):
        chat.complete(said("word " * 16), max_tokens=5)
    assert caller.post("word " * 20).json()["error"]["code"] == "context_length_exceeded"


def test_the_labs_calls_are_cached_and_a_systems_never(caller, upstream):
    chat = caller.use_server(upstream, price={"input": 1, "output": 10}).reader()
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(lambda _: chat.complete(said("Hello there"), max_tokens=9), range(4)))
    assert sorted(reply.cached for reply in replies) == [False, True, True, True]
    assert len({(reply.text, reply.prompt_tokens, reply.seconds) for reply in replies}) == 1
    assert (chat.usage().paid.usd, chat.usage().cached.usd) == pytest.approx((54e-6, 3 * 54e-6))
    for _ in range(2):
        caller.post("Hello there", max_tokens=9, temperature=0)
    assert (upstream.count["calls"], caller.usage().paid.calls) == (1 + 1 + 2, 2)


def test_a_servers_replies_serve_only_the_run_that_paid_for_them(caller, upstream):
    def answer(run, model_says):
        upstream.script = [completion("OK"), completion(model_says)]
        return caller.use_server(upstream, run=run).reader().complete(said("Who?"), max_tokens=9).text

    assert [answer("one", "Ana"), answer("two", "Bo"), answer("one", "Cy")] == ["Ana", "Bo", "Ana"]


def test_a_local_model_is_known_by_its_files_and_not_by_its_path(tmp_path):
    def identity(folder, weights):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "model.safetensors").write_text(weights)
        return files_identity(tmp_path / folder)

    assert identity("a", "old") == identity("b", "old") != identity("a", "new")


def test_a_reply_is_forgotten_with_the_last_run_that_used_it(caller):
    for run in "ab":
        reply = caller.use("scripted", run=run).reader().complete(said("a private answer"), max_tokens=9)

    def on_disk():
        return b"".join(file.read_bytes() for file in caller.gateway.folder.glob("chat/*"))

    assert caller.control.chat.forget("a") == 0
    assert reply.cached and b"private answer" in on_disk()
    assert caller.control.chat.forget("b") == 1
    assert b"private answer" not in on_disk()


def test_the_cache_holds_no_prompt(caller, upstream):
    caller.use_server(upstream).reader().complete(said("a private prompt"), max_tokens=9)
    on_disk = b"".join(file.read_bytes() for file in caller.gateway.folder.glob("chat/*"))
    assert b"zebrafish" in on_disk and b"private prompt" not in on_disk


def test_sixteen_calls_are_upstream_at_once(caller, upstream):
    upstream.barrier = threading.Barrier(16, timeout=60)
    caller.use_server(upstream)
    with ThreadPoolExecutor(16) as threads:
        assert [reply.status_code for reply in threads.map(caller.post, ["a"] * 16)] == [200] * 16


def test_a_cap_on_calls_holds_under_threads_and_across_a_resumption(caller, upstream):
    caller.use_server(upstream, cap={"calls": 5}, run="capped")
    with ThreadPoolExecutor(12) as threads:
        assert sorted(reply.status_code for reply in threads.map(caller.post, ["a"] * 12)) == [200] * 5 + [402] * 7
    with pytest.raises(SpendingCapError, match="5 calls"):
        caller.use_server(upstream, cap={"calls": 5}, run="capped").reader().complete(said("a"), max_tokens=9)
    assert upstream.count["requests"] == 5


@pytest.mark.parametrize("cap", [{"tokens": 18}, {"usd": 1.5}])
def test_a_cap_on_tokens_or_money_refuses_the_next_call(caller, upstream, cap):
    upstream.script = [completion("a")] * 3
    caller.use_server(upstream, cap=cap, price={"input": 100_000, "output": 100_000})
    assert [caller.post().status_code for _ in range(3)] == [200, 200, 402]


def test_tokens_that_no_one_counted_are_unknown_and_never_slip_under_a_cap(caller, upstream):
    upstream.script = [completion("a", 0, 0)]
    caller.use_server(upstream, cap={"tokens": 1000})
    assert [caller.post().status_code for _ in range(2)] == [200, 402]
    assert caller.usage().paid.prompt_tokens is None


def plan_with(**models):
    return Plan.model_validate({"systems": ["null"], "workload": "mine.csv", "models": models})


def test_systems_get_the_reader_unless_the_plan_gives_them_another():
    assert plan_with(reader="local").models.chats["chat"].name == DEFAULT_LOCAL_MODEL
    assert plan_with(reader="local", chat="scripted").models.chats["chat"].backend == "scripted"
    assert list(plan_with().models.model_dump()) == ["embedder"]


@pytest.mark.parametrize(
    ("models", "remedy"),
    [
        ({"reader": "http://127.0.0.1:1/v1"}, "NAME=URL"),
        ({"reader": "m=http://me:secret@127.0.0.1:1/v1"}, "key_env"),
        ({"reader": {"name": "m", "key_env": "KEY"}}, "add url"),
        ({"judge": {"name": "m", "api": "anthropic", "dtype": "float32"}}, "for a local model"),
        ({"reader": "scripted", "cap": "usd=5"}, "needs prices"),
        ({"reader": "scripted", "cap": 5}, "usd=5"),
    ],
)
def test_a_contradictory_model_is_refused_with_the_remedy(models, remedy):
    with pytest.raises(ValidationError, match=remedy):
        plan_with(**models)


def test_text_that_would_leave_the_machine_is_disclosed():
    plan = plan_with(reader="m=http://127.0.0.1:1/v1", judge="m=https://judge.example/v1")
    assert list(disclosures(plan)) == ["The workload's text will be sent to judge.example, as the judge."]


@pytest.mark.parametrize(
    ("model", "field"),
    [
        ({"name": "m", "python": "/usr/bin/python3"}, "python"),
        ({"path": "/models/m"}, "path"),
        ("../models/m", "name"),
        ({"name": "m", "url": "http://127.0.0.1:1/v1", "key_env": "SOME_KEY"}, "key_env"),
        ({"name": "m:7b", "url": "http://127.0.0.1:1/v1", "key_env": "MEMCURVE_TOKEN_M"}, None),
        ("scripted", None),
    ],
)
def test_a_posted_model_may_not_reach_into_the_server(model, field):
    faults = forbidden({"models": {"judge": model}}, Policy(frozenset(), "local"))
    assert [fault.field for fault in faults] == ([f"models.judge.{field}"] if field else [])
