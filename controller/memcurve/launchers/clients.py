"""Connecting to a launched system. Keys are masked in what it says, since its errors and log go into the results."""

import os
import re
import time
from collections.abc import Callable
from typing import cast

from memcurve.launchers.base import Launched
from memcurve.launchers.fusion import FusedClient
from memcurve.plans.candidates import Candidate
from memcurve_contract.client import CallError, Client, ConnectionLostError
from memcurve_contract.wire import CONTRACT_VERSION, Info
from memcurve_suites.api import CellFailedError

_NAMES_A_SECRET = re.compile(r"(?:^|_)(?:API)?(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(?:_|$)", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"(?<=://)([^\s/:@]*:)[^\s/@]+(?=@)")
# A shorter value, such as `1` or `fast`, is all over any text.
_SHORTEST = 8
_SHORTEST_SECRET = 4
_READY_POLL_S = 0.02


def open_client(candidate: Candidate, launched: Launched, timeout_s: float) -> Client:
    if not candidate.parts:
        return Client(
            launched.url, candidate.token, timeout_s, direct=not candidate.entry.url, hide=key_masker(candidate)
        )
    parts = {part.entry.name: open_client(part, launched.parts[part.entry.name], timeout_s) for part in candidate.parts}
    constant, depth = cast(float, candidate.settings["constant"]), cast(int, candidate.settings["depth"])
    return FusedClient(candidate.entry.name, parts, constant, depth)


def wait_until_ready(launched: Launched, client: Client) -> Info:
    """The system's first reply to `/v1/info`."""
    deadline = time.monotonic() + launched.start_timeout_s
    while True:
        try:
            info = client.info().reply
            break
        except CallError as error:
            if failure := launched.ending(0):
                raise CellFailedError(f"{failure} before it was ready", failure.outcome) from error
            if not (isinstance(error, ConnectionLostError) or error.status == 503) or time.monotonic() > deadline:
                raise CellFailedError(f"{launched.url} did not become ready: {error}") from error
        time.sleep(_READY_POLL_S)
    if info.contract != CONTRACT_VERSION:
        raise CellFailedError(f"the system speaks contract {info.contract}, and this lab {CONTRACT_VERSION}")
    return info


def key_masker(candidate: Candidate) -> Callable[[str], str]:
    """Gives a text with `$NAME` for the value of each variable that may hold a key."""
    named, given = set[str](), list[tuple[str, str]]()
    for member in candidate.parts or [candidate]:
        entry = member.entry
        named.update(member.manifest.key_env if member.manifest else ())
        named |= set(filter(None, (entry.token_env, entry.watch.password_env if entry.watch else None)))
        given += entry.env.items()
    # What the lab starts inherits its environment, with keys that no plan names.
    inherited = [(name, value) for name, value in os.environ.items() if name in named or _NAMES_A_SECRET.search(name)]
    names: dict[str, str] = {}
    for name, value in (*inherited, *given):
        shortest = _SHORTEST_SECRET if name in named else _SHORTEST
        # A key may have parts, such as KEY_ID:SECRET, that are printed alone.
        parts = [part for part in re.split(r"[\s:]", value) if len(part) >= 2 * _SHORTEST]
        names |= {part: name for part in (value.strip(), *parts) if len(part) >= shortest}
    # The longest first, as one may hold another.
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)")
    return lambda text: _PASSWORD_IN_URL.sub(r"\1***", pattern.sub(lambda found: f"${names[found[0]]}", text))
