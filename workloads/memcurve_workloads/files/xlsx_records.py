"""Streams the rows of a workbook's sheet, finding the sheet and its header."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ERROR_CODES

from memcurve_workloads.files import xlsx_cells, xlsx_guard
from memcurve_workloads.files.columns import HEADER_WITHIN_ROWS, Columns
from memcurve_workloads.files.input_file import InputFile
from memcurve_workloads.files.records import Record, quoted

_LAST_ROW = 1_048_576
_ROWS_AT_ONCE = 100
_WORDED = ("text", "question", "answer")


class _Table(NamedTuple):
    sheet: Any
    rows_above: int
    titles: list[str]


def read(file: InputFile, columns: Columns) -> Iterator[Record]:
    xlsx_guard.check(file)
    # Given a path, openpyxl would judge the file by its name.
    with file.open(None) as stream:
        with _openpyxl(file):
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        yield from _records(_find_table(book, file, columns), file, columns)


def _records(table: _Table, file: InputFile, columns: Columns) -> Iterator[Record]:
    file.repairs["lines above the header skipped"] += table.rows_above
    within = f"sheet {quoted(table.sheet.title)}, row"
    titles = table.titles
    names = columns.header_names(titles, Record(file, f"{within} {table.rows_above + 1}", {}))
    worded = {at for at, name in enumerate(names) if columns.by_name.get(name.lower()) in _WORDED}
    rows = islice(enumerate(_rows(table.sheet, file, worded), 1), table.rows_above + 1, None)
    known = [name for name in names if name.lower() in columns.by_name]
    blank = 0
    for number, cells in rows:
        if not any(map(str.strip, cells)):
            blank += 1
            continue
        # Those after the last row are not counted: formatting alone makes them.
        file.repairs["blank rows skipped"] += blank
        blank = 0
        if cells == titles and len(titles) > 1:
            file.repairs["repeated header rows skipped"] += 1
            continue
        names += [f"unnamed {column + 1}" for column in range(len(names), len(cells))]
        fields = dict.fromkeys(known, "") | dict(zip(names, cells, strict=False))
        record = Record(file, f"{within} {number}", fields)
        for name in known:
            if fields[name] in ERROR_CODES:
                raise record.error(f"{quoted(name)} holds the error {fields[name]}. Mend the cell.")
        yield record


def _find_table(book: Workbook, file: InputFile, columns: Columns) -> _Table:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if columns.sheet:
        sheets = [sheet for sheet in book.worksheets if sheet.title.strip().lower() == columns.sheet.lower()]
        if not sheets:
            raise file.error(
                f"there is no sheet {quoted(columns.sheet)} among {quoted(', '.join(book.sheetnames))}. "
                f"Correct options.{columns.sheet_option}."
            )
    tables = []
    for sheet in sheets:
        top = list(islice(_rows(sheet, file), HEADER_WITHIN_ROWS))
        named = list(map(columns.in_header, top))
        if any(named):
            above = named.index(max(named))
            tables.append(_Table(sheet, above, top[above]))
    if not tables:
        raise file.error(
            f"found no header row with a column {quoted(columns.required)} in the sheets "
            f"{quoted(', '.join(sheet.title for sheet in sheets))}. {columns.remedy}"
        )
    if len(tables) > 1:
        raise file.error(
            f"the sheets {quoted(tables[0].sheet.title)} and {quoted(tables[1].sheet.title)} both have a column "
            f"{quoted(columns.required)}. Choose one in the plan: options: {{{columns.sheet_option}: NAME}}."
        )
    return tables[0]


def _rows(sheet: Any, file: InputFile, worded: Collection[int] = ()) -> Iterator[list[str]]:
    """The cells in the `worded` places are read as they are shown."""
    # Some programs declare a smaller extent than they fill.
    sheet.reset_dimensions()
    rows = ([_text(cell, at in worded, file) for at, cell in enumerate(row)] for row in sheet.iter_rows())
    count = size = 0
    while True:
        with _openpyxl(file):
            batch = list(islice(rows, _ROWS_AT_ONCE))
        if not batch:
            return
        for cells in batch:
            count += 1
            if count > _LAST_ROW:
                raise file.error(f"a sheet goes past row {_LAST_ROW:,}, the last there can be. Save it as CSV UTF-8.")
            # Any number of cells may share one stored text.
            size += len(cells) + sum(map(len, cells))
            file.check_size(size)
            yield cells


def _text(cell: Any, is_worded: bool, file: InputFile) -> str:
    text = xlsx_cells.held(cell.value)
    if is_worded and text and not isinstance(cell.value, str):
        shown = xlsx_cells.shown(cell.value, cell.number_format)
        file.repairs["numbers and dates read as their cells show them"] += shown != text
        return shown
    return text


@contextmanager
def _openpyxl(file: InputFile) -> Iterator[None]:
    """It warns of features that are not needed here, and meets a damaged workbook with any kind of exception."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise file.error(
            f"the workbook is damaged ({type(error).__name__}: {quoted(error)}). Save it again, or as CSV UTF-8."
        ) from error
