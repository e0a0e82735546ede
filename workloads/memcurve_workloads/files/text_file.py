"""A file, or a member of an archive, as text."""

from collections.abc import Iterator, Mapping
from zipfile import ZipInfo

from memcurve_workloads.files.input_file import InputFile
from memcurve_workloads.files.records import Record, quoted
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.text import DecodingError, decode_stream

_START_CHARACTERS = 1 << 20
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or an archive inside another packing. Unpack it",
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password. Save it as plain xlsx, or as CSV UTF-8",
    b"\xff\xfe\0\0": "UTF-32. Save it as UTF-8",
    b"\0\0\xfe\xff": "UTF-32. Save it as UTF-8",
    b"PAR1": "a Parquet file. Export it as JSON Lines or CSV",
    b"SQLite format 3": "a SQLite database. Export the table as JSON Lines or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Fetch the file with `git lfs pull`",
}


class TextFile:
    """Text that decodes, is within the limit on size, and is not empty."""

    def __init__(self, file: InputFile, member: ZipInfo | None) -> None:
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
