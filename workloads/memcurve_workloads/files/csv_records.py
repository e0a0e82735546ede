"""Streams the rows of a delimited table, finding its header and its delimiter."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memcurve_workloads.files import limits
from memcurve_workloads.files.columns import HEADER_WITHIN_ROWS, Columns
from memcurve_workloads.files.records import Record, TextFile, quoted

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_LONGEST_FIELD = 2**31 - 1
_QUOTING = 'Put a text that holds the delimiter, a line break or a " in quotation marks, and write " inside it as "".'


class _Header(NamedTuple):
    cells: list[str]
    delimiter: str
    padded: bool
    """Whether a space follows each delimiter."""
    lines_above: int


def read(file: TextFile, columns: Columns) -> Iterator[Record]:
    """The rows below the header, which is known by naming the required column."""
    csv.field_size_limit(_LONGEST_FIELD)
    header = _find_header(file, columns)
    rows = _rows(file, header)
    place, titles = next(rows)
    names = columns.header_names(titles, file.record(place, {}))

    width = 0
    for place, cells in rows:
        if not any(map(str.strip, cells)):
            file.repairs["blank rows skipped"] += 1
            continue
        if cells == titles and len(titles) > 1:
            file.repairs["repeated header rows skipped"] += 1
            continue
        width = width or max(len(cells), len(names))
        if not _fits(cells, len(names), width):
            first_row = f" (the first row has {width})" if width > len(names) else ""
            raise file.error(
                f"the header has {len(names)} cells and this row {len(cells)}{first_row}. "
                f"Remove the line if it is a note. {_QUOTING}",
                place,
            )
        if len(names) == 1 and "\n" in cells[0]:
            # With no other column, nothing tells such a text from rows with stray quotation marks.
            file.repairs["lines between quotation marks, read as one text"] += cells[0].count("\n") + 1
        if len(cells) < len(names):
            file.repairs["short rows filled with empty cells"] += 1
            cells += [""] * (len(names) - len(cells))
        yield file.record(place, dict(zip(names, cells, strict=False)))


def _fits(cells: list[str], columns: int, first_row_width: int) -> bool:
    if first_row_width > columns:
        # Some exports end every row with a delimiter. A surplus in some rows alone means that cells have shifted.
        return len(cells) == first_row_width and not any(cell.strip() for cell in cells[columns:])
    # A lone cell is a footer, or the rest of a text with a line break.
    return len(cells) == columns or 1 < len(cells) < columns


def _find_header(file: TextFile, columns: Columns) -> _Header:
    lines = file.start.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS]

    candidates = [header for delimiter in _DELIMITERS for header in _possible_headers(lines, delimiter)]
    candidates = [header for header in candidates if columns.in_header(header.cells)]
    if not candidates:
        raise file.error(
            f"found no header row with a column {quoted(columns.required)}; "
            f"the file begins {quoted(file.start.strip())}. Give it a first row that names its columns. "
            f"{columns.remedy} If it is JSON, remove what stands before the first bracket."
        )
    best = max(candidates, key=lambda header: (columns.in_header(header.cells), -header.lines_above))
    file.repairs["lines above the header skipped"] += best.lines_above
    return best if len(best.cells) > 1 else best._replace(delimiter=_NO_DELIMITER)


def _possible_headers(lines: list[str], delimiter: str) -> Iterator[_Header]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    above = 0
    for cells in reader:
        yield _Header(cells, delimiter, f"{delimiter} " in lines[above], above)
        above = reader.line_num


def _rows(file: TextFile, header: _Header) -> Iterator[tuple[str, list[str]]]:
    written: list[str] = []
    room = limits.ROW_CHARACTERS

    def lines() -> Iterator[str]:
        nonlocal room
        for line in islice(file.lines(limits.ROW_CHARACTERS + 1), header.lines_above, None):
            room -= len(line)
            if room < 0:
                raise file.error(
                    f"this row is over {limits.ROW_CHARACTERS:,} characters, the limit for a row. "
                    "Shorten it, or close a quotation mark that was left open.",
                    place,
                )
            written.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=header.padded, strict=True)
    place = f"line {header.lines_above + 1}"
    try:
        for cells in reader:
            if len(written) > 1 and _are_rows(written, header):
                raise file.error(
                    f"a quotation mark opens a cell that runs over {len(written)} lines, each of which looks like a "
                    f"row. {_QUOTING} If they are one text, save the file as JSON Lines or xlsx.",
                    place,
                )
            if not written[-1].endswith("\n") and written[-1].strip() and len(cells) < len(header.cells):
                raise file.error("the file ends in the middle of this row. Complete it, or export it again.", place)
            yield place, cells
            written.clear()
            room = limits.ROW_CHARACTERS
            place = f"line {header.lines_above + reader.line_num + 1}"
    except csv.Error as error:
        raise file.error(
            f"a quotation mark is unmatched, or the file is cut short ({error}). {_QUOTING}", place
        ) from error


def _are_rows(lines: list[str], header: _Header) -> bool:
    """Whether one row's lines are rather several rows, of a file that was written with no quoting."""
    first, *others = (line.rstrip("\n").split(header.delimiter) for line in lines if line.strip())
    if any(len(cells) != len(header.cells) for cells in (first, *others)):
        return False
    # Prose has commas too, so some column must look the same on each line, as ids and times do.
    shapes = ({re.sub(r"\d+", "0", cell.strip()) for cell in column} for column in zip(first, *others, strict=True))
    if any(len(shape) == 1 and shape != {""} for shape in shapes):
        return True
    # But its only tabs are those that indent.
    return header.delimiter == "\t" and all(cells[0].strip() for cells in others)
