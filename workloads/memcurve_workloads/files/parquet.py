"""Streams the rows of a Parquet file, or of all those in a folder or an archive."""

from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from math import isfinite

from memcurve_workloads.files.archives import Member
from memcurve_workloads.files.columns import Columns
from memcurve_workloads.files.formats import BinaryFormat
from memcurve_workloads.files.records import InputFile, Record, quoted

_MAGIC = b"PAR1"
_BATCH_BYTES = 2**22
_BATCH_ROWS = 1024


def parts(file: InputFile) -> list[Member | None]:
    """The Parquet files of an input. None stands for the input itself."""
    named = [None] if file.members is None else [one for one in file.members if one.path.suffix.lower() == ".parquet"]
    return [member for member in named if file.start(member).startswith(_MAGIC)]


def read(file: InputFile, _: Columns) -> Iterator[Record]:
    for member in parts(file):
        within = f"{quoted(member.path, 250)}, " if member else ""
        for number, row in enumerate(_rows(file, member, within.removesuffix(", ")), 1):
            yield Record(file, f"{within}row {number}", {name: _as_in_json(cell) for name, cell in row.items()}, member)


def _rows(file: InputFile, member: Member | None, place: str) -> Iterator[dict[str, object]]:
    from pyarrow import ArrowException, parquet  # Slow to import.

    with file.open(member) as stream:
        try:
            table, unpacked = parquet.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False), 0
            groups = list(map(table.metadata.row_group, range(table.num_row_groups)))
            file.check_size(sum(group.total_byte_size for group in groups))
            for number, group in enumerate(groups):
                # A row may be a message, or a conversation of 100 MB.
                rows = min(max(group.num_rows * _BATCH_BYTES // max(group.total_byte_size, 1), 1), _BATCH_ROWS)
                for batch in table.iter_batches(rows, [number], use_threads=False):
                    file.check_size(unpacked := unpacked + batch.nbytes)
                    yield from batch.to_pylist(maps_as_pydicts="lossy")
        except (ArrowException, OSError, OverflowError, UnicodeError) as error:
            cause = quoted(error, 200)[1:-1].strip(". ")
            raise file.error(f"the Parquet data is cut short or damaged ({cause}). Get it again.", place) from error


def _as_in_json(cell: object) -> object:
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, float):
        return Decimal(repr(cell)) if isfinite(cell) else None
    return cell


FORMAT = BinaryFormat(lambda file: bool(parts(file)), read)
