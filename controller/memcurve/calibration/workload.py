"""Numbered notes, and questions whose own text tells the system `obedient` what to return."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

STAGES = (100, 200, 400, 800, 1600, 3200, 6400)
K = 10
HITS = 3 * K

_QUESTIONS_A_CLASS = 5
# For each class: the hits before the gold one, and the other ids that are ahead of gold in its own hit.
_CLASSES = {"third": (2, 0), "tenth": (9, 0), "eleventh": (10, 0), "stuffed": (0, 60), "crowded": (0, 4)}


def note(number: int) -> str:
    return f"note-{number:05}"


def notes_plan(folder: Path) -> dict[str, object]:
    """Writes the files of events and of questions, and gives the plan's keys that replay them."""
    events = ({"id": note(number), "text": note(number)} for number in range(STAGES[-1]))
    return {
        "workload": str(_write(folder / "notes.jsonl", events)),
        "questions": _write(folder / "questions.jsonl", _questions()),
        "stages": list(STAGES),
        "k": K,
        # Small batches, so that what the host keeps from parsing one is little beside the planted RAM.
        "options": {"idle_s": 0, "batch": 200, "single_writes": 10, "warmups": 2},
    }


def _questions() -> Iterator[dict[str, object]]:
    for name, (hits_before, ids_before) in _CLASSES.items():
        # Gold is what the first stage stores last, so it is the first to be missed by a lab that does not wait.
        for gold in map(note, range(STAGES[0] - _QUESTIONS_A_CLASS, STAGES[0])):
            hits = [note(number) for number in range(HITS - 1)]
            hits.insert(hits_before, "+".join([*map(note, range(HITS, HITS + ids_before)), gold]))
            yield {"question": "|".join(hits), "evidence": [gold], "class": name}


def _write(path: Path, rows: Iterable[object]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
