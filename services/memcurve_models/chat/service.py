"""A run's chat models behind the meter, the spending cap, the lab's cache and the systems' recording."""

import json
import math
import os
import re
import sqlite3
import threading
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from memcurve_models.chat.backend import ChatBackend, ChatFailed, ChatRequest, Concurrent, Message, Sending
from memcurve_models.chat.recording import CellRecording
from memcurve_models.chat.remote.anthropic import AnthropicModel
from memcurve_models.chat.remote.openai import OpenAIModel
from memcurve_models.chat.settings import ANSWER_TOKENS, ROOM_TO_THINK, THINKING_TOKENS, Role
from memcurve_models.chat.store import ChatStore, Spending, cost_of, most_cost
from memcurve_models.chat.wire import (
    Account,
    ChatDescription,
    ChatReply,
    ChatSelection,
    ChatUsage,
    Choice,
    Cost,
    Outcome,
    Replay,
)
from memcurve_models.embedder import identity_of
from memcurve_models.scripted.model import ScriptedModel
from memcurve_models.settings import ModelUnavailable, usable_key

_BYTES_A_TOKEN = 4
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens")
_THINKING_TAG = re.compile(r"[<\[]/?think(ing)?[>\]]|<\|channel\|>", re.IGNORECASE)
_TRIAL = ChatRequest(messages=[Message(role="user", content="Say OK.")], max_tokens=16, temperature=0)
_MAY_BE_THE_PROMPTS_FAULT = (403, 451, 500)
"""Moderation and a prompt that breaks a server get these, as do a lost key and a broken server."""
_MISSED = "A call is not in the recording, as when the plan differs, or a prompt holds the time or a random id"
_COUNTED_AS = {"refused": "refused", "too_long": "refused", "outage": "failed", "cap": "capped"}


class _LazyModel:
    """One model, loaded at most once, whichever roles it has. A failure is kept."""

    def __init__(self, choice: Choice, cache: Path) -> None:
        self._choice, self._cache = choice, cache
        self._lock = threading.Lock()
        self._backend: ChatBackend | None = None
        self._failure = ""

    def load(self) -> ChatBackend:
        with self._lock:
            if self._backend is None and not self._failure:
                try:
                    self._backend = self._open()
                except ModelUnavailable as error:
                    self._failure = " ".join(str(error).split())
            if self._backend is None:
                raise ModelUnavailable(self._failure)
            return self._backend

    def close(self) -> None:
        with self._lock:
            backend, self._backend, self._failure = self._backend, None, "The run that chose this model has ended."
        if backend:
            backend.close()

    def _open(self) -> ChatBackend:
        settings = self._choice.settings
        if settings.backend == "scripted":
            return ScriptedModel(settings)
        if settings.url:
            kind = AnthropicModel if settings.backend == "anthropic" else OpenAIModel
            return kind(settings, settings.url, usable_key(settings.key_env, self._choice.key, "chat"))
        # Read once, when huggingface_hub is imported, which only a local model needs.
        os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
        from memcurve_models.chat.local.model import LocalModel

        return LocalModel(settings, Path(os.environ.get("MEMCURVE_INSTALLS") or self._cache.parent / "installs"))


