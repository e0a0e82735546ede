"""A file or a folder, whatever its packing: its bytes, its text, and its rows or items, which know where they stand."""

import gzip
import hashlib
import io
import lzma
import os
import re
import tarfile
import time
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Self, TypeVar, cast

from pydantic import BaseModel, Field, ValidationError

from memcurve_workloads.files import archives, limits
from memcurve_workloads.files.archives import Member
from memcurve_workloads.files.times import parse_time
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.text import DecodingError, decode_stream

Model = TypeVar("Model", bound=BaseModel)
Item = TypeVar("Item")
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]

RESTORE = "Mend it, or get the file again."
_MOST_ZEROS = 30
_LONGEST_PATH = 250
SURROGATE = re.compile("[\ud800-\udfff]")
_CHUNK = 1 << 18
_TAR_MARK = slice(257, 262)
_START_CHARACTERS = 1 << 20
_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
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
    b"\x1f\x8b": "compressed with gzip, inside a folder or another packing. Unpack it",
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password. Save it as plain xlsx, or as CSV UTF-8",
    b"\xff\xfe\0\0": "UTF-32. Save it as UTF-8",
    b"\0\0\xfe\xff": "UTF-32. Save it as UTF-8",
    b"PAR1": "a Parquet file under another suffix, in a folder or an archive. End its name in .parquet",
    b"SQLite format 3": "a SQLite database. Export the table as JSON Lines or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Fetch the file with `git lfs pull`",
}


@dataclass(slots=True)
class Sample:
    """How much of an input to read for a first look."""

    seconds: float = 0.5
    """Of the processor's time, for each pass."""
    size: int = 8 * 10**6
    """Bytes of each file, unpacked."""
    is_partial: bool = False
    """Set once something is left unread."""


class SampleEndedError(Exception):
    """A file goes on beyond the size of the sample."""


class InputFile:
    """An existing, readable input, to be closed: a file, plain or packed, a workbook, a zip, a tar or a folder."""

    def __init__(
        self,
        path: Path,
        repairs: Counter[str],
        scratch: Path,
        encoding: str | None = None,
        sample: Sample | None = None,
    ) -> None:
        self.path = path
        self.sample = sample
        self.encoding = encoding
        self.name = SURROGATE.sub("\ufffd", Path(os.path.abspath(path)).name)  # noqa: PTH100  A link keeps its name.
        self.repairs = repairs
        self.is_workbook = False
        self.magic = b""
        self.members: Sequence[Member] | None = None
        """The files of a folder or an archive, in the order of their paths."""
        self._packing = "tar"
        with ExitStack() as stack:
            with self._reading():
                self._open_folder() if path.is_dir() else self._open_file(stack)
                self.sha256 = "" if sample else self._digest()
            if self.members is None and self.start(None)[_TAR_MARK] == b"ustar":
                self._open_tar(scratch, stack)
            self.close = stack.pop_all().close

    def error(self, problem: str, place: str | None = None) -> WorkloadError:
        return WorkloadError(f"{self.path}, {place}: {problem}" if place else f"{self.path}: {problem}")

    def uncounted(self) -> Self:
        """For a second reading, whose repairs must not be counted again."""
        twin = copy(self)
        twin.repairs = Counter()
        return twin

    def sampled(self, items: Iterable[Item]) -> Iterator[Item]:
        """All of them, or for a sample as many as there is time for."""
        return _within(self.sample, items) if self.sample else iter(items)

    def check_size(self, unpacked: int, packed: int | None = None) -> None:
        """Refuses the file if it, or its first `packed` bytes, may not unpack to this many."""
        if self.is_workbook and unpacked > limits.WORKBOOK_BYTES:
            raise self.error(
                f"it unpacks to over {limits.WORKBOOK_BYTES / 1e9:g} GB, the limit for a workbook. "
                "Save the sheet as CSV UTF-8."
            )
        if unpacked > limits.FILE_BYTES:
            raise self.error(f"it holds over {limits.FILE_BYTES / 1e9:g} GB, the limit for a file or folder. Use less.")
        if unpacked > max(limits.ANY_RATIO_UP_TO_BYTES, limits.PACKING_RATIO * (packed or self._bytes)):
            raise self.error(
                f"it unpacks to over {limits.PACKING_RATIO} times its size, the limit for a packed file. "
                "If you trust it, unpack it yourself, or save a sheet as CSV UTF-8."
            )

    @contextmanager
    def open(self, member: Member | None) -> Iterator[IO[bytes]]:
        _, opener = _PACKINGS.get(self.magic[:2], ("", partial(open, mode="rb")))
        with self._reading(member), member.open() if member else cast(io.BufferedReader, opener(self.path)) as stream:
            yield stream

    def start(self, member: Member | None) -> bytes:
        with self.open(member) as stream:
            return stream.read(tarfile.BLOCKSIZE)

    def chunks(self, member: Member | None, samples: float = 1) -> Iterator[bytes]:
        """A packed file's size is known only by unpacking it, so it is checked on the way.

        For a sample, raises SampleEndedError after `samples` times its size.
        """
        with self.open(member) as stream:
            # A log that is still being written is read as far as it went when it was listed.
            while chunk := stream.read(min(_CHUNK, member.size - stream.tell()) if member else _CHUNK):
                if isinstance(stream, gzip.GzipFile | lzma.LZMAFile):
                    self.check_size(stream.tell(), os.lseek(stream.fileno(), 0, os.SEEK_CUR))
                yield chunk
                if self.sample and stream.tell() > samples * self.sample.size:
                    self.sample.is_partial = True
                    raise SampleEndedError

    @contextmanager
    def _reading(self, member: Member | None = None) -> Iterator[None]:
        place = member and quoted(member.path, _LONGEST_PATH)
        try:
            yield
        except _DAMAGE as error:
            problem = f"the {self._packing} data is cut short or damaged ({error}). Get the file again."
            raise self.error(problem, place) from error
        except OSError as error:
            what = "it" if member or error.filename in (None, str(self.path)) else error.filename
            problem = f"cannot read {what} ({error.strerror}). Check the path and its permissions."
            raise self.error(problem, place) from error

    def _digest(self) -> str:
        """The SHA-256 of a file, or of the paths and contents of a folder's files."""
        if not self.path.is_dir():
            with self.path.open("rb") as raw:
                return hashlib.file_digest(raw, "sha256").hexdigest()
        digest = hashlib.sha256()
        for member in self.members or ():
            digest.update(os.fsencode(f"{member.path}\0{member.size}\0"))
            for chunk in self.chunks(member):
                digest.update(chunk)
        return digest.hexdigest()

    def _open_folder(self) -> None:
        self.members = archives.in_folder(self.path, self.repairs)
        self._bytes = sum(member.size for member in self.members)
        self.check_size(self._bytes)

    def _open_file(self, stack: ExitStack) -> None:
        if not self.path.exists():
            raise self.error("there is no such file. Check the path.")
        if not self.path.is_file():
            raise self.error("this is a pipe or a device, which cannot be read twice. Save its content to a file.")
        self._bytes = self.path.stat().st_size
        self.check_size(self._bytes)
        with self.path.open("rb") as raw:
            self.magic = raw.read(4)
            self._packing, _ = _PACKINGS.get(self.magic[:2], ("tar", None))
            if self.magic == b"PK\x03\x04":
                self._packing = "zip"
                self.members = archives.in_zip(stack.enter_context(zipfile.ZipFile(self.path)), self.path, self.repairs)
                self.is_workbook = any(str(member.path) == "xl/workbook.xml" for member in self.members)
                self.check_size(sum(member.size for member in self.members))

    def _open_tar(self, scratch: Path, stack: ExitStack) -> None:
        """A packed tar can be read only from its start, so its members are read from a plain copy."""
        try:
            scratch.mkdir(parents=True, exist_ok=True)
            plain = stack.enter_context(TemporaryFile(dir=scratch))  # noqa: SIM115
            is_cut = False
            try:
                plain.writelines(self.chunks(None, samples=2))
            except SampleEndedError:
                # Zeros end a tar, and these take no room.
                is_cut = bool(plain.truncate(limits.FILE_BYTES))
            plain.seek(0)
        except OSError as error:
            raise self.error(f"cannot unpack it in {scratch} ({error.strerror}). Make room there.") from error
        with self._reading():
            archive = stack.enter_context(tarfile.TarFile(fileobj=plain))
            # One that begins early enough holds a whole sample before the cut.
            if self.sample and is_cut and archive.getmembers()[-1].offset_data > self.sample.size - _CHUNK:
                archive.getmembers().pop()
            self.members = archives.in_tar(archive, self.path, self.repairs)
        self.check_size(sum(member.size for member in self.members))


