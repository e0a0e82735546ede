"""Recognises a file by its content and has the right reader fill a store."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Literal

from memcurve_workloads.files import (
    chatgpt,
    claude,
    exports,
    locomo,
    longmemeval,
    messages,
    own_events,
    own_questions,
    own_rows,
)
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.dates import ORDERS, Dates
from memcurve_workloads.files.formats import read_records
from memcurve_workloads.files.input_file import InputFile
from memcurve_workloads.files.options import DATA_SET_OPTIONS, FileOptions, Granularity
from memcurve_workloads.files.records import Record
from memcurve_workloads.files.store import Store
from memcurve_workloads.files.stored_workload import StoredWorkload
from memcurve_workloads.model import Provenance, Workload, WorkloadError

_RESERVED_NAMES = {"synthetic", "locomo", "longmemeval"}
_Layout = Literal["events", "messages", "chatgpt", "claude", "locomo", "longmemeval"]


def open_workload(
    path: Path,
    questions: Path | None,
    scratch: Path,
    *,
    options: FileOptions | None = None,
    on_progress: Callable[[int], None] | None = None,
    granularity: Granularity = "turn",
) -> Workload:
    """Reads and checks the whole input, or raises WorkloadError.

    The workload keeps a copy of the events under `scratch` until it is closed. `on_progress` is told now and then how
    many events have been read. `granularity` holds for LongMemEval where the options give none.
    """
    options = options or FileOptions()
    repairs: Counter[str] = Counter()
    file = InputFile(path, repairs, options.encoding)
    questions_file = InputFile(questions, repairs, options.encoding) if questions else None
    try:
        with ExitStack() as on_failure:
            store = Store(scratch, on_progress)
            on_failure.callback(store.close)
            provenance = _read(file, questions_file, store, options, options.granularity or granularity)
            store.finish()
            on_failure.pop_all()
    except (OSError, sqlite3.OperationalError) as error:
        raise WorkloadError(
            f"{scratch}: cannot keep a working copy of {path} here ({error}). Make room, or use a writable folder."
        ) from error
    return StoredWorkload(store, provenance)


def _read(
    file: InputFile, questions: InputFile | None, store: Store, options: FileOptions, granularity: Granularity
) -> Provenance:
    details: dict[str, str | int | float] = {"file": file.name, "sha256": file.sha256}
    if options.encoding:
        details["encoding"] = options.encoding
    columns = Columns.of_events(options)
    records = read_records(file, columns)
    first = next(records, None)
    if first is None:
        raise file.error("it holds no events. Add at least one, with a text.")
    records = chain([first], records)
    layout = _layout(first, columns)
    _refuse_what_does_not_apply(layout, file, questions, options)

    if layout == "locomo":
        locomo.read(records, store, file.repairs, captions=options.captions)
        if options.captions:
            details["captions"] = "included"
        details["official_file"] = "yes" if file.sha256 == locomo.OFFICIAL_SHA256 else "no"
        return Provenance(layout, layout, details | locomo.CREDIT, dict(+file.repairs))
    if layout == "longmemeval":
        longmemeval.read(records, store, file.repairs, granularity, user_turns_only=options.user_turns_only)
        details["granularity"] = granularity + (", user turns only" if options.user_turns_only else "")
        return Provenance(layout, layout, details | longmemeval.CREDIT, dict(+file.repairs))

    dates = Dates(options.day_first, lambda: _rows(layout, read_records(file.uncounted(), columns), columns, store))
    histories = own_events.Histories(store, dates)
    if layout == "events":
        # Numbers in the evidence would silently be taken for row numbers.
        if questions and (column := own_rows.ignored_id_column(first, columns)):
            raise first.error(
                f'there is no "id", and evidence may mean the column "{column}". Rename it to id, or say so in the '
                f"plan: options: {{columns: {{id: {column}}}}}. If evidence means row numbers, remove that column."
            )
        own_events.read(records, columns, histories)
    else:
        details["format"] = layout
        for row in _rows(layout, records, columns, store):
            histories.add(row)
        if not histories.agents:
            raise file.error(f'it holds no message with any text in "content". {columns.remedy}')
    if questions:
        own_questions.read(questions, histories.agents, store, options)
        details |= {"questions_file": questions.name, "questions_sha256": questions.sha256}
    if dates.day_first is not None:
        details["date_order"] = ORDERS[dates.day_first]
    name = f"{file.name} (file)" if file.name in _RESERVED_NAMES else file.name
    return Provenance(name, "user" if layout == "events" else "chat", details, dict(+file.repairs))


def _rows(layout: _Layout, records: Iterator[Record], columns: Columns, store: Store) -> Iterator[Record]:
    if layout == "events":
        return own_rows.rows(records, columns)
    if layout == "messages":
        return messages.rows(records, columns, store.notes())
    return exports.rows(records, chatgpt.conversation if layout == "chatgpt" else claude.conversation, store)


def _layout(first: Record, columns: Columns) -> _Layout:
    keys = {key.strip().lower() for key in first.fields}
    if "text" in columns.renamed or "text" in keys:
        return "events"
    if keys & {"haystack_sessions", "haystack_dates"}:
        return "longmemeval"
    if keys & {"qa", "speaker_a"} or {"sample_id", "conversation"} <= keys:
        return "locomo"
    if "mapping" in keys:
        return "chatgpt"
    if "chat_messages" in keys:
        return "claude"
    if keys & {"messages", "role"}:
        return "messages"
    if "conversations" in keys:
        raise first.error(
            "this looks like a chat export of a kind that memcurve cannot read. "
            'Write each message as one line of JSON Lines, such as {"role": "user", "content": "…"}.'
        )
    return "events"


def _refuse_what_does_not_apply(
    layout: _Layout, file: InputFile, questions: InputFile | None, options: FileOptions
) -> None:
    if questions and layout in ("locomo", "longmemeval"):
        raise questions.error(f"{file.path} is a data set with questions of its own. Leave out --questions.")
    if questions and layout != "events":
        raise questions.error(f"{file.path} is a chat log, whose messages evidence cannot name. Leave out --questions.")
    if not questions and (options.question_columns or options.question_sheet):
        raise file.error("the options describe a file of questions, and there is none. Give it with --questions.")
    for key, data_set in DATA_SET_OPTIONS.items():
        if layout != data_set.lower() and getattr(options, key):
            raise file.error(f"options.{key} is for {data_set}, and this is another kind of file. Remove it.")
    usable = messages.KEYS if layout == "messages" else ()
    if layout != "events" and (unusable := [column for column in options.columns if column not in usable]):
        raise file.error(f"options.columns.{unusable[0]} does not apply to this kind of file. Remove it.")
