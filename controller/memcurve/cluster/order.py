"""What passes between the lab and a node, with the user's files, since they share no file system."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from memcurve.errors import InputError
from memcurve.plans.candidates import Candidate
from memcurve.plans.plan import Plan, add_env
from memcurve_suites.api import SYNTHETIC
from memcurve_workloads.files.archives import paths_in
from memcurve_workloads.scenarios.names import files_in, is_path

ORDER, REPORT, INPUTS = "order.json", "report.json", "inputs"
"""In an attempt's scratch folder."""

_PIECE_BYTES = 16 * 2**20
_MADE_ON_THE_SPOT = ("__pycache__", "node_modules")


class SentFile(BaseModel):
    """One of the user's files."""

    path: str
    """Where it goes, below the attempt's folder of inputs."""
    mode: int
    pieces: int


class Order(BaseModel):
    """One cell to measure. It holds secrets, and so is never shown."""

    model_config = ConfigDict(hide_input_in_errors=True)

    run: str
    cell: int
    versions: dict[str, str]
    plan: dict[str, Any] = Field(repr=False)
    """With `env`. The paths of the user's files start at the folder of inputs."""
    files: list[SentFile]
    database_url: str = Field(repr=False)
    keys: dict[str, str] = Field(repr=False)
    """The variables that the plan or its systems name."""


class AttemptReport(BaseModel):
    """How an attempt ended. The cell's own result is in the database."""

    outcome: Literal["ended", "lost", "unfit", "failed"] = "ended"
    """`lost` is tried again. `unfit` is the node's fault and `failed` the lab's, and either ends the run."""
    reason: str = ""
    warnings: list[str] = []
    node: str = ""


class PortablePlan:
    """A plan whose paths are relative, and the files that they name."""

    def __init__(self, plan: Plan) -> None:
        self._places: dict[str, str] = {}
        self._files: dict[str, Path] = {}
        self.plan = plan.model_dump(mode="json", exclude_none=True, exclude={"cluster", "out", "server"})
        add_env(self.plan["systems"], plan.systems)
        if plan.workload != SYNTHETIC:
            self.plan["workload"] = self._add(plan.workload, paths_in)
        if plan.questions:
            self.plan["questions"] = self._add(str(plan.questions), paths_in)
        for key, name in plan.options.files.items():
            self.plan["options"][key] = self._add(name, paths_in)
        if plan.scenarios:
            self.plan["scenarios"] = [self._add(one, files_in) if is_path(one) else one for one in plan.scenarios]
        for entry in self.plan["systems"]:
            for member in entry.get("fuse") or [entry]:
                if "/" in member.get("use", ""):
                    member["use"] = self._add(member["use"], _files_of_system)

    def send(self, put: Callable[[bytes], Any]) -> tuple[list[SentFile], list[Any]]:
        """In pieces, so that a large file is never in memory. Returns what `put` gave for each."""
        files, pieces = [], list[Any]()
        for place, path in self._files.items():
            before = len(pieces)
            with path.open("rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    pieces.append(put(piece))
            files.append(SentFile(path=place, mode=path.stat().st_mode & 0o777, pieces=len(pieces) - before))
        return files, pieces

    def _add(self, given: str, listed: Callable[[Path], Iterable[Path]]) -> str:
        """Names are kept, since a workload is called after its file."""
        root = Path(given)
        place = self._places.setdefault(given, f"./{len(self._places)}/{root.name}")
        for path in listed(root):
            if path.exists() and not (path.is_file() or path.is_dir()):
                raise InputError(f"{path} is a pipe or a device, and each node must read it anew. Save it to a file.")
            self._files[str(place / path.relative_to(root))] = path
        return place


def unpack(files: Sequence[SentFile], pieces: Iterator[bytes], folder: Path) -> None:
    for sent in files:
        (path := folder / sent.path).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(islice(pieces, sent.pieces))
        path.chmod(sent.mode)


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
