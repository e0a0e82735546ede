"""A run's chat models behind the meter, the spending cap and, for the lab's own calls, the cache."""

import json
import sqlite3
import threading
from pathlib import Path
from weakref import WeakValueDictionary

from memcurve_models.chat.backend import ChatFailed
from memcurve_models.chat.loading import Slot
from memcurve_models.chat.request import ChatRequest, Message
from memcurve_models.chat.settings import Role
from memcurve_models.chat.spending import Spending, cost_of
from memcurve_models.chat.store import ChatStore
from memcurve_models.chat.wire import Account, ChatDescription, ChatSelection, ChatUsage, Cost, Outcome
from memcurve_models.embedder import identity_of
from memcurve_models.settings import ModelUnavailable

_TRIAL = ChatRequest(messages=[Message(role="user", content="Say OK.")], max_tokens=16, temperature=0)
_COUNTED_AS = {"refused": "refused", "too_long": "refused", "outage": "failed", "cap": "capped"}


class _Turn:
    """A lock that can be referred to weakly."""

    def __init__(self) -> None:
        self.lock = threading.Lock()


class RunChats:
    """All methods may be called from several threads."""

    def __init__(self, selection: ChatSelection, folder: Path) -> None:
        self._run, self._choices = selection.run, selection.models
        try:
            self._store = ChatStore(folder)
        except (OSError, sqlite3.Error) as error:
            raise ModelUnavailable(
                f"The chat cache in {folder} cannot be opened ({error}); make the folder writable, or empty it."
            ) from error
        self._spending = Spending(self._store, selection.run, selection.cap, selection.spent)
        shared: dict[str, Slot] = {}
        self._slots = {
            role: shared.setdefault(choice.settings.model_dump_json(exclude={"price"}), Slot(choice, folder))
            for role, choice in selection.models.items()
        }
        self._lock = threading.Lock()
        self._tried: set[Slot] = set()
        self._accounts: dict[str, Account] = {}
        self._turns: WeakValueDictionary[str, _Turn] = WeakValueDictionary()

    def name(self, role: Role, account: str) -> str | None:
        """Of the model that this account may call in that role."""
        ours = self._run in (account, account.rpartition("-")[0])
        return self._choices[role].settings.name if ours and role in self._choices else None

    def describe(self, role: Role) -> ChatDescription:
        """Loads the model, and proves it with one real call. Raises ModelUnavailable."""
        slot = self._slots[role]
        if slot not in self._tried:
            outcome = self._pay(role, _TRIAL)
            if outcome.failure and outcome.failure != "cap":
                raise ModelUnavailable(f"{outcome.reason}; check the settings under models.{role}.")
            self._tried.add(slot)
        return slot.load().description

    def for_system(self, cell: str, request: ChatRequest) -> Outcome:
        """Never cached: the time and the tokens are the system's to bear."""
        outcome = self._pay("chat", request)
        with self._lock:
            account = self._accounts.setdefault(cell, Account())
            account.usage += outcome.usage
            if outcome.failure in ("outage", "cap"):
                account.reason = outcome.reason
        return outcome

    def for_lab(self, role: Role, request: ChatRequest) -> Outcome:
        model = self._slots[role].load().description
        # The device is in the key because an entry holds its seconds and VRAM.
        key = identity_of(model.identity, model.device, model.window or 0, json.dumps(request.as_sent()))
        with self._lock:
            turn = self._turns.setdefault(key, _Turn())
        # Equal requests take turns, so that the second finds the first one's reply.
        with turn.lock:
            if reply := self._store.get(key, self._run):
                usage = ChatUsage(cached=cost_of(reply, self._choices[role].settings.price))
                self._spending.add(usage)
                return Outcome(usage=usage, reply=reply)
            outcome = self._pay(role, request)
            if outcome.reply:
                self._store.put(key, outcome.reply, self._run)
            return outcome

    def take_account(self, cell: str) -> Account:
        with self._lock:
            return self._accounts.pop(cell, Account())

    def spent(self) -> ChatUsage:
        return self._spending.save()

    def close(self) -> None:
        for slot in self._slots.values():
            slot.close()

    def _pay(self, role: Role, request: ChatRequest) -> Outcome:
        try:
            with self._spending.allowed():
                outcome = self._ask(role, request)
                self._spending.add(outcome.usage)
        except ChatFailed as at_cap:
            outcome = Outcome(usage=ChatUsage(capped=1), failure="cap", reason=str(at_cap))
            self._spending.add(outcome.usage)
        return outcome

    def _ask(self, role: Role, request: ChatRequest) -> Outcome:
        price, sent = self._choices[role].settings.price, list[None]()
        try:
            reply = self._slots[role].load().complete(request, lambda: sent.append(None))
        except ChatFailed as failure:
            paid = cost_of(failure.billed, price) if failure.billed else Cost()
            usage = ChatUsage.model_validate({"paid": paid, "requests": len(sent), _COUNTED_AS[failure.kind]: 1})
            return Outcome(usage=usage, failure=failure.kind, reason=str(failure))
        return Outcome(usage=ChatUsage(paid=cost_of(reply, price), requests=len(sent)), reply=reply)
