"""A file on disk, whatever its packing: its bytes, its text, and its rows or items, which know where they stand."""

import gzip
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Self, TypeVar, cast

from pydantic import BaseModel, Field, ValidationError

from memcurve_workloads.files import limits
from memcurve_workloads.files.times import parse_time
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.text import DecodingError, decode_stream

Model = TypeVar("Model", bound=BaseModel)
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]

RESTORE = "Mend it, or get the file again."
_MOST_ZEROS = 30
SURROGATE = re.compile("[\ud800-\udfff]")
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_CHUNK = 1 << 18
_ENCRYPTED = 0b1000001
_START_CHARACTERS = 1 << 20
_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    NotImplementedError,
    UnicodeError,
)
_PACKINGS: dict[bytes, tuple[str, Callable[[Path], object]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\xfd7": ("xz", lzma.open),
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or an archive inside another packing. Unpack it",
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password. Save it as plain xlsx, or as CSV UTF-8",
    b"\xff\xfe\0\0": "UTF-32. Save it as UTF-8",
    b"\0\0\xfe\xff": "UTF-32. Save it as UTF-8",
    b"PAR1": "a Parquet file. Export it as JSON Lines or CSV",
    b"SQLite format 3": "a SQLite database. Export the table as JSON Lines or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Fetch the file with `git lfs pull`",
}


class InputFile:
    """An existing, readable file: plain, packed by gzip or xz, a zip archive or a workbook."""

    def __init__(self, path: Path, repairs: Counter[str], encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding
        self.name = SURROGATE.sub("\ufffd", path.name)
        self.repairs = repairs
        self.is_workbook = False
        self.members: Sequence[zipfile.ZipInfo] = ()
        """What to read of a zip archive, in order."""
        with self._reading():
            self._require_regular_file()
            self._bytes = path.stat().st_size
            self.check_size(self._bytes)
            with path.open("rb") as raw:
                self.magic = raw.read(4)
                if self.magic == b"PK\x03\x04":
                    self._look_into_archive()
                raw.seek(0)
                self.sha256 = hashlib.file_digest(raw, "sha256").hexdigest()

    def error(self, problem: str, place: str | None = None) -> WorkloadError:
        return WorkloadError(f"{self.path}, {place}: {problem}" if place else f"{self.path}: {problem}")

    def uncounted(self) -> Self:
        """For a second reading, whose repairs must not be counted again."""
        twin = copy(self)
        twin.repairs = Counter()
        return twin

    def check_size(self, unpacked: int, packed: int | None = None) -> None:
        """Refuses the file if it, or its first `packed` bytes, may not unpack to this many."""
        if self.is_workbook and unpacked > limits.WORKBOOK_BYTES:
            raise self.error(
                f"it unpacks to over {limits.WORKBOOK_BYTES / 1e9:g} GB, the limit for a workbook. "
                "Save the sheet as CSV UTF-8."
            )
        if unpacked > limits.FILE_BYTES:
            raise self.error(f"it holds over {limits.FILE_BYTES / 1e9:g} GB, the limit for a file. Use a part of it.")
        if unpacked > max(limits.ANY_RATIO_UP_TO_BYTES, limits.PACKING_RATIO * (packed or self._bytes)):
            raise self.error(
                f"it unpacks to over {limits.PACKING_RATIO} times its size, the limit for a packed file. "
                "If you trust it, unpack it yourself, or save a sheet as CSV UTF-8."
            )

    @contextmanager
    def open(self, member: zipfile.ZipInfo | None) -> Iterator[IO[bytes]]:
        with self._reading():
            if member:
                with zipfile.ZipFile(self.path) as archive, archive.open(member) as stream:
                    yield stream
            else:
                _, opener = _PACKINGS.get(self.magic[:2], ("", partial(open, mode="rb")))
                with cast(io.BufferedReader, opener(self.path)) as file:
                    yield file

    def chunks(self, member: zipfile.ZipInfo | None) -> Iterator[bytes]:
        """A packed file's size is known only by unpacking it, so it is checked on the way."""
        with self.open(member) as stream:
            while chunk := stream.read(_CHUNK):
                if isinstance(stream, gzip.GzipFile | lzma.LZMAFile):
                    self.check_size(stream.tell(), os.lseek(stream.fileno(), 0, os.SEEK_CUR))
                yield chunk

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            packing, _ = _PACKINGS.get(self.magic[:2], ("zip", None))
            raise self.error(f"the {packing} data is cut short or damaged ({error}). Get the file again.") from error
        except OSError as error:
            raise self.error(f"cannot read it ({error.strerror}). Check the path and its permissions.") from error

    def _require_regular_file(self) -> None:
        if not self.path.exists():
            raise self.error("there is no such file. Check the path.")
        if self.path.is_dir():
            raise self.error("this is a folder. Name one file in it.")
        if not self.path.is_file():
            raise self.error("this is a pipe or a device, which cannot be read twice. Save its content to a file.")

    def _look_into_archive(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            members = archive.infolist()
        self.is_workbook = any(member.filename == "xl/workbook.xml" for member in members)
        self.members = members if self.is_workbook else self._data_among(members)
        for member in self.members:
            # zipfile unpacks the other methods without regard to the declared size.
            if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise self.error("the archive has a password, or a compression other than deflate. Unpack it.")
            if not 0 <= member.header_offset < self._bytes:
                raise zipfile.BadZipFile("a member lies outside the archive")
        self.check_size(sum(member.file_size for member in self.members))

    def _data_among(self, members: Sequence[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
        # macOS adds hidden files.
        files = [
            (path, member)
            for member in sorted(members, key=lambda member: member.filename)
            if not member.filename.endswith("/") and not (path := PurePosixPath(member.filename)).name.startswith(".")
        ]
        exported = [(path, member) for path, member in files if _CONVERSATIONS.fullmatch(path.name)]
        # A whole beside its numbered parts, or a second folder, would give conversations twice.
        is_one_export = len({(path.parent, "-" in path.name) for path, _ in exported}) == 1
        if not is_one_export and len(files) != 1:
            raise self.error(
                "this zip archive is neither an xlsx workbook, nor one export of chats, nor one file. "
                "Unpack it and name the file to read. If it is another kind of spreadsheet, save it as xlsx or CSV."
            )
        return [member for _, member in exported or files]


@dataclass(frozen=True, slots=True)
class Record:
    file: InputFile
    place: str
    fields: Mapping[str, object]

    def error(self, problem: str) -> WorkloadError:
        return self.file.error(problem, self.place)

    def time(self, value: str, day_first: bool | None = None) -> datetime:
        try:
            return parse_time(value, day_first)
        except ValueError as error:
            raise self.error(f"time {quoted(value)} {error}") from error

    def validate(self, model: type[Model]) -> Model:
        """An item in its published shape."""
        try:
            return model.model_validate(self.fields)
        except ValidationError as error:
            first = error.errors()[0]
            path = ".".join(quoted(step)[1:-1] for step in first["loc"])
            raise self.error(f"{path}: {first['msg']}. {RESTORE}") from error


def number_text(number: Decimal) -> str:
    """0.0000001, which Python would write as 1E-7."""
    return format(number, "f") if abs(number.adjusted()) < _MOST_ZEROS else str(number)


def quoted(value: object) -> str:
    """A value from a file, made fit for a one-line message."""
    text = str(value)
    shown = "".join(character if character.isprintable() else " " for character in text[:60])
    return f'"{shown}…"' if len(text) > 60 else f'"{shown}"'


class TextFile:
    """Text that decodes, is within the limit on size, and is not empty."""

    def __init__(self, file: InputFile, member: zipfile.ZipInfo | None) -> None:
        self.file = file
        self.repairs = file.repairs
        self._member = member
        self._within = f"{quoted(member.filename)}, " if member else ""
        self._refuse_other_formats()
        self.start = ""
        # Decoding is fast, so a fault of encoding or of size is found before any row is parsed.
        for piece in self.pieces():
            self.start += piece[: _START_CHARACTERS - len(self.start)]
        self.start = self.start.lstrip("\ufeff")
        if not self.start.strip():
            raise self.error("the file is empty. Check that it was saved or downloaded in full.")

    def error(self, problem: str, place: str = "") -> WorkloadError:
        return self.file.error(problem, (self._within + place).removesuffix(", "))

    def record(self, place: str, fields: Mapping[str, object]) -> Record:
        return Record(self.file, self._within + place, fields)

    def pieces(self) -> Iterator[str]:
        try:
            yield from decode_stream(self.file.chunks(self._member), self.file.encoding)
        except DecodingError as error:
            if error.is_utf8:
                remedy = "The encoding holds for events and questions: save both as UTF-8, and name none."
                raise self.error(f"{error}. {remedy}", f"line {error.line}") from error
            raise self.error(
                f"{error}. Save the file as UTF-8, or name its encoding, as in --encoding windows-1252, "
                "or in the plan: options: {encoding: windows-1252}.",
                f"line {error.line}",
            ) from error

    def lines(self, longest: int) -> Iterator[str]:
        """Lines that end in LF. One over `longest` characters may come in pieces, each of them longer than that."""
        held = ""
        for piece in self.pieces():
            *whole, held = (held + piece).split("\n")
            # Joined files leave byte-order marks in the middle too.
            yield from (line.lstrip("\ufeff") + "\n" for line in whole)
            if len(held) > longest:
                yield held
                held = ""
        if held := held.lstrip("\ufeff"):
            yield held

    def _refuse_other_formats(self) -> None:
        with self.file.open(self._member) as stream:
            start = stream.read(32)
        for magic, description in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise self.error(f"memcurve cannot read this: it is {description}.")
