"""Recognises a file by its content and has the right reader fill a store."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import create_model

from memcurve_workloads.datasets import DataSet, data_sets
from memcurve_workloads.files.columns import Columns, ReadOptions, ignored_id_column, rows
from memcurve_workloads.files.formats import ChatFormat, chat_format, read_records
from memcurve_workloads.files.own_data import ORDERS, Dates, Histories, read_questions
from memcurve_workloads.files.records import InputFile, Record, Sample
from memcurve_workloads.files.store import Store, StoredWorkload
from memcurve_workloads.model import Granularity, Provenance, WorkloadError
from memcurve_workloads.pooling import RealFiller, pool_histories
from memcurve_workloads.reshaping import split_events, take_slice

if TYPE_CHECKING:
    FileOptions = ReadOptions
else:
    FileOptions = create_model(
        "FileOptions",
        __doc__="What a plan may say about how its files are read, with every data set's own options.",
        __base__=(*dict.fromkeys(one.options for one in data_sets().values()), ReadOptions),
    )


def data_set_options(options: ReadOptions) -> dict[str, list[str]]:
    """Those that are set of the options that only data sets take, each with the titles of the ones that do."""
    return {
        key: titles
        for key in options.model_dump(exclude_defaults=True)
        if (titles := [one.authors.title for one in data_sets().values() if key in one.options.model_fields])
    }


def open_workload(
    path: Path,
    questions: Path | None,
    scratch: Path,
    *,
    options: FileOptions | None = None,
    on_progress: Callable[[int], None] | None = None,
    granularity: Granularity = "turn",
    pool: bool = False,
    mix: Path | None = None,
    queries: int | None = None,
    split: int | None = None,
    sample: Sample | None = None,
) -> StoredWorkload:
    """Reads and checks the whole input, or raises WorkloadError.

    The workload keeps a copy of the events under `scratch` until it is closed. `on_progress` is told now and then how
    many events have been read. `granularity` holds for a data set where the options give none. `pool` joins the
    histories into one, which begins with the gold of up to `queries` questions. `mix` does so with a data set's gold.
    `split` is the most characters of an event. With a `sample`, a long input is read only in part.
    """
    options = options or FileOptions()
    repairs: Counter[str] = Counter()
    with (
        closing(InputFile(path, repairs, scratch, options.encoding, sample)) as file,
        closing(InputFile(questions, repairs, scratch, options.encoding)) if questions else nullcontext() as asked,
        _new_store(scratch, path, on_progress) as store,
    ):
        provenance = _read(file, asked, store, options, granularity)

    def reshape(fill: Callable[[Store, Provenance, Store], Provenance]) -> tuple[Store, Provenance]:
        with closing(store), _new_store(scratch, path) as copy:
            return copy, fill(store, provenance, copy)

    asks = len(store.question_numbers(max(store.lengths)))
    if mix and asks:
        store.close()
        raise file.error("it has questions of its own, which rank systems. Leave out --mix, or use --filler.")
    if mix:
        store, provenance = reshape(partial(_mix_in, mix, scratch, granularity, queries))
    elif pool:
        store, provenance = reshape(partial(pool_histories, path, queries=queries))
    elif queries and queries < asks and (data_set := data_sets().get(provenance.kind)) and data_set.sliced:
        store, provenance = reshape(partial(take_slice, queries=queries))
    if split:
        store, provenance = reshape(partial(split_events, size=split))
    return StoredWorkload(store, provenance)


def _mix_in(
    mix: Path,
    scratch: Path,
    granularity: Granularity,
    queries: int | None,
    log: Store,
    provenance: Provenance,
    mixed: Store,
) -> Provenance:
    with closing(open_workload(mix, None, scratch, granularity=granularity)) as labelled:
        done = pool_histories(mix, labelled.store, labelled.provenance, mixed, queries, log).details
    counts = {key: value for key, value in done.items() if key not in labelled.provenance.details}
    details = {**provenance.details, **counts, **labelled.provenance.credited("mix")}
    name = f"{provenance.name} + {labelled.provenance.name} (mixed in)"
    return replace(provenance, name=name, details=details)


def open_filler(
    path: Path,
    real: StoredWorkload,
    scratch: Path,
    options: FileOptions,
    granularity: Granularity = "turn",
    on_progress: Callable[[int], None] | None = None,
    split: int | None = None,
) -> RealFiller:
    """The options describe the workload, so they hold only for a file of its kind: the same, or a data set like it."""
    with closing(InputFile(path, Counter(), scratch)) as file:
        if file.sha256 == real.provenance.details["sha256"]:
            options = options.model_copy(
                update={"question_columns": {}, "question_sheet": None, "question_records": None}
            )
        else:
            data_set = data_sets().get(real.provenance.kind)
            first = next(_items(file, Columns.of_events(FileOptions())), None) if data_set else None
            alike = data_set and first and data_set.recognises(_keys(first))
            options = FileOptions(**options.model_dump(include=set(data_set_options(options)) if alike else set()))
    source = open_workload(
        path, None, scratch, options=options, on_progress=on_progress, granularity=granularity, split=split
    )
    with closing(source), _new_store(scratch, path) as store:
        return RealFiller(real.store, source.store, source.provenance, store)


@contextmanager
def _new_store(scratch: Path, path: Path, on_progress: Callable[[int], None] | None = None) -> Iterator[Store]:
    """To be filled within. It stays open unless that fails."""
    try:
        with ExitStack() as on_failure:
            yield on_failure.enter_context(closing(store := Store(scratch, on_progress)))
            store.finish()
            on_failure.pop_all()
    except (OSError, sqlite3.OperationalError) as error:
        raise WorkloadError(
            f"{scratch}: cannot keep a working copy of {path} here ({error}). Make room, or use a writable folder."
        ) from error


def _items(file: InputFile, columns: Columns) -> Iterator[Record]:
    gathered = (data_set.gather(file) for data_set in data_sets().values())
    return file.sampled(own) if (own := next(filter(None, gathered), None)) else read_records(file, columns)


def _keys(first: Record) -> set[str]:
    return {key.strip().lower() for key in first.fields}


def _read(
    file: InputFile, questions: InputFile | None, store: Store, options: FileOptions, granularity: Granularity
) -> Provenance:
    details: dict[str, str | int | float] = {"file": file.name, "sha256": file.sha256}
    if options.encoding:
        details["encoding"] = options.encoding
    columns = Columns.of_events(options)
    records = _items(file, columns)
    first = next(records, None)
    if first is None:
        raise file.error("it holds no events. Add at least one, with a text.")
    records = chain([first], records)
    keys = _keys(first)
    # A text column makes it a user's events, whatever else it has.
    keys = set() if columns.is_mapped or "text" in keys else keys
    for kind, data_set in data_sets().items():
        if data_set.recognises(keys):
            _refuse_what_does_not_apply(data_set, file, questions, options)
            own = data_set.options.model_validate({"granularity": granularity} | options.model_dump(exclude_none=True))
            details |= data_set.read(file, records, store, own)
            details |= {"credit": data_set.credit, "licence": data_set.licence}
            name = f"{kind}-{details['size']}" if "size" in details else kind
            return Provenance(name, kind, details, dict(+file.repairs))
    chat = None if columns.is_mapped else chat_format(first)
    _refuse_what_does_not_apply(chat, file, questions, options)

    def rows_of(items: Iterator[Record]) -> Iterator[Record]:
        return chat.rows(items, columns, store) if chat else rows(items, columns)

    dates = Dates(options.day_first, lambda: rows_of(read_records(file.uncounted(), columns)))
    histories = Histories(store, dates, options)
    if chat:
        details["format"] = chat.name
        histories.read(rows_of(records), are_numbered=True)
        if not histories.agents:
            where = f' in "content". {columns.remedy}' if chat.is_general else ". Name a longer export."
            raise file.error(f"read as {chat.name}, it holds no message with any text{where}")
    else:
        # Numbers in the evidence would silently be taken for row numbers.
        if questions and (column := ignored_id_column(first, columns)):
            raise first.error(
                f'there is no "id", and evidence may mean the column "{column}". Rename it to id, or say so in the '
                f"plan: options: {{columns: {{id: {column}}}}}. If evidence means row numbers, remove that column."
            )
        histories.read(rows_of(records))
        if not histories.agents:
            raise file.error(f"none of its rows has a text. {columns.remedy}")
    # Evidence may lie beyond a sample.
    if questions and not (file.sample and file.sample.is_partial):
        read_questions(questions, histories.agents, store, options)
        details |= {"questions_file": questions.name, "questions_sha256": questions.sha256}
    if dates.day_first is not None:
        details["date_order"] = ORDERS[dates.day_first]
    name = f"{file.name} (file)" if file.name in ("synthetic", *data_sets()) else file.name
    return Provenance(name, "chat" if chat else "user", details, dict(+file.repairs))


def _refuse_what_does_not_apply(
    layout: DataSet | ChatFormat | None, file: InputFile, questions: InputFile | None, options: FileOptions
) -> None:
    """`layout` is None for a user's own events."""
    if questions and isinstance(layout, DataSet):
        raise questions.error(f"{file.path} is a data set with questions of its own. Leave out --questions.")
    if not questions and (options.question_columns or options.question_sheet or options.question_records):
        raise file.error("the options describe a file of questions, and there is none. Give it with --questions.")
    for key, titles in data_set_options(options).items():
        if not (isinstance(layout, DataSet) and key in layout.options.model_fields):
            takers = " and ".join(titles)
            raise file.error(f"options.{key} is for {takers}, and this is another kind of file. Remove it.")
    if isinstance(layout, DataSet) and options.values:
        raise file.error("options.values does not apply to a data set. Remove it.")
    usable = layout.columns if isinstance(layout, ChatFormat) else ()
    if layout and (unusable := [column for column in options.columns if column not in usable]):
        raise file.error(
            f"options.columns.{unusable[0]} does not apply to this kind of file. Remove it, or map its text as well."
        )
