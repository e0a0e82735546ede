"""How many calls a server gets at once: more while it keeps up, and fewer when it turns calls away or slows down."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean

from memcurve_models.chat.backend import IN_FLIGHT, ChatFailed

_FIRST_LIMIT = 16
"""High enough that a system's own side-by-side calls are not held back, and its time changed, without a cause."""
_FIRST_ROUND, _LEAST_ROUND = 4, 8
_CALM_ROUNDS = 2
_SLOW_BY, _JITTER_S = 2, 0.05
_RELIEF = 0.8


@dataclass(eq=False, slots=True)
class Turn:
    """One call's place at the server."""

    round: int = 0
    concurrency: int = 1
    """The most calls that were at the server during this one, itself included."""
    lost: ChatFailed | None = None


class Pace:
    """One for each server, shared by the lab's calls and the systems'. Calls go in the order in which they came.

    The limit is reviewed after each round, which is about as many answers as the limit.
    """

    def __init__(self) -> None:
        self.limit = _FIRST_LIMIT
        self.answers = 0
        self._changed = threading.Condition()
        self._waiting, self._sent, self._resting = deque[Turn](), set[Turn](), 0
        self._round, self._seconds, self._busiest = 0, list[float](), 0
        self._step, self._calm = _FIRST_LIMIT, 0
        self._usual_s: float | None = None
        self._before_easing: tuple[int, float] | None = None

    def room(self) -> int:
        """How many calls a caller should have in hand, so that one is ready whenever a place falls free."""
        return min(self.limit + self._resting + 1, IN_FLIGHT)

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        """Waits for a place. Raises ChatFailed if the server is given up meanwhile."""
        turn = Turn()
        with self._changed:
            self._waiting.append(turn)
            self._admit()
            self._changed.wait_for(lambda: turn in self._sent or turn.lost)
        if turn.lost:
            raise turn.lost
        try:
            yield turn
        finally:
            with self._changed:
                self._sent.discard(turn)
                self._admit()

    def answered(self, turn: Turn, seconds: float) -> None:
        with self._changed:
            self.answers += 1
            # A call that was sent under an earlier limit says nothing of this one.
            if turn.round == self._round:
                self._seconds.append(seconds)
                self._busiest = max(self._busiest, turn.concurrency)
                enough = _FIRST_ROUND if self._usual_s is None else max(_LEAST_ROUND, self._busiest)
                if len(self._seconds) >= enough:
                    self._review(fmean(self._seconds))

    def turned_away(self, turn: Turn) -> bool:
        """Lowers the limit to what the server is holding. Says whether it holds any, and this call lost its place.

        The last call keeps the only place while it waits, and so the server's Retry-After holds for all.
        """
        with self._changed:
            others = len(self._sent) - 1
            self._lower(min(self.limit, others))
            self._before_easing = None
            if others:
                self._sent.discard(turn)
            return bool(others)

    def rest(self, seconds: float) -> None:
        """For a call that was turned away, before it asks for another turn."""
        with self._changed:
            self._resting += 1
        time.sleep(seconds)
        with self._changed:
            self._resting -= 1

    def give_up(self, failure: ChatFailed) -> None:
        """Fails the calls that wait, each of which would otherwise spend its own minutes on finding the same."""
        with self._changed:
            while self._waiting:
                self._waiting.pop().lost = ChatFailed(failure.kind, str(failure), status=failure.status)
            self._changed.notify_all()

    def _admit(self) -> None:
        while self._waiting and len(self._sent) < self.limit:
            turn = self._waiting.popleft()
            turn.round = self._round
            self._sent.add(turn)
        for turn in self._sent:
            turn.concurrency = max(turn.concurrency, len(self._sent))
        self._changed.notify_all()

    def _review(self, mean_s: float) -> None:
        before, self._before_easing = self._before_easing, None
        usual_s = self._usual_s = mean_s if self._usual_s is None else min(self._usual_s, (self._usual_s + mean_s) / 2)
        if before and mean_s > _RELIEF * before[1]:
            # Fewer calls were no faster, so it is the prompts that have changed.
            self._usual_s, self._calm = mean_s, 0
            self._begin_round(before[0])
        elif mean_s > _SLOW_BY * usual_s + _JITTER_S and self._busiest >= _FIRST_ROUND:
            self._before_easing = self.limit, mean_s
            self._lower(min(self.limit, self._busiest) // 2)
        elif self._calm:
            self._calm -= 1
            self._begin_round(self.limit)
        else:
            # A limit that is not used is not proven, and does not grow.
            raised = min(self.limit + self._step, max(self.limit, _FIRST_LIMIT, 2 * self._busiest), IN_FLIGHT)
            self._step = min(2 * self._step, IN_FLIGHT)
            self._begin_round(raised)

    def _lower(self, limit: int) -> None:
        self._step, self._calm = 1, _CALM_ROUNDS
        self._begin_round(max(1, limit))

    def _begin_round(self, limit: int) -> None:
        self.limit, self._round, self._seconds, self._busiest = limit, self._round + 1, [], 0
