"""Histories that go on in filler after their last real event."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from memcurve_contract.wire import Source
from memcurve_workloads.files.times import rfc3339
from memcurve_workloads.model import Event, Workload, WorkloadError
from memcurve_workloads.planting.small_talk import DRAWS, SmallTalk
from memcurve_workloads.synthetic.chance import draws

_MOST_EVENTS = 10**9
_SESSION = 20
_DAY_MINUTES = 24 * 60
_FIRST_DAY = datetime(1, 1, 1, tzinfo=UTC)
_CLOCK = [f"T{minute // 60:02}:{minute % 60:02}:00" for minute in range(_DAY_MINUTES)]


class Filled:
    """Filler events are a minute apart, and take turns between user and assistant."""

    def __init__(self, real: Workload, lengths: Sequence[int], seed: int, length: int) -> None:
        self._real = real
        self._real_lengths = lengths
        self._seed = seed
        self.lengths = tuple(max(own, length) for own in lengths)
        if (added := sum(self.lengths) - sum(lengths)) > _MOST_EVENTS:
            raise WorkloadError(
                f"options.filler: {len(lengths):,} agents of {length:,} events need {added:,} events of filler, and "
                f"the most is {_MOST_EVENTS:,}. A stage counts each agent's events, so lower the last one."
            )
        self._talk = SmallTalk(real.questions(max(lengths), None))

    def events(self, history: int, start: int, stop: int) -> Iterator[Event]:
        own, stop = self._real_lengths[history], min(stop, self.lengths[history])
        if start < own:
            yield from self._real.events(history, start, min(stop, own))
        if stop > own:
            yield from self._filler(history, max(start - own, 0), stop - own)

    def _filler(self, history: int, start: int, stop: int) -> Iterator[Event]:
        first_minute, zone = self._start(history)
        for session in range(start // _SESSION, (stop - 1) // _SESSION + 1):
            chances = draws(f"filler/{self._seed}/{history}/{session}", _SESSION * DRAWS)
            label = f"filler session {session}"
            for number in range(max(start, session * _SESSION), min(stop, (session + 1) * _SESSION)):
                source: Source = "assistant" if number % 2 else "user"
                at = number % _SESSION * DRAWS
                day, minute = divmod(first_minute + number, _DAY_MINUTES)
                text = self._talk.text(source, number, chances[at : at + DRAWS])
                yield Event(text, _date(day) + _CLOCK[minute] + zone, label, source)

    def _start(self, history: int) -> tuple[int, str]:
        """The first minute and the offset, by the clock of the last real event."""
        own = self._real_lengths[history]
        (last,) = self._real.events(history, own - 1, own)
        time = datetime.fromisoformat(last.time)
        minute = (time.replace(tzinfo=UTC) - _FIRST_DAY) // timedelta(minutes=1) + _DAY_MINUTES + 1
        if (minute + self.lengths[history] - own) // _DAY_MINUTES > date.max.toordinal():
            raise WorkloadError(
                f"options.filler: a history ends in the year {time.year}, and its filler would run past 9999. "
                "Correct the time of its last event."
            )
        return minute, rfc3339(time.replace(microsecond=0))[len("2025-01-01T00:00:00") :]


@lru_cache(maxsize=16)
def _date(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()
