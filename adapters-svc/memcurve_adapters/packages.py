"""What a system's own environment holds. `python -m memcurve_adapters.packages` prints that of an image."""

import json
import re
import sysconfig
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from memcurve_adapters.installing import HOST_LIBRARIES
from memcurve_adapters.sources import files_digest, short_digest, source_files


class Packages(BaseModel):
    versions: dict[str, str] = {}
    """Of each package. Unless it is from an index, ` @ ` follows, and `local` or its address with any commit."""
    contents: dict[str, str] = {}
    """A digest of each one's files, since a local package changes without a new version. The host's are left out."""
    editable: dict[str, Path] = {}
    """The folders from which packages run in place."""


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed_packages(folders: Iterable[str]) -> Packages:
    found = {canonical(one.name): one for one in distributions(path=list(folders))}
    packages, of_the_host = Packages(), _with_dependencies(HOST_LIBRARIES, found)
    for name, one in sorted(found.items()):
        origin = json.loads(one.read_text("direct_url.json") or "{}")
        url, packages.versions[name] = urlsplit(origin.get("url", "")), one.version
        # Credentials may stand before the host, or in the query.
        address = url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl()
        if repository := origin.get("vcs_info"):
            packages.versions[name] += f" @ {repository['vcs']}+{address}@{repository['commit_id']}"
        elif origin:
            packages.versions[name] += f" @ {'local' if url.scheme == 'file' else address}"
        if origin.get("dir_info", {}).get("editable"):
            packages.editable[name] = Path(unquote(url.path))
        elif origin or name not in of_the_host:
            # A compiled release has other files on each kind of machine.
            by_files = origin or "none-any" in (one.read_text("WHEEL") or "")
            packages.contents[name] = short_digest(one.version, *(_hashes(one) if by_files else ()))
    return packages


def _hashes(package: Distribution) -> list[str]:
    """Less what the installer wrote, which names the environment's folder. A wheel may leave hashes out."""
    records = (package.read_text("RECORD") or "").splitlines()
    own = sorted(line for line in records if not re.match(r"\.\./|[^/]*\.dist-info/|.*\.pyc,", line))
    root = Path(str(package.locate_file("")))
    return [*own, files_digest(root, (root / line.removesuffix(",,") for line in own if line.endswith(",,")))]


def _with_dependencies(names: Iterable[str], found: Mapping[str, Distribution]) -> set[str]:
    waiting, reached = list(names), set()
    while waiting:
        if (name := canonical(waiting.pop())) in found and name not in reached:
            reached.add(name)
            waiting += (re.split(r"[^\w.-]", one)[0] for one in found[name].requires or () if "extra" not in one)
    return reached


if __name__ == "__main__":
    held = installed_packages({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
    # In an image, nothing is edited any more.
    held.contents |= {name: files_digest(folder, source_files(folder)) for name, folder in held.editable.items()}
    print(held.model_dump_json(exclude={"editable"}))
