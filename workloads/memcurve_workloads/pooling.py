"""A labelled workload's histories as one agent's: a long history of real text, with its gold at the start."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from memcurve_workloads.files.store import Store, StoredQuestion, evenly
from memcurve_workloads.model import Provenance, WorkloadError

_Session = tuple[int, str]
"""A history, and a session's name in it. Two people's sessions may have one name."""


class Pooling(NamedTuple):
    """What was done, under the names that the manifest's details give it."""

    pooled_histories: int
    pooled_gold_events: int
    """The first stage that holds all gold."""
    pooled_repeated_sessions: int
    pooled_questions_left_out: int

    @classmethod
    def of(cls, provenance: Provenance) -> "Pooling | None":
        counts = [int(provenance.details[key]) for key in cls._fields if key in provenance.details]
        return cls(*counts) if counts else None


def pool_histories(path: Path, source: Store, provenance: Provenance, pooled: Store, queries: int | None) -> Provenance:
    """Fills `pooled` with the sessions that hold the gold of up to `queries` questions, and then with all others."""
    numbers = source.question_numbers(max(source.lengths))
    # Another person's history may answer a question that its own does not.
    labelled = [number for number in numbers if (one := source.question(number)).answerable and one.evidence]
    if not labelled:
        raise WorkloadError(
            f"{path}: options.pool needs questions with evidence, and there are none. "
            "Give some with --questions, name a data set, or leave out --pool."
        )
    asked = [source.question(number) for number in sorted(evenly(labelled, queries))]
    gold: dict[_Session, set[int]] = defaultdict(set)
    for question in asked:
        for position in question.evidence:
            gold[question.history, source.event(question.history, position).session].add(position)

    history, starts, repeated = pooled.add_history(), pooled.reader_state(), 0
    moved: dict[tuple[int, int], int] = {}
    for session in _gold_first(source, gold):
        words = sha256()
        for _, event in source.session_events(*session):
            words.update(f"{len(event.text)} {event.text}".encode())
        start = starts.get(words.digest())
        if is_new := start is None:
            starts.put(words.digest(), start := pooled.lengths[history])
        repeated += not is_new
        for offset, (position, event) in enumerate(source.session_events(*session)):
            if is_new:
                pooled.add_event(history, event._replace(session=str(start)))
            if position in gold.get(session, ()):
                moved[session[0], position] = start + offset

    repairs = Counter(provenance.repairs)
    for question in asked:
        owner = question.history
        repairs["questions whose gold is stored once, at the time of another copy"] += any(
            pooled.event(history, moved[owner, at]).time != source.event(owner, at).time for at in question.evidence
        )
        pooled.add_question(_following_its_gold(question, source, moved)._replace(history=history))
    done = Pooling(len(source.lengths), max(moved.values()) + 1, repeated, len(numbers) - len(labelled))
    details = {**provenance.details, **done._asdict()}
    return replace(provenance, name=f"{provenance.name} (pooled)", details=details, repairs=dict(+repairs))


def _gold_first(source: Store, gold: Mapping[_Session, object]) -> Iterator[_Session]:
    for holds_gold in (True, False):
        yield from (session for session in source.sessions() if (session in gold) == holds_gold)


def _following_its_gold(
    question: StoredQuestion, source: Store, moved: Mapping[tuple[int, int], int]
) -> StoredQuestion:
    owner, texts = question.history, question.evidence_texts
    # Two copies of one event are now one piece of gold.
    places = {moved[owner, position]: place for place, position in enumerate(question.evidence)}
    return question._replace(
        evidence=list(places),
        evidence_texts=texts and [texts[place] for place in places.values()],
        # Words such as "last week" count from the asker's own clock, and not from the last person's.
        time=question.time or source.event(owner, source.lengths[owner] - 1).time,
        # Intervals cluster by it, as they would by the history.
        entity=f"history {owner}" if len(source.lengths) > 1 else None,
    )
