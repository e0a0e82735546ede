"""A product's files as size components."""

import os
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from memcurve_adapters.products.ids import ID_MAP, IdMap
from memcurve_contract.wire import Component, ComponentKind, SizeReply

Parts = Mapping[str, tuple[ComponentKind, str]]
"""A component's name, with its kind and a pattern for paths within the folder, in which * also matches /."""


def folder_size(data: Path, parts: Parts | None = None, ids: IdMap | None = None) -> SizeReply:
    """Every file under `data`, once: in the first part that it matches, or else among the other files.

    Products mix their agents' bytes, so the reply names no agent.
    """
    parts = parts or {"files": ("payload", "*")}
    totals = dict.fromkeys(parts, 0)
    unmatched = 0
    for path, length in _lengths(data).items():
        if ids and path.startswith(ID_MAP):
            continue
        if name := next((name for name, (_, pattern) in parts.items() if fnmatchcase(path, pattern)), None):
            totals[name] += length
        else:
            unmatched += length
    components = [Component(name=name, kind=parts[name][0], where="disk", bytes=totals[name]) for name in parts]
    if unmatched:
        components.append(Component(name="other files", kind="other", where="disk", bytes=unmatched))
    return SizeReply(components=components + ([ids.component()] if ids else []))


def _lengths(data: Path) -> dict[str, int]:
    lengths = {}
    for folder, _, names in os.walk(data):
        for path in (Path(folder, name) for name in names):
            # A product's background work may remove a file between the listing and the look.
            with suppress(FileNotFoundError):
                lengths[path.relative_to(data).as_posix()] = path.lstat().st_size
    return lengths
