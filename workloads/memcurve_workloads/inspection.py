"""A first look at an input: what a run would read of it, or else the mapping that it most likely needs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from memcurve_workloads.datasets import data_sets
from memcurve_workloads.files.formats import table_format
from memcurve_workloads.files.guessing import guess_events, guess_questions
from memcurve_workloads.files.records import InputFile, Sample
from memcurve_workloads.files.store import StoredWorkload
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import FileOptions, open_workload

_FIRST_EVENTS = 5
_AGENTS_NAMED = 5
_short_sample = partial(Sample, seconds=0.1, size=2 * 10**6)
_KEPT_IN_A_GUESS = {"encoding", "day_first", "sheet", "question_sheet"}


class ShownEvent(BaseModel):
    agent: str
    id: str | None
    """What evidence calls it, in a user's own file."""
    session: str
    time: str
    source: str
    text: str


class Contents(BaseModel):
    format: str
    agents: int
    largest_agents: dict[str, int]
    """How many events each has."""
    sessions: int
    events: int
    sources: dict[str, int]
    first_time: str
    last_time: str
    questions: int | None
    """None where a file of them was not read, as its evidence may lie beyond the sample."""
    repairs: dict[str, int]
    """What was dropped, mended or filled in, and how often."""
    first_events: list[ShownEvent]


class Inspection(BaseModel):
    file: str
    is_sample: bool
    """Whether only the start of the input was read."""
    contents: Contents | None = None
    error: str | None = None
    """Why it is refused."""
    suggestion: dict[str, Any] | None = None
    """A plan's options, with which a refused file was read, or more columns of another."""
    suggested_contents: Contents | None = None


def inspect(
    path: Path, questions: Path | None, scratch: Path, options: FileOptions, sample: Sample | None
) -> Inspection:
    """Without a sample, the whole input is read."""
    found, is_table = Inspection(file=str(path), is_sample=False), True
    try:
        with closing(open_workload(path, questions, scratch, options=options, sample=sample)) as workload:
            found.contents, is_table = _contents(workload, path, questions, scratch), workload.provenance.kind == "user"
    except WorkloadError as error:
        found.error = str(error)
    found.is_sample = bool(sample and sample.is_partial)
    if found.error or (is_table and not (options.columns or options.records)):
        are_events_read = bool(questions and (found.error or "").startswith((f"{questions},", f"{questions}:")))
        for guess in _guesses(path, questions, scratch, options, are_events_read):
            with suppress(WorkloadError, ValidationError):
                tried = FileOptions(**guess)
                # A guess must get past the fault, wherever that lay.
                look = (sample and replace(sample, is_partial=False)) if found.error else _short_sample()
                with closing(open_workload(path, questions, scratch, options=tried, sample=look)) as workload:
                    if tried != options:
                        found.suggestion = tried.model_dump(exclude_defaults=True)
                        found.suggested_contents = _contents(workload, path, questions, scratch)
                break
    return found


def _guesses(
    path: Path, questions: Path | None, scratch: Path, given: FileOptions, are_events_read: bool
) -> Iterator[dict[str, Any]]:
    """The likeliest first, and then with fewer of the columns that could be wrong."""
    base = given.model_dump(exclude_defaults=True, include=None if are_events_read else _KEPT_IN_A_GUESS)
    guess: dict[str, Any] = {}
    for file, guesser, sheet in (path, guess_events, given.sheet), (questions, guess_questions, given.question_sheet):
        if file and not (guesser is guess_events and are_events_read):
            look = _short_sample()
            with suppress(WorkloadError), closing(InputFile(file, Counter(), scratch, given.encoding, look)) as opened:
                guess |= guesser(opened, sheet)
    for key in guess.keys() & {"columns", "question_columns"}:
        guess[key] = {column: name for column, name in guess[key].items() if name.strip().lower() != column}
    columns = guess.get("columns", {})
    optional = [column for column in columns if column not in ("text", "reply")]
    for left_out in ([], *([column] for column in reversed(optional)), optional) if guess else ():
        kept = {"columns": {column: name for column, name in columns.items() if column not in left_out}}
        fewer: dict[str, Any] = (
            base | guess | (kept if columns else {}) | ({"values": {}} if "source" in left_out else {})
        )
        yield fewer
        if given.day_first is None and not left_out:
            yield fewer | {"day_first": True}


def _contents(workload: StoredWorkload, path: Path, questions: Path | None, scratch: Path) -> Contents:
    store, provenance = workload.store, workload.provenance
    names = store.agents or [str(number) for number in range(1, len(store.lengths) + 1)]
    sources, times = Counter[str](), dict[datetime, str]()
    for history, length in enumerate(store.lengths):
        for event in store.events(history, 0, length):
            sources[event.source] += 1
            times[datetime.fromisoformat(event.time)] = event.time
            if len(times) > 1000:
                times = {time: times[time] for time in (min(times), max(times))}
    if data_set := data_sets().get(provenance.kind):
        name = data_set.authors.title
    elif not (name := str(provenance.details.get("format", ""))):
        with closing(
            InputFile(path, Counter(), scratch, str(provenance.details.get("encoding", "")), Sample())
        ) as file:
            name = table_format(file)
    is_unread = questions and "questions_file" not in provenance.details
    return Contents(
        format=name,
        agents=len(names),
        largest_agents=dict(Counter(dict(zip(names, store.lengths, strict=True))).most_common(_AGENTS_NAMED)),
        sessions=sum(1 for _ in store.sessions()),
        events=sum(store.lengths),
        sources=dict(sources.most_common()),
        first_time=times[min(times)],
        last_time=times[max(times)],
        questions=None if is_unread else len(store.question_numbers(max(store.lengths))),
        repairs=dict(provenance.repairs),
        first_events=[
            ShownEvent(
                agent=names[history],
                id=None if data_set else store.event_id(history, position),
                **store.event(history, position)._asdict(),
            )
            for history, position in store.first_added(_FIRST_EVENTS)
        ],
    )
