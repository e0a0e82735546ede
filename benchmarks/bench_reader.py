"""Reading with default settings against one call at a time, on a stand-in server that takes half a second a call."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from benchmarks.lab import Target, run_lab
from benchmarks.slow_model import SlowModel

_DELAY_S, _AT_ONCE = 0.5, 4
_QUESTIONS, _TIMED_ALONE, _LIMITED = 1000, 30, 300
_TIMES = ("reader_ms_", "chat_s")


class _Reading(NamedTuple):
    calls_per_s: float
    figures: dict[tuple[str, str], float | None]


def measure(scratch: Path) -> Iterator[Target]:
    # One at a time, all the questions would take over eight minutes. So those figures come from a server with no wait.
    alone = _read(SlowModel(_DELAY_S), _TIMED_ALONE, scratch / "alone", parallel=1).calls_per_s
    expected = _read(SlowModel(0), _QUESTIONS, scratch / "expected", parallel=1).figures
    together = _read(model := SlowModel(_DELAY_S), _QUESTIONS, scratch / "together")
    detail = (
        f"{model.answered:,} calls, {together.calls_per_s:.1f} a second with up to {model.most} at once, "
        f"against {alone:.2f} on {_TIMED_ALONE} questions"
    )
    name = f"time for {_QUESTIONS:,} questions over that at one call at a time"
    yield Target(name, alone / together.calls_per_s, 0.1, detail)
    differing = {key for key, _ in expected.items() ^ together.figures.items()}
    yield Target("figures that differ, on all the questions", len(differing), 0, f"of {len(expected)}")

    limited = _read(model := SlowModel(_DELAY_S, _AT_ONCE, retry_after_s=1), _LIMITED, scratch / "limited")
    unread = _LIMITED - (limited.figures["chat_calls", "all"] or 0)
    yield Target(f"with {_AT_ONCE} calls at once, questions unread", unread, 0, f"{model.turned_away} 429s were met")
    detail = f"{limited.calls_per_s:.2f} calls a second of {_AT_ONCE / _DELAY_S:g}, on {_LIMITED} questions"
    yield Target(
        "share of the allowed rate that went unused", 1 - limited.calls_per_s * _DELAY_S / _AT_ONCE, 0.2, detail
    )


def _read(model: SlowModel, questions: int, folder: Path, **reading: int) -> _Reading:
    """The rate is the server's, from the trial call to the last answer, so the lab's work between them counts."""
    plan = {"systems": ["gold-evidence"], "stages": [10_000], "queries": questions, "options": {"reading": reading}}
    (file := folder.with_suffix(".yaml")).write_bytes(orjson.dumps(plan))
    with model:
        rows = list(run_lab([str(file), "--reader", f"slow={model.url}"], folder).bundle.measurements())
    figures = {(row.metric, row.slice): row.value for row in rows if not row.metric.startswith(_TIMES)}
    return _Reading(model.answered / (model.ended - model.began), figures)
