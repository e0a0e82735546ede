"""The user's files, on their way to nodes that share no file system."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from memcurve.cluster.order import Parcel
from memcurve.errors import InputError
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import SYNTHETIC, Plan, add_env
from memcurve_workloads.scenarios.names import files_in, is_path

_PIECE_BYTES = 16 * 2**20
_MADE_ON_THE_SPOT = ("__pycache__", "node_modules")


class Shipment:
    """A plan whose paths are relative, and the files that they name."""

    def __init__(self, plan: Plan) -> None:
        self._places: dict[str, str] = {}
        self._files: dict[str, Path] = {}
        self.plan = plan.model_dump(mode="json", exclude_none=True, exclude={"cluster", "out", "server"})
        add_env(self.plan["systems"], plan.systems)
        if plan.workload != SYNTHETIC:
            self.plan["workload"] = self._add(plan.workload, lambda path: [path])
        if plan.questions:
            self.plan["questions"] = self._add(str(plan.questions), lambda path: [path])
        if plan.scenarios:
            self.plan["scenarios"] = [self._add(one, files_in) if is_path(one) else one for one in plan.scenarios]
        for entry in self.plan["systems"]:
            for member in entry.get("fuse") or [entry]:
                if "/" in member.get("use", ""):
                    member["use"] = self._add(member["use"], _files_of_system)

    def send(self, put: Callable[[bytes], Any]) -> tuple[list[Parcel], list[Any]]:
        """In pieces, so that a large file is never in memory. Returns what `put` gave for each."""
        parcels, pieces = [], list[Any]()
        for place, path in self._files.items():
            before = len(pieces)
            with path.open("rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    pieces.append(put(piece))
            parcels.append(Parcel(path=place, mode=path.stat().st_mode & 0o777, pieces=len(pieces) - before))
        return parcels, pieces

    def _add(self, given: str, listed: Callable[[Path], Iterable[Path]]) -> str:
        """Names are kept, since a workload is called after its file."""
        root = Path(given)
        place = self._places.setdefault(given, f"./{len(self._places)}/{root.name}")
        for path in listed(root):
            if path.exists() and not (path.is_file() or path.is_dir()):
                raise InputError(f"{path} is a pipe or a device, and each node must read it anew. Save it to a file.")
            self._files[str(place / path.relative_to(root))] = path
        return place


def unpack(parcels: Sequence[Parcel], pieces: Iterator[bytes], folder: Path) -> None:
    for parcel in parcels:
        (path := folder / parcel.path).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(islice(pieces, parcel.pieces))
        path.chmod(parcel.mode)


def named_keys(plan: Plan, candidates: Sequence[Candidate]) -> dict[str, str]:
    """Of the lab's environment, only these reach a node."""
    names = {plan.models.embedder.key_env, *(model.key_env for model in plan.models.chats.values())}
    for member in (member for candidate in candidates for member in candidate.parts or [candidate]):
        names |= set(member.manifest.key_env if member.manifest else ())
    return {name: os.environ[name] for name in names if name and name in os.environ}


def _files_of_system(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _MADE_ON_THE_SPOT)
        yield from (
            path for name in sorted(names) if not name.startswith(".") and (path := Path(folder, name)).exists()
        )