class _ReplyLimit:
    """How many tokens a reply may take: more for a model that thinks, and no more than it has shown to have."""

    def __init__(self) -> None:
        self.thinks = False
        self._most: int | None = None

    def complete(self, model: ChatBackend, request: ChatRequest, sending: Sending) -> ChatReply:
        """A large limit is a ceiling, and is lowered until the model takes it. A refusal costs nothing."""
        asked = request.reply_limit or 0
        least, room = min(asked, ANSWER_TOKENS), min(asked, self._most or asked)
        if window := model.description.window:
            prompt = sum(len(message.text.encode()) for message in request.messages) // _BYTES_A_TOKEN
            room = max(least, min(room, window - prompt))
        above_its_most = False
        while True:
            try:
                reply = model.complete(request if room == asked else request.with_limit(room), sending)
                break
            except ChatFailed as failure:
                above_its_most = failure.kind == "refused" and bool(_ABOUT_THE_LIMIT.search(str(failure)))
                if failure.billed or room <= least or not (above_its_most or failure.kind == "too_long"):
                    raise
                room = max(least, room // 2)
        if above_its_most:
            self._most = room
        unseen = reply.cut_short and not (reply.tool_calls or (reply.text or "").strip())
        if reply.thought or unseen or _THINKING_TAG.search(reply.text or ""):
            self.thinks = True
        return reply.model_copy(update={"thought": self.thinks})


class RunChats:
    """All methods may be called from several threads."""

    def __init__(self, selection: ChatSelection, folder: Path) -> None:
        self._run, self._choices, self._replayed = selection.run, selection.models, selection.replayed
        try:
            self._store = ChatStore(folder)
        except (OSError, sqlite3.Error) as error:
            raise ModelUnavailable(
                f"The chat cache in {folder} cannot be opened ({error}); make the folder writable, or empty it."
            ) from error
        self._spending = Spending(self._store, selection.run, selection.cap, selection.spent)
        shared: dict[str, _LazyModel] = {}
        self._slots = {
            role: shared.setdefault(choice.settings.model_dump_json(exclude={"price"}), _LazyModel(choice, folder))
            for role, choice in selection.models.items()
        }
        self._lock = threading.Lock()
        self._rooms = {slot: _ReplyLimit() for slot in shared.values()}
        self._tried: dict[_LazyModel, str | None] = {}
        """With what a server called the model."""
        self._accounts: dict[str, Account] = {}
        self._recordings: dict[str, CellRecording] = {}
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def name(self, role: Role, account: str) -> str | None:
        """Of the model that this account may call in that role."""
        ours = self._run in (account, account.rpartition("-")[0])
        if ours and role == "chat" and self._replayed:
            return self._replayed.name
        return self._choices[role].settings.name if ours and role in self._choices else None

    def describe(self, role: Role) -> ChatDescription:
        """Loads the model, and proves it with one real call. Raises ModelUnavailable."""
        if role == "chat" and self._replayed:
            return self._replayed
        slot = self._slots[role]
        if slot not in self._tried:
            outcome, room = self._pay(role, _TRIAL), self._rooms[slot]
            if outcome.reply and outcome.reply.cut_short and not room.thinks:
                # It may be wordy, or think aloud with no opening tag. Only one that thinks goes on for so long.
                outcome = self._pay(role, _TRIAL.with_limit(ANSWER_TOKENS))
                room.thinks |= bool(outcome.reply and outcome.reply.cut_short)
            if outcome.failure and outcome.failure != "cap":
                raise ModelUnavailable(f"{outcome.reason}; check the settings under models.{role}.")
            self._tried[slot] = outcome.reply.served_as if outcome.reply else None
        model = slot.load().description
        adapted = [*model.adapted, *([ROOM_TO_THINK] if self._rooms[slot].thinks else [])]
        return model.model_copy(update={"served_as": self._tried[slot], "adapted": adapted})

    def adaptations(self) -> dict[Role, list[str]]:
        """So far, of the models that have been tried."""
        return {role: self.describe(role).adapted for role, slot in self._slots.items() if slot in self._tried}

    def begin_recording(self, account: str, cell: str) -> None:
        self._recordings[account] = CellRecording(self._store, self._run, cell)

    def replay(self, account: str) -> Replay:
        return self._recordings[account].replay if account in self._recordings else Replay()

    def for_system(self, cell: str, request: ChatRequest) -> Outcome:
        """Never from the cache, which would save a system the time and the tokens that it has to bear."""
        pay, recording = partial(self._pay_for_system, request), self._recordings.get(cell)
        try:
            outcome, replayed = recording.answer(request, pay) if recording else (pay(), False)
        except sqlite3.Error as error:
            outcome, replayed = self._lost(f"The recording of its calls cannot be kept: {error}"), False
        if replayed:
            outcome = self._free("chat", outcome)
        with self._lock:
            account = self._accounts.setdefault(cell, Account())
            account.usage += outcome.usage
            account.concurrency = max(account.concurrency, outcome.reply.concurrency if outcome.reply else 0)
            if outcome.failure in ("outage", "cap"):
                account.reason = outcome.reason
        return outcome

    def for_lab(self, role: Role, request: ChatRequest, *, may_think: bool, reading: int) -> Outcome:
        """`may_think` leaves it to the gateway to raise the request's limit. `reading` numbers the run's readings."""
        slot = self._slots[role]
        backend = slot.load()
        model = backend.description
        # A local model is known by its files. No call can show that a server still has the same one.
        scope = (self._run, reading, self._tried.get(slot) or "") if self._choices[role].settings.url else ()
        # The device is in the key because an entry holds its seconds and VRAM.
        asked = json.dumps([request.as_sent(), may_think])
        key = identity_of(model.identity, model.device, model.window or 0, *scope, asked)
        with self._lock:
            turn = self._turns.setdefault(key, threading.Lock())
        # Equal requests take turns, so that the second finds the first one's reply.
        with turn:
            if reply := self._store.get(key, self._run):
                outcome = self._free(role, Outcome(usage=ChatUsage(paid=cost_of(reply, None)), reply=reply))
            elif (outcome := self._pay_for_lab(role, request, may_think)).reply:
                self._store.put(key, outcome.reply, self._run)
        outcome.room = backend.room() if isinstance(backend, Concurrent) else 1
        return outcome

    def take_account(self, cell: str) -> Account:
        with self._lock:
            return self._accounts.pop(cell, Account())

    def spent(self) -> ChatUsage:
        return self._spending.save()

    def close(self) -> None:
        for slot in self._slots.values():
            slot.close()

    def _free(self, role: Role, earlier: Outcome) -> Outcome:
        """It keeps its tokens, at the plan's price if there is one, and is no spending."""
        price = self._choices[role].settings.price if role in self._choices else None
        cost = cost_of(earlier.reply, price) if earlier.reply and price else earlier.usage.paid
        self._spending.add(usage := ChatUsage(cached=cost, refused=earlier.usage.refused))
        return earlier.model_copy(update={"usage": usage})

    def _lost(self, reason: str) -> Outcome:
        self._spending.add(usage := ChatUsage(failed=1))
        return Outcome(usage=usage, failure="outage", reason=reason.rstrip("."))

    def _pay_for_system(self, request: ChatRequest) -> Outcome:
        if not self._replayed:
            return self._pay_with_thinking("chat", request, on_suspicion=False)
        if "chat" not in self._slots:
            return self._lost(f"{_MISSED}. To pay for such calls, name {self._replayed.name} with --chat")
        try:
            if self._slots["chat"].load().description.identity != self._replayed.identity:
                return self._lost(f"{_MISSED}, and the plan's chat model or its settings are not the recording's")
        except ModelUnavailable as error:
            return self._lost(f"{_MISSED}. {error}")
        outcome = self._pay_with_thinking("chat", request, on_suspicion=False)
        if outcome.failure == "outage":
            outcome.reason = f"{_MISSED}, and {outcome.reason}"
        return outcome

    def _pay_for_lab(self, role: Role, request: ChatRequest, may_think: bool) -> Outcome:
        """A prompt is refused if it fails twice, while the trial between is answered."""
        on_a_server = bool(self._choices[role].settings.url)
        pay = partial(self._pay_with_thinking, on_suspicion=on_a_server) if may_think else self._pay
        first = pay(role, request)
        if first.status not in _MAY_BE_THE_PROMPTS_FAULT or self._pay(role, _TRIAL).failure:
            return first
        second = pay(role, request)
        second.usage += first.usage
        if second.status == first.status:
            second.failure = "refused"
        return second

    def _pay_with_thinking(self, role: Role, request: ChatRequest, *, on_suspicion: bool) -> Outcome:
        """The request's limit is for the answer, and a model that thinks gets room beside it.

        Some think only over a hard question, and show no sign of it until they have done. So `on_suspicion` any
        reply that is cut short is asked for once more. The lost one counts for the run alone: only the first
        system to be read would bear it.
        """
        room, settings = self._rooms[self._slots[role]], self._choices[role].settings
        if settings.sets_reply_limit:
            return self._pay(role, request)
        if not (room.thinks and request.reply_limit):
            outcome = self._pay(role, request)
            if not (outcome.reply and outcome.reply.cut_short and (room.thinks or on_suspicion)):
                return outcome
            room.thinks = True
        return self._pay(role, request, THINKING_TOKENS)

    def _pay(self, role: Role, request: ChatRequest, thinking: int = 0) -> Outcome:
        """The reply gets `thinking` tokens beside its limit, as far as the cap pays for them once its turn has come."""
        settings, limit = self._choices[role].settings, request.reply_limit or 0
        try:
            with self._spending.allowed(most_cost(request.with_limit(limit + thinking), settings)):
                extra = math.ceil(min(thinking, max(1, self._spending.tokens_left(settings.price))))
                outcome = self._ask(role, request.with_limit(limit + extra) if extra else request)
                self._spending.add(outcome.usage)
            if outcome.reply and outcome.reply.cut_short and extra < thinking and (reason := self._spending.reached()):
                self._spending.add(capped := ChatUsage(capped=1))
                return Outcome(usage=outcome.usage + capped, failure="cap", reason=reason)
        except ChatFailed as at_cap:
            outcome = Outcome(usage=ChatUsage(capped=1), failure="cap", reason=str(at_cap))
            self._spending.add(outcome.usage)
        return outcome

    def _ask(self, role: Role, request: ChatRequest) -> Outcome:
        slot, price, sent = self._slots[role], self._choices[role].settings.price, list[None]()
        try:
            reply = self._rooms[slot].complete(slot.load(), request, lambda: sent.append(None))
        except ChatFailed as failure:
            paid = cost_of(failure.billed, price) if failure.billed else Cost()
            usage = ChatUsage.model_validate({"paid": paid, "requests": len(sent), _COUNTED_AS[failure.kind]: 1})
            return Outcome(usage=usage, failure=failure.kind, reason=str(failure), status=failure.status)
        return Outcome(usage=ChatUsage(paid=cost_of(reply, price), requests=len(sent)), reply=reply)
