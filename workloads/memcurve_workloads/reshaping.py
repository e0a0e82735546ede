"""Copies of a store, the same for all systems: a balanced slice of its questions, or its events in pieces."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from memcurve_workloads.files.store import Store, StoredQuestion, evenly
from memcurve_workloads.model import Provenance

_POSITIONS_IN_DETAILS = ("pooled_gold_events", "mix_events")
_HISTORIES_FOR_A_VERDICT = 5
"""Intervals cluster by history, and fewer clusters give none."""


def take_slice(source: Store, provenance: Provenance, target: Store, queries: int) -> Provenance:
    """Fills `target` with that many questions, the classes in turn, from the fewest histories that give a verdict."""
    by_history: dict[int, list[tuple[int, StoredQuestion]]] = defaultdict(list)
    for number in sorted(source.question_numbers(max(source.lengths))):
        question = source.question(number)
        by_history[question.history].append((number, question))
    choices = (evenly(list(by_history), count) for count in range(_HISTORIES_FOR_A_VERDICT, len(by_history)))
    histories = next((some for some in choices if sum(len(by_history[one]) for one in some) >= queries), [*by_history])

    by_class: dict[str | None, list[tuple[int, int, int, StoredQuestion]]] = defaultdict(list)
    for place, history in enumerate(histories):
        seen = Counter[str | None]()
        for number, question in by_history[history]:
            own = by_class[kind := question.question_class]
            # Each class goes round the histories from another one, so that a few questions reach them all.
            own.append((seen[kind], (place - list(by_class).index(kind)) % len(histories), number, question))
            seen[kind] += 1
    offered = [
        ((turn, order), number, question)
        for order, own in enumerate(by_class.values())
        for turn, (_, _, number, question) in enumerate(sorted(own))
    ]
    chosen = sorted(offered)[:queries]
    places = {history: target.add_history() for history in sorted({question.history for *_, question in chosen})}
    for history, place in places.items():
        for event in source.events(history, 0, source.lengths[history]):
            target.add_event(place, event)
    for *_, question in sorted(chosen, key=lambda one: one[1]):
        target.add_question(question._replace(history=places[question.history]))
    return replace(provenance, details={**provenance.details, "sliced_from_histories": len(source.lengths)})


def split_events(source: Store, provenance: Provenance, target: Store, size: int) -> Provenance:
    """Fills `target` with events of at most `size` characters. Gold is then every piece of its event."""
    questions = [source.question(number) for number in sorted(source.question_numbers(max(source.lengths)))]
    details = dict(provenance.details)
    ends = {key: int(details[key]) - 1 for key in _POSITIONS_IN_DETAILS if key in details}
    wanted = {(one.history, at) for one in questions for run in one.gold for at in run}
    wanted |= {(0, at) for at in ends.values()}
    moved: dict[tuple[int, int], range] = {}
    long = 0
    for history, length in enumerate(source.lengths):
        target.add_history()
        for position, event in enumerate(source.events(history, 0, length)):
            start = target.lengths[history]
            for piece in list(pieces(event.text, size)) or [event.text[:size]]:
                target.add_event(history, event._replace(text=piece))
            long += len(event.text) > size
            if (history, position) in wanted:
                moved[history, position] = range(start, target.lengths[history])
    for question in questions:
        owner = question.history
        gold = [range(moved[owner, run[0]].start, moved[owner, run[-1]].stop) for run in question.gold]
        # A fact's text is held against the hit for its first event.
        texts = [
            own if own and len(run) == 1 else target.event(owner, run.start).text
            for run, own in zip(gold, question.evidence_texts or repeat(""), strict=False)
        ]
        starts, lengths = [run.start for run in gold], list(map(len, gold))
        target.add_question(question._replace(evidence=starts, evidence_lengths=lengths, evidence_texts=texts))
    details |= {key: moved[0, at].stop for key, at in ends.items()}
    details |= {
        "split_characters": size,
        "split_events": long,
        "split_pieces": sum(target.lengths) - sum(source.lengths) + long,
    }
    return replace(provenance, name=f"{provenance.name} (in pieces of {size:,})", details=details)


def pieces(text: str, size: int) -> Iterator[str]:
    """Each ends after its last line break, or else its last space, if that lies in its second half. None is blank."""
    start = 0
    while start < len(text):
        stop = start + size
        if stop < len(text):
            stop = next(filter(None, (text.rfind(gap, start + size // 2, stop) + 1 for gap in "\n ")), stop)
        if (piece := text[start:stop]).strip():
            yield piece
        start = stop
