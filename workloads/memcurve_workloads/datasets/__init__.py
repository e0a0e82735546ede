"""The public data sets. Each is a module here that ends with `DATA_SET`, and its name is the workload's kind."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NamedTuple

from pydantic import BaseModel

from memcurve_analysis.authors import AuthorsScoring
from memcurve_workloads.files.records import InputFile, Record
from memcurve_workloads.files.store import Store


class HubFolder(NamedTuple):
    """A place on the Hugging Face Hub."""

    repository: str
    revision: str
    subfolder: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PublishedFile:
    """One file that `memcurve data` downloads, pinned by its size and hash."""

    name: str
    """What a plan calls it."""
    summary: str
    file: str
    size: int
    sha256: str
    folder: str | HubFolder
    """The URL of the folder that holds it, or its place on the Hub."""
    is_part: bool = False
    """Of a `PublishedFolder`, whose name it has."""

    @property
    def parts(self) -> Sequence["PublishedFile"]:
        return [self]

    @property
    def url(self) -> str:
        if isinstance(self.folder, str):
            return f"{self.folder.rstrip('/')}/{self.file}"
        from huggingface_hub import hf_hub_url  # Slow to import.

        repository, revision, subfolder = self.folder
        return hf_hub_url(repository, self.file, subfolder=subfolder, repo_type="dataset", revision=revision)

    @property
    def path(self) -> Path:
        """Where it lies once it is downloaded."""
        data = Path(os.environ.get("MEMCURVE_HOME") or "~/.memcurve").expanduser().absolute() / "data"
        return data / self.name / self.file if self.is_part else data / self.file


@dataclass(frozen=True, slots=True, kw_only=True)
class PublishedFolder:
    """Several files that are read as one."""

    summary: str
    parts: Sequence[PublishedFile]

    @property
    def name(self) -> str:
        return self.parts[0].name

    @property
    def path(self) -> Path:
        return self.parts[0].path.parent


Published = PublishedFile | PublishedFolder


def is_downloaded(published: Published) -> bool:
    return all(part.path.is_file() for part in published.parts)


class NoOptions(BaseModel):
    """For a data set that is read in one way only."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DataSet:
    """Where a data set is published, how it is read, and how its authors score it."""

    credit: str
    licence: str
    commercial_use: bool = True
    files: Sequence[Published]
    gather: Callable[[InputFile], Iterator[Record] | None] = lambda file: None
    """Its items, where the input is a layout of its own in which each is spread over several files."""
    recognises: Callable[[Set[str]], bool]
    """Given the keys of a file's first item, in lower case."""
    options: type[BaseModel] = NoOptions
    """Keys of a plan's `options`, each with a default. `granularity` gets the suite's, unless the plan sets it."""
    read: Callable[[InputFile, Iterator[Record], Store, Any], Mapping[str, str]]
    """Fills the store, given its options. Returns details for the manifest, of which `size` joins its name."""
    sliced: bool = False
    """Whether `queries` takes as many of each class, from as few histories as it can, and the others are not stored."""
    authors: AuthorsScoring


@cache
def data_sets() -> dict[str, DataSet]:
    return {module.name: import_module(f"{__name__}.{module.name}").DATA_SET for module in iter_modules(__path__)}
