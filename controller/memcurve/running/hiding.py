"""Keeping keys out of what a system says, since its errors and its log go into the results."""

import os
import re
from collections.abc import Callable

from memcurve.plans.candidates import Candidate

_NAMES_A_SECRET = re.compile(r"(?:^|_)(?:API)?(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(?:_|$)", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"(?<=://)([^\s/:@]*:)[^\s/@]+(?=@)")
# A shorter value, such as `1` or `fast`, is all over any text.
_SHORTEST = 8
_SHORTEST_SECRET = 4


def hider(candidate: Candidate) -> Callable[[str], str]:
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
