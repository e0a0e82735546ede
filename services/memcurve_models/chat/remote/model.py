"""What the models on servers share: their description, their adaptations, and the watch on their window."""

import json
import threading
from abc import ABC, abstractmethod
from typing import Any

from memcurve_models.chat.backend import ChatFailed, Sending, too_long
from memcurve_models.chat.remote.server import Server
from memcurve_models.chat.request import ChatRequest
from memcurve_models.chat.settings import ANSWER_TOKENS, ChatSettings
from memcurve_models.chat.wire import ChatDescription, Reply
from memcurve_models.embedder import identity_of

_WORDS_TO_JUDGE_BY = 500


class RemoteModel(ABC):
    def __init__(self, settings: ChatSettings, server: Server) -> None:
        self._settings, self._server = settings, server
        self._lock = threading.Lock()
        window = settings.window or self._stated_window()
        defining = settings.model_dump(mode="json", include={"name", "url", "api", "body", "omit"})
        self.description = ChatDescription(
            name=settings.name,
            identity=identity_of(json.dumps(defining, sort_keys=True)),
            backend=settings.backend,
            device="remote",
            window=window if isinstance(window, int) and window > 0 else None,
            tokenizer="the server's own",
        )

    def complete(self, request: ChatRequest, sending: Sending) -> Reply:
        """Some servers cut a long prompt without a word. Their count of its tokens gives them away."""
        texts = [message.text for message in request.messages]
        words, window, room = sum(len(text.split()) for text in texts), self.description.window, request.reply_limit
        if window and words + (room or 1) > window:
            raise too_long(f"at least {words}", room or 1, window)
        reply = self._ask(request, sending)
        if not (read := reply.prompt_tokens):
            return reply
        least = min(room or 1, ANSWER_TOKENS)
        if window and read + least > window:
            raise ChatFailed("too_long", str(too_long(read, least, window)), reply)
        surely_fits = window and sum(map(len, texts)) / 2 + least < window
        if words >= _WORDS_TO_JUDGE_BY and read < 0.9 * words and not surely_fits:
            reason = f"The server read {read} tokens of a prompt of {words} words, so it cut it to its context length"
            raise ChatFailed("too_long", reason, reply)
        return reply

    def close(self) -> None:
        self._server.close()

    def _adapt(self, change: str) -> None:
        """For every later request. The manifest will name it."""
        with self._lock:
            self.description.adapted = sorted({*self.description.adapted, change})

    def _as_planned(self, body: dict[str, Any]) -> dict[str, Any]:
        planned = body | (self._settings.body or {})
        return {key: value for key, value in planned.items() if key not in (self._settings.omit or ())}

    def _unreadable(self, api: str) -> ChatFailed:
        return ChatFailed("outage", f"{self._settings.url} did not answer in {api}'s format for chat")

    @abstractmethod
    def _stated_window(self) -> object: ...

    @abstractmethod
    def _ask(self, request: ChatRequest, sending: Sending) -> Reply: ...
