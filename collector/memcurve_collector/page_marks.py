"""Which pages of some files are used over a span of time, by the mark that Linux puts on a cached page that is used.

A program of its own, since marks are cleared for a whole process. It maps the cached pages, clears their marks, and
later reads from its own `smaps` how many have one again. It evicts nothing, so nothing is made cold or read ahead.
Each of its two requests is a line of JSON, as is each reply. It imports the standard library alone, to start quickly.
"""

import ctypes
import json
import mmap
import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_MAPPING = re.compile(rb"^(\w+)-\w+ \S+ \w+ \S+ (\d+) .*\n(?:.*\n)*?Rss: +(\d+) kB\n(?:.*\n)*?Referenced: +(\d+)", re.M)
_INODE = re.compile(rb"^\S+ \S+ \w+ \S+ (\d+) ", re.M)
_DESCRIPTOR = re.compile(r"/proc/\d+/fd/\d+")
_LOWEST_BIT = bytes(value & 1 for value in range(256))
_POPULATE_READ = 22
_FILE_PAGES = "3"
_IN_RAM = (0x01021994, 0x858458F6)  # tmpfs and ramfs
_MOST_RECLAIMED = 0.05

# Python's own mmap holds a descriptor for each file, and does not give its address.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
_libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
_libc.madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
_libc.mincore.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p


class _UnknownError(Exception):
    """Says why the pages cannot be counted."""


class _Pages(NamedTuple):
    """Of one mapping, in bytes."""

    inode: int
    mapped: int
    marked: int


class _File:
    """A mapping that is never read from, so a file that shrinks under it does no harm."""

    def __init__(self, path: str) -> None:
        with _opened(path) as descriptor:
            status, system = os.fstat(descriptor), (ctypes.c_long * 32)()
            if not stat.S_ISREG(status.st_mode):
                raise FileNotFoundError(path)
            _libc.fstatfs(descriptor, system)
            if system[0] in _IN_RAM:
                raise _UnknownError("its files lie in tmpfs, which is RAM already; put MEMCURVE_HOME on a disk")
            self.path, self.key, self.size = path, (status.st_dev, status.st_ino), status.st_size
            self.address: int = _libc.mmap(None, self.size or 1, mmap.PROT_READ, mmap.MAP_SHARED, descriptor, 0)
        if self.address == -1:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def cached(self) -> bytes:
        """For each page, 1 if it is in the page cache."""
        pages = ctypes.create_string_buffer(-(-self.size // mmap.PAGESIZE))
        if _libc.mincore(self.address, self.size, pages):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return pages.raw.translate(_LOWEST_BIT)

    def hold(self) -> None:
        """Maps the pages that are cached, and reads no others."""
        for run in re.finditer(b"\1+", self.cached()):
            span = self.address + run.start() * mmap.PAGESIZE, len(run[0]) * mmap.PAGESIZE
            # An inactive page's second use activates it and clears its mark, so each is used twice beforehand.
            for advice in (_POPULATE_READ, mmap.MADV_DONTNEED) * 2 + (_POPULATE_READ,):
                _libc.madvise(*span, advice)


@contextmanager
def _opened(path: str) -> Iterator[int]:
    # A deleted file is reached through the link of its descriptor.
    links = 0 if _DESCRIPTOR.fullmatch(path) else os.O_NOFOLLOW
    # Only a file's owner may use O_NOATIME, and to others mincore would say that every page is cached.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOATIME | links)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _files(paths: Sequence[str]) -> Iterator[_File]:
    for path in paths:
        with suppress(FileNotFoundError):
            yield _File(path)


def _mappings(pid: int | str) -> dict[int, _Pages]:
    """By address."""
    found = _MAPPING.findall(Path(f"/proc/{pid}/smaps").read_bytes())
    return {int(at, 16): _Pages(int(inode), int(rss) * 1024, int(marked) * 1024) for at, inode, rss, marked in found}


def _clear_marks(pid: int | str) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text(_FILE_PAGES)


def _mapping_any(pids: Sequence[int], files: Sequence[_File]) -> Iterator[int]:
    # By inode alone: on btrfs and overlayfs, `maps` names another device than `stat` does.
    inodes = {file.key[1] for file in files}
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            if inodes.intersection(map(int, _INODE.findall(Path(f"/proc/{pid}/maps").read_bytes()))):
                yield pid


def _read_a_byte(file: _File) -> None:
    with suppress(FileNotFoundError), _opened(file.path) as descriptor:
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_RANDOM)
        os.pread(descriptor, 1, 0)


class Span:
    """From the clearing of the marks. `pids` are the system's processes."""

    def __init__(self, paths: Sequence[str], pids: Sequence[int]) -> None:
        files = list(_files(paths))
        # The largest on each device must show a read of our own, or a system that reads it would seem not to.
        tried = {file.key[0]: file for file in sorted(files, key=lambda file: file.size) if file.size}.values()
        for file in tried:
            _read_a_byte(file)
        for file in files:
            file.hold()
        _clear_marks("self")
        for file in tried:
            _read_a_byte(file)
        own = _mappings("self")
        if not all(own[file.address].marked for file in tried):
            raise _UnknownError("reads leave no mark on cached pages here, as on ZFS or before Linux 5.14")
        self._held = {file.key: (file, own[file.address].mapped) for file in files}
        for pid in _mapping_any(pids, files):
            with suppress(FileNotFoundError, ProcessLookupError):
                _clear_marks(pid)
        _clear_marks("self")

    def touched(self, paths: Sequence[str], pids: Sequence[int]) -> dict[str, int]:
        """The bytes of each file that is there now."""
        own, files = _mappings("self"), list(_files(paths))
        # A page that a process still maps has its mark in that process's page table.
        theirs = Counter[int]()
        for pid in _mapping_any(pids, files):
            marked = Counter[int]()
            with suppress(FileNotFoundError, ProcessLookupError):
                for pages in _mappings(pid).values():
                    marked[pages.inode] += pages.marked
            theirs |= marked
        touched, reclaimed = {}, 0
        for file in files:
            used = cached = file.cached().count(1) * mmap.PAGESIZE
            if file.key in self._held:
                held, mapped = self._held[file.key]
                now = own[held.address]
                # What is cached and not held has been read or written since.
                used = min(max(now.marked + max(cached - now.mapped, 0), theirs[file.key[1]]), cached)
                reclaimed += mapped - now.mapped if file.size >= held.size else 0
            touched[file.path] = used
        if reclaimed > max(_MOST_RECLAIMED * sum(mapped for _, mapped in self._held.values()), 2**24):
            raise _UnknownError("pages of its files left the cache while it was asked, as when RAM is short")
        return touched


def main() -> None:
    try:
        span = Span(*json.loads(input()))
        print("{}", flush=True)
        print(json.dumps({"touched": span.touched(*json.loads(input()))}))
    except _UnknownError as error:
        print(json.dumps({"note": str(error)}))
    except OSError as error:
        print(json.dumps({"note": f"its files' pages cannot be watched ({error.strerror}); that takes their owner"}))
    except EOFError:
        sys.exit()


if __name__ == "__main__":
    main()
