"""The controller's side of the chat routes."""

import json
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from memcurve_models.chat.settings import Role
from memcurve_models.chat.wire import Account, ChatDescription, ChatSelection, ChatUsage, Outcome

Call = Callable[[str, str, dict[str, Any] | None], bytes]


class ChatControl:
    """`GatewayControl.chat`. An account is a run's id, or a cell's RUN-NUMBER."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def select(self, selection: ChatSelection) -> None:
        """Names the models for what follows, without loading them. Those of before are let go, with their keys."""
        self._call("PUT", "/control/chat", selection.model_dump(mode="json"))

    def describe(self, account: str, role: Role) -> ChatDescription:
        """Loads the model and tries it, the first time. Raises ModelUnavailable."""
        return ChatDescription.model_validate_json(self._call("GET", f"{_path(account)}/models/{role}", None))

    def complete(
        self, account: str, role: Role, request: Mapping[str, Any], *, may_think: bool = False, reading: int = 0
    ) -> Outcome:
        """A call of the lab's own, through the cache. A server's replies serve one reading of one run."""
        path = f"{_path(account)}/models/{role}?may_think={may_think}&reading={reading}"
        return Outcome.model_validate_json(self._call("POST", path, dict(request)))

    def adaptations(self) -> dict[Role, list[str]]:
        return dict(json.loads(self._call("GET", "/control/chat/adaptations", None)))

    def take_account(self, cell: str) -> Account:
        """The system's calls that have ended since this was last asked."""
        return Account.model_validate_json(self._call("POST", f"{_path(cell)}/take", None))

    def spent(self) -> ChatUsage:
        """All of the run's, since it first began."""
        return ChatUsage.model_validate_json(self._call("GET", "/control/chat/spent", None))

    def forget(self, run: str) -> int:
        """Removes the cached replies that only this run used, and counts them."""
        return int(self._call("DELETE", f"/control/chat/runs/{quote(run, safe='')}", None))


def _path(account: str) -> str:
    return f"/control/chat/accounts/{quote(account, safe='')}"
