"""Asks each module of rules in turn, and falls back on filling whatever shape the request demands."""

import importlib
import json
import pkgutil
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from memcurve_models.chat.backend import ChatFailed, Sending, too_long
from memcurve_models.chat.request import ChatRequest, tool_call
from memcurve_models.chat.settings import SCRIPTED, ChatSettings
from memcurve_models.chat.wire import ChatDescription, Reply
from memcurve_models.embedder import identity_of
from memcurve_models.scripted import rules
from memcurve_models.scripted.filling import fill
from memcurve_models.scripted.prompt import Answer, Call, Prompt, Turn

_TOKEN = re.compile(r"\w+|[^\w\s]")
_ECHO_CHARACTERS = 300


def count_tokens(text: str) -> int:
    """One for each word and each mark."""
    return len(_TOKEN.findall(text))


class ScriptedModel:
    def __init__(self, settings: ChatSettings) -> None:
        names = sorted(module.name for module in pkgutil.iter_modules(rules.__path__))
        self._rules: list[Callable[[Prompt], Answer | None]] = [
            importlib.import_module(f"{rules.__name__}.{name}").reply for name in names if not name.startswith("_")
        ]
        self.description = ChatDescription(
            name=SCRIPTED,
            identity=identity_of(*(file.read_text() for file in sorted(Path(__file__).parent.rglob("*.py")))),
            backend="scripted",
            device="cpu",
            window=settings.window,
            tokenizer="words and marks",
        )

    def complete(self, request: ChatRequest, sending: Sending) -> Reply:
        started, prompt = time.perf_counter(), _prompt(request)
        shapes = [json.dumps(shape) for shape in (prompt.schema, prompt.tools) if shape]
        prompt_tokens, limit = sum(map(count_tokens, (prompt.text, *shapes))), request.reply_limit
        if (window := self.description.window) and prompt_tokens + (limit or 1) > window:
            raise too_long(prompt_tokens, limit or 1, window)
        sending()
        answer, text, calls, finish = self._answer(prompt), None, [], "stop"
        if isinstance(answer, str | Mapping):
            text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
            if limit and len(tokens := list(_TOKEN.finditer(text))) > limit:
                text, finish = text[: tokens[limit - 1].end()], "length"
        else:
            stem, finish = identity_of(prompt.text, len(prompt.turns))[:16], "tool_calls"
            made = [answer] if isinstance(answer, Call) else answer
            calls = [tool_call(f"call_{stem}_{place}", one.name, one.arguments) for place, one in enumerate(made)]
        return Reply(
            text=text,
            tool_calls=calls,
            finish_reason=finish,
            prompt_tokens=prompt_tokens,
            completion_tokens=count_tokens(text or " ".join(" ".join(call["function"].values()) for call in calls)),
            seconds=time.perf_counter() - started,
        )

    def close(self) -> None:
        """It holds nothing."""

    def _answer(self, prompt: Prompt) -> Answer:
        for rule in self._rules:
            try:
                if (answer := rule(prompt)) is not None:
                    return answer
            except Exception as error:
                raise ChatFailed(
                    "outage", f"The scripted model's rules in {rule.__module__} failed: {error!r}"
                ) from error
        return _fallback(prompt)


def _prompt(request: ChatRequest) -> Prompt:
    turns = [
        Turn(one.role.replace("developer", "system"), one.text, [call.function.name for call in one.tool_calls or []])
        for one in request.messages
    ]
    return Prompt(
        turns=turns,
        wants_json=request.wants_json,
        schema=request.reply_schema,
        tools={function.name: function.parameters or {} for function in request.callable},
        must_call=request.must_call,
    )


def _fallback(prompt: Prompt) -> Answer:
    """Echoes the end of the last user turn. A tool that is only offered is not called."""
    echo = " ".join((prompt.user or prompt.text).split())[-_ECHO_CHARACTERS:].strip()
    if prompt.must_call:
        name, schema = next(iter(prompt.tools.items()))
        return Call(name, fill(schema, echo))
    if prompt.wants_json:
        return json.dumps(fill(prompt.schema or {}, echo), ensure_ascii=False)
    return echo