def _within(sample: Sample, items: Iterable[Item]) -> Iterator[Item]:
    end = None
    with suppress(SampleEndedError):
        for item in items:
            if end is not None and time.thread_time() >= end:
                sample.is_partial = True
                return
            # The clock starts after the first, which waits for imports.
            end = end or time.thread_time() + sample.seconds
            yield item


@dataclass(slots=True)  # A frozen one takes three times as long to make.
class Record:
    file: InputFile
    place: str
    fields: Mapping[str, object]
    member: Member | None = None
    """The file that holds it, in a folder or an archive."""
    written_time: str = ""
    """As the file has it, for errors, where a reader has respelt it."""

    def error(self, problem: str) -> WorkloadError:
        return self.file.error(problem, self.place)

    def time(self, value: str, day_first: bool | None = None) -> datetime:
        try:
            return parse_time(value, day_first)
        except ValueError as error:
            raise self.error(f"time {quoted(self.written_time or value)} {error}") from error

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


def quoted(value: object, longest: int = 60) -> str:
    """A value from a file, made fit for a one-line message."""
    text = str(value)
    shown = "".join(character if character.isprintable() else " " for character in text[:longest])
    return f'"{shown}…"' if len(text) > longest else f'"{shown}"'


class TextFile:
    """Text that decodes, is within the limit on size, and is not empty."""

    def __init__(self, file: InputFile, member: Member | None) -> None:
        self.file = file
        self.repairs = file.repairs
        self.member = member
        self._within = f"{quoted(member.path, _LONGEST_PATH)}, " if member else ""
        self._refuse_other_formats()
        self.start = ""
        # Decoding is fast, so a fault of encoding or of size is found before any row is parsed.
        for piece in self.pieces():
            self.start += piece[: _START_CHARACTERS - len(self.start)]
            if file.sample and len(self.start) == _START_CHARACTERS:
                break
        self.start = self.start.lstrip("\ufeff")
        if not self.start.strip():
            raise self.error("the file is empty. Check that it was saved or downloaded in full.")

    def error(self, problem: str, place: str = "") -> WorkloadError:
        return self.file.error(problem, (self._within + place).removesuffix(", "))

    def record(self, place: str, fields: Mapping[str, object]) -> Record:
        return Record(self.file, self._within + place, fields, self.member)

    def pieces(self) -> Iterator[str]:
        try:
            yield from decode_stream(self.file.chunks(self.member), self.file.encoding)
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
        start = self.file.start(self.member)
        for magic, description in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise self.error(f"memcurve cannot read this: it is {description}.")
