"""A bundle in a zip archive, read in place: nothing is unpacked, so no name in it ever becomes a file's."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memcurve_results.bundle import MANIFEST
from memcurve_results.record import ResultsError
from memcurve_results.seal import Folder

_MOST_ENTRIES = 1000
_MOST_RATIO = 200
_BYTES_AT_ANY_RATIO = 100 * 10**6
# The other methods unpack a whole block at once, whatever size the archive states.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


@contextmanager
def bundle_folder(path: Path) -> Iterator[Folder]:
    """Where a bundle's files are: in `path`, or in the archive that it names, at its top or in its one folder."""
    if not path.is_file():
        yield path
        return
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            _check_limits(archive, path)
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged!r} is damaged")
        except ResultsError:
            raise
        except _DAMAGE as error:
            raise ResultsError(
                f"{path} cannot be read as a zip archive ({error}). Download it again, or name a bundle's folder."
            ) from None
        top = zipfile.Path(archive)
        found = [one for one in (top, *top.iterdir()) if one.is_dir() and (one / MANIFEST).is_file()]
        if len(found) != 1:
            raise ResultsError(f"{path} holds {len(found) or 'no'} bundles. Unzip it, and name one bundle's folder.")
        yield found[0]


def _check_limits(archive: zipfile.ZipFile, path: Path) -> None:
    """By the sizes that it states, beyond which zipfile reads nothing."""
    entries = archive.infolist()
    most_bytes = max(_BYTES_AT_ANY_RATIO, _MOST_RATIO * path.stat().st_size)
    faults = {
        f"has over {_MOST_ENTRIES:,} entries": len(entries) > _MOST_ENTRIES,
        f"unpacks to over {_MOST_RATIO} times its size": sum(one.file_size for one in entries) > most_bytes,
        "has two files of one name": len({one.filename for one in entries}) < len(entries),
        "is packed by another method than deflate": any(one.compress_type not in _METHODS for one in entries),
    }
    if fault := next((fault for fault, found in faults.items() if found), None):
        raise ResultsError(f"{path} {fault}. If you trust it, unzip it and name the folder.")
