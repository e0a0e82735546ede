"""A bundle's SHA256SUMS: each file's hash as `sha256sum` writes it, and their Merkle root as a last comment."""

import hashlib
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Self, cast

from memcurve_results.record import ResultsError

SEAL = "SHA256SUMS"
Folder = Path | zipfile.Path
"""Of a bundle that is only read."""

_LINE = re.compile(r"^([0-9a-f]{64})  ([A-Za-z0-9][A-Za-z0-9_.-]{0,99})$", re.MULTILINE)
_MOST_BYTES = 2**16


@dataclass(frozen=True, slots=True)
class Seal:
    """The SHA-256 of each file, by name."""

    hashes: Mapping[str, str]

    @classmethod
    def of(cls, folder: Path, names: Iterable[str]) -> Self:
        return cls({name: _hash(folder / name) for name in names})

    @classmethod
    def read(cls, folder: Folder) -> Self:
        """Accepts only the very bytes that `text` gives, so that no change to the seal itself goes unseen."""
        path = folder / SEAL
        if not path.is_file():
            raise ResultsError(f"{path} is missing. Restore it, or resume the run if it never ended.")
        with path.open("rb") as file:
            text = file.read(_MOST_BYTES).decode("ascii", errors="replace")
        seal = cls({name: digest for digest, name in _LINE.findall(text)})
        if not seal.hashes or seal.text != text:
            raise ResultsError(f"{path} was changed: its lines do not give its root. Restore it from a copy.")
        return seal

    @property
    def root(self) -> str:
        """The Merkle tree hash of RFC 6962, whose leaves are the lines."""
        return _tree_hash([line.encode() for line in self._lines()]).hex()

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in (*self._lines(), f"# merkle-root {self.root}"))

    def faults(self, folder: Folder, skip: str = "") -> Iterator[str]:
        """One for each file that is not as it was sealed."""
        for name, sealed in self.hashes.items():
            path = folder / name
            if name == skip:
                continue
            if not path.is_file():
                yield f"{path} is missing. Restore it from a copy."
            elif (found := _hash(path)) != sealed:
                yield f"{path} was changed: its SHA-256 is {found}, and was sealed as {sealed}. Restore it from a copy."

    def _lines(self) -> list[str]:
        return [f"{self.hashes[name]}  {name}" for name in sorted(self.hashes)]


def _hash(path: Folder) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def _tree_hash(leaves: Sequence[bytes]) -> bytes:
    # The first byte keeps a leaf from passing for a pair of nodes.
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = 1 << ((len(leaves) - 1).bit_length() - 1)
    return hashlib.sha256(b"\1" + _tree_hash(leaves[:split]) + _tree_hash(leaves[split:])).digest()
