"""The files that a folder, a zip or a tar holds. None is written out under its own name, and no link is followed."""

import os
import stat
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from memcurve_workloads.files import limits
from memcurve_workloads.model import WorkloadError

LINKS = "links and devices, not followed"
_ENCRYPTED = 0b1000001


class Member(NamedTuple):
    path: PurePosixPath
    """Within the folder or archive."""
    size: int
    open: Callable[[], IO[bytes]]


def in_folder(folder: Path, repairs: Counter[str]) -> list[Member]:
    def entries() -> Iterator[Member | None]:
        waiting = [folder]
        while waiting:
            for path in waiting.pop().iterdir():
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    yield Member(PurePosixPath(path.relative_to(folder)), status.st_size, partial(_open_file, path))
                    continue
                if not stat.S_ISDIR(status.st_mode):
                    repairs[LINKS] += 1
                elif not path.name.startswith("."):
                    waiting.append(path)
                yield None

    return _listed(entries(), folder)


def paths_in(path: Path) -> list[Path]:
    """A file, or those that are read of a folder."""
    return [path / member.path for member in in_folder(path, Counter())] if path.is_dir() else [path]


def in_zip(archive: zipfile.ZipFile, path: Path, repairs: Counter[str]) -> list[Member]:
    def open_member(entry: zipfile.ZipInfo) -> IO[bytes]:
        # zipfile unpacks the other methods without regard to the declared size.
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise WorkloadError(f"{path}: the archive has a password, or a compression other than deflate. Unpack it.")
        if not 0 <= entry.header_offset < path.stat().st_size:
            raise zipfile.BadZipFile("a member lies outside the archive")
        return archive.open(entry)

    def member(entry: zipfile.ZipInfo) -> Member | None:
        repairs[LINKS] += (is_link := stat.S_ISLNK(entry.external_attr >> 16))
        if is_link or entry.filename.endswith("/"):
            return None
        return Member(PurePosixPath(entry.filename), entry.file_size, partial(open_member, entry))

    return _listed(map(member, archive.infolist()), path)


def in_tar(archive: tarfile.TarFile, path: Path, repairs: Counter[str]) -> list[Member]:
    def member(entry: tarfile.TarInfo) -> Member | None:
        if not entry.isfile():
            repairs[LINKS] += not entry.isdir()
            return None
        return Member(PurePosixPath(entry.name), entry.size, lambda: cast(IO[bytes], archive.extractfile(entry)))

    return _listed(map(member, archive), path)


def _open_file(path: Path) -> IO[bytes]:
    return os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def _listed(entries: Iterable[Member | None], whole: Path) -> list[Member]:
    """In the order of their paths. None stands for an entry that is no file, which counts towards the limit."""
    members = []
    for number, member in enumerate(entries, 1):
        if number > limits.FILES:
            raise WorkloadError(f"{whole}: it holds over {limits.FILES:,} files, the limit. Use a part of it.")
        # macOS adds hidden files.
        if member and not member.path.name.startswith("."):
            members.append(member)
    return sorted(members, key=lambda member: str(member.path))
