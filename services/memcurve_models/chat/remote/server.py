"""What the models on servers share: requests that are retried as the providers' own clients do, and adaptations."""

import json
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import httpx
import orjson

from memcurve_models.chat.backend import IN_FLIGHT, ChatFailed, ChatRequest, Sending, too_long
from memcurve_models.chat.remote.pace import Pace, Turn
from memcurve_models.chat.settings import ANSWER_TOKENS, ChatSettings
from memcurve_models.chat.wire import ChatDescription, ChatReply
from memcurve_models.embedder import identity_of
from memcurve_models.retrying import Passing, retried, wait_s

_ATTEMPTS = 8
_PATIENCE_S, _FIRST_PATIENCE_S = 180, 3
_TIMEOUT = httpx.Timeout(600, connect=5)
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend_limit|usage.limit")
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|prompt is too long|too many tokens|maximum model length|request_too_large",
    re.IGNORECASE,
)
_WORDS_TO_JUDGE_BY = 500
_TOO_BUSY = (429, 503, 529)
_DOWN = (0, 502, *_TOO_BUSY)
"""Statuses that no prompt is to blame for. 0 is no answer at all."""


class RefusedError(ChatFailed):
    """A 4xx that is the request's fault. `body` is the server's whole answer."""

    def __init__(self, reason: str, body: str) -> None:
        super().__init__("too_long" if _TOO_LONG.search(body) else "refused", reason)
        self.body = body


class _CrowdedError(Exception):
    """The server turned a call away while it held others."""

    def __init__(self, rest_s: float) -> None:
        self.rest_s = rest_s


class Answer(NamedTuple):
    content: bytes
    seconds: float
    concurrency: int


class Server:
    """The key goes to this URL alone: redirects are not followed, and no message quotes it."""

    def __init__(self, url: str, key: str | None, headers: Mapping[str, str]) -> None:
        self._url, self._key = url, key
        limits = httpx.Limits(max_connections=IN_FLIGHT, max_keepalive_connections=IN_FLIGHT)
        self._http = httpx.Client(headers={"Content-Type": "application/json", **headers}, limits=limits)
        self.pace = Pace()

    def look_up(self, path: str) -> Any:
        """What a GET gives, or None: servers differ in what they tell."""
        with suppress(httpx.HTTPError, ValueError):
            return self._http.get(self._url + path, timeout=5).raise_for_status().json()
        return None

    def post(self, path: str, body: Mapping[str, Any], sending: Sending) -> Answer:
        """The first good reply. A server that has never answered gets little patience, so that a wrong URL shows.

        To be turned away beside other calls uses up no attempt: the limit falls, at the least to one call alone.
        """
        url, content = self._url + path, orjson.dumps(body)
        while True:
            try:
                with self.pace.turn() as turn:
                    answers = self.pace.answers
                    send = partial(self._send, url, content, sending, turn, answers)
                    try:
                        reply = retried(
                            send, attempts=_ATTEMPTS, patience_s=_PATIENCE_S if answers else _FIRST_PATIENCE_S
                        )
                    except ChatFailed as failure:
                        if failure.kind == "outage" and failure.status in _DOWN and answers == self.pace.answers:
                            self.pace.give_up(failure)
                        raise
                    self.pace.answered(turn, seconds := reply.elapsed.total_seconds())
                    return Answer(reply.content, seconds, turn.concurrency)
            except _CrowdedError as crowded:
                self.pace.rest(crowded.rest_s)

    def _send(self, url: str, content: bytes, sending: Sending, turn: Turn, answers: int) -> httpx.Response:
        try:
            reply = self._http.post(url, content=content, timeout=_TIMEOUT)
        except httpx.RequestError as error:
            if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout):
                sending()
            # It stood in the server's own queue, behind calls that were answered.
            if isinstance(error, httpx.ReadTimeout) and self.pace.answers > answers and self.pace.turned_away(turn):
                raise _CrowdedError(0) from None
            said = self._quoted(str(error) or repr(error))
            raise Passing(ChatFailed("outage", f"{url} did not answer ({said})")) from None
        sending()
        if reply.is_success:
            return reply
        failure = self._failure(url, reply)
        if not _worth_retrying(reply):
            raise failure
        if reply.status_code in _TOO_BUSY and self.pace.turned_away(turn):
            raise _CrowdedError(min(wait_s(reply, 1), _PATIENCE_S))
        raise Passing(failure, reply)

    def close(self) -> None:
        self._http.close()

    def _failure(self, url: str, reply: httpx.Response) -> ChatFailed:
        status, said = reply.status_code, reply.text
        with suppress(ValueError, LookupError, TypeError):
            said = str(reply.json()["error"]["message"])
        if status in (401, 403):
            said = "the key is wrong, missing or not allowed this model"  # Its own words tend to quote part of the key.
        elif reply.is_redirect:
            said = "a redirect, which is not followed"
        reason = f"{url} answered {status} ({self._quoted(said)})"
        if status in (400, 413, 422) and not _NO_CREDIT.search(reply.text):
            return RefusedError(reason, reply.text)
        return ChatFailed("outage", reason, status=status)

    def _quoted(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _worth_retrying(reply: httpx.Response) -> bool:
    if advice := reply.headers.get("x-should-retry"):
        return bool(advice == "true")
    if reply.status_code == 429:
        return not _NO_CREDIT.search(reply.text)
    return reply.status_code in (408, 409) or reply.is_server_error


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

    def complete(self, request: ChatRequest, sending: Sending) -> ChatReply:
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

    def room(self) -> int:
        return self._server.pace.room()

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
    def _ask(self, request: ChatRequest, sending: Sending) -> ChatReply: ...
