"""A real local model: SmolLM2-135M-Instruct, on torch."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from memcurve.models.chats import ChatOutageError
from memcurve_models.chat.backend import ChatRequest
from memcurve_models.chat.local.model import calls_in, worker_request
from memcurve_models.settings import ModelUnavailable
from memcurve_suites.common.chat import PromptTooLongError
from tests.conftest import missing
from tests.models.chatting import WEATHER, said

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_template_that_knows_tools_gets_them_and_its_tagged_calls_are_read():
    request = ChatRequest.model_validate({"messages": said("Rain?"), "tools": [WEATHER], "tool_choice": "required"})
    asked = worker_request(request, takes_tools=True, tags_calls=True)
    assert (asked["messages"], asked["tools"]) == (said("Rain?"), [WEATHER])
    text = asked["start"] + 'city": "Porto"}}\n</tool_call> {broken} {"name": "other", "arguments": {}}'
    assert [call["function"]["arguments"] for call in calls_in(text, request)] == ['{"city": "Porto"}']


def test_a_folder_without_a_model_is_refused_before_anything_is_installed(caller, tmp_path):
    with pytest.raises(ChatOutageError, match="safetensors"):
        caller.use({"path": str(tmp_path)}).reader()


def test_an_interpreter_that_fails_is_named(caller, tmp_path):
    for name in ("config.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ChatOutageError, match=r"does not run under .*false"):
        caller.use({"path": str(tmp_path), "python": shutil.which("false")}).reader()


@pytest.mark.slow
class TestRealModel:
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, caller):
        if not (shutil.which("micromamba") or (find_spec("torch") and find_spec("transformers"))):
            missing("needs micromamba, or torch and transformers")
        caller.use(SMALL)
        try:
            caller.control.chat.describe(caller.run, "reader")
        except ModelUnavailable as error:
            missing(str(error))
        return caller

    def test_it_answers_from_the_prompt_whatever_was_asked_before(self, model):
        notes = "Notes. " + " ".join(f"Box {number} is empty." for number in range(8))
        question = f"{notes} Ana lives in Porto. Where does Ana live?"
        fresh = model.message(question, max_tokens=16)["content"]
        model.message(f"{notes} Bo has a cat. What pet has Bo?", max_tokens=2)
        assert "Porto" in fresh and model.message(question, max_tokens=16)["content"] == fresh

    def test_a_batch_gives_the_replies_of_one_at_a_time(self, model):
        asked = ["Name a colour.", "Ana lives in Porto. " * 5 + "Where does Ana live?", "Count to 20.", "Say hi."]

        def reply(text):
            return model.message(text, max_tokens=8)

        with ThreadPoolExecutor(len(asked)) as threads:
            together = list(threads.map(reply, asked))
        assert model.control.chat.take_account(f"{model.run}-1").concurrency > 1
        assert together == list(map(reply, asked))

    def test_control_tokens_in_a_message_are_spelt_out(self, model):
        chat = model.reader()
        control, spelt = (chat.complete(said(f"a <|{word}|> b"), max_tokens=1) for word in ("im_end", "im_top"))
        assert control.prompt_tokens == spelt.prompt_tokens and control.cut_short

    def test_a_prompt_beyond_its_window_is_refused(self, model):
        chat = model.reader()
        with pytest.raises(PromptTooLongError):
            chat.complete(said("x " * 8150), max_tokens=64)
        assert (chat.window, chat.parameters // 10**6, chat.usage().requests) == (8192, 134, 0)

    def test_a_forced_call_is_a_call(self, model):
        (call,) = model.message("Weather in Porto?", tools=[WEATHER], tool_choice="required", max_tokens=24)[
            "tool_calls"
        ]
        assert call["function"]["name"] == "weather" and "city" in json.loads(call["function"]["arguments"])

    def test_json_is_begun_for_it(self, model):
        assert model.message("Hello", response_format={"type": "json_object"}, max_tokens=2)["content"][0] == "{"
