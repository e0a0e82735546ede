"""Queries under a filter that admits a hundredth of a history, where an index that filters last comes up short."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson

from memcurve_analysis.samples import WindowQuery, WindowsSample
from memcurve_contract.wire import Filter, RetrieveRequest
from memcurve_suites.api import Cell
from memcurve_suites.common.aside import Aside
from memcurve_suites.common.script import Script

_WINDOWS = 30
_PARTS = 100
_WORD = re.compile(r"[^\W\d_]{1,30}")


class _Window(NamedTuple):
    after: datetime
    before: datetime
    words: str

    def holds(self, time: datetime) -> bool:
        return self.after <= time < self.before


def ask_in_windows(cell: Cell, aside: Aside, script: Script, stage: int, k: int) -> WindowsSample:
    """In the longest history."""
    sample = WindowsSample(stage=stage, k=k, supported="filter" in cell.info.capabilities)
    if not sample.supported:
        return sample
    lengths = script.lengths_at(stage)
    ((history, length),) = lengths.most_common(1)
    width = length // _PARTS
    windows = list(_windows(script, history, stage, length, k)) if width >= k else []
    agent, replies = script.id_mapping.agent(history, cell.agent_salt), []
    for window, events in zip(windows, _sizes(script, history, stage, windows), strict=True):
        # Times that repeat or go backward can make a window far wider than was meant.
        if events > 2 * width or aside.over:
            continue
        sample.queries.append(query := WindowQuery(events=events))
        limits = Filter(after=window.after, before=window.before)
        request = RetrieveRequest(agent=agent, query=window.words, k=k, time=window.before, filter=limits)
        if (hits := aside.retrieve(request, query)) is not None:
            # An id that the lab never gave out tells no time.
            known = [[id_ for id_ in hit.event_ids[:k] if script.owner(id_) is not None] for hit in hits]
            named = [[script.position(id_, history, stage) for id_ in ids] for ids in known]
            query.hits = len(hits)
            replies.append((query, window, named))
    positions = {position for *_, named in replies for hit in named for position in hit if position is not None}
    times = {position: _time(event) for position, event in script.events_at(history, stage, positions).items()}
    for query, window, named in replies:
        if any(named) or not named:
            inside = {position for position, time in times.items() if window.holds(time)}
            query.outside = sum(not inside.issuperset(hit) for hit in named)
    return sample


def _windows(script: Script, history: int, stage: int, length: int, k: int) -> Iterator[_Window]:
    """Each query has the longest word of k events in its window, so that k match for a search by words too."""
    width = length // _PARTS
    starts = [number * (length - width) // _WINDOWS for number in range(_WINDOWS)]
    steps = [number * width // k for number in range(k)]
    events = script.events_at(history, stage, {start + step for start in starts for step in (*steps, width)})
    for start in starts:
        chosen = [events[start + step] for step in steps]
        words = [max(_WORD.findall(event["text"]), key=len, default="") for event in chosen]
        window = _Window(_time(events[start]), _time(events[start + width]), " ".join(dict.fromkeys(words)))
        if all(words) and all(window.holds(_time(event)) for event in chosen):
            yield window


def _sizes(script: Script, history: int, stage: int, windows: Sequence[_Window]) -> list[int]:
    """The events in each window, from one reading of the history."""
    if not windows:
        return []
    bounds = sorted({bound for window in windows for bound in (window.after, window.before)})
    between = Counter(bisect_right(bounds, _time(orjson.loads(line))) for line in script.lines(history, stage))
    return [sum(count for n, count in between.items() if n and window.holds(bounds[n - 1])) for window in windows]


def _time(event: dict[str, str]) -> datetime:
    return datetime.fromisoformat(event["time"])
