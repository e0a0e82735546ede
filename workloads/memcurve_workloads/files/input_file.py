"""A file on disk: what it is, and its bytes whatever their packing."""

import gzip
import hashlib
import io
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path, PurePosixPath
from typing import IO, Self, cast

from memcurve_workloads.files import limits
from memcurve_workloads.model import WorkloadError

SURROGATE = re.compile("[\ud800-\udfff]")
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_CHUNK = 1 << 18
_ENCRYPTED = 0b1000001


class InputFile:
    """An existing, readable file: plain, gzipped, a zip archive or a workbook."""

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
                self._magic = raw.read(4)
                if self._magic == b"PK\x03\x04":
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
                with gzip.open(self.path) if self._magic.startswith(b"\x1f\x8b") else self.path.open("rb") as file:
                    yield cast(io.BufferedReader, file)

    def chunks(self, member: zipfile.ZipInfo | None) -> Iterator[bytes]:
        """A gzip file's size is known only by unpacking it, so it is checked on the way."""
        with self.open(member) as stream:
            while chunk := stream.read(_CHUNK):
                if isinstance(stream, gzip.GzipFile):
                    self.check_size(stream.tell(), os.lseek(stream.fileno(), 0, os.SEEK_CUR))
                yield chunk

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeError) as error:
            packing = "zip" if self._magic.startswith(b"PK") else "gzip"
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
