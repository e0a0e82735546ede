"""A log of requests repeats the conversation so far in each. This tells the repeats from what is new."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import accumulate

from memcurve_workloads.files.store import Notes

Said = tuple[str, str]
"""A message's source and text."""
_LONGEST_WINDOW = 200
_MOST_ALIKE = 20


class Requests:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def add(self, agent: str, named: str, fresh: str, messages: Sequence[Said]) -> tuple[str, list[bool]]:
        """Returns the session, and whether each message is new. `named` is the log's own name for the session."""
        # An application may write its system prompt afresh for each request, so that is no part of the match.
        turns = [message for message in messages if message[0] != "system"]
        marks = [_digest(turn).hex() for turn in turns]
        latest, *openings = accumulate(marks, _digest, initial=_digest(agent, named))
        first_asked = next((at for at, (source, _) in enumerate(turns) if source == "user"), len(turns))

        session, repeated = self._whole_earlier_request(openings, first_asked, is_named=bool(named))
        if before := self._notes.get(latest):
            overlap = _overlap(before["marks"], marks, least=max(first_asked + 1, 1 if named else 2))
            if overlap > repeated:
                session, repeated = before["session"], overlap
        session = session or named or fresh
        self._notes.put(latest, {"session": session, "marks": marks[-_LONGEST_WINDOW:]})
        if openings:
            alike = self._notes.get(openings[-1]) or {"sessions": []}
            sessions = [*alike["sessions"], session][-_MOST_ALIKE:]
            self._notes.put(openings[-1], {"sessions": sessions, "continues": repeated > 0})

        new, turn = [], 0
        for message in messages:
            if message[0] == "system":
                key = _digest(agent, session, message)
                new.append(not (repeated and self._notes.get(key)))
                self._notes.put(key, True)
            else:
                new.append(turn >= repeated)
                turn += 1
        return session, new

    def _whole_earlier_request(self, openings: Sequence[bytes], first_asked: int, *, is_named: bool) -> tuple[str, int]:
        """The session and the length of the longest that this one begins with."""
        for length in range(len(openings), first_asked, -1):
            earlier = self._notes.get(openings[length - 1])
            # Two short chats may be alike. Only a request that itself went on from another is being sent again.
            if earlier and earlier["sessions"] and (length < len(openings) or earlier["continues"]):
                if not is_named and not earlier["continues"]:
                    # Many chats open with the same greeting, so one that ends there is continued only once.
                    self._notes.put(openings[length - 1], earlier | {"sessions": earlier["sessions"][:-1]})
                return earlier["sessions"][-1], length
        return "", 0


def _overlap(before: Sequence[str], marks: Sequence[str], least: int) -> int:
    """An application that sends only the last few messages begins each request with the end of the one before."""
    lengths = range(min(len(before), len(marks) - 1), least - 1, -1)
    return next((length for length in lengths if before[-length:] == marks[:length]), 0)


def _digest(*parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16).digest()
