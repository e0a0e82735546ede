"""The lab's own calls to a chat model, through the gateway."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from memcurve.models.gateway import Gateway
from memcurve_analysis.samples import ChatSample, LedgerPhase
from memcurve_models.chat.settings import ANSWER_TOKENS, Role
from memcurve_models.chat.wire import ChatUsage
from memcurve_models.control import GatewayError
from memcurve_models.settings import ModelUnavailable
from memcurve_suites.common.chat import TOOL_REPLY_TOKENS, Completion, Message, NoReplyError, PromptTooLongError


class ChatOutageError(Exception):
    """The model gave no reply, even after retries. What was answered is cached."""


class SpendingCapError(Exception):
    """The run has spent what its plan allows."""


class GatewayChat:
    """The suites' `Chat`, for any number of threads. `account` is RUN, or a cell's RUN-NUMBER."""

    def __init__(self, gateway: Gateway, role: Role, account: str, phase: LedgerPhase, reading: int = 0) -> None:
        self._control, self._role, self._account, self._phase = gateway.control.chat, role, account, phase
        self._reading = reading
        self.refusal = ""
        """The server's last words on a prompt that it refused, which may quote it."""
        self._lock = threading.Lock()
        self._usage, self._concurrency = ChatUsage(), 0
        self.room = 1
        """How many calls the gateway last said were worth having in flight."""
        try:
            model = self._control.describe(account, role)
        except (GatewayError, ModelUnavailable) as error:
            raise ChatOutageError(str(error)) from error
        self.name, self.window, self.parameters = model.name, model.window, model.parameters
        self.scripted = model.backend == "scripted"

    def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int | None,
        json_schema: Mapping[str, Any] | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
    ) -> Completion:
        limit = max_tokens or (TOOL_REPLY_TOKENS if tools else ANSWER_TOKENS)
        request: dict[str, Any] = {"messages": list(map(dict, messages)), "max_tokens": limit, "temperature": 0}
        if json_schema is not None:
            form = {"name": "reply", "schema": dict(json_schema)}
            request["response_format"] = {"type": "json_schema", "json_schema": form}
        if tools:
            request["tools"] = list(map(dict, tools))
        try:
            outcome = self._control.complete(
                self._account, self._role, request, may_think=max_tokens is None, reading=self._reading
            )
        except (GatewayError, ModelUnavailable) as error:
            raise ChatOutageError(str(error)) from error
        with self._lock:
            self._usage += outcome.usage
            self._concurrency = max(self._concurrency, outcome.reply.concurrency if outcome.reply else 0)
            self.room = outcome.room
        if (reply := outcome.reply) is None:
            if outcome.failure == "refused":
                self.refusal = f"{outcome.reason}."
                raise NoReplyError("refused", self.refusal)
            errors = {"too_long": PromptTooLongError, "cap": SpendingCapError}
            raise errors.get(outcome.failure or "", ChatOutageError)(f"{outcome.reason}.")
        return Completion(
            text=reply.text or "",
            tool_calls=reply.tool_calls,
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            seconds=reply.seconds,
            concurrency=reply.concurrency,
            cached=outcome.usage.cached.calls > 0,
            cut_short=reply.cut_short,
            thought=reply.thought,
            filtered=reply.finish_reason == "content_filter",
            vram_peak_bytes=reply.vram_peak_bytes,
        )

    def usage(self) -> ChatUsage:
        """What it has spent since it was made, or since `take_sample`."""
        return self._usage

    def take_sample(self, stage: int, served: int = 0) -> ChatSample:
        """The same for the ledger, after which it starts at zero. `served` is the number of questions."""
        with self._lock:
            usage, self._usage = self._usage, ChatUsage()
            concurrency, self._concurrency = self._concurrency or None, 0
        return ChatSample(
            stage=stage,
            phase=self._phase,
            served=served,
            scripted=self.scripted,
            concurrency=concurrency,
            **usage.model_dump(),
        )
